"""The fields of an entry, by which a failure or a rollback recognises a change.

Labels and the cluster's address are no such fields, since they change nothing that is deployed.
"""

from __future__ import annotations

import json
from collections.abc import Iterator

from appset_bridge._core.marks import JsonText, Value, revealed, same
from appset_bridge._core.names import REVISION_ANNOTATION, short_hash
from appset_bridge._fleet.entries.entry import Entry
from appset_bridge._fleet.entries.pins import moving_versions, pins_of, unpinned

_NOT_THERE = object()
ABSENT = "absent"  # the digest of a field that an entry does not have
FOLLOWED = '["follows"]'  # stands for the branches and ranges of which a revision was undone


def changed_fields(old: Entry | None, new: Entry) -> dict[str, tuple[str, str]]:
    """The digests of the old and the new value of each field that differs, by its path."""
    if old is new:
        return {}
    pairs = _differences(*_trees(old, new), ())
    return {json.dumps(path): (_digest(then), _digest(now)) for path, then, now in pairs}


def deploys_the_same(one: Entry | None, other: Entry) -> bool:
    if one is None or one is other:
        return one is other
    return next(_differences(*_trees(one, other), ()), None) is None


def digest_at(entry: Entry, field: str) -> str:
    """The digest of an entry's value at a path that ``changed_fields`` gave."""
    value: Value = _tree(entry)
    for step in json.loads(field):
        value = _opened(value).get(step, _NOT_THERE)
    return _digest(_NOT_THERE if _opened(value) else value)


def digest_of(entry: Entry) -> str:
    return _digest(_tree(entry))


def repinned_digests(old: Entry, new: Entry) -> set[str]:
    """Of each branch or range that the two entries pin to different revisions."""
    then = pins_of(old)
    return {_digest(list(it)) for it, now in pins_of(new).items() if then.get(it, now) != now}


def followed_digests(entry: Entry) -> set[str]:
    """Of each branch or range that the fleet gives it."""
    return {_digest(list(each)) for each in moving_versions(entry)}


def field_name(field: str) -> str:
    """A path as a fleet file would name it."""
    path = json.loads(field)
    return "version" if path == ["source", "targetRevision"] else ".".join(path)


def _trees(old: Entry | None, new: Entry) -> tuple[dict[str, Value], dict[str, Value]]:
    """Pinning an entry changes nothing that is deployed. Only a move between two pins does."""
    trees = _tree(old) if old else {}, _tree(new)
    for each in () if all(tree.get("revision") for tree in trees) else trees:
        each.pop("revision", None)
    return trees


def _tree(entry: Entry) -> dict[str, Value]:
    revisions, entry = sorted(pins_of(entry).values()), unpinned(entry)
    return {
        "revision": revisions,
        "source": entry.source,
        "values": entry.values,
        "valuesRepo": entry.values_repo and list(map(str, entry.values_repo)),
        "sources": {str(index): each for index, each in enumerate(entry.further_sources)},
        "namespace": entry.namespace,
        "project": entry.project,
        "secrets": entry.annotations.get(REVISION_ANNOTATION),  # with `secrets: inWaves`
        "spec": dict(entry.settings),
    }


def _opened(value: Value) -> dict[str, Value]:
    """The fields below a value. A list is one field, and has none below it."""
    inner = value.value if isinstance(value, JsonText) else value
    return inner if isinstance(inner, dict) else {}


def _differences(
    old: Value, new: Value, path: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], Value, Value]]:
    if old is new:
        return
    below_old, below_new = _opened(old), _opened(new)
    then, now = (_NOT_THERE if below_old else old), (_NOT_THERE if below_new else new)
    if then is not now and not same(then, now):
        yield path, then, now
    for key in below_old | below_new:
        sides = below_old.get(key, _NOT_THERE), below_new.get(key, _NOT_THERE)
        yield from _differences(*sides, (*path, key))


def _digest(value: Value) -> str:
    if value is _NOT_THERE:
        return ABSENT
    return short_hash(json.dumps(revealed(value), sort_keys=True), 12)
