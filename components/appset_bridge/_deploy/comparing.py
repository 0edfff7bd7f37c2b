"""Compare a bundle with the hub, and read between the pure steps what the next one needs."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Protocol

from appset_bridge._guard.bystanders import may_reach_other_namespaces, needed_bystanders
from appset_bridge._guard.siblings import Pending, joined
from appset_bridge._guard.takeover import adopted_applications
from appset_bridge._guard.verdict import Verdict, guard
from appset_bridge._plan.comparison import Comparison, begin, conclude, foresee
from appset_bridge._plan.without_listing import coming_or_going, without_listing

if TYPE_CHECKING:
    from collections.abc import Collection, Mapping

    from appset_bridge._applications.application import App
    from appset_bridge._fleet.bundle import Bundle
    from appset_bridge._plan.deployed import ApplicationMetadata, Deployed, OtherNamespaces
    from appset_bridge._plan.prediction import Git


class Applications(Protocol):
    """The reads that depend on the change, because they are slow on a large hub."""

    def listing(self) -> Mapping[str, ApplicationMetadata]:
        """The metadata of every Application."""

    def read(self, names: Collection[str]) -> Mapping[str, App | None]:
        """These Applications whole, with None for each one that the hub lacks."""

    def awaited_sets(self) -> Mapping[str, str]:
        """The sets that an Application's source holds but the hub lacks, with that Application."""

    def other_namespaces(self) -> OtherNamespaces:
        """The Applications and sets outside Argo CD's namespace."""


def compare_with_hub(
    hub: Applications | None,
    deployed: Deployed,
    bundle: Bundle,
    git: Git | None,
    *,
    thorough: bool = False,
) -> Comparison:
    """Give what ``compare`` would if ``deployed`` held every Application, and read few of them.

    Without a hub, ``deployed`` holds all that is known.
    """
    start = begin(deployed, bundle, git)
    if hub and start.holding.unread:
        deployed = deployed.having(hub.read(start.holding.unread))
        start = begin(deployed, bundle, git)
    if hub and not deployed.is_listed:
        names = None if thorough else coming_or_going(start.transition)
        if names is None:
            start = start.knowing(deployed.with_listing(hub.listing()))
        else:
            start = start.knowing(without_listing(start.transition, hub.read(names)))
    draft = foresee(start, thorough=thorough)
    unread = draft.needed - draft.deployed.applications.keys()
    draft = draft.knowing(draft.deployed.having(hub.read(unread) if hub else dict.fromkeys(unread)))
    comparison = conclude(draft)
    if hub is None:
        return comparison
    if comparison.needs_status:
        comparison = conclude(
            draft.knowing(draft.deployed.having(hub.read(comparison.needs_status)))
        )
    return comparison.knowing(_read_for_guard(hub, comparison))


def _read_for_guard(hub: Applications, comparison: Comparison) -> Deployed:
    deployed = comparison.deployed
    if needed := needed_bystanders(comparison):
        listed = deployed if deployed.is_listed else deployed.with_listing(hub.listing())
        deployed = deployed.having(hub.read(needed.among(listed)))
    if may_reach_other_namespaces(comparison):
        deployed = replace(deployed, other_namespaces=hub.other_namespaces())
    if adopted_applications(comparison):
        deployed = replace(deployed, awaited_sets=hub.awaited_sets())
    return deployed


def judge(
    hub: Applications | None, pending: Pending, deployed: Deployed, bundle: Bundle, git: Git | None
) -> tuple[Comparison, Verdict]:
    """Judge a bundle against the hub as earlier components leave it, and note its writes."""
    comparison = compare_with_hub(hub, pending.written_to(deployed), bundle, git)
    verdict = guard(comparison)
    if pending.objects and comparison.transition.changes and not verdict.stops:
        # This component's writes may as well land before the others'.
        verdict = joined(verdict, guard(compare_with_hub(hub, deployed, bundle, git)))
    if not verdict.stops:
        pending.note(comparison)
    return comparison, verdict
