"""Data whose texts and keys hold `${{ }}`: compiled once, evaluated for each cluster."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from appset_bridge._core.marks import Value
from appset_bridge._core.problems import BadInput, Location, Problem, Step
from appset_bridge._expr.expression import OPEN, Expression, split
from appset_bridge._expr.failures import Failure, too_deep
from appset_bridge._expr.paths import Path
from appset_bridge._expr.runtime import (
    BROKEN,
    Code,
    EvaluationState,
    build_map,
    concatenate,
    settle,
)
from appset_bridge._expr.usage import sources_in

__all__ = ["BROKEN", "Template", "compile_parts", "compile_tree", "has_expression", "references"]

Scope: TypeAlias = Mapping[str, Value]
_Node: TypeAlias = Callable[[Scope, list[Problem]], Value]


@dataclass(frozen=True, slots=True)
class Template:
    problems: tuple[Problem, ...]
    names: frozenset[str]
    _reads: tuple[Path, ...]
    _root: _Node

    def evaluate(self, scope: Scope, problems: list[Problem]) -> Value:
        """Evaluate the data. An expression that fails adds its problem and gives ``BROKEN``."""
        return self._root(scope, problems)

    def references(self, scope: Scope | None = None) -> list[tuple[Step, ...]]:
        """The paths that the expressions read. With a scope, plain computed keys are followed."""
        return list(dict.fromkeys(path.reference(scope) for path in self._reads))


def has_expression(text: str) -> bool:
    """Whether evaluation may change the text. An escaped `$${{` counts."""
    return OPEN in text


def compile_tree(data: Value, at: Location, *, lazy: bool = False) -> Template:
    """Compile every expression in the data. Errors go into the template's ``problems``.

    ``lazy`` is for a result that only goes back into a scope: the states in it keep their
    ``resources`` unread.
    """
    compiler = _TreeCompiler(lazy)
    root = compiler.node(data, at) or _constant(data)
    names = frozenset(str(path.root) for path in compiler.reads)
    return Template(tuple(compiler.problems), names, tuple(compiler.reads), root)


def compile_parts(text: str, at: Location) -> list[str | Template]:
    """A text's literal parts and its expressions, each of which gives text. All must compile."""
    return [
        part
        if isinstance(part, str)
        else Template(
            (),
            frozenset(str(p.root) for p in part.reads),
            part.reads,
            _guarded(_spoken(part.code), at),
        )
        for part in split(text)
        if not isinstance(part, Failure)
    ]


def references(data: Value, scope: Scope | None = None) -> list[tuple[Step, ...]]:
    return compile_tree(data, Location("")).references(scope)


def _constant(value: Value) -> _Node:
    return lambda scope, problems: value


def _guarded(code: Code, at: Location, lazy: bool = False) -> _Node:
    def evaluate(scope: Scope, problems: list[Problem]) -> Value:
        run = EvaluationState(scope, lazy)
        try:
            if sources := sources_in(scope) if lazy else None:
                sources.forget_last_read()
            value = code(run)
            if not (sources and sources.note_loop(value)):  # a copy's items could not be followed
                value = settle(run, value)
            return dict(value) if lazy and isinstance(value, Mapping) else value
        except Failure as failure:
            problems.append(failure.problem(at))
        except RecursionError:
            problems.append(too_deep().problem(at))
        except BadInput as error:  # from a source's resources, which are read on first use
            problems.extend(error.problems)
        return BROKEN

    return evaluate


class _TreeCompiler:
    """Compiles nested data. Each method returns ``None`` for data that holds no expression."""

    def __init__(self, lazy: bool) -> None:
        self._lazy = lazy
        self.problems: list[Problem] = []
        self.reads: list[Path] = []

    def node(self, data: Value, at: Location) -> _Node | None:
        if isinstance(data, str):
            return self._text(data, at)
        if isinstance(data, list):
            return self._collection(data, dict(enumerate(data)), at)
        if not isinstance(data, dict):
            return None
        values = self._collection(data, data, at)
        keys = {key: node for key in data if (node := self.node(key, at.child(key)))}
        return _keyed(keys, values or _constant(data), at) if keys else values

    def _collection(self, data: Value, items: Mapping[Value, Value], at: Location) -> _Node | None:
        nodes = [(s, node) for s, item in items.items() if (node := self.node(item, at.child(s)))]
        if not nodes:
            return None

        def evaluate(scope: Scope, problems: list[Problem]) -> Value:
            result = data.copy()
            for step, node in nodes:
                result[step] = node(scope, problems)
            return result

        return evaluate

    def _text(self, text: str, at: Location) -> _Node | None:
        if OPEN not in text:
            return None
        parts = split(text)
        failures = [part.problem(at) for part in parts if isinstance(part, Failure)]
        expressions = [part for part in parts if isinstance(part, Expression)]
        self.problems += failures
        self.reads += [path for expression in expressions for path in expression.reads]
        if failures:
            return _constant(BROKEN)
        if len(parts) == len(expressions) == 1:
            return _guarded(expressions[0].code, at, self._lazy)
        pieces = [part.code if isinstance(part, Expression) else part for part in parts]
        whole = _guarded(
            lambda run: concatenate(run, [p(run) if callable(p) else p for p in pieces]), at
        )
        return whole if len(expressions) < 2 else _each_failure(whole, expressions, at)


def _each_failure(whole: _Node, expressions: list[Expression], at: Location) -> _Node:
    """Wrap a text's code so that it reports every failing expression, not only the first."""
    singles = [_guarded(_spoken(expression.code), at) for expression in expressions]

    def evaluate(scope: Scope, problems: list[Problem]) -> Value:
        found: list[Problem] = []
        value = whole(scope, found)
        if found:
            for single in singles:
                single(scope, found)
            problems.extend(dict.fromkeys(found))
        return value

    return evaluate


def _spoken(code: Code) -> Code:
    return lambda run: concatenate(run, [code(run)])


def _keyed(keys: dict[str, _Node], values: _Node, at: Location) -> _Node:
    def evaluate(scope: Scope, problems: list[Problem]) -> Value:
        pairs = [
            (keys[key](scope, problems) if key in keys else key, item)
            for key, item in values(scope, problems).items()
        ]
        result = _guarded(lambda run: build_map(run, pairs), at)(scope, problems)
        if isinstance(result, dict) and len(result) < len(pairs):
            cause = "two keys of this map come out the same, so one would be dropped"
            problems.append(Problem("duplicate-key", at, cause, "make the keys differ"))
            return BROKEN
        return result

    return evaluate
