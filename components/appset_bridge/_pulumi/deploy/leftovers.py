"""Keep declaring what the fleet no longer has, where Pulumi would otherwise delete it."""

from __future__ import annotations

from collections.abc import Iterable

from appset_bridge._fleet.objects.record import Record
from appset_bridge._plan.schedule.stages import Delete
from appset_bridge._pulumi.deploy.declarations import Declarations
from appset_bridge._pulumi.deploy.preflight import Checked
from appset_bridge._pulumi.deploy.unknowns import last_written


def keep_leftovers(declare: Declarations, checked: Checked) -> None:
    for key in checked.bundle.held_secrets:
        declare.unchanged_secret(key, placeholder=True)
    if checked.bundle.undecided_parts:
        _keep_undecided(declare, checked)
    elif record := checked.comparison.deployed.record:
        _retain_what_stays(declare, checked, record)


def _keep_undecided(declare: Declarations, checked: Checked) -> None:
    """Declare what an unknown value may still keep, so a preview does not show it as deleted."""
    bundle, transition = checked.bundle, checked.comparison.transition
    for key, stored in transition.deployed.objects.items():
        if stored.ours and key not in bundle.objects and key in transition.after:
            declare.unchanged_hub_object(stored.manifest)
    if (record := transition.deployed.record) is None:
        return
    known = {cluster.secret_name for cluster in bundle.clusters.values()}
    for secret_name in _without(record.labelled, known) if bundle.may_hold("Secret") else ():
        declare.unchanged_labels(secret_name)
    for key in _without(record.secrets, [*bundle.destination_secrets, *bundle.held_secrets]):
        if bundle.may_hold_secret(key):
            declare.unchanged_secret(key)


def _retain_what_stays(declare: Declarations, checked: Checked, record: Record) -> None:
    """Declare once more whatever leaves the fleet but must not be deleted.

    Pulumi reads `retain_on_delete` from its state. So this run sets it, and the next run drops the
    resources.
    """
    bundle, comparison = checked.bundle, checked.comparison
    deleted = [step.key for step in comparison.schedule.steps() if isinstance(step, Delete)]
    declared = [*bundle.destination_secrets, *bundle.held_secrets]
    for key in _without(record.secrets, [*declared, *deleted, *(record.retained or ())]):
        declare.unchanged_secret(key, placeholder=True)
    if record.retained is not None:
        return
    for key in _without(record.objects, [*bundle.objects, *deleted]):
        written, _ = last_written(checked.project.claim)
        if key in written.objects and key in comparison.deployed.objects:
            declare.unchanged_hub_object(written.objects[key].manifest)


def _without(items: Iterable[str], others: Iterable[str]) -> list[str]:
    return sorted(set(items).difference(others))
