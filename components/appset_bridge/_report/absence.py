"""Say why a cluster has no Application of an add-on."""

from __future__ import annotations

from dataclasses import dataclass

from appset_bridge._core.marks import masked
from appset_bridge._core.problems import Location, listed
from appset_bridge._fleet.addons.addon import Addon
from appset_bridge._fleet.addons.membership import Membership
from appset_bridge._fleet.explain import ABSENT, Origin, of_for_each, trace
from appset_bridge._fleet.model import FleetCluster


@dataclass(frozen=True, slots=True)
class Absence:
    key: str | None  # select, exclude or forEach. None: it may have one, for all that is known
    why: str
    at: Location
    origin: Origin


def absence_of(addon: Addon, cluster: FleetCluster) -> Absence:
    if refusal := Membership(addon).refusal(cluster):
        why = f'it is excluded by "{refusal.rule}"'
        if refusal.key == "select":
            labels = masked(dict(cluster.labels))
            has = (f"{k}={labels[k]}" if k in labels else f"no {k}" for k in refusal.labels)
            why = f"it does not match {refusal.rule} (it has {listed(has) or 'other labels'})"
        origin = trace((refusal.key,), ABSENT, refusal.fragment, (), addon.scope)
        return Absence(refusal.key, why, refusal.fragment.at, origin)
    undecided = (part.application_set for part in addon.context.undecided_parts)
    if addon.instances and addon.set_name not in undecided:
        at, origin = addon.instances.fragment.at, of_for_each(addon, cluster, ())
        return Absence("forEach", "forEach gives it no instance", at, origin)
    at = addon.fragment.at
    return Absence(None, "not known: it rests on a value out of reach", at, Origin((), ABSENT, at))


def selecting(addon: Addon, key: str) -> Origin | None:
    """The origin of an add-on's `select` or `exclude`."""
    fragments = (addon.fragment, addon.context.defaults)
    fragment = next((each for each in fragments if each and key in each.data), None)
    return trace((key,), ABSENT, fragment, (key,), addon.scope) if fragment else None
