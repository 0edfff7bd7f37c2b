"""What `pulumi preview` and `up` render before they write anything."""

from __future__ import annotations

from collections.abc import Mapping

from appset_bridge._applications.application import App
from appset_bridge._core.marks import first_unknown
from appset_bridge._core.patterns import NamePatterns
from appset_bridge._deploy.comparing import Applications
from appset_bridge._guard.objects.data_at_risk import (
    data_objects,
    may_prune,
    unaccounted,
    unseen_losses,
)
from appset_bridge._guard.objects.model import Key, allowance
from appset_bridge._plan.comparison import Comparison
from appset_bridge._project.project import Project
from appset_bridge._report.model import Plan


def with_objects_checked(
    plan: Plan, comparison: Comparison, project: Project, hub: Applications | None
) -> Plan:
    """Add the stops for data that would be lost and, with `preflight`, for what a cluster refuses.

    Raises ``BadInput`` if `preflight` finds a source that cannot be rendered.
    """
    if hub is None:
        return plan
    if at_risk := _data_at_risk(comparison, hub):
        plan = _with_data_checked(plan, comparison, project, at_risk)
    if comparison.bundle.settings.preflight and comparison.changes and not plan.stops:
        from appset_bridge._render.plan import with_manifests

        plan = with_manifests(plan, comparison, project, None, dry_run=True)
    return plan


def _data_at_risk(comparison: Comparison, hub: Applications) -> dict[str, list[Key]]:
    """The objects that hold data, by each Application that may prune them."""
    live: dict[str, App | None] = {
        each.name: each.before
        for each in comparison.changes
        # What a preview cannot know yet is known, and checked, in the update.
        if may_prune(each) and each.after and first_unknown(each.after.manifest["spec"]) is None
    }
    if unread := [name for name, app in live.items() if app and app.resources is None]:
        live |= hub.read(unread)
    return {name: data for name, app in live.items() if app and (data := data_objects(app))}


def _with_data_checked(
    plan: Plan, comparison: Comparison, project: Project, at_risk: Mapping[str, list[Key]]
) -> Plan:
    # These take long to import, and most runs render nothing.
    from appset_bridge._render.affected import changed
    from appset_bridge._render.object_checks import ObjectChecks
    from appset_bridge._render.plan import examining

    bundle = comparison.bundle
    affected = [each for each in changed(plan, comparison) if each.name in at_risk]
    with examining(comparison, project, None, is_plan=False) as (examined, findings):
        examined.examine(affected)
        ObjectChecks(comparison, examined, findings).run(with_neighbours=False)
    excused = NamePatterns(bundle.settings.allow_unrendered)
    for each in affected:
        app, placed = each.after, examined.placed.get(each.name)
        if app is None or not examined.has_tried(app) or app.name in bundle.allowed:
            continue
        keys = unaccounted(
            at_risk[app.name], *((placed.before, placed.after) if placed else (None, None))
        )
        if not (keys := [key for key in keys if allowance(key) not in bundle.allowed]):
            continue
        addon = app.release.addon if app.release else str(app.set_name)
        failure = str(examined.failures.get(app.name, "")) or None
        found = unseen_losses(keys, addon, failure, is_new_side_rendered=placed is not None)
        findings.verdicts.add((app, f) for f in found if f.is_allowable or addon not in excused)
    return findings.added_to(plan)
