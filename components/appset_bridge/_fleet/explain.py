"""Trace a value of a built fleet to the line that gives it, and to what that line reads."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import islice
from typing import TypeAlias

from appset_bridge._core.marks import Value
from appset_bridge._core.problems import Location, Step, dotted
from appset_bridge._expr.template import Template, compile_tree, has_expression
from appset_bridge._fleet.addons.addon import Addon
from appset_bridge._fleet.addons.manifests import DeclaredObject
from appset_bridge._fleet.addons.values import Piece
from appset_bridge._fleet.inputs import Fragment, Scope
from appset_bridge._fleet.model import FleetCluster, Release

Path: TypeAlias = tuple[Step, ...]
Follow: TypeAlias = Callable[[Path], Sequence["Origin"]]

ABSENT = object()
_MOST_LEAVES = 50  # of a map that an expression reads whole
_ONLY_A_PATH = re.compile(r"\$\{\{\s*(\w+)(?:\.\w+|\[[^\]]*\])*\s*(?:\|\s*nonsensitive\s*)?\}\}")


@dataclass(frozen=True, slots=True)
class Origin:
    """Where a value came from. One without a location is an input: an output, a var or a secret."""

    name: Path  # as an expression names it
    value: Value
    at: Location | None = None
    written: Value = ABSENT  # before evaluation
    reads: Sequence[Origin] = ()

    def ends(self) -> Iterator[Origin]:
        """The outputs, vars and secrets that it was computed from."""
        if self.at is None:
            yield self
        for read in self.reads:
            yield from read.ends()


def lookup(value: Value, path: Path) -> Value:
    """The value at a path, or ``ABSENT``. A marked value on the path is returned as it is."""
    for step in path:
        if isinstance(value, Mapping):
            value = value.get(str(step), ABSENT)
        elif isinstance(value, list):
            fits = isinstance(step, int) and -len(value) <= step < len(value)
            value = value[int(step)] if fits else ABSENT
        elif isinstance(value, str | int | float | None):
            return ABSENT
    return value


def leaves(value: Value, path: Path = ()) -> Iterator[tuple[Path, Value]]:
    """Each leaf with its path. Marks, empty maps and empty lists count as leaves."""
    if isinstance(value, dict | list) and value:
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, step))
    else:
        yield path, value


def source_part(name: Path) -> tuple[str, str] | None:
    """Describe a path into a source as a part and the source, such as output vpc_id and network."""
    if name[0] != "sources" or len(name) < 2:
        return None
    nouns = {"outputs": "output", "resources": "resource", "data": "key"}
    for index in (2, 3):  # a glob has the matched text first
        if len(name) > index + 1 and name[index] in nouns:
            thing = f"{nouns[str(name[index])]} {dotted(name[index + 1 :])}"
            return thing, "/".join(map(str, name[1:index]))
    return dotted(name[2:]) or "the content", str(name[1])


@cache
def _compiled(text: str) -> Template:
    return compile_tree(text, Location(""))


def _references(written: Value, scope: Scope, rest: Path = ()) -> Iterator[Path]:
    """The paths that expressions read. ``rest`` extends an expression that is only a path."""
    if isinstance(written, dict):
        written = [*written, *written.values()]
    if isinstance(written, list):
        for item in written:
            yield from _references(item, scope)
    elif isinstance(written, str) and has_expression(written):
        paths = [path for path in _compiled(written).references(scope) if path]
        whole = _ONLY_A_PATH.fullmatch(written) if rest else None
        outer = max((p for p in paths if whole and p[0] == whole[1]), key=len, default=None)
        yield from (path + rest if path is outer else path for path in paths)


def trace(
    name: Path,
    value: Value,
    fragment: Fragment,
    path: Path,
    scope: Scope,
    follow: Follow | None = None,
) -> Origin:
    """The origin of what an entry gives at a path. ``follow`` traces the names that it reads."""
    written, done = fragment.data, 0
    while done < len(path) and isinstance(written, dict | list):
        below = lookup(written, path[done : done + 1])
        if below is ABSENT:  # unless a computed key gives it
            pairs = written.items() if isinstance(written, dict) else ()
            written = {k: v for k, v in pairs if has_expression(k)} or ABSENT
            break
        written, done = below, done + 1
    follow = follow or partial(_end, scope)
    paths = dict.fromkeys(_references(written, scope, path[done:]))
    reads = [origin for read in paths for origin in follow(read)]
    return Origin(name, value, fragment.at.child(*path[:done]), written, reads)


def _end(scope: Scope, path: Path) -> list[Origin]:
    return [Origin(path, lookup(scope, path))]


def of_cluster(cluster: FleetCluster, scope: Scope, path: Path) -> Origin:
    """The origin of a path below ${{ cluster }}, or else below the cluster's entry."""
    fragment = cluster.fragment
    own = {**scope, "cluster": cluster.scope, "each": cluster.each}

    def follow(read: Path) -> list[Origin]:
        if read[0] != "each" or cluster.each is None:
            return _end(own, read)
        if read[1:2] == ("key",):
            return []
        place = ("forEach", cluster.each["key"], *read[2:])
        return [trace(read, lookup(own, read), fragment, place, scope)]

    place = ("name",) if path == ("nameNormalized",) else path
    if path[:1] in (("server",), ("config",)) and "kubeconfig" in fragment.data:
        place = ("kubeconfig",)
    return trace(("cluster", *path), lookup(cluster.scope, path), fragment, place, own, follow)


def of_for_each(addon: Addon, cluster: FleetCluster, path: Path) -> Origin:
    """The origin of a path below what the add-on's `forEach` gives on the cluster."""
    assert addon.instances
    scope = addon.scope_on(cluster, None)

    def follow(read: Path) -> list[Origin]:
        if read[0] == "cluster":
            return [of_cluster(cluster, addon.scope, read[1:])]
        return _end(scope, read)

    return trace(("forEach", *path), ABSENT, addon.instances.fragment, path, scope, follow)


class Explained:
    """Finds the origins of values for one add-on, or one instance of it, on one cluster."""

    def __init__(self, addon: Addon, release: Release) -> None:
        self.addon = addon
        self.release = release
        self.cluster = release.cluster
        self.scope = addon.scope_on(release.cluster, release.instance)
        self._pieces: list[Piece] | None = None

    @property
    def pieces(self) -> list[Piece]:
        if self._pieces is None:
            self._pieces = self.addon.pieces(self.release)
        return self._pieces

    @cached_property
    def objects(self) -> dict[str, DeclaredObject]:
        return self.addon.declared_objects(self.release)

    def in_object(self, key: str, path: Path) -> Origin | None:
        """The origin of a field in one of its `manifests` or `externalSecrets`."""
        if (found := self.objects.get(key)) is None:
            return None
        place = found.path + path if found.is_verbatim else found.path
        value, follow = lookup(found.manifest, path), partial(self._follow, None)
        return trace((key, *path), value, found.written, place, self.scope, follow)

    def giver(self, path: Path, before: int | None = None) -> int | None:
        """The index of the last piece that decides the value at a path."""
        for index in reversed(range(len(self.pieces) if before is None else before)):
            data = self.pieces[index].data
            for step in path:
                if not isinstance(data, dict):  # a list or a scalar replaces all below it
                    break
                data = data.get(step, ABSENT)
            if data is not ABSENT:
                return index
        return None

    def value(self, path: Path, before: int | None = None) -> Origin | None:
        index = self.giver(path, before)
        return None if index is None else self.in_piece(index, path)

    def in_piece(self, index: int, path: Path, *, whole_file: bool = False) -> Origin:
        """The origin of a value in one layer of values.

        With ``whole_file``, every line of a `.j2` template counts, which includes its conditions.
        """
        piece = self.pieces[index]
        name, value = ("values", *path), lookup(piece.data, path)
        follow = partial(self._follow, index)
        if piece.written is not None:
            return trace(name, value, Fragment(piece.written, piece.at), path, self.scope, follow)
        at = piece.at.child(*path)
        if piece.j2 is None:
            return Origin(name, value, at, value)
        lines = (self.addon.context.inputs.text(piece.j2.file) or "").split("\n")
        numbers = range(1, len(lines) + 1) if whole_file else [min(at.line or 1, len(lines))]
        scope = {**self.scope, "values": {}}
        paths = dict.fromkeys(p for n in numbers for p in piece.j2.references(n, scope))
        reads = [origin for read in paths for origin in follow(read)]
        return Origin(name, value, at, [lines[n - 1] for n in numbers], reads)

    def setting(self, *places: Path) -> Origin | None:
        """The origin of a setting in the last layer that gives it, under any of these paths."""
        for layer in reversed(self.addon.layers_for(self.cluster.name)):
            for place in places:
                data = layer.fragment.data
                if any(_gives(data, place[:end], end == len(place)) for end in (1, 2, len(place))):
                    follow = partial(self._follow, None)
                    return trace(place, ABSENT, layer.fragment, place, self.scope, follow)
        return None

    def read_by(self, paths: Sequence[Path]) -> list[Origin]:
        """The origins of the paths that an expression of this add-on reads."""
        return [origin for path in paths if path for origin in self._follow(None, path)]

    def _follow(self, before: int | None, path: Path) -> list[Origin]:
        if path[0] == "cluster":
            return [of_cluster(self.cluster, self.addon.scope, path[1:])]
        if path[0] == "each" and (instance := self.release.instance):
            if path[1:2] == ("key",):
                return []
            origin = of_for_each(self.addon, self.cluster, (instance.step, *path[2:]))
            return [replace(origin, name=path, value=lookup(self.scope, path))]
        if path[0] != "values":
            return _end(self.scope, path)
        found = (leaves(lookup(piece.data, path[1:]), path[1:]) for piece in self.pieces[:before])
        below = dict.fromkeys(p for pairs in found for p, leaf in pairs if leaf is not ABSENT)
        origins = (self.value(place, before) for place in islice(below, _MOST_LEAVES))
        return [origin for origin in origins if origin]


def _gives(data: Value, place: Path, is_whole: bool) -> bool:
    found = lookup(data, place)
    return found is not ABSENT if is_whole else isinstance(found, str) and has_expression(found)
