"""The fields in which two stacks' add-ons differ. The result has no sensitive value.

Stacks seldom share clusters, so a field differs if one has a value that the other has nowhere.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice

from appset_bridge._core.copies import Secrets, plain_texts
from appset_bridge._core.literal_secrets import holds_literal_secret, literal_secrets
from appset_bridge._core.marks import (
    SENSITIVE_TEXT,
    Value,
    as_unknown,
    first_sensitive,
    first_unknown,
    masked,
    same,
    to_json,
)
from appset_bridge._core.problems import Location
from appset_bridge._fleet.addons.addon import Addon
from appset_bridge._fleet.explain import ABSENT, Explained, Path, of_for_each
from appset_bridge._fleet.known_secrets import known_secrets
from appset_bridge._fleet.model import Release
from appset_bridge._report.absence import absence_of, selecting
from appset_bridge._report.stack_diff.causes import Cause, Causes, Stack
from appset_bridge._report.stack_diff.columns import (
    Columns,
    Group,
    grouped,
    leaf_columns,
    only_in,
    value_at,
)
from appset_bridge._report.stack_diff.fields import fields_of

_MOST_TRACED = 4  # values of one field in one stack


@dataclass(frozen=True, slots=True)
class Spread:
    """One value of a field, and the clusters of a stack that have it."""

    value: Value  # masked, or ABSENT
    clusters: Sequence[str]


@dataclass(frozen=True, slots=True)
class Difference:
    addon: str
    instance: str | None
    path: Path  # empty: they differ in how many of their clusters get the add-on
    sides: Sequence[Sequence[Spread]]
    causes: Sequence[Cause]


@dataclass(slots=True)
class StackDiff:
    differences: list[Difference] = field(default_factory=list)
    equal: list[str] = field(default_factory=list)  # add-ons
    named_after_clusters: int = 0  # fields that are left out, since only that name differs
    not_compared: set[str] = field(default_factory=set)  # the origins of values out of reach


@dataclass(frozen=True, slots=True)
class _Side:
    """An add-on, or one instance of it, in one stack."""

    addon: Addon
    releases: Sequence[Release]

    def explained(self, index: int) -> Explained:
        return Explained(self.addon, self.releases[index])


def compare(stacks: tuple[Stack, Stack], addons: Sequence[str]) -> StackDiff:
    """Compare the add-ons of these names, or with none all of them."""
    return _Comparer(stacks).compare(addons)


class _Comparer:
    def __init__(self, stacks: tuple[Stack, Stack]) -> None:
        self._bundles = [stack.bundle for stack in stacks]
        self._causes = Causes(stacks)
        self._result = StackDiff()
        # What one stack keeps secret, the other may have in clear.
        self._secrets = Secrets(chain(*map(known_secrets, self._bundles)))

    def compare(self, addons: Sequence[str]) -> StackDiff:
        result = self._result
        every = (addon for bundle in self._bundles for addon in bundle.addons.values())
        chosen = (a for a in every if not addons or a.name in addons or a.written_name in addons)
        for name in sorted({addon.written_name for addon in chosen}):
            found = list(self._of_addon(name))
            result.differences += found
            result.equal += [] if found else [name]
        parts = (part for bundle in self._bundles for part in bundle.undecided_parts)
        result.not_compared.update(part.unknown.origin for part in parts)
        return result

    def _of_addon(self, name: str) -> Iterator[Difference]:
        one, other = addons = [b.addons.get(b.renames.deployed_name(name)) for b in self._bundles]
        shares = [_share(addon) for addon in addons]
        if shares[0].value != shares[1].value:
            yield Difference(
                name, None, (), [[each] for each in shares], self._of_share(one, other)
            )
        if not (one and other and one.releases and other.releases):
            return
        firsts, seconds = _by_instance(one), _by_instance(other)
        for key in sorted(firsts.keys() | seconds.keys(), key=lambda key: key or ""):
            if key in firsts and key in seconds:
                yield from self._of_fields(key, _Side(one, firsts[key]), _Side(other, seconds[key]))
                continue
            sides = [[_instance(each.get(key, ()))] for each in (firsts, seconds)]
            origins = (
                of_for_each(a, next(iter(a.releases.values())).cluster, ()) if a.instances else None
                for a in (one, other)
            )
            yield Difference(name, key, (), sides, list(self._causes.between(*origins)))

    def _of_share(self, one: Addon | None, other: Addon | None) -> list[Cause]:
        if one is None or other is None:
            return [
                Cause(
                    None, (one.fragment.at if one else None, other.fragment.at if other else None)
                )
            ]
        found: list[Cause] = []
        for key in ("select", "exclude"):
            found += self._causes.between(selecting(one, key), selecting(other, key))
        places = (_first_absence(addon) for addon in (one, other))
        return found or [Cause(None, (next(places), next(places)))]

    def _of_fields(self, instance: str | None, one: _Side, other: _Side) -> Iterator[Difference]:
        sides = (one, other)
        fields = (fields_of(one.addon, one.releases), fields_of(other.addon, other.releases))
        copies = Secrets(literal_secrets(fields))
        places = {release.cluster.name: n for n, release in enumerate(other.releases)}
        twins = [
            (n, places[release.cluster.name])
            for n, release in enumerate(one.releases)
            if release.cluster.name in places
        ]
        for path, columns in leaf_columns(fields):
            groups = [grouped(c, len(s.releases)) for c, s in zip(columns, sides, strict=True)]
            values = [group.value for group in chain(*groups) if group.value is not ABSENT]
            if (unknown := first_unknown(values)) is not None:
                self._result.not_compared.add(unknown.origin)
                if _rests_on_unknowns(groups):
                    continue
            if not (pairs := _unequal_pairs(groups, columns, twins)):
                continue
            traced = (
                self._causes.of_field(one.explained(n), other.explained(m), path) for n, m in pairs
            )
            causes = list(dict.fromkeys(chain.from_iterable(traced)))
            is_secret = self._holds_secret(values, copies)
            telling = [cause for cause in causes if not cause.is_cluster_name]
            if causes and not telling and not is_secret and _alike(columns, sides):
                self._result.named_after_clusters += 1
                continue
            spreads = [_spreads(g, s, is_secret) for g, s in zip(groups, sides, strict=True)]
            yield Difference(one.addon.written_name, instance, path, spreads, telling or causes)

    def _holds_secret(self, values: list[Value], copies: Secrets) -> bool:
        if first_sensitive(values) is not None or holds_literal_secret(values):
            return True
        texts = plain_texts(values) | {str(each) for each in values if type(each) in (int, float)}
        return bool(self._secrets.among(texts) or copies.among(texts))


def _share(addon: Addon | None) -> Spread:
    if addon is None or not addon.by_cluster:
        return Spread("none", [])
    is_all = len(addon.by_cluster) == len(addon.context.clusters)
    return Spread("all" if is_all else "some", list(addon.by_cluster))


def _first_absence(addon: Addon) -> Location | None:
    others = (each for name, each in addon.context.clusters.items() if name not in addon.by_cluster)
    return next((absence_of(addon, cluster).at for cluster in others), None)


def _instance(releases: Sequence[Release]) -> Spread:
    return Spread("some" if releases else "none", [release.cluster.name for release in releases])


def _by_instance(addon: Addon) -> Mapping[str | None, Sequence[Release]]:
    found: dict[str | None, list[Release]] = {}
    for release in addon.releases.values():
        found.setdefault(release.instance.key if release.instance else None, []).append(release)
    return found


def _rests_on_unknowns(groups: Sequence[Sequence[Group]]) -> bool:
    """Whether both stacks set the field everywhere, and one of them has no known value for it."""
    return all(group.value is not ABSENT for group in chain(*groups)) and any(
        all(as_unknown(group.value) is not None for group in side) for side in groups
    )


def _usual(groups: Sequence[Group]) -> int:
    """An Application with the most common value, of those that set one."""
    return next((group for group in groups if group.value is not ABSENT), groups[0]).members[0]


def _unequal_pairs(
    groups: Sequence[Sequence[Group]], columns: Columns, twins: Sequence[tuple[int, int]]
) -> list[tuple[int, int]]:
    """A few pairs of Applications, one of each stack, that show how the field differs."""
    first, second = groups
    pairs = [(g.members[0], _usual(second)) for g in islice(only_in(first, second), _MOST_TRACED)]
    pairs += [(_usual(first), g.members[0]) for g in islice(only_in(second, first), _MOST_TRACED)]
    if not pairs and len(first) > 1:  # a cluster that both stacks have may still differ
        one, other = columns
        unequal = ((n, m) for n, m in twins if not same(value_at(one, n), value_at(other, m)))
        pairs += islice(unequal, _MOST_TRACED)
    return list(dict.fromkeys(pairs))


def _alike(columns: Columns, sides: Sequence[_Side]) -> bool:
    """Whether the stacks have the same values, once each cluster's name is taken out of them."""

    def unnamed(value: Value, release: Release) -> str:
        text = "" if value is ABSENT else to_json(value if type(value) is str else masked(value))
        cluster = release.cluster
        return text.replace(cluster.name, "\0").replace(cluster.scope["nameNormalized"], "\0")

    one, other = (
        {unnamed(value, release) for value, release in zip(column, side.releases, strict=False)}
        for column, side in zip(columns, sides, strict=True)
    )
    return one == other


def _spreads(groups: Sequence[Group], side: _Side, is_secret: bool) -> list[Spread]:
    if is_secret:  # also hides which clusters share a value
        having = sorted(n for group in groups if group.value is not ABSENT for n in group.members)
        lacking = [group for group in groups if group.value is ABSENT]
        groups = [Group(SENSITIVE_TEXT, having)] * bool(having) + lacking
    releases = side.releases
    return [Spread(masked(g.value), [releases[n].cluster.name for n in g.members]) for g in groups]
