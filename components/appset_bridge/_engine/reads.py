"""What an ApplicationSet reads of its clusters, from its selectors and its parsed templates."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

from appset_bridge._core.marks import Manifest, masked
from appset_bridge._engine.world import part

# A place in a generator's row, such as ("metadata", "labels", "env"). Reading a place reads all
# that is below it, so the empty path stands for the whole row.
RowPath: TypeAlias = tuple[str, ...]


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


def reads_of(application_set: Manifest) -> Reads:
    """What a set reads of its clusters.

    A computed key or an invalid template counts as every key.
    """
    generators = list(generators_in(application_set))
    kinds = frozenset(kind for generator in generators for kind in generator)
    if "clusters" not in kinds:
        return Reads(generators=kinds)
    spec, generators = masked([application_set["spec"], generators])
    paths = {path for generator in generators for path in _selected_by(generator)}
    read_text = _go_paths if spec.get("goTemplate") else _tag_paths
    for text in _texts(spec):
        paths.update(read_text(text) if "{{" in text else ())
    return Reads(frozenset(paths), kinds)


def generators_in(application_set: Manifest) -> Iterator[Manifest]:
    """Every generator as it was written, at any depth. The set need not be valid."""
    pending = [part(application_set, "spec")]
    for holder in pending:
        children = holder.get("generators")
        for child in children if isinstance(children, list) else ():
            yield part(child)
            pending += [part(child, "matrix"), part(child, "merge")]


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
    """The paths that legacy tags read. Each tag holds one flat name."""
    return (_flat_path(tag.partition("}}")[0].strip()) for tag in text.split("{{")[1:])


def _go_paths(text: str) -> Iterable[RowPath]:
    from appset_bridge._engine.template.row_paths import row_paths

    return row_paths(text)
