"""Render a set's templates against a row in which the cluster's facts are placeholders."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Collection
from dataclasses import dataclass

from appset_bridge._core.marks import Value
from appset_bridge._engine.run import Halt, Path, Row, SetEvaluation
from appset_bridge._engine.tags import SPACE, compile_tags, has_tags
from appset_bridge._engine.template import nodes
from appset_bridge._engine.template.functions.library import NAMES
from appset_bridge._engine.template.parser import MAIN, parse
from appset_bridge._scaffold.converting.go_functions import (
    NO_VALUE,
    Decide,
    Flag,
    Functions,
    Metadata,
)
from appset_bridge._scaffold.converting.symbols import UNSET, CannotConvert, Symbols, is_symbolic

_Variables = ChainMap[str, Value]
_NOT_PIPED = object()


@dataclass(frozen=True)
class SymbolicRenderer:
    symbols: Symbols
    go: bool
    decide: Decide
    parameters: Collection[str] = ()  # legacy tags that some row has, though this one may not

    def rendered(self, data: Value, row: Row, path: Path) -> Value:
        """Render every text and key of a structure. As in Argo CD, null entries are dropped."""
        if isinstance(data, list):
            return [self.rendered(item, row, (*path, n)) for n, item in enumerate(data)]
        if isinstance(data, dict):
            return {
                self.rendered(key, row, (*path, key)): self.rendered(item, row, (*path, key))
                for key, item in data.items()
                if item is not None
            }
        if not isinstance(data, str) or "{{" not in data:
            return data
        try:
            if not self.go:
                return self._tags(data, row)
            template = _GoTemplate(self.symbols, Functions(self.symbols, self.decide))
            return template.body(parse(data, NAMES)[MAIN], row, ChainMap({"$": row}))
        except (CannotConvert, Halt) as error:
            raise CannotConvert(error.cause, error.fix, path) from None

    def parameter(self, row: Row, name: str) -> Value:
        """A parameter by its dotted name, as in legacy tags and post-selectors. None if unset."""
        if name in row:
            return row[name]
        head, _, rest = name.partition(".")
        if isinstance(inner := row.get(head), Metadata):
            return self.symbols.metadata(inner.kind, rest, f"{{{{metadata.{name}}}}}")
        return self.parameter(inner, rest) if isinstance(inner, dict) else None

    def _tags(self, text: str, row: Row) -> str:
        if not has_tags(text):
            return text
        tags = (part.partition("}}")[0].strip(SPACE) for part in text.split("{{")[1:])
        found = {tag: self.parameter(row, tag) for tag in tags}
        found |= {tag: UNSET for tag in found if found[tag] is None and tag in self.parameters}
        return compile_tags(text, SetEvaluation())(found)


class _GoTemplate:
    def __init__(self, symbols: Symbols, functions: Functions) -> None:
        self._symbols = symbols
        self._functions = functions
        self._run = SetEvaluation()

    def body(self, body: nodes.Body, dot: Value, variables: _Variables) -> str:
        variables, texts = variables.new_child(), []
        for node in body:
            self._run.spend(10)
            if isinstance(node, str):
                texts.append(node)
            elif isinstance(node, nodes.Pipeline):
                value = self._pipeline(node, dot, variables)
                texts.append("" if node.variables else self._functions.printed(value))
            elif isinstance(node, nodes.Control):
                texts.append(self._control(node, dot, variables.new_child()))
            else:
                keyword = node.keyword if isinstance(node, nodes.Jump) else "template"
                raise CannotConvert(f"it uses {{{{ {keyword} }}}}, which convert cannot translate")
        return self._run.joined(texts)

    def _control(self, node: nodes.Control, dot: Value, variables: _Variables) -> str:
        if node.keyword == "range":
            return self._range(node, dot, variables)
        value = self._pipeline(node.pipeline, dot, variables)
        inner = value if node.keyword == "with" else dot
        truth = self._functions.truth(value)
        if not isinstance(truth, Flag):
            body, dot = (node.body, inner) if truth else (node.otherwise, dot)
            return self.body(body, dot, variables)
        before = dict(variables)
        texts = self.body(node.body, inner, variables), self.body(node.otherwise, dot, variables)
        if dict(variables) != before:
            raise CannotConvert("it sets a variable under a condition that compares no label")
        return self._functions.chosen(truth, *texts)

    def _range(self, node: nodes.Control, dot: Value, variables: _Variables) -> str:
        items = self._pipeline(node.pipeline._replace(variables=()), dot, variables)
        if not isinstance(items, dict | list | None):
            raise CannotConvert("it loops over facts of the cluster")
        if not items:
            return self.body(node.otherwise, dot, variables)
        texts = []
        for key, item in sorted(items.items()) if isinstance(items, dict) else enumerate(items):
            variables.update(zip(reversed(node.pipeline.variables), (item, key), strict=False))
            texts.append(self.body(node.body, item, variables))
        return self._run.joined(texts)

    def _pipeline(self, node: nodes.Pipeline, dot: Value, variables: _Variables) -> Value:
        value: Value = _NOT_PIPED
        for first, *operands in node.commands:
            piped = [] if value is _NOT_PIPED else [value]
            if not isinstance(first, nodes.Identifier):
                value = self._operand(first, dot, variables)
            elif first.name in ("and", "or"):
                value = self._logic(first.name, operands, piped, dot, variables)
            else:
                arguments = [self._operand(each, dot, variables) for each in operands]
                value = self._functions.call(first.name, [*arguments, *piped])
        for name in node.variables:
            scopes = [scope for scope in variables.maps if node.assigns and name in scope]
            (scopes or variables.maps)[0][name] = value
        return value

    def _logic(
        self,
        name: str,
        operands: list[nodes.Operand],
        piped: list[Value],
        dot: Value,
        variables: _Variables,
    ) -> Value:
        """Go's `and` and `or`, which stop at the operand that decides and return that operand."""
        *leading, last = [*operands, *map(nodes.Constant, piped)] or [nodes.Constant(None)]
        if not leading:
            return self._operand(last, dot, variables)
        value = self._operand(leading[0], dot, variables)
        if name == "or" and isinstance(value, str) and is_symbolic(value):
            rest = self._logic(name, [*leading[1:], last], [], dot, variables)
            if isinstance(rest, str):
                return self._functions.call("default", [rest, value])
        truth = self._functions.truth(value)
        if truth is (name == "or"):
            return value
        rest = self._logic(name, [*leading[1:], last], [], dot, variables)
        if not isinstance(truth, Flag):
            return rest
        other = self._functions.truth(rest)
        if isinstance(other, Flag):
            return Flag(f"({truth.code}) {name} ({other.code})")
        return other if other is (name == "or") else truth

    def _operand(self, node: nodes.Operand, dot: Value, variables: _Variables) -> Value:
        if isinstance(node, nodes.Constant):
            return node.value
        if isinstance(node, nodes.Number):
            return node.natural
        if isinstance(node, nodes.Variable):
            return variables.get(node.name)
        if isinstance(node, nodes.Identifier):
            return self._functions.call(node.name, [])
        if isinstance(node, nodes.Pipeline):
            return self._pipeline(node, dot, variables)
        if isinstance(node, nodes.Dot):
            return dot
        value = self._operand(node.receiver, dot, variables)
        for name in node.names:
            if isinstance(value, Metadata):
                value = self._symbols.metadata(value.kind, name, NO_VALUE)
            else:
                value = value.get(name) if isinstance(value, dict) else None
        return value
