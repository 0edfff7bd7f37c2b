"""What `dependsOn` and `rollout` mean for an add-on's ApplicationSet."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace

from appset_bridge._core.marks import Manifest, to_json
from appset_bridge._core.problems import Problem
from appset_bridge._fleet.entries.addon_set import AddonSet, Carrier
from appset_bridge._fleet.entries.carrier import HOW_TO_SHRINK
from appset_bridge._fleet.model import set_name
from appset_bridge._fleet.rollouts.policy import RolloutPolicy

# Stored format. Each is an annotation of a set, and holds a JSON list of names.
# The sets that it depends on, which the fleet file no longer says once the add-on is removed.
DEPENDS_ON_ANNOTATION = "appset-bridge/depends-on"
# The Applications that a run has not yet seen ready, or gone, after its write. ["*"] is all.
UNCONFIRMED_ANNOTATION = "appset-bridge/unconfirmed"


def with_dependencies(addon_set: AddonSet, policy: RolloutPolicy) -> AddonSet:
    needed = policy.dependencies.get(addon_set.addon)
    if not needed:
        return addon_set
    text = to_json(sorted(set_name(addon_set.fleet, addon) for addon in needed))
    return replace(addon_set, annotations={**addon_set.annotations, DEPENDS_ON_ANNOTATION: text})


def names_in(application_set: Manifest, annotation: str) -> list[str]:
    """The list of names in one of a set's annotations. A damaged one counts as empty."""
    text = (application_set["metadata"].get("annotations") or {}).get(annotation, "[]")
    try:
        return [name for name in json.loads(text) if isinstance(name, str)]
    except (TypeError, ValueError):
        return []


def carrier_problems(sets: Mapping[str, AddonSet], policy: RolloutPolicy) -> Iterator[Problem]:
    for each in sets.values():
        if each.carrier is Carrier.SECRETS and (at := policy.ordered_at.get(each.addon)):
            cause = (
                f'"{each.addon}" is too large for its ApplicationSet, so its entries go on the '
                "cluster Secrets, where they cannot wait for a wave or a dependency"
            )
            fix = f"{HOW_TO_SHRINK}; or give it rollout: false and dependsOn: []"
            yield Problem("too-large", at, cause, fix)
