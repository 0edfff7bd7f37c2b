"""Find the states in a backend whose names and workspaces match a pattern."""

import re
from dataclasses import replace
from typing import cast

from appset_bridge._sources import remote
from appset_bridge._sources.access import Access
from appset_bridge._sources.files import wildcard
from appset_bridge._sources.members import joined
from appset_bridge._sources.place import DEFAULT_WORKSPACE, Place
from appset_bridge._terraform.faults import Unreadable

_WORKSPACE = "\uffff"  # stands for the workspace in a state's name
_WITHOUT_DEFAULT_WORKSPACE = ("cloud", "remote")


def matching_places(place: Place, access: Access) -> dict[str, Place]:
    """By what the stars matched: first those of the address, and then those of the workspace."""
    if place.backend == "http":
        fix = "name each state with forEach"
        raise Unreadable("address", "is on an HTTP backend, which cannot list its states", fix)
    store = cast(remote.ListingBackend, remote.backend_of(place))
    pattern = store.object_name(place)
    if "*" not in place.workspace:
        found = _matches(place, pattern, access)
    else:
        found = _in_workspaces(place, store, access)
    return {key: store.place_named(place, name) for name, key in found.items()}


def _in_workspaces(place: Place, store: remote.ListingBackend, access: Access) -> dict[str, str]:
    template = store.object_name(replace(place, workspace=_WORKSPACE))
    form = re.compile(wildcard(template).pattern.replace(_WORKSPACE, "(?P<workspace>[^/]+)"))
    wanted, position = wildcard(place.workspace), form.groupindex["workspace"] - 1
    found, elsewhere = {}, set()
    for name in _names(place, store.object_name(place), access):
        if whole := form.fullmatch(name):
            elsewhere.add(name)
            parts = list(whole.groups())
            if own := wanted.fullmatch(parts.pop(position)):
                found[name] = joined(*parts, *own.groups())
    own = wanted.fullmatch(DEFAULT_WORKSPACE)
    if own and place.backend not in _WITHOUT_DEFAULT_WORKSPACE:  # its state is named otherwise
        default = replace(place, workspace=DEFAULT_WORKSPACE)
        in_default = _matches(default, store.object_name(default), access)
        found |= {
            n: joined(key, *own.groups()) for n, key in in_default.items() if n not in elsewhere
        }
    return found


def _matches(place: Place, pattern: str, access: Access) -> dict[str, str]:
    """The key of each name that matches."""
    matches = map(wildcard(pattern).fullmatch, _names(place, pattern, access))
    return {found[0]: "/".join(found.groups()) for found in matches if found}


def _names(place: Place, pattern: str, access: Access) -> list[str]:
    try:
        return remote.list_objects(place, pattern.partition("*")[0], access)
    except Unreadable as fault:
        cause = f"{fault.cause}, so the states that match could not be listed"
        raise Unreadable(fault.code, cause, fault.fix) from None
