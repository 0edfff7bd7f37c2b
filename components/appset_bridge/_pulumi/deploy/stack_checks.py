"""Checks that need Pulumi's state or the program's other components, and not only the hub."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from appset_bridge._core.problems import Location, Problem
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._guard.first_run import first_run_stops
from appset_bridge._guard.ownership import moved_from
from appset_bridge._plan.comparison import Comparison
from appset_bridge._plan.deployed import Deployed
from appset_bridge._project.project import Project
from appset_bridge._pulumi.deploy.state import has_child, last_written


def moved(project: Project, bundle: Bundle, deployed: Deployed) -> Iterator[Problem]:
    """Report a fleet that now points at another namespace or hub than it was deployed to.

    The guard would find nothing to protect there.
    """
    if deployed.record or any(stored.ours for stored in deployed.objects.values()):
        return
    written, _ = last_written(project.claim)
    was = {stored.manifest["metadata"]["namespace"] for stored in written.objects.values()}
    if elsewhere := sorted(was - {bundle.namespace}):
        yield moved_from(elsewhere[0], bundle)
    elif was and written.record:
        cause = "the hub holds nothing that this stack has deployed, so it may be another cluster"
        fix = "check the context; if the hub was rebuilt, run `pulumi refresh` and then `pulumi up`"
        yield Problem("moved", bundle.at, cause, fix)


def first_run(project: Project, comparison: Comparison) -> Iterator[Problem]:
    """Stop a state that has never deployed from deleting what `allowDelete` does not name."""
    if stops := list(first_run_stops(comparison)):  # reading Pulumi's state is slow
        written, _ = last_written(project.claim)
        if not (written.objects or written.record or has_child(project.claim, "Ledger")):
            yield from stops


def noting_lost_ledger(project: Project, deployed: Deployed) -> Deployed:
    """A rebuilt hub has no record either. Pulumi's state still tells, also after a refresh."""
    if deployed.ledger.is_stored or deployed.has_lost_ledger:
        return deployed
    has_deployed = deployed.record is None and has_child(project.claim, "Deletions")  # format 2
    is_lost = has_deployed or has_child(project.claim, "Ledger")
    return replace(deployed, has_lost_ledger=is_lost)


def claimed_twice(bundle: Bundle, claims: dict[str, tuple[str, Location]]) -> Iterator[Problem]:
    """Report an object, a cluster or a server that two components of the program declare."""
    wanted: dict[str, Location] = {key: item.at for key, item in bundle.objects.items()}
    for cluster in bundle.clusters.values():
        if not cluster.discovered:
            wanted[f'cluster "{cluster.name}"'] = cluster.fragment.at
            if isinstance(cluster.server, str):
                wanted[f"server {cluster.server}"] = cluster.fragment.at
    reported = set()
    for what, at in wanted.items():
        owner, first = claims.setdefault(what, (bundle.owner, at))
        if owner != bundle.owner and at not in reported:
            reported.add(at)
            cause = f"{what} is declared here and at {first}"
            yield Problem("duplicate", at, cause, "keep one of the two")
