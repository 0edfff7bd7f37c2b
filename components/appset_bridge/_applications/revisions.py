"""The revisions that an Application runs for its versions that can move, as Argo CD reports."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from appset_bridge._applications.operations import listed_sources
from appset_bridge._applications.readiness import deployed_sources, revisions_in
from appset_bridge._core.marks import Manifest
from appset_bridge._fleet.entries.pins import Moving, Revisions, moving


class Running(NamedTuple):
    revisions: Revisions
    synced_at: float  # when its last whole sync ended


def running_in(live: Manifest) -> Running | None:
    """None if none of its versions can move."""
    status = live.get("status") or {}
    if not status or not any(map(moving, listed_sources(live.get("spec") or {}))):
        return None
    sources, resolved = deployed_sources(status)
    pairs = zip(map(moving, sources), revisions_in(resolved), strict=False)
    synced = (status.get("history") or [{}])[-1].get("deployedAt")
    return Running(
        {each: revision for each, revision in pairs if each and revision not in ("", each.version)},
        datetime.fromisoformat(synced).timestamp() if synced else 0,
    )


def agreed(every: Iterable[Revisions]) -> dict[Moving, str]:
    """The revision of each version on which all that have that version agree."""
    found: dict[Moving, set[str]] = {}
    for revisions in every:
        for version, revision in revisions.items():
            found.setdefault(version, set()).add(revision)
    return {version: min(own) for version, own in found.items() if len(own) == 1}
