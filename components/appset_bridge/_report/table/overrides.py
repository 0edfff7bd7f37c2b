"""Find the clusters that a change does not reach because a later layer sets the same field."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice

from appset_bridge._core.marks import Value, same
from appset_bridge._core.problems import Location
from appset_bridge._fleet.addons.addon import Addon
from appset_bridge._fleet.explain import ABSENT, Explained, Origin, Path, lookup
from appset_bridge._fleet.model import Release
from appset_bridge._report.addon_causes import in_values, override_index, places_of, reads_cluster
from appset_bridge._report.model import Action, Category, Edit, Field, PlannedChange
from appset_bridge._report.sides import Sides

_MOST_PATHS = 100  # of one add-on, the shortest first. The table only counts the rest
_MOST_CAUSES = 4  # of one path. More than these differ only by cluster


def overridden(sides: Sides, changes: Iterable[PlannedChange]) -> dict[Edit, dict[str, str]]:
    """For each edit, the clusters that it is kept from, each with the line that keeps it."""
    reached: dict[str, dict[Path, dict[str, Field]]] = {}
    for change in changes:
        if change.category is Category.APPLICATION and change.addon in sides.new.addons:
            paths = reached.setdefault(change.addon or "", {})
            for field in change.fields:
                paths.setdefault(field.path, {})[change.name] = field
    found = {}
    for name, paths in reached.items():
        layers = _AddonLayers(
            sides.new.addons[name], sides.old.addons.get(name) if sides.old else None
        )
        for path in sorted(paths, key=len)[:_MOST_PATHS]:
            for cause, kept in layers.kept_from(paths[path]):
                found[Edit(name, path, cause)] = kept
    return found


class _AddonLayers:
    """One add-on on both sides. The old one is None against the hub."""

    def __init__(self, new: Addon, old: Addon | None) -> None:
        self._new, self._old = new, old
        self._releases = {release.name: release for release in new.releases.values()}
        self._explained = cache(self._explain)
        self._alike = cache(self._group)

    def kept_from(self, reached: Mapping[str, Field]) -> Iterator[tuple[str, dict[str, str]]]:
        """For each cause of a field that changes in these Applications, whom it is kept from."""
        if self._releases.keys() <= reached.keys() or len(self._alike()) == 1:
            return
        groups = [rest for own in self._alike() if (rest := [n for n in own if n not in reached])]
        samples = {field.cause: name for name, field in reached.items() if name in self._releases}
        for cause, name in islice(samples.items(), _MOST_CAUSES):
            field = reached[name]
            is_value = in_values(field.path) and self._releases[name].options.kind == "chart"
            find = self._by_values if is_value else self._by_settings
            if kept := find(field, name, groups, len(reached)):
                yield cause, {self._releases[n].cluster.name: f"override, {kept[n]}" for n in kept}

    def _group(self) -> list[list[str]]:
        """The Applications, in groups that have the same layers and values files."""
        groups: dict[Hashable, list[str]] = {}
        for name, release in self._releases.items():
            layers = self._new.layers_for(release.cluster.name)
            groups.setdefault((release.files, *layers), []).append(name)
        return list(groups.values())

    def _explain(self, name: str) -> tuple[Explained | None, Explained]:
        release = self._releases[name]
        was: Release | None = self._old.releases.get(release.key) if self._old else None
        old = Explained(self._old, was) if self._old and was else None
        return old, Explained(self._new, release)

    def _by_settings(
        self, field: Field, sample: str, groups: Sequence[Sequence[str]], _: int
    ) -> dict[str, Location]:
        def setting(side: Explained | None) -> Origin | None:
            return side.setting(*places_of(field.path, side.release)) if side else None

        was, now = map(setting, self._explained(sample))
        index, kept = override_index(now), dict[str, Location]()
        if override_index(was) > index:  # an override went, which is a change for its own clusters
            return {}
        layer = self._new.layers[index - len(self._new.selections) + 1] if index >= 0 else None
        for names in groups:
            side = self._explained(names[0])[1]
            if layer and layer not in self._new.layers_for(side.cluster.name):
                continue
            own = setting(side)
            if not (own and own.at and override_index(own) > index):
                return {}  # it also passes over clusters that nothing keeps it from
            if not (now and own.written == now.written):
                kept |= dict.fromkeys(names, own.at)
        return kept

    def _by_values(
        self, field: Field, sample: str, groups: Sequence[Sequence[str]], reached: int
    ) -> dict[str, Location]:
        place = in_values(field.path) or ()
        old, new = self._explained(sample)
        was, now = old and old.value(place), new.value(place)
        if reached == 1 and now and reads_cluster(now) and not (was and was.written != now.written):
            return {}  # that cluster's own data has changed
        source = old if field.action is Action.DELETE and now is None else new
        if source is None or (index := source.giver(place)) is None:
            return {}
        at, kept = source.pieces[index].at, dict[str, Location]()
        for names in groups:
            if at.file in source.release.files and at.file not in self._releases[names[0]].files:
                continue
            side = self._explained(names[0])[1]
            if source is new and _in_layer(side, at, place) is ABSENT:
                continue
            giver = side.giver(place)
            if giver is None or _is_at(side.pieces[giver].at, at):
                if old is None:  # the hub cannot say where else the layer's value has changed
                    return {}
                continue
            line = side.pieces[giver].at.child(*place)
            kept |= {name: line for name in names if self._misses(name, at, place)}
        return kept

    def _misses(self, name: str, at: Location, place: Path) -> bool:
        """Whether the layer at ``at`` gives the Application a new value that it does not get."""
        old, new = self._explained(name)
        wanted = _in_layer(new, at, place)
        if same(wanted, lookup(new.release.values, place)):
            return False
        return old is None or not same(_in_layer(old, at, place), wanted)


def _in_layer(side: Explained, at: Location, place: Path) -> Value:
    return next((lookup(each.data, place) for each in side.pieces if _is_at(each.at, at)), ABSENT)


def _is_at(one: Location, other: Location) -> bool:
    """Whether two layers are the same, on whichever line each side has it."""
    return (one.file, one.path) == (other.file, other.path)
