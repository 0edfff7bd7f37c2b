"""Check that a set has room for old and new entries side by side while a run changes it."""

from __future__ import annotations

import math
from collections.abc import Iterator

from appset_bridge._core.object_size import MAX_OBJECT_BYTES, bytes_of
from appset_bridge._core.problems import Location, Problem, Problems
from appset_bridge._fleet.entries.carrier import with_carrier
from appset_bridge._plan.hub_entries import SetChange
from appset_bridge._rollout.order import AddonOrder

_MOST_STEPS = 10  # each one that is checked renders the whole set
_FITS_ANYWAY = MAX_OBJECT_BYTES // 2  # there is this much room beside the largest status


def size_problems(change: SetChange, order: AddonOrder | None, at: Location) -> Iterator[Problem]:
    if len(change.changed) < 2 and not change.removed:
        return
    for unchanged in _still_old(change, order):
        mixed, found = change.keeping({*unchanged, *change.removed}), Problems()
        if with_carrier(mixed, at, found) is not mixed or found.errors:
            yield change.too_large(at)
            return


def _still_old(change: SetChange, order: AddonOrder | None) -> Iterator[list[str]]:
    """The Applications that still have their old entries, at several points of the run."""
    batches = [batch for wave in order.waves for batch in wave.batches] if order else []
    if len(batches) < 2 or (order and order.depends_on):
        yield change.changed[::2]  # the order of the clusters is not known in advance
    sizes = (bytes_of(side.manifest["spec"]) for side in (change.before, change.after))
    if len(batches) < 2 or sum(sizes) <= _FITS_ANYWAY:
        return
    step = math.ceil(len(batches) / _MOST_STEPS)
    for done in (*range(1, len(batches), step), len(batches)):
        waiting = {cluster for batch in batches[done:] for cluster in batch}
        yield [name for name in change.changed if change.after.entries[name].cluster in waiting]
