"""Decide which entries `rollback` puts back, and which it must leave as they are."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from appset_bridge._core import names
from appset_bridge._core.marks import Value, same
from appset_bridge._core.problems import listed
from appset_bridge._fleet.addons.layers import named_by
from appset_bridge._fleet.entries.addon_set import AddonSet
from appset_bridge._fleet.entries.entry import Entry
from appset_bridge._fleet.entries.pins import (
    FOLLOWS_ANNOTATION,
    loose_versions,
    moving_versions,
    pinned,
    pins_of,
)
from appset_bridge._fleet.kinds.pruning import prunes
from appset_bridge._ledger.changes import Change
from appset_bridge._ledger.fields import deploys_the_same
from appset_bridge._ledger.ledger import Ledger
from appset_bridge._selectors.selector import Selector

_DESCRIBE_THE_SOURCES = (names.SENSITIVE_ANNOTATION, FOLLOWS_ANNOTATION)
UNKNOWN_REVISION = "it follows a branch or a range, and its earlier revision is not known"


@dataclass(frozen=True, slots=True)
class RollbackRequest:
    addon: str
    to: str | None = None  # a run. Every change after it is undone, and not only the last
    selector: Selector | None = None
    reason: str = ""
    includes_frozen: bool = False

    def selects(self, entry: Entry) -> bool:
        labels = {names.CLUSTER_NAME_LABEL: names.name_in_labels(entry.cluster), **entry.labels}
        return not self.selector or self.selector.matches(labels) is not False


class Observed(NamedTuple):
    """An Application as Argo CD reports it now."""

    is_broken: bool = False
    data: Sequence[str] = ()  # its objects that hold data


class Earlier(NamedTuple):
    """An entry to go back to, with the Application's objects under it."""

    entry: Entry
    data: tuple[str, ...]
    left_over: tuple[str, ...]
    between: tuple[Entry, ...]  # that it has had since, before the present one


@dataclass(frozen=True, slots=True)
class Rollback:
    back: Mapping[str, Earlier]  # by Application: those that get their earlier entry
    already_back: Mapping[str, Earlier]
    skipped: Mapping[str, str]  # by Application: why
    # Those of ``back`` and ``already_back`` whose earlier entry was not pinned.
    without_revision: Sequence[str] = ()


def plan_rollback(
    request: RollbackRequest,
    on_hub: AddonSet,
    changes: Sequence[Change],
    ledger: Ledger,
    observed: Mapping[str, Observed],
) -> Rollback:
    """``changes`` are those to undo, oldest first."""
    earlier = _earlier_entries(changes)
    frozen = {
        cluster
        for caught in ledger.fleet.freezes.values()
        if not request.includes_frozen and named_by(request.addon, caught.addons)
        for cluster in caught.clusters
    }
    had = set(changes[0].applications)
    old_pins = {it: pin for each in earlier.values() for it, pin in pins_of(each.entry).items()}
    unpinned = {name for name, each in earlier.items() if loose_versions(each.entry)}
    back, already_back, skipped = {}, {}, {}
    for name, now in on_hub.entries.items():
        if not request.selects(now):
            continue
        if name not in had:
            skipped[name] = "it was not there before, and going back would remove it"
        elif not (then := earlier.get(name)):
            # A first wave takes a new revision with no change to its entry.
            is_broken, pins = observed.get(name, Observed()).is_broken, pins_of(now)
            if any(
                is_broken or old_pins.get(it) not in (None, pins.get(it))
                for it in moving_versions(now)
            ):
                skipped[name] = UNKNOWN_REVISION
        elif deploys_the_same(entry := _as_of_today(then.entry, now), now):
            if name in unpinned and request.addon not in ledger.head.rollbacks:
                skipped[name] = UNKNOWN_REVISION
            else:
                already_back[name] = then._replace(entry=now)
        elif now.cluster in frozen:
            skipped[name] = "its cluster is frozen, which --include-frozen overrules"
        elif harm := _harm(now, then, observed.get(name, Observed())):
            skipped[name] = f"going back would {harm}"
        else:
            between = tuple(_as_of_today(each, now) for each in then.between)
            back[name] = then._replace(entry=entry, between=between)
    for name in sorted(had - on_hub.entries.keys()):
        skipped[name] = "it has been removed, and going back would create it"
    return Rollback(back, already_back, skipped, sorted(unpinned & {*back, *already_back}))


def _earlier_entries(changes: Sequence[Change]) -> dict[str, Earlier]:
    return {
        name: Earlier(
            entry,
            change.data.get(name, ()),
            change.left_over.get(name, ()),
            tuple(it.before.by_name[name] for it in changes if name in it.before.by_name),
        )
        for change in reversed(changes)
        for name, entry in {**change.before.by_name, **change.proven.by_name}.items()
    }


def _harm(now: Entry, earlier: Earlier, observed: Observed) -> str | None:
    """What would be lost or cut off, in words that can follow "would"."""
    then = earlier.entry
    if (then.cluster, then.by_name) != (now.cluster, now.by_name) or not (
        now.by_name or same(then.server, now.server)
    ):
        return "give it another server"
    if not same(then.namespace, now.namespace):
        return "give it another namespace"
    if not same(_release(then), _release(now)):
        return "give it another release"
    if prunes(then.settings) and (lost := sorted({*observed.data} - {*earlier.data})):
        return f"prune the data of {listed(lost, 3)}"
    return None


def _release(entry: Entry) -> Value:
    return entry.source.get("helm", {}).get("releaseName")


def _as_of_today(then: Entry, now: Entry) -> Entry:
    """An earlier entry with what a rollback leaves alone: labels, `secrets:` and the like.

    A version that it followed freely keeps today's pin, or going back would move it forward.
    """
    annotations = {k: v for k, v in now.annotations.items() if k not in _DESCRIBE_THE_SOURCES}
    annotations |= {k: v for k, v in then.annotations.items() if k in _DESCRIBE_THE_SOURCES}
    entry = replace(
        then, server=now.server, labels=now.labels, annotations=annotations, preserve=now.preserve
    )
    return pinned(entry, pins_of(now) | pins_of(then))
