"""Choose where an add-on's entries are stored: in its ApplicationSet, or on the cluster Secrets."""

from __future__ import annotations

import re
from dataclasses import replace

from appset_bridge._core.marks import Manifest, measured
from appset_bridge._core.object_size import MAX_OBJECT_BYTES, bytes_of
from appset_bridge._core.problems import Location, Problem, Problems, warning
from appset_bridge._fleet.entries.addon_set import AddonSet, Carrier

# etcd takes 1.5 MiB, less a margin for metadata, managed fields and conditions.
_MAX_BYTES_WITH_STATUS = (1536 - 48) * 1024
_STATUS_BYTES = 160  # for each Application that the set's status lists, beside its two names
_MOST_IN_STATUS = 5_000
_SURROGATE = re.compile("[\ud800-\udfff]")

HOW_TO_SHRINK = (
    "leave plain values files in Git with valuesRepo: {url, revision}, "
    "make fewer values differ by cluster, or split the add-on"
)


def with_carrier(addon_set: AddonSet, at: Location, problems: Problems) -> AddonSet:
    """The set unchanged if its entries fit in it, or else with them on the cluster Secrets."""
    if not _is_text(addon_set.manifest["spec"]):
        fix = "add | b64encode, or put it under secrets:"
        problems.add(Problem("binary", at.child("values"), "a value holds binary data", fix))
    size = bytes_of(addon_set.manifest["spec"])
    listed = list(addon_set.entries)[:_MOST_IN_STATUS]
    status = sum(map(len, listed)) + len(listed) * (_STATUS_BYTES + len(addon_set.namespace))
    room = min(MAX_OBJECT_BYTES, _MAX_BYTES_WITH_STATUS - status)
    if size <= room:
        return addon_set
    cause = (
        f"the add-on's ApplicationSet would take {size / 1024:,.0f} KiB, "
        f"and the limit that etcd leaves beside its status is {room / 1024:,.0f} KiB"
    )
    if addon_set.may_be_sensitive:
        fix = f"use secrets: in place of inlineSensitive, {HOW_TO_SHRINK}"
        problems.add(Problem("too-large", at, cause, fix))
    elif len(addon_set.by_cluster) < len(addon_set.entries):
        problems.add(Problem("too-large", at, cause, HOW_TO_SHRINK))
    else:
        cause += ". Its entries go on the cluster Secrets, where a change rewrites every one"
        problems.add(warning("large-addon", at, cause, HOW_TO_SHRINK))
        return replace(addon_set, carrier=Carrier.SECRETS)
    return addon_set


def _is_text(spec: Manifest) -> bool:
    """Whether the set holds no binary data, which would appear as surrogate escapes."""
    texts = (spec["templatePatch"], spec["generators"][0]["list"]["elementsYaml"])
    return all(measured(each, lambda t: t.isascii() or not _SURROGATE.search(t)) for each in texts)
