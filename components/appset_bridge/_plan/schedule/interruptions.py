"""Find Applications that survive a change, but would be deleted or emptied between two writes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from appset_bridge._applications.application import App, Identity
from appset_bridge._core.marks import Manifest, same
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._plan.prediction import HubSnapshot, Outcome
from appset_bridge._plan.transition import Transition


@dataclass(frozen=True, slots=True)
class Harm:
    """The damage that a set does between its own write and the writes of the objects it reads."""

    lost: dict[str, str] = field(default_factory=dict)  # Application: why
    emptied: list[str] = field(default_factory=list)  # these get empty text for a missing key
    missing: list[str] = field(default_factory=list)  # those labels and annotations
    transient: list[str] = field(default_factory=list)  # these exist neither before nor after

    @property
    def rank(self) -> tuple[int, int, int]:
        return len(self.lost), len(self.emptied), len(self.transient)


def harm_between_writes(
    transition: Transition, old: Manifest, new: Manifest, *, set_first: bool
) -> Harm:
    """Predict a set in each intermediate state of the hub.

    Cluster information is written first, and then the set and the cluster Secrets in the order that
    ``set_first`` gives.
    """
    harm = Harm()
    set_changes = not same(old.get("spec"), new.get("spec"))
    clusters_change = bool(transition.visible_cluster_changes)
    if set_changes + clusters_change + transition.context_changes < 2:
        return harm
    old_clusters = replace(transition.old, objects=transition.new.objects)
    states = [(old, old_clusters)] if transition.context_changes else []
    if set_changes and clusters_change:
        states.append((new, old_clusters) if set_first else (old, transition.new))
    first, last = transition.old.run(old), transition.new.run(new)
    if not _is_certain(last):
        return harm
    for manifest, snapshot in states:
        if _is_certain(between := snapshot.run(manifest)):
            harm.lost.update(_lost(first, between, last, snapshot, transition.new))
            harm.transient.extend(between.apps.keys() - first.apps.keys() - last.apps.keys())
    if set_changes and clusters_change and _is_certain(between):
        _note_emptied(harm, transition, between, *((new, old) if set_first else (old, new)))
    return harm


def _is_certain(outcome: Outcome) -> bool:
    return not (outcome.stopped or outcome.not_predicted or outcome.doubt is not None)


def _lost(
    first: Outcome, between: Outcome, last: Outcome, then: HubSnapshot, finally_: HubSnapshot
) -> Iterator[tuple[str, str]]:
    for name, app in last.apps.items():
        if name not in first.apps or name in between.skipped:
            continue
        if name not in between.apps:
            yield name, "it would vanish between two writes"
            continue
        passing = Identity.of(between.apps[name].manifest, then.servers)
        if changes := Identity.of(app.manifest, finally_.servers).changes(passing):
            yield name, f"its {changes[0][0]} would change between two writes"


def _note_emptied(
    harm: Harm, transition: Transition, between: Outcome, running: Manifest, other: Manifest
) -> None:
    """Note the Applications that would read a label or annotation while it is missing.

    ``running`` is the version of the set that sees the clusters meant for the ``other`` version.
    """
    set_first = running is transition.after.get(
        ObjectKey.of("ApplicationSet", running["metadata"]["name"])
    )
    gained, lost = transition.metadata_keys
    reads = transition.reads(running)
    keys = {each for each in (gained if set_first else lost) if reads.metadata(*each)}
    if not keys:
        return
    snapshot = transition.old if set_first else transition.new
    whole = transition.with_keys(snapshot, keys)
    # An Application that lacks the key at that end of the change too is not harmed by the order.
    lacks_anyway = differing(snapshot.run(other), whole.run(other))
    harm.emptied.extend(sorted(differing(between, whole.run(running)) - lacks_anyway))
    harm.missing.extend(sorted(key for _, key in keys))


def differing(one: Outcome, other: Outcome) -> set[str]:
    """The names of the Applications that both outcomes have, with different manifests."""
    shared = () if one is other else one.apps.keys() & other.apps.keys()
    return {name for name in shared if not same(one.apps[name].manifest, other.apps[name].manifest)}


def between_generators(
    staying: Sequence[App], manifest: Manifest, old: HubSnapshot, new: HubSnapshot
) -> Iterator[tuple[str, str]]:
    """Find the Applications that may vanish briefly as they move to an earlier generator.

    The controller reads the clusters again for each generator, in order. If the cluster changes
    while the controller is between the two generators, neither of them finds it.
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
