"""What an ApplicationSet reads of its clusters, from its selectors and its parsed templates."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeAlias

from appset_bridge._core.marks import Manifest, masked
from appset_bridge._engine.generate import generators_in
from appset_bridge._engine.run import Halt
from appset_bridge._engine.template import nodes
from appset_bridge._engine.template.parser import MAIN, parse
from appset_bridge._engine.world import part

# A place in a generator's row, such as ("metadata", "labels", "env"). Reading a place reads all
# that is below it, so the empty path stands for the whole row.
RowPath: TypeAlias = tuple[str, ...]

_METADATA = ("labels", "annotations")
_FLAT_LIST: RowPath = ("clusters",)
_MAPS: set[RowPath] = {(), ("metadata",), *(("metadata", kind) for kind in _METADATA)}


@dataclass(frozen=True, slots=True)
class Reads:
    paths: frozenset[RowPath] = frozenset()
    generators: frozenset[str] = frozenset()  # the kinds that it uses, such as clusters and git

    def includes(self, *path: str) -> bool:
        return any(path[:end] in self.paths for end in range(len(path) + 1))

    def metadata(self, kind: str, key: str) -> bool:
        """Whether it reads one of the cluster's "labels" or "annotations"."""
        return self.includes("metadata", kind, key)

    def __or__(self, other: Reads) -> Reads:
        return Reads(self.paths | other.paths, self.generators | other.generators)


def reads_of(application_set: Manifest, *, only_generators: bool = False) -> Reads:
    """A key that is computed, or a template that does not parse, counts as every key."""
    spec = masked(part(application_set, "spec"))
    generators = list(generators_in({"spec": spec}))
    kinds = frozenset(kind for generator in generators for kind in generator)
    if "clusters" not in kinds:
        return Reads(generators=kinds)
    paths = {path for generator in generators for path in _selected_by(generator)}
    read_text = _go_paths if spec.get("goTemplate") else _tag_paths
    for text in _texts(spec["generators"] if only_generators else spec):
        paths.update(read_text(text) if "{{" in text else ())
    return Reads(frozenset(paths), kinds)


def _selected_by(generator: Manifest) -> Iterator[RowPath]:
    for key in _selector_keys(part(generator, "clusters", "selector")):
        yield ("metadata", "labels") if "{{" in key else ("metadata", "labels", key)
    yield from map(_flat_path, _selector_keys(part(generator, "selector")))
    yield from map(_flat_path, _texts(part(generator, "merge").get("mergeKeys")))


def _selector_keys(selector: Manifest) -> list[str]:
    rules = selector.get("matchExpressions")
    keys = [part(rule).get("key") for rule in rules] if isinstance(rules, list) else []
    return [*part(selector, "matchLabels"), *_texts(keys)]


def _texts(data: Any) -> Iterator[str]:
    """Every text and key."""
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict | list):
        for item in [*data, *data.values()] if isinstance(data, dict) else data:
            yield from _texts(item)


def _flat_path(name: str) -> RowPath:
    return tuple(name.split(".", 2))


def _tag_paths(text: str) -> Iterable[RowPath]:
    """Without Go templates, a tag holds one flat name."""
    return (_flat_path(tag.partition("}}")[0].strip()) for tag in text.split("{{")[1:])


class _AnyFunction:
    def __contains__(self, name: object) -> bool:
        return True


@lru_cache(maxsize=4096)
def _go_paths(text: str) -> Iterable[RowPath]:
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
        """A map that is printed, or given to a function, may be read anywhere."""
        self.paths.update(() if each == _FLAT_LIST else each for each in values if each is not None)
