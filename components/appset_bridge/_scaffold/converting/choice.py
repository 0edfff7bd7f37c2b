"""Find the ApplicationSets that the command line names for conversion."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from appset_bridge._core.marks import Manifest, Value
from appset_bridge._core.problems import BadInput, Location, Problem, suggestion, warning
from appset_bridge._expr.template import references
from appset_bridge._fleet.addons.layers import named_by
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.includes import read_fragments
from appset_bridge._fleet.inputs import Inputs
from appset_bridge._fleet.objects.manifests import Role
from appset_bridge._plan.deployed import Deployed


@dataclass(frozen=True)
class HandWritten:
    manifest: Manifest
    at: Location
    deployer: Literal["fleet", "other"]

    @property
    def name(self) -> str:
        return str(self.manifest["metadata"]["name"])


def known_sets(bundle: Bundle, hub: Deployed | None) -> dict[str, HandWritten]:
    """The hand-written sets by name. The hub's version of an external set replaces its copy."""
    found = [HandWritten(item.manifest, item.at, "other") for item in bundle.external_sets or ()]
    found += [
        HandWritten(stored.manifest, Location(f"the hub's {key}"), "other")
        for key, stored in (hub.objects.items() if hub else ())
        if stored.manifest["kind"] == "ApplicationSet" and stored.owner is None
    ]
    found += [HandWritten(i.manifest, i.at, "fleet") for i in bundle.others if i.role is Role.SET]
    return {each.name: each for each in found}


def matching(pattern: str, known: Mapping[str, HandWritten]) -> list[HandWritten]:
    if found := [known[name] for name in sorted(known) if named_by(name, [pattern])]:
        return found
    cause = f'"{pattern}" is neither a hand-written set of this fleet nor a file'
    fix = "name a file or a directory, or add --live for the hub's sets"
    if known:
        fix = f"{suggestion(pattern, known, 'The sets')} Or {fix}"
    raise BadInput(Problem("unknown-set", Location("SET"), cause, fix))


def frozen_expressions(chosen: HandWritten, inputs: Inputs) -> Iterator[Problem]:
    """Warn that a set's ${{ }} are converted to the values that they have in this stack."""
    if chosen.deployer != "fleet":
        return
    documents = read_fragments(chosen.at.file, inputs, chosen.at)
    data: Value = [each for each in documents if (each.at.line or 0) <= (chosen.at.line or 0)][
        -1
    ].data
    with suppress(LookupError, TypeError):  # an expression may stand for a whole part
        for step in chosen.at.path:
            data = data[step]
    if references(data):
        cause = "the add-on holds what the set's ${{ }} give in this stack today"
        yield warning("converted-expression", chosen.at, cause, "put the expressions back by hand")
