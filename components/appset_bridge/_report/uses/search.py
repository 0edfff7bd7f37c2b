"""Everything in a fleet that reads an input: its add-ons, its clusters and its other keys."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from appset_bridge._core.problems import Location, Problems
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.explain import ABSENT, Path, of_cluster, trace
from appset_bridge._fleet.includes import fleet_files, read_fragments
from appset_bridge._fleet.inputs import Fragment, Inputs
from appset_bridge._fleet.objects.manifests import Role
from appset_bridge._report.uses.addons import AddonUses
from appset_bridge._report.uses.reach import Reach
from appset_bridge._report.uses.sites import Site, sites_in


@dataclass(frozen=True, slots=True)
class Use:
    addon: str | None  # None: the field is a path from the top of its file
    field: Path
    at: Location
    clusters: Sequence[str]


def uses_of(
    target: Path, bundle: Bundle, root: Fragment, inputs: Inputs, *, exists: bool
) -> list[Use]:
    """The fields that read the input at ``target``, a part of it, or a collection that holds it."""
    reach = Reach(bundle, target, exists=exists)
    found = [
        use
        for addon in bundle.addons.values()
        for use in _folded(addon.written_name, iter(AddonUses(addon, reach)))
    ]
    files = list(fleet_files(root, bundle.scope, inputs, Problems(), {root.at.file}))
    sites = [*_outside_addons(files, bundle), *_in_set_files(files, bundle, inputs)]
    return found + _folded(None, _of_fleet(sites, bundle, reach))


def _folded(addon: str | None, found: Iterator[tuple[Path, Location, str | None]]) -> list[Use]:
    rows: dict[tuple[str, int, Path], tuple[Location, set[str | None]]] = {}
    for field, at, cluster in found:
        rows.setdefault((at.file, at.line or 0, field), (at, set()))[1].add(cluster)
    return [
        Use(addon, key[2], at, sorted(filter(None, clusters)))
        for key, (at, clusters) in sorted(rows.items(), key=lambda row: row[0][:2])
    ]


def _outside_addons(files: Sequence[Fragment], bundle: Bundle) -> Iterator[Site]:
    for file in files:
        yield from sites_in(file.without("addons", *(["defaults"] if bundle.addons else [])))
        names = file.data.get("addons")
        if isinstance(names, dict):
            yield from sites_in(
                Fragment(dict.fromkeys(names), file.at.child("addons")), ("addons",)
            )


def _in_set_files(files: Sequence[Fragment], bundle: Bundle, inputs: Inputs) -> Iterator[Site]:
    """The sites of the hand-written ApplicationSets that have files of their own."""
    paths = {item.at.file for item in bundle.others if item.role is Role.SET}
    for path in sorted(paths - {file.at.file for file in files}):
        for document in read_fragments(path, inputs, bundle.at):
            yield from sites_in(document)


def _of_fleet(
    sites: Sequence[Site], bundle: Bundle, reach: Reach
) -> Iterator[tuple[Path, Location, str | None]]:
    by_item: dict[tuple[str, Path], list[str]] = {}
    for name, cluster in bundle.clusters.items():
        by_item.setdefault((cluster.fragment.at.file, cluster.fragment.at.path), []).append(name)
    for site in filter(reach.may, sites):
        clusters = by_item.get((site.at.file, site.field[:2]))
        if clusters is None and reach.among(site.references(bundle.scope)):
            yield site.field, site.at, None
        for name in clusters or ():
            if _on_cluster(site.field[2:], name, bundle, reach):
                yield site.field, site.at, name


def _on_cluster(field: Path, name: str, bundle: Bundle, reach: Reach) -> bool:
    cluster = bundle.clusters[name]
    if field[:1] != ("forEach",):
        return reach.ends_in(of_cluster(cluster, bundle.scope, field))
    place = ("forEach", cluster.each["key"])
    item = trace(place, ABSENT, cluster.fragment, max(field, place, key=len), bundle.scope)
    is_own = len(field) == 1 or field[1] == place[1]
    return is_own and reach.gives(item, is_key=len(field) == 1)
