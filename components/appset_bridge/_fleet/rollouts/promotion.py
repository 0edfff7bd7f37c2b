"""Evaluate an add-on's `promotion`."""

from __future__ import annotations

from typing import Any

from appset_bridge._core.problems import Location, Problem
from appset_bridge._fleet.addons.addon import Addon
from appset_bridge._fleet.addons.rollout_keys import layers_with
from appset_bridge._fleet.rollouts.policy import Promotion
from appset_bridge._fleet.spec.rollout import seconds_in


def promotion_of(addon: Addon) -> Promotion | None:
    """Each key of the add-on's own `promotion`, even a null, replaces that of `defaults`."""
    context = addon.context
    given: dict[str, Any] = {}
    at: Location | None = None
    fragments, errors = (context.defaults, addon.fragment), len(context.problems.errors)
    for spec, fragment in layers_with("promotion", fragments, addon.scope, context.problems):
        if own := spec.promotion:
            given |= {key: getattr(own, key) for key in own.model_fields_set}
            if at is None or "from_" in own.model_fields_set:
                at = fragment.at.child("promotion", "from")
    if at is None or len(context.problems.errors) > errors:
        return None
    if "from_" not in given:
        fix = 'add from: STACK, or from: "" for none'
        context.problems.add(Problem("promotion", at, "promotion names no stack", fix))
    elif given["from_"] == context.scope["stack"]:
        cause = f'stack "{given["from_"]}" would wait for itself'
        fix = "take from out of a var, and leave that empty in the first stack"
        context.problems.add(Problem("cycle", at, cause, fix))
    elif given["from_"]:
        seconds = seconds_in(given.get("proven_for") or "0s")
        return Promotion(given["from_"], given.get("context") or None, seconds, at)
    return None
