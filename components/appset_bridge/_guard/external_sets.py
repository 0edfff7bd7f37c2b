"""Check that the fleet's `externalApplicationSets` still match the sets on the hub."""

from __future__ import annotations

from collections.abc import Iterator

from appset_bridge._core.marks import SENSITIVE_TEXT, Manifest, Value, masked, same
from appset_bridge._core.problems import Problem, listed, warning
from appset_bridge._fleet.entries.addon_set import addon_of
from appset_bridge._plan.transition import Transition, without_empty_fields

_REFRESH = "run `appset-bridge import --refresh`, or update the files that hold the copies"
_CLUSTER_GENERATORS = {"clusters", "clusterDecisionResource"}


def foreign_sets(transition: Transition) -> dict[str, Manifest]:
    """The hand-written sets on the hub that are not this fleet's, by name."""
    return {
        stored.manifest["metadata"]["name"]: stored.manifest
        for key, stored in transition.deployed.objects.items()
        if stored.manifest["kind"] == "ApplicationSet" and key not in transition.bundle.objects
        if not stored.ours and not addon_of(stored.manifest)
    }


def aged_copies(transition: Transition) -> Iterator[Problem]:
    """Warn of copies that are out of date or missing, since plans without the hub rely on them."""
    bundle = transition.bundle
    if bundle.external_sets is None or not transition.deployed.live:
        return
    on_the_hub = foreign_sets(transition)
    for copy in bundle.external_sets:
        live = on_the_hub.pop(copy.name, None)
        if live is None:
            cause = f"the hub no longer has {copy.key}"
        elif not _is_current(masked(copy.manifest["spec"]), masked(live["spec"])):
            cause = f"{copy.key} has changed on the hub"
        else:
            continue
        cause += ", so plans without --live rest on a copy that has aged"
        yield Problem("aged-copy", copy.at, cause, _REFRESH, "warning", subject=copy.key)
    if unlisted := [
        name
        for name, manifest in sorted(on_the_hub.items())
        if transition.reads(manifest).generators & _CLUSTER_GENERATORS
    ]:
        cause = (
            f"externalApplicationSets lacks {listed(unlisted)}, which the hub has and which may "
            "select this fleet's clusters. Plans without --live do not see it"
        )
        yield warning("aged-copy", bundle.at.child("externalApplicationSets"), cause, _REFRESH)


def _is_current(copy: Manifest, live: Manifest) -> bool:
    """Compare two specs, ignoring empty or unknown fields, which a Go client adds or drops."""
    from appset_bridge._engine.schema import SET_SPEC
    from appset_bridge._engine.shapes import Reader

    def meaning(spec: Manifest) -> Value:
        known = Reader(stored=True).read(SET_SPEC, spec)
        return known | {"generators": without_empty_fields(known.get("generators"))}

    return _alike(meaning(copy), meaning(live))


def _alike(copy: Value, live: Value) -> bool:
    """Compare two values. A credential that `import` masked in the copy matches anything."""
    if isinstance(copy, dict) and isinstance(live, dict):
        return copy.keys() == live.keys() and all(_alike(copy[key], live[key]) for key in copy)
    if isinstance(copy, list) and isinstance(live, list):
        return len(copy) == len(live) and all(map(_alike, copy, live))
    return same(copy, live) or bool(copy == SENSITIVE_TEXT)
