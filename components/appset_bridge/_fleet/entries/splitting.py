"""Choose over how many ApplicationSets an add-on's entries are spread."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from appset_bridge._core.marks import measured
from appset_bridge._core.object_size import MAX_OBJECT_BYTES, MAX_REQUEST_BYTES, bytes_of
from appset_bridge._core.problems import BadInput, Location, Problem
from appset_bridge._fleet.entries.addon_set import AddonSet

MOST_SETS = 256

_STATUS_BYTES = 160  # for each Application that the set's status lists, beside its two names
_MOST_IN_STATUS = 5_000
_SURROGATE = re.compile("[\ud800-\udfff]")
_HOW_TO_SHRINK = (
    "leave plain values files in Git with valuesRepo: {url, revision}, "
    "or make fewer values differ by cluster"
)


def split_to_fit(
    wanted: AddonSet, at: Location, *, at_least: int = 1, on_the_way: Sequence[AddonSet] = ()
) -> AddonSet:
    """The add-on with its own number of sets, or else the least power of two that fits.

    ``on_the_way`` are other entries that the same sets must hold during a run. Raises ``BadInput``
    if they cannot.
    """
    count = wanted.set_count if wanted.has_fixed_count else 1 << (at_least - 1).bit_length()
    while True:
        split = [_in_sets(each, count) for each in (wanted, *on_the_way)]
        full = next((part for each in split for part in each.parts if _excess(part) > 0), None)
        if full is None:
            return split[0]
        if wanted.has_fixed_count or count >= MOST_SETS or len(full.by_cluster) < 2:
            raise BadInput(_too_large(full, wanted, at))
        count *= 2


def binary_problems(addon_set: AddonSet, at: Location) -> Iterator[Problem]:
    """Report binary data, which would appear in a set's text as surrogate escapes."""
    specs = (part.manifest["spec"] for part in addon_set.parts)
    texts = [(s["templatePatch"], s["generators"][0]["list"]["elementsYaml"]) for s in specs]
    if any(measured(text, _is_binary) for pair in texts for text in pair):
        fix = "add | b64encode, or put it under secrets:"
        yield Problem("binary", at.child("values"), "a value holds binary data", fix)


def _is_binary(text: str) -> bool:
    return not text.isascii() and bool(_SURROGATE.search(text))


def _in_sets(addon_set: AddonSet, count: int) -> AddonSet:
    return addon_set if addon_set.set_count == count else replace(addon_set, set_count=count)


def _excess(part: AddonSet) -> int:
    """By how many bytes one set exceeds the room that etcd leaves beside its status."""
    listed = list(part.entries)[:_MOST_IN_STATUS]
    status = sum(map(len, listed)) + len(listed) * (_STATUS_BYTES + len(part.namespace))
    return part.size - min(MAX_OBJECT_BYTES, MAX_REQUEST_BYTES - status)


def _too_large(full: AddonSet, wanted: AddonSet, at: Location) -> Problem:
    size = bytes_of(full.manifest["spec"])
    cause = (
        f"ApplicationSet {full.name} would take {size / 1024:,.0f} KiB, and the limit that etcd "
        f"leaves beside its status is {(size - _excess(full)) / 1024:,.0f} KiB"
    )
    if wanted.has_fixed_count and len(full.by_cluster) > 1:
        cause += ". During a rollout or a freeze, it holds old and new entries side by side"
        return Problem("too-large", at.child("sets"), cause, "raise sets, or remove the key")
    return Problem("too-large", at, cause, _HOW_TO_SHRINK)
