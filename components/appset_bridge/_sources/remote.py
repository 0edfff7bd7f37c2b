"""Read from remote backends, with results cached and temporary failures retried."""

import gzip
import importlib
from collections.abc import Callable
from typing import Protocol, TypeVar, cast

from appset_bridge._net import retries
from appset_bridge._sources.access import Access
from appset_bridge._sources.place import Passing, Place
from appset_bridge._terraform.faults import Unreadable

T = TypeVar("T")

READ_SECONDS = 30

_WORTH_COMPRESSING = range(64 << 10, 16 << 20)  # bytes

_MODULES = {name: name for name in ("s3", "gcs", "azurerm", "http", "pg", "kubernetes", "consul")}
_MODULES |= {"cloud": "hcp", "remote": "hcp"}


class Backend(Protocol):
    """The interface that each module in ``backends`` provides."""

    SETTINGS: tuple[str, ...]

    def describe(self, place: Place) -> str:
        """The address, for messages, without credentials."""

    def read(self, place: Place, access: Access) -> bytes: ...


class ListingBackend(Backend, Protocol):
    """A backend that can list its states, which all but http can."""

    def object_name(self, place: Place) -> str:
        """What tells a state from the others there. It includes the workspace."""

    def names(self, place: Place, prefix: str, access: Access) -> list[str]:
        """At least all the names that start with the prefix."""

    def place_named(self, place: Place, name: str) -> Place: ...


def backend_of(place: Place) -> Backend:
    if place.backend not in _MODULES:
        cause = f'uses the backend "{place.backend}", which cannot be read directly'
        fix = "run `terraform state pull > FILE` there, and name that file"
        raise Unreadable("backend-unsupported", cause, fix)
    module = f"appset_bridge._sources.backends.{_MODULES[place.backend]}"
    return cast(Backend, importlib.import_module(module))


def fetch(place: Place, access: Access) -> bytes:
    access.reach_out()
    key = ("state", place.identity(), place.workspace)
    read = backend_of(place).read
    return access.once(key, lambda: compressed(retried(lambda: read(place, access))))


def compressed(content: bytes) -> bytes:
    """A state in a form that reads the same, and of which a thousand can be kept in memory."""
    is_worthwhile = content.startswith(b"{") and len(content) in _WORTH_COMPRESSING
    return gzip.compress(content, 1) if is_worthwhile else content


def list_objects(place: Place, prefix: str, access: Access) -> list[str]:
    """All object names under a prefix. An interrupted listing is restarted, never cut short."""
    access.reach_out()
    store = cast(ListingBackend, backend_of(place))
    key = ("listing", place.identity(), place.workspace, prefix)
    return access.once(key, lambda: retried(lambda: store.names(place, prefix, access)))


def retried(attempt: Callable[[], T]) -> T:
    try:
        return retries.retried(attempt)
    except Passing as fault:
        cause = f"{fault.cause} (tried {len(retries.PAUSES) + 1} times)"
        raise Unreadable(fault.code, cause, fault.fix) from None
