"""Checks on Applications that an add-on takes over from a hand-written set."""

from __future__ import annotations

from collections.abc import Iterator

from appset_bridge._core.object_key import ObjectKey
from appset_bridge._core.problems import Problem, listed, warning
from appset_bridge._guard.external_sets import foreign_sets
from appset_bridge._plan.comparison import Comparison
from appset_bridge._plan.prediction import place_of

_REMOVE_AT_THE_SOURCE = (
    "take the set out of whatever deploys it, in a way that does not prune it, "
    "and then delete it with kubectl delete --cascade=orphan. See docs/how-to/adopt-a-hub.md"
)


def adopted_applications(comparison: Comparison) -> dict[str, str | None]:
    """The Applications without a set that an add-on takes over, each with the add-on's set."""
    known = comparison.deployed.applications_metadata
    return {
        change.name: change.after.set_name
        for change in comparison.changes
        if change.before and change.after and change.after.entry
        if known[change.name].set_name is None
        if ObjectKey.of("Application", change.name) in comparison.bundle.adoptable
    }


def takeover_problems(comparison: Comparison) -> Iterator[Problem]:
    yield from _gained_finalizers(comparison)
    if comparison.deployed.live:
        adopted = adopted_applications(comparison)
        if adopted:
            yield from _returning_sets(comparison, adopted)
        if adopted or comparison.forecast.thorough:
            yield from _rival_sets(comparison, adopted)


def _gained_finalizers(comparison: Comparison) -> Iterator[Problem]:
    known, by_set = comparison.deployed.applications_metadata, dict[str | None, list[str]]()
    for change in comparison.changes:
        before, after = change.before, change.after
        if not (before and after and after.entry) or change.removal:
            continue
        if known[change.name].set_name != after.set_name and after.cascades > before.cascades:
            by_set.setdefault(after.set_name, []).append(change.name)
    for set_name, names in by_set.items():
        cause = (
            f"Application {listed(names)} has no finalizer, and the add-on would give it one. "
            "From then on, removing the Application would delete its workloads"
        )
        fix = (
            "give the add-on preserveResourcesOnDeletion: true. "
            "If you want the finalizer, take that line out in a later run"
        )
        yield Problem("gained-finalizer", place_of(comparison.bundle, set_name), cause, fix)


def _returning_sets(comparison: Comparison, adopted: dict[str, str | None]) -> Iterator[Problem]:
    """Refuse a takeover while whatever deployed the old set would create it again."""
    transition, bundle = comparison.transition, comparison.bundle
    copies = {
        copy.name: copy
        for copy in bundle.external_sets or ()
        if copy.key not in transition.deployed.objects
    }
    awaited = comparison.deployed.awaited_sets
    for name in sorted(copies.keys() | awaited.keys()):
        outcome = transition.new.run(copies[name].manifest) if name in copies else None
        is_known = outcome is not None and not (outcome.not_predicted or outcome.stopped)
        names = sorted(adopted.keys() & outcome.apps.keys() if outcome and is_known else adopted)
        if not names or not (is_known or name in awaited):
            continue
        if name in awaited:
            cause = f"Application {awaited[name]} still deploys ApplicationSet {name}"
            fix = (
                f"take the set out of the source of Application {awaited[name]}, and let Argo CD "
                "refresh it" + ("" if is_known else ". If it is another set, sync that Application")
            )
        else:
            cause = f"externalApplicationSets still lists ApplicationSet {name}"
            fix = "make sure that nothing deploys that set any more, and remove its copy"
        cause += (
            f". Once it is made again, it {'will' if is_known else 'may'} compete with the add-on "
            f"for Application {listed(names)}"
        )
        yield Problem("old-set-returns", place_of(bundle, adopted[names[0]]), cause, fix)


def _rival_sets(comparison: Comparison, adopted: dict[str, str | None]) -> Iterator[Problem]:
    """Report other sets on the hub that generate the name of an add-on's Application."""
    transition, bundle = comparison.transition, comparison.bundle
    known = comparison.deployed.applications_metadata
    ours = {
        name: set_name
        for set_name, addon_set in bundle.addon_sets.items()
        for name in addon_set.entries
        if name in adopted or (name in known and known[name].set_name == set_name)
    }
    for rival, manifest in foreign_sets(transition).items() if ours else ():
        names = sorted(ours.keys() & transition.new.run(manifest).apps.keys())
        if not names:
            continue
        cause = (
            f"ApplicationSet {rival}, which is not this fleet's, also gives Application "
            f"{listed(names)}. The first to find it without an owner takes it; the other fails"
        )
        at = place_of(bundle, ours[names[0]])
        if adopted.keys().isdisjoint(names):
            yield warning("old-set-returns", at, cause, _REMOVE_AT_THE_SOURCE)
        else:
            yield Problem("old-set-returns", at, cause, _REMOVE_AT_THE_SOURCE)
