"""The objects of an Application on its cluster, as its `status.resources` lists them."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from appset_bridge._applications.data_kinds import holds_data
from appset_bridge._core.marks import Manifest


class Resource(NamedTuple):
    group: str
    kind: str
    namespace: str  # empty if it is cluster-scoped
    name: str
    is_left_over: bool = False  # the sources no longer give it, so a sync that prunes deletes it

    @property
    def key(self) -> str:
        return f"{self.kind}/{self.namespace}/{self.name}"


_shared = lru_cache(maxsize=4096)(Resource)  # an add-on has the same objects on most clusters


def resources_of(live: Manifest) -> tuple[Resource, ...]:
    """A live Application's objects, without its hooks, which are never pruned."""
    return tuple(
        _shared(
            each.get("group", ""),
            each.get("kind", ""),
            each.get("namespace", ""),
            each.get("name", ""),
            bool(each.get("requiresPruning")),
        )
        for each in (live.get("status") or {}).get("resources") or ()
        if not each.get("hook")
    )


def data_objects_of(live: Manifest) -> tuple[str, ...]:
    """An Application's objects that hold data, as KIND/NAMESPACE/NAME."""
    found = (each for each in resources_of(live) if holds_data(each.group, each.kind))
    return tuple(sorted(each.key for each in found))


def left_over_in(live: Manifest) -> tuple[str, ...]:
    return tuple(sorted(each.key for each in resources_of(live) if each.is_left_over))


def renders_nothing(live: Manifest) -> bool:
    """Whether it has objects, and its sources give none of them."""
    objects = resources_of(live)
    return bool(objects) and all(each.is_left_over for each in objects)
