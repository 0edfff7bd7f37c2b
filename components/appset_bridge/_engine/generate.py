"""The Applications of one ApplicationSet."""

from __future__ import annotations

from dataclasses import dataclass

from appset_bridge._core.marks import Manifest


@dataclass(frozen=True, slots=True)
class Generated:
    applications: tuple[Manifest, ...] = ()  # what Argo CD would create or update, by name
    skipped: frozenset[str] = frozenset()  # duplicate or invalid: neither updated nor deleted
    errors: tuple[str, ...] = ()
    stopped: bool = False  # nothing is created, updated or deleted
    warnings: tuple[str, ...] = ()
    not_predicted: str | None = None  # why the result cannot be known here
