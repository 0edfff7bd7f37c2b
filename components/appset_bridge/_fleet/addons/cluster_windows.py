"""Set apart the waves' windows that read `cluster`, which the rest of `rollout` cannot."""

from __future__ import annotations

from dataclasses import replace

from appset_bridge._expr.template import compile_tree
from appset_bridge._fleet.inputs import Fragment


def cluster_windows(layer: Fragment) -> dict[int, Fragment]:
    """Those of the defaults or of an add-on, by the index of the wave."""
    rollout = layer.data.get("rollout")
    waves = rollout.get("waves") if isinstance(rollout, dict) else None
    return {
        index: window
        for index, wave in enumerate(waves if isinstance(waves, list) else ())
        if isinstance(wave, dict) and "window" in wave
        for window in [layer.child("rollout").child("waves").child(index).child("window")]
        if "cluster" in compile_tree(window.data, window.at).names
    }


def without_cluster_windows(layer: Fragment) -> Fragment:
    if not (found := cluster_windows(layer)):
        return layer
    rollout = layer.data["rollout"]
    waves = [it | {"window": None} if n in found else it for n, it in enumerate(rollout["waves"])]
    return replace(layer, data=layer.data | {"rollout": rollout | {"waves": waves}})
