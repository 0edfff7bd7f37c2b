"""Applications that exist before and after a change, but would be lost or emptied on the way."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from appset_bridge._core.marks import Manifest
from appset_bridge._core.problems import Problem, listed
from appset_bridge._plan.applications import App, Identity
from appset_bridge._plan.prediction import HubSnapshot, Outcome
from appset_bridge._plan.transition import Transition


def between_writes(
    staying: Sequence[App],
    sets: Sequence[Manifest],
    clusters: Sequence[HubSnapshot],
    contexts: Sequence[HubSnapshot],
) -> Iterator[tuple[str, str]]:
    """Each name, with why. The last three are (old, new), or (new,) where nothing changes.

    The writes land in any order, so the controller may see each mix of old and new.
    """
    mixes = list(product(sets, clusters, contexts))
    if len(mixes) <= 2:
        return

    def run(manifest: Manifest, secrets: HubSnapshot, context: HubSnapshot) -> Outcome:
        return replace(secrets, objects=context.objects).run(manifest)

    earlier = run(*mixes[0])
    for mix in mixes[1:-1]:
        between = run(*mix)
        if between.stopped or between.not_predicted or between.doubt is not None:
            continue
        for app in staying:
            if app.name not in earlier.apps or app.name in between.skipped:
                continue
            if app.name not in between.apps:
                yield app.name, "it would vanish between two writes"
                continue
            passing = Identity.of(between.apps[app.name].manifest, mix[1].servers)
            if changes := Identity.of(app.manifest, clusters[-1].servers).changes(passing):
                yield app.name, f"its {changes[0][0]} would change between two writes"


def between_generators(
    staying: Sequence[App], manifest: Manifest, old: HubSnapshot, new: HubSnapshot
) -> Iterator[tuple[str, str]]:
    """The controller reads the clusters anew for each generator, in order.

    So a cluster that moves to an earlier generator, while the controller is between the two, is
    found by neither.
    """
    generators = manifest["spec"].get("generators") or ()
    if len(generators) < 2:
        return
    singles = [manifest | {"spec": manifest["spec"] | {"generators": [g]}} for g in generators]
    then, now = (
        {name: index for index, single in enumerate(singles) for name in snapshot.run(single).apps}
        for snapshot in (old, new)
    )
    for app in staying:
        if now.get(app.name, len(singles)) < then.get(app.name, 0):
            yield app.name, "it may vanish for a moment, as it moves to another generator"


def emptied(transition: Transition, key: str) -> Iterator[Problem]:
    """A set that trades one annotation for another misses one of them, in either order."""
    if not (lost := transition.lost_early(key)):
        return
    old = transition.before[key]
    between, whole = transition.new.run(old).apps, transition.new_but_keeping(lost).run(old).apps
    names = [n for n, app in between.items() if n in whole and app.manifest != whole[n].manifest]
    if names:
        cause = (
            f"{listed(names)} would get empty text for {listed(sorted(lost))} between two writes: "
            "the clusters lose that before the set stops reading it"
        )
        fix = "take two runs: add the new key and change the set, then drop the old key"
        yield Problem("empty-values", transition.bundle.objects[key].at, cause, fix)
