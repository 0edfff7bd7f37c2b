"""Keep declaring what the fleet no longer has, where Pulumi would otherwise delete it."""

from __future__ import annotations

from appset_bridge._core.marks import Manifest
from appset_bridge._core.names import SENSITIVE_ANNOTATION
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._fleet.entries.addon_set import addon_of, first_set_of
from appset_bridge._plan.schedule.stages import Delete
from appset_bridge._pulumi.deploy.declarations import Declarations
from appset_bridge._pulumi.deploy.preflight import Checked
from appset_bridge._pulumi.deploy.state import last_written


def keep_leftovers(declare: Declarations, checked: Checked) -> None:
    deployed = checked.comparison.deployed
    kept = (
        _of_earlier_formats(checked)
        if deployed.record and not deployed.has_ledger_in_record
        else {}
    )
    for manifest in (kept | _undecided(checked)).values():
        declare.unchanged_hub_object(manifest)
    if checked.bundle.may_hold("Secret") and deployed.record:
        known = {cluster.secret_name for cluster in checked.bundle.clusters.values()}
        for secret_name in sorted(set(deployed.record.labelled) - known):
            declare.unchanged_labels(secret_name)


def _undecided(checked: Checked) -> dict[ObjectKey, Manifest]:
    """What an unknown value may still keep, which a preview must not show as deleted."""
    bundle, transition = checked.bundle, checked.comparison.transition
    return {
        key: stored.manifest
        for key, stored in (transition.deployed.objects.items() if bundle.undecided_parts else ())
        if stored.ours and key not in bundle.objects and key in transition.after
        if not (stored.manifest["kind"] == "ApplicationSet" and addon_of(stored.manifest))
    }


def _of_earlier_formats(checked: Checked) -> dict[ObjectKey, Manifest]:
    """What leaves Pulumi's state, and must first be stored once more with other options.

    Pulumi reads `retain_on_delete` from its state, and format 1 lacks it. And until a set has left
    the state, a refresh stores its entries there, so one that may be sensitive must be a secret.
    """
    bundle, record = checked.bundle, checked.comparison.deployed.record
    written, _ = last_written(checked.project.claim)
    deleted = {step.key for step in checked.schedule.steps() if isinstance(step, Delete)}
    is_format_1 = written.record is None or written.record.retained is None
    found = {}
    for key, stored in written.objects.items() if record else ():
        addon_set = bundle.addon_sets.get(first_set_of(key.removeprefix("ApplicationSet/"))[0])
        is_leaving = key not in deleted and (addon_set is not None or key not in bundle.objects)
        is_marked = SENSITIVE_ANNOTATION in stored.manifest["metadata"]["annotations"]
        if is_leaving and (
            is_format_1 or (addon_set and addon_set.may_be_sensitive and not is_marked)
        ):
            found[key] = stored.manifest
    return found
