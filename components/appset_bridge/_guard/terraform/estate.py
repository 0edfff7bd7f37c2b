"""A fleet's Terraform states as they will be after some plans."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

from appset_bridge._core.copies import plain_texts
from appset_bridge._core.problems import Location
from appset_bridge._expr.usage import sources_in
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._terraform.identifiers import identifiers
from appset_bridge._terraform.lost_marks import members_of
from appset_bridge._terraform.planned import Destroyed, PlannedResources
from appset_bridge._terraform.resources import Resources

ENTRY_PREFIX = "Terraform/"  # of an `allowDelete` entry that names a resource


class Identifier(NamedTuple):
    """One attribute that identifies a destroyed resource."""

    state: str  # NAME, or NAME/MATCH
    resource: Destroyed
    key: str


class Estate:
    def __init__(self, bundle: Bundle, plans: Mapping[str, PlannedResources]) -> None:
        self._bundle = bundle
        self.plans = dict(sorted(plans.items()))

    def place_of(self, state: str) -> Location:
        return self._bundle.checks.source_places.get(state.partition("/")[0], self._bundle.at)

    @cached_property
    def states(self) -> dict[str, Resources]:
        """The resources that remain, by NAME or NAME/MATCH."""
        sources = sources_in(self._bundle.scope)
        found = {
            f"{name}/{match}".removesuffix("/"): member.get("resources")
            for name in sources or ()
            if sources
            for match, member in members_of(sources[name], is_glob=name in sources.globs).items()
        }
        gone = {state for state, plan in self.plans.items() if plan.leaves_nothing}
        return {k: v for k, v in found.items() if isinstance(v, Resources) and k not in gone}

    def destroyed(self) -> Iterator[tuple[str, Destroyed]]:
        return ((state, each) for state, plan in self.plans.items() for each in plan.destroyed)

    @cached_property
    def identifiers(self) -> dict[str, list[Identifier]]:
        """The identifiers of the destroyed resources, by their text."""
        found: dict[str, list[Identifier]] = {}
        for state, resource in self.destroyed():
            for key, text in dict.fromkeys(identifiers(resource.attributes)):
                found.setdefault(text, []).append(Identifier(state, resource, key))
        return found

    @cached_property
    def remaining_identifiers(self) -> set[str]:
        return {text for attributes in self._remaining for _, text in identifiers(attributes)}

    @cached_property
    def remaining_texts(self) -> set[str]:
        return plain_texts(self._remaining)

    @cached_property
    def _remaining(self) -> list[dict[str, Any]]:
        """The attributes of all that goes on existing. A data source only repeats another's."""
        kept = (each for state in self.states.values() for each in state.unmarked())
        return [*kept, *(each for plan in self.plans.values() for each in plan.forgotten)]
