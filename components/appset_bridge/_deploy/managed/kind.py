"""The base class for our provider's kinds of resource: diff, create, read, update and delete."""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Callable, Set
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar, TypeAlias

from appset_bridge._deploy.objects import HubObjects
from appset_bridge._kube.client import Client, Connection

Properties: TypeAlias = dict[str, Any]

# Pulumi renames or replaces a resource by creating the new one and then deleting the old one,
# though both stand for one object. So the object records the id of the resource that wrote it
# last, and a delete by any other id leaves it alone.
CLAIM_ANNOTATION = "appset-bridge/claim"


@dataclass(frozen=True, slots=True)
class ResourceDiff:
    needed: bool
    replaces: tuple[str, ...] = ()


class Kind(ABC):
    fields: ClassVar[tuple[str, ...]]  # the properties that matter
    identity: ClassVar[tuple[str, ...]] = ()  # those that name another object when they change

    def __init__(self, warn: Callable[[str], None]) -> None:
        self.warn = warn

    def diff(self, claim: str, old: Properties, new: Properties, unknown: Set[str]) -> ResourceDiff:
        """Compare old and new properties.

        ``unknown`` names those that are not fully known yet, which cause an update but never a
        replacement.
        """
        changed = [key for key in self.fields if key not in unknown and _differs(old, new, key)]
        replaces = tuple(key for key in changed if key in self.identity)
        return ResourceDiff(bool(changed or unknown) or self.has_drifted(claim, new), replaces)

    def create(self, new: Properties) -> str:
        claim = secrets.token_hex(8)
        self.write(claim, None, new)
        return claim

    @abstractmethod
    def write(self, claim: str, old: Properties | None, new: Properties) -> None:
        """Make the cluster match ``new``. ``old`` is None the first time."""

    @abstractmethod
    def delete(self, claim: str, old: Properties) -> None: ...

    def read(self, claim: str, old: Properties) -> Properties | None:
        """The properties as the cluster has them, or None if the object is gone."""
        return old

    def has_drifted(self, claim: str, new: Properties) -> bool:
        """Whether the cluster differs, for kinds that check that on every run."""
        return False


def _differs(old: Properties, new: Properties, key: str) -> bool:
    return (old.get(key) or None) != (new.get(key) or None)


def connection_of(properties: Properties) -> Connection:
    return Connection(properties.get("kubeconfig"), properties.get("context"))


def client_for(properties: Properties) -> Client:
    return _client(connection_of(properties))


def hub_of(properties: Properties) -> HubObjects:
    return HubObjects(client_for(properties), properties["namespace"])


@lru_cache(maxsize=64)  # saves a login for each resource, and bounds the open sockets
def _client(connection: Connection) -> Client:
    return Client(connection)
