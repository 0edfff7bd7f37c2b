"""What a plan does to a state's resources."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from appset_bridge._terraform.resources import Instance


class Destroyed(NamedTuple):
    """An object that a plan destroys. Its attributes have no marks, so no message may quote one."""

    address: str
    attributes: dict[str, Any]
    successor: dict[str, Any] | None  # the known attributes of the object that replaces it


@dataclass(frozen=True, slots=True)
class PlannedResources:
    before: Sequence[Instance] = field(repr=False)
    destroyed: Sequence[Destroyed] = field(repr=False)
    # The attributes of the objects that leave the state, and go on existing.
    forgotten: Sequence[dict[str, Any]] = field(repr=False)
    leaves_nothing: bool  # as a plan to destroy does
