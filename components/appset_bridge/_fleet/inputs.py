"""The interface through which a build reads files, sources and the hub.

``_project`` does the I/O.
"""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol, TypeVar

from appset_bridge._core.marks import Manifest, Unknown, Value
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._core.problems import Location, Problems, Step
from appset_bridge._expr.usage import Unread
from appset_bridge._fleet.spec.source import SourceSpec
from appset_bridge._terraform.history import Stamp

T = TypeVar("T")
Scope = Mapping[str, Value]


@dataclass(frozen=True, slots=True)
class Fragment:
    """A piece of a fleet file, with its ${{ }} not yet evaluated."""

    data: Value
    at: Location
    directory: str = ""  # of its file, from the project's directory

    def child(self, step: Step) -> Fragment:
        return Fragment(self.data[step], self.at.child(step), self.directory)

    def only(self, *keys: str) -> Fragment:
        return self._keeping([key for key in self.data if key in keys])

    def without(self, *keys: str) -> Fragment:
        return self._keeping([key for key in self.data if key not in keys])

    def _keeping(self, keys: list[str]) -> Fragment:
        return Fragment({key: self.data[key] for key in keys}, self.at, self.directory)

    def path(self, relative: str) -> str:
        return posixpath.normpath(posixpath.join(self.directory, relative))


@dataclass(frozen=True, slots=True)
class LoadedSource:
    value: Value
    stamps: Mapping[str, Stamp]
    is_glob: bool = False
    unread: Unread | None = None


@dataclass(frozen=True, slots=True, repr=False)
class RotationKey:
    """The random key under which the revision of an add-on's Secrets is computed."""

    secret_name: str  # where the hub keeps it
    key: str


class Written(NamedTuple):
    manifest: Manifest
    digest: str


class LastDeploy(NamedTuple):
    objects: Mapping[ObjectKey, Written]  # the fleet's own on the hub
    members: Mapping[str, Sequence[str]]  # by source: those that were in use


class Inputs(Protocol):
    """Everything that a build reads from outside. Paths are relative to the project's directory."""

    def text(self, path: str) -> str | None:
        """A file's text, or None if it does not exist. Raises ``BadInput`` if it is unreadable."""

    def glob(self, directory: str, pattern: str) -> list[str]: ...

    def place_in_repository(self) -> str | None:
        """The project's directory from the root of its Git checkout, if it has one."""

    def sources(
        self, requests: Mapping[str, tuple[SourceSpec, Fragment]], problems: Problems
    ) -> dict[str, LoadedSource]:
        """Load the sources. One that cannot be read is left out and reported in ``problems``."""

    def read_object(
        self, kind: Literal["configMap", "secret"], name: str, at: Location, problems: Problems
    ) -> dict[str, Value] | Unknown: ...

    def foreign_clusters(self, namespace: str, at: Location) -> Sequence[Manifest] | Unknown:
        """The cluster Secrets that this fleet does not own, as they are without our labels."""

    def last_deploy(self, namespace: str) -> LastDeploy | None:
        """None if this run does not use the hub."""

    def progress(self, items: Iterable[T], total: int) -> Iterable[T]:
        """Yield the same items, and show a progress count if there is a terminal."""

    def rotation_key(self, namespace: str) -> RotationKey | Unknown: ...
