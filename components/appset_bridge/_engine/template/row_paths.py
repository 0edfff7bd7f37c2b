"""The places in a generator's row that a Go template reads."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import TypeAlias

from appset_bridge._engine.run import Halt
from appset_bridge._engine.template import nodes
from appset_bridge._engine.template.parser import MAIN, parse

RowPath: TypeAlias = tuple[str, ...]

_FLAT_LIST: RowPath = ("clusters",)
_MAPS: set[RowPath] = {(), ("metadata",), ("metadata", "labels"), ("metadata", "annotations")}


class _AnyFunction:
    def __contains__(self, name: object) -> bool:
        return True


@lru_cache(maxsize=4096)
def row_paths(text: str) -> Iterable[RowPath]:
    walker = _Walker()
    try:
        walker.body(parse(text, _AnyFunction())[MAIN], (), {"$": ()})
    except (Halt, RecursionError):
        return [()]
    return walker.paths


class _Walker:
    """Follows a row's maps through variables, `with` and lookups. None is any other value."""

    def __init__(self) -> None:
        self.paths: set[RowPath] = set()

    def body(
        self, body: nodes.Body, dot: RowPath | None, outer: Mapping[str, RowPath | None]
    ) -> None:
        variables = dict(outer)
        for node in body:
            if isinstance(node, nodes.Control):
                self._control(node, dot, dict(variables))
            elif isinstance(node, nodes.Pipeline):
                found = self._pipeline(node, dot, variables)
                self._use(None if node.variables else found)
            elif isinstance(node, nodes.Include) and node.pipeline:
                self._use(self._pipeline(node.pipeline, dot, variables))

    def _control(
        self, node: nodes.Control, dot: RowPath | None, variables: dict[str, RowPath | None]
    ) -> None:
        found = self._pipeline(node.pipeline, dot, variables)
        if node.keyword == "range":
            item: RowPath | None = () if found == _FLAT_LIST and not node.pipeline.assigns else None
            self._use(found if item is None else None)
            variables |= dict.fromkeys(node.pipeline.variables, item)
            found = item
        self.body(node.body, dot if node.keyword == "if" else found, variables)
        self.body(node.otherwise, dot, variables)

    def _pipeline(
        self, pipeline: nodes.Pipeline, dot: RowPath | None, variables: dict[str, RowPath | None]
    ) -> RowPath | None:
        found = None
        for position, (first, *arguments) in enumerate(pipeline.commands):
            values = [self._operand(each, dot, variables) for each in arguments]
            values += [found] if position else []
            if isinstance(first, nodes.Identifier):
                found = self._call(first.name, arguments, values)
            else:
                self._use(*values)
                found = self._operand(first, dot, variables)
        if pipeline.assigns:  # the variable lives in an outer scope, where it is not followed
            self._use(found)
        else:
            variables |= dict.fromkeys(pipeline.variables, found)
        return found

    def _call(
        self, name: str, arguments: Sequence[nodes.Operand], values: Sequence[RowPath | None]
    ) -> RowPath | None:
        keys = [each.value for each in arguments[1:] if isinstance(each, nodes.Constant)]
        if name in ("index", "get", "hasKey") and keys and len(keys) == len(values) - 1:
            return self._below(values[0], map(str, keys))
        self._use(*values)
        return None

    def _operand(
        self, node: nodes.Operand, dot: RowPath | None, variables: dict[str, RowPath | None]
    ) -> RowPath | None:
        if isinstance(node, nodes.Dot):
            return dot
        if isinstance(node, nodes.Variable):
            return variables.get(node.name)
        if isinstance(node, nodes.Fields):
            return self._below(self._operand(node.receiver, dot, variables), node.names)
        return self._pipeline(node, dot, variables) if isinstance(node, nodes.Pipeline) else None

    def _below(self, start: RowPath | None, steps: Iterable[str]) -> RowPath | None:
        if start is None:
            return None
        path = (*start, *steps)
        if path in _MAPS or path == _FLAT_LIST:
            return path
        self.paths.add(path)
        return None

    def _use(self, *values: RowPath | None) -> None:
        """Record values that are printed or passed to a function, and so count as read in full."""
        self.paths.update(() if each == _FLAT_LIST else each for each in values if each is not None)
