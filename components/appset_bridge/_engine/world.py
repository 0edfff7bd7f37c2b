"""What an ApplicationSet can see: cluster Secrets, projects, other objects and Git."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from appset_bridge._core.marks import Manifest


class Checkout(Protocol):
    """One revision of a Git repository. Paths are relative to its root and use ``/``."""

    def files(self) -> Sequence[str]: ...

    def directories(self) -> Sequence[str]: ...

    def read(self, path: str) -> bytes: ...


@dataclass(frozen=True, eq=False)
class World:
    """A snapshot of Argo CD's namespace. Make it once and use it for every set."""

    secrets: Sequence[Manifest]
    projects: frozenset[str] | None = None  # None: any project is taken to exist
    objects: Sequence[Manifest] = ()  # ConfigMaps and cluster-decision resources
    git: Callable[[str, str], Checkout | None] | None = None  # by URL and revision
    check_destinations: bool = True
