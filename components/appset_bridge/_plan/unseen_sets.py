"""Say when a change may affect ApplicationSets that a plan without the hub cannot see."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import chain

from appset_bridge._core import names
from appset_bridge._core.marks import Value
from appset_bridge._core.problems import BadInput, Problems, listed
from appset_bridge._expr.template import references
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.evaluation import evaluated
from appset_bridge._fleet.inputs import Fragment, Scope
from appset_bridge._plan.cluster_changes import (
    METADATA,
    changed_keys,
    changes_what_is_read,
    cluster_name,
)
from appset_bridge._plan.transition import Transition
from appset_bridge._selectors.parse import parse_selector

_LABELS = METADATA[0]
_HOW_TO_SEE = "add --live, or list them under externalApplicationSets, which may be []"


def unseen_effects(transition: Transition) -> Iterator[str]:
    """A sentence for each possible effect on sets that only the hub has.

    A fleet that has `externalApplicationSets` is taken to list every such set.
    """
    bundle, base = transition.bundle, transition.deployed.bundle
    if base is None or not transition.visible_cluster_changes:
        return
    yield from _dropped_copies(transition, base)
    if bundle.external_sets is not None:
        return
    removed: list[str] = []
    relabelled: dict[str, None] = {}
    for change in transition.visible_cluster_changes:
        if change.before and cluster_name(change.before) not in transition.new.servers:
            removed.append(cluster_name(change.before))
        relabelled |= {key: None for kind, key in changed_keys(change) or () if kind == _LABELS}
    readers = [_reader(side) for side in (base, bundle)] if relabelled else []
    unread = [
        key
        for key in sorted(relabelled)
        if not key.startswith(names.RESERVED_PREFIXES) and not any(read(key) for read in readers)
    ]
    effects = [f"removing cluster {listed(removed)}"] * bool(removed)
    effects += [f"changing label {listed(unread)}, which nothing here reads,"] * bool(unread)
    if effects:
        yield (
            f"{' and '.join(effects)} may remove Applications of sets that only the hub has "
            f"({_HOW_TO_SEE})"
        )


def _dropped_copies(transition: Transition, base: Bundle) -> Iterator[str]:
    bundle = transition.bundle
    kept = {copy.key for copy in bundle.external_sets or ()} | bundle.objects.keys()
    if dropped := [
        copy.name
        for copy in base.external_sets or ()
        if copy.key not in kept
        if any(
            change.before and changes_what_is_read(change, transition.reads(copy.manifest))
            for change in transition.visible_cluster_changes
        )
    ]:
        yield (
            f"ApplicationSet {listed(dropped)} leaves externalApplicationSets while clusters that "
            "it reads change, so what it does if the hub still has it is not predicted"
        )


def _reader(bundle: Bundle) -> Callable[[str], bool]:
    """A function that tells whether an add-on or a hand-written set of the fleet reads a label."""
    layers = [(layer, addon) for addon in bundle.addons.values() for layer in addon.layers]
    keys = set(chain.from_iterable(_selected_by(ly.fragment, addon.scope) for ly, addon in layers))
    for layer, _ in layers:
        paths = references(layer.fragment.data)
        keys.update(str(path[2]) for path in paths if path[:2] == ("cluster", _LABELS) and path[2:])
    return lambda key: key in keys or bundle.read_by_sets.metadata(_LABELS, key)


def _selected_by(layer: Fragment, scope: Scope) -> Iterator[str]:
    """The labels that a layer's own selector and those of its rollout's waves read."""
    rollout: Value = layer.data.get("rollout")
    waves = rollout.get("waves") if isinstance(rollout, dict) else None
    for holder in [layer.data, *(waves if isinstance(waves, list) else ())]:
        if isinstance(holder, dict) and holder.get("select") is not None:
            data = evaluated(Fragment(holder["select"], layer.at), scope, Problems())
            try:
                yield from parse_selector(data, layer.at).keys
            except BadInput:  # it was computed for one cluster at a time
                continue
