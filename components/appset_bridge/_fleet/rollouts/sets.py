"""What `dependsOn` means for an add-on's ApplicationSet."""

from __future__ import annotations

import json
from dataclasses import replace

from appset_bridge._core.marks import Manifest, to_json
from appset_bridge._fleet.entries.addon_set import AddonSet
from appset_bridge._fleet.model import set_name
from appset_bridge._fleet.rollouts.policy import RolloutPolicy

# Stored format: an annotation of a set, with a JSON list of names.
# The sets that it depends on, which the fleet file no longer says once the add-on is removed.
DEPENDS_ON_ANNOTATION = "appset-bridge/depends-on"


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
