"""Read a Terraform plan in place of a state, and keep what it does for the guard."""

from collections.abc import Container, Hashable, Mapping, Sequence
from typing import Any

from appset_bridge._sources.access import Access
from appset_bridge._terraform.planned import PlannedResources
from appset_bridge._terraform.show_json import destroy_plan
from appset_bridge._terraform.state import State, read_state


def read_planned(
    content: bytes, key: str, origin: str, passphrases: Sequence[str], access: Access
) -> State:
    """The state after a plan for NAME or NAME/MATCH.

    A member that the plan destroys is a destroyed state. A single state cannot be left out, so it
    is read as it was, and the guard judges what goes.
    """
    state = read_state(content, origin, passphrases, before_destroy=True)
    if state.plan:
        access.cache.setdefault(PlannedResources, {})[key] = state.plan
        if state.plan.leaves_nothing and "/" in key:
            raise destroy_plan()
    return state


def plans_read(cache: Mapping[Hashable, Any], keys: Container[str]) -> dict[str, PlannedResources]:
    """Those of the plans for these keys, NAME or NAME/MATCH, that were read with this cache."""
    return {key: plan for key, plan in cache.get(PlannedResources, {}).items() if key in keys}
