"""Tell a change that can neither make nor remove an Application, without seeing any."""

from __future__ import annotations

import json

from appset_bridge._core import names
from appset_bridge._core.marks import Value, masked, to_json
from appset_bridge._plan.cluster_changes import changed_annotations
from appset_bridge._plan.transition import Transition


def keeps_every_application(transition: Transition) -> bool:
    """True only if nothing changes but credentials, and annotations that no name rests on."""
    bundle = transition.bundle
    clusters = transition.cluster_changes()
    if bundle.undecided_parts or transition.adopted or len(clusters) < len(transition.changes):
        return False
    keys: set[str] = set()
    for change in clusters:
        changed = changed_annotations(change)
        if changed is None:
            return False
        keys.update(changed)
        entries = (pair for key, pair in changed.items() if key.startswith(names.ADDON_PREFIX))
        if not all(_same_application(*pair) for pair in entries):
            return False
    addon_sets = {addon.set_name for addon in bundle.addons.values()}
    others = [
        each for name, each in transition.sets(transition.after).items() if name not in addon_sets
    ]
    text = to_json(masked(others)) if keys else ""
    return not any(key in text for key in keys)


def _same_application(old: Value, new: Value) -> bool:
    try:
        before, after = (json.loads(masked(entry)).get("application") for entry in (old, new))
    except (ValueError, TypeError, AttributeError):  # one is missing, or was edited by hand
        return False
    return bool(before == after)
