"""Pin an entry's versions that can move, which are branches and ranges, to revisions."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from appset_bridge._core.marks import Manifest, Value, same, to_json
from appset_bridge._core.repository_urls import COMMIT
from appset_bridge._fleet.entries.entry import Entry
from appset_bridge._fleet.kinds.manifests_source import is_manifests_source

# Stored format: the fleet's own versions of a pinned entry, by the source's index or as "values".
FOLLOWS_ANNOTATION = "appset-bridge/follows"

# Without a login, only its form tells a tag from a branch.
_FIXED = re.compile(
    COMMIT.pattern + r"|sha256:\w+|refs/tags/.+|([\w./-]*[-_/@])?v?\d+\.\d+\.\d+([-+][\w.+-]+)?"
)
_SHORT_TAG = re.compile(r"v\d+\.\d+")  # for a chart it is a range


class Moving(NamedTuple):
    """A version that can move."""

    repository: str
    chart: str  # empty for Git, where one revision stands for all paths
    version: str


Revisions: TypeAlias = Mapping[Moving, str]


def moving(source: Manifest) -> Moving | None:
    version = "HEAD" if same(given := source.get("targetRevision", ""), "") else given
    found = Moving(source.get("repoURL", ""), source.get("chart", ""), version)
    if not all(isinstance(each, str) for each in found) or is_manifests_source(source):
        return None
    is_fixed = _FIXED.fullmatch(version) or (not found.chart and _SHORT_TAG.fullmatch(version))
    return None if is_fixed else found


def moving_versions(entry: Entry) -> set[Moving]:
    """Those that the fleet gives, whether or not they are pinned."""
    return {found for _, source in _sources(unpinned(entry)) if (found := moving(source))}


def loose_versions(entry: Entry) -> set[Moving]:
    """Those that are not pinned."""
    return moving_versions(entry) - pins_of(entry).keys()


def pins_of(entry: Entry) -> dict[Moving, str]:
    follows = _follows(entry)
    return {
        found: source["targetRevision"]
        for slot, source in (_sources(entry) if follows else ())
        if slot in follows and (found := moving(source | {"targetRevision": follows[slot]}))
    }


def unpinned(entry: Entry) -> Entry:
    return _with_versions(entry, follows, {}) if (follows := _follows(entry)) else entry


def pinned(entry: Entry, revisions: Revisions) -> Entry:
    """The entry with these pins, and with its own for any other version."""
    known = pins_of(entry)
    plain, revisions = unpinned(entry), {**known, **revisions}
    found = {slot: it for slot, source in _sources(plain) if (it := moving(source)) in revisions}
    wanted = {each: revisions[each] for each in found.values() if each}
    if wanted == known:
        return entry
    versions = {slot: wanted[each] for slot, each in found.items() if each}
    return _with_versions(plain, versions, {slot: it.version for slot, it in found.items() if it})


def _follows(entry: Entry) -> dict[str, str]:
    text = entry.annotations.get(FOLLOWS_ANNOTATION)
    return json.loads(text) if isinstance(text, str) else {}


def _sources(entry: Entry) -> Iterator[tuple[str, Manifest]]:
    for index, source in enumerate((entry.source, *entry.further_sources)):
        yield str(index), source
    if repo := entry.values_repo:
        yield "values", {"repoURL": repo.url, "targetRevision": repo.revision}


def _with_versions(
    entry: Entry, versions: Mapping[str, str], follows: Mapping[str, Value]
) -> Entry:
    source, *further = (
        each | {"targetRevision": versions[str(index)]} if str(index) in versions else each
        for index, each in enumerate((entry.source, *entry.further_sources))
    )
    repo = entry.values_repo
    annotations = {
        key: text for key, text in entry.annotations.items() if key != FOLLOWS_ANNOTATION
    }
    return replace(
        entry,
        source=source,
        further_sources=tuple(further),
        values_repo=repo and repo._replace(revision=versions.get("values", repo.revision)),
        annotations=annotations | ({FOLLOWS_ANNOTATION: to_json(follows)} if follows else {}),
    )
