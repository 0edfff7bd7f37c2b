"""The requests, the means of access and the results of loading sources."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from appset_bridge._core.marks import Value
from appset_bridge._core.problems import Location
from appset_bridge._expr.usage import Unread
from appset_bridge._fleet.spec.source import SourceSpec
from appset_bridge._kube.client import Client
from appset_bridge._sources.files import Disk, Files
from appset_bridge._terraform.history import Stamp

T = TypeVar("T")

WORKERS = 32


class Isolated(Exception):
    """Raised when a state is in a remote backend, and this run may read only local files."""


@dataclass(frozen=True, slots=True)
class SourceRequest:
    spec: SourceSpec
    at: Location
    directory: Path  # of the file that holds the source


@dataclass(frozen=True, slots=True)
class Access:
    hub: Callable[[], Client]  # may raise KubeError
    # Called on the thread that loads. None: ask the pulumi command.
    read_stack: Callable[[str], dict[str, Value]] | None = None
    # True: what cannot be reached is an error. False: it is unknown, with a warning.
    strict: bool = False
    # Files that replace states, by a source's name, or NAME/MATCH for one member of a glob.
    plans: Mapping[str, Path] = field(default_factory=dict)
    files: Files = field(default_factory=Disk)
    # Share it between two loads, and both see one version of whatever is remote.
    cache: dict[Hashable, Any] = field(default_factory=dict, repr=False)
    isolated: bool = False  # only local files may be read
    # Yields the same items, of which there are so many, and may show a count.
    progress: Callable[[Iterable[Any], int], Iterable[Any]] = lambda items, total: items

    def reach_out(self) -> None:
        """Raise ``Isolated`` if this run may not contact a backend. Call it before any contact."""
        if self.isolated:
            raise Isolated

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        """Call ``make`` once for a key. Other threads that ask get the same result or error."""
        mine: Future[T] = Future()
        shared: Future[T] = self.cache.setdefault(key, mine)
        if shared is mine:
            try:
                mine.set_result(make())
            except BaseException as error:
                mine.set_exception(error)
        return shared.result()


@dataclass(frozen=True, slots=True)
class Loaded:
    value: Value  # what sources.NAME is in expressions
    stamps: dict[str, Stamp] = field(default_factory=dict)  # by NAME, or NAME/MATCH in a glob
    types: dict[str, Any] = field(default_factory=dict)  # by output; in a glob, by match first
    # By match, which is "" without a glob: the secrets of a state's resources, with their origins.
    resource_secrets: Mapping[str, Mapping[str, str]] = field(default_factory=dict, repr=False)
    is_glob: bool = False  # it has members
    unread: Unread | None = None
