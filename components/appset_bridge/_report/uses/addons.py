"""The fields of an add-on that read an input, for each of its Applications."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import takewhile

from appset_bridge._core.marks import Value
from appset_bridge._core.problems import Location
from appset_bridge._expr.j2 import J2
from appset_bridge._expr.template import has_expression
from appset_bridge._fleet.addons.addon import Addon
from appset_bridge._fleet.addons.layers import Layer
from appset_bridge._fleet.addons.options import MERGED_KEYS
from appset_bridge._fleet.explain import ABSENT, Explained, Path, leaves, lookup
from appset_bridge._fleet.inputs import Fragment
from appset_bridge._fleet.model import Release
from appset_bridge._report.uses.reach import Reach
from appset_bridge._report.uses.sites import Site, lines_of, overlap, sites_in

_ADDED_UP = ("manifests", "syncOptions", "exclude", "valuesFiles")
_BY_KEY = (*MERGED_KEYS, "secrets", "externalSecrets", "rollout")
_CHOOSING = ("select", "clusters")  # in an override, where they replace nothing


@dataclass(frozen=True, slots=True)
class _Piece:
    """One layer of Helm values, before evaluation."""

    at: Location
    written: Value
    sites: Sequence[Site]
    is_j2: bool = False


@dataclass(frozen=True, slots=True)
class _Candidate:
    site: Site
    piece: int | None = None  # the index of its layer of Helm values
    is_j2: bool = False
    may_be_replaced: bool = False  # by a later layer of values


class AddonUses:
    """Applications with the same layers and files share one list of the sites worth a look."""

    def __init__(self, addon: Addon, reach: Reach) -> None:
        self._addon = addon
        self._reach = reach
        self._layer_sites = cache(self._sites_of_layer)
        self._file = cache(self._piece_of_file)

    def __iter__(self) -> Iterator[tuple[Path, Location, str | None]]:
        """Each field with its line, and a cluster on which it reads the input, if there is one."""
        addon, reach = self._addon, self._reach
        known: dict[object, list[_Candidate]] = {}
        for release in addon.releases.values():
            layers = addon.layers_for(release.cluster.name)
            key = (*layers, release.files, release.manifest_patterns)
            if key not in known:
                known[key] = self._candidates(layers, release)
            if known[key]:
                for field, at in _Application(addon, release, reach).uses(known[key]):
                    yield field, at, release.cluster.name
        # A line that applies to no cluster today still names the input.
        applying = {layer for name in addon.by_cluster for layer in addon.layers_for(name)}
        for layer in addon.layers:
            for site in () if layer in applying else self._layer_sites(layer):
                if reach.among(site.references(addon.scope)):
                    yield site.field, site.at, None

    def _sites_of_layer(self, layer: Layer) -> list[Site]:
        return list(sites_in(layer.fragment.without("overrides")))

    def _candidates(self, layers: Sequence[Layer], release: Release) -> list[_Candidate]:
        pieces = list(self._pieces(layers, release))
        found = [
            _Candidate(site, n, piece.is_j2, _may_be_replaced(site, pieces[n + 1 :], piece.is_j2))
            for n, piece in enumerate(pieces)
            for site in piece.sites
        ]
        found += [
            _Candidate(site)
            for n, layer in enumerate(layers)
            for site in self._layer_sites(layer)
            if site.field[0] != "values" and not _is_replaced(site.field, layers[n + 1 :])
        ]
        found += map(_Candidate, self._manifest_sites(release))
        may = self._reach.may
        has_values = any(may(each.site) for each in found if each.piece is not None)
        return [each for each in found if may(each.site) or (has_values and _reads_values(each))]

    def _pieces(self, layers: Sequence[Layer], release: Release) -> Iterator[_Piece]:
        scope = self._addon.scope_on(release.cluster, release.instance)
        for layer in layers:
            if layer.is_defaults and release.options.kind != "chart":
                continue
            files = layer.field("valuesFiles", scope) if "valuesFiles" in layer.templates else ()
            yield from filter(
                None, (self._file(layer.fragment.path(f["path"])) for f in files or ())
            )
            if "values" in layer.templates:
                sites = [site for site in self._layer_sites(layer) if site.field[0] == "values"]
                yield _Piece(layer.values_at, layer.fragment.data["values"], sites)

    def _piece_of_file(self, path: str) -> _Piece | None:
        context = self._addon.context
        content = context.files.get(path)
        if isinstance(content, J2):
            sites = list(lines_of(content, context.inputs.text(path) or ""))
            return _Piece(Location(path), None, sites, is_j2=True)
        return _Piece(content.at, content.data, ()) if content else None

    def _manifest_sites(self, release: Release) -> Iterator[Site]:
        files = self._addon.context.manifest_files
        for pattern in release.manifest_patterns:
            for path in files.matched(*pattern):
                for document, _ in files.documents(path, self._addon.fragment.at):
                    yield from sites_in(document, ("manifests",))


class _Application:
    """Finds the uses in one Application. Its values are computed again only where in doubt."""

    def __init__(self, addon: Addon, release: Release, reach: Reach) -> None:
        self._addon = addon
        self._release = release
        self._reach = reach
        self._values: list[tuple[Path, _Candidate]] = []  # those found so far, even if replaced

    @cached_property
    def _explained(self) -> Explained:
        return Explained(self._addon, self._release)

    def uses(self, candidates: Sequence[_Candidate]) -> Iterator[tuple[Path, Location]]:
        for each in candidates:
            if not self._reads(each):
                continue
            site = each.site
            if each.piece is None:
                yield site.field, site.at
                continue
            paths = self._rendered(each) if each.is_j2 else [_up_to_a_list(site.field[1:])]
            self._values += [(path, each) for path in paths]
            yield from ((("values", *p), site.at) for p in paths if self._stands(p, each, None))
            if site.is_statement and not paths:
                yield site.field, site.at

    def _reads(self, candidate: _Candidate) -> bool:
        reach, addon, release = self._reach, self._addon, self._release
        if reach.always(candidate.site):
            return True
        scope = addon.scope_on(release.cluster, release.instance) | {"values": release.values}
        return any(
            self._in_values(path[1:], candidate.piece)
            if path[0] == "values"
            else reach.through(path, addon, release)
            for path in candidate.site.references(scope)
            if path
        )

    def _in_values(self, read: Path, before: int | None) -> bool:
        """Whether the layers before this one have put the input at a path of the values."""
        return any(
            overlap(read, path) and self._stands(max(read, path, key=len), giver, before)
            for path, giver in self._values
            if giver.piece != before
        )

    def _stands(self, path: Path, giver: _Candidate, before: int | None) -> bool:
        """Whether the later layers leave any of what a site has put at a path."""
        if not giver.may_be_replaced:
            return True
        assert giver.piece is not None
        given = lookup(self._explained.pieces[giver.piece].data, path)
        if given is ABSENT:  # the path holds a computed key
            return True
        return any(self._explained.giver(p, before) == giver.piece for p, _ in leaves(given, path))

    def _rendered(self, line: _Candidate) -> list[Path]:
        """The values that a line of a `.j2` file has given."""
        assert line.piece is not None
        piece = self._explained.pieces[line.piece]
        paths = (p for p, _ in leaves(piece.data) if piece.at.child(*p).line == line.site.at.line)
        return list(dict.fromkeys(map(_up_to_a_list, paths)))


def _up_to_a_list(path: Path) -> Path:
    """A list is replaced whole, so its items are not told apart."""
    return tuple(takewhile(lambda step: isinstance(step, str), path))


def _reads_values(candidate: _Candidate) -> bool:
    return any(path[:1] == ("values",) for path in candidate.site.references(None))


def _may_be_replaced(site: Site, later: Sequence[_Piece], is_j2: bool) -> bool:
    return any(is_j2 or each.is_j2 or _may_give(each.written, site.field[1:]) for each in later)


def _may_give(written: Value, path: Path) -> bool:
    if not path or not isinstance(written, dict) or any(map(has_expression, written)):
        return True
    return path[0] in written and _may_give(written[path[0]], path[1:])


def _is_replaced(field: Path, later: Sequence[Layer]) -> bool:
    """Whether a later layer gives a setting in the place of this one."""
    return field[0] not in _ADDED_UP and any(_gives(each.fragment, field) for each in later)


def _gives(layer: Fragment, field: Path) -> bool:
    key, is_override = field[0], "overrides" in layer.at.path[2:]
    if key in _CHOOSING and is_override:
        return False
    if key == "version" or (len(field) == 2 and field[1] == "version" and key in MERGED_KEYS):
        kind = "chart" if key == "version" else key
        if any(lookup(layer.data, p) is not ABSENT for p in (("version",), (kind, "version"))):
            return True
    if key in _BY_KEY:
        return len(field) > 1 and lookup(layer.data, field[:2]) is not ABSENT
    return layer.data.get(key) is not None
