"""Build the bundle, read the hub and run the guard, before a component registers any resource."""

from __future__ import annotations

import gc
from dataclasses import dataclass

import pulumi

from appset_bridge._core.marks import Unknown
from appset_bridge._core.memory import collector_paused
from appset_bridge._core.problems import BadInput
from appset_bridge._deploy.adoption import adopt
from appset_bridge._deploy.comparing import judge
from appset_bridge._deploy.reader import ArgoCdMissing, View, reading
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.checks import strict_failure, without_ignored
from appset_bridge._fleet.inputs import Fragment
from appset_bridge._fleet.objects import sizes
from appset_bridge._fleet.objects.manifests import HubObject, Role
from appset_bridge._fleet.objects.record import Record, record_name
from appset_bridge._kube.connection import Connection
from appset_bridge._plan.comparison import Comparison
from appset_bridge._plan.deployed import Deployed, deployed_from
from appset_bridge._project.project import Project
from appset_bridge._pulumi.deploy.stack_checks import claimed_twice, first_run, moved
from appset_bridge._pulumi.deploy.unknowns import last_written, previewed_bundle
from appset_bridge._pulumi.runtime.program import siblings, warn
from appset_bridge._report.build import make_plan
from appset_bridge._report.text import as_summary


@dataclass(frozen=True)
class Checked:
    project: Project
    comparison: Comparison
    record: HubObject

    @property
    def hub(self) -> Connection | Unknown:
        return self.project.config.hub

    @property
    def owners(self) -> set[str]:
        """The URNs that mark an object as this component's."""
        return {self.project.claim.urn, *self.project.claim.former}

    @property
    def bundle(self) -> Bundle:
        return self.comparison.bundle


@collector_paused()
def check(project: Project, root: Fragment | None, *, alone: bool, hub_may_be_new: bool) -> Checked:
    """Build the bundle and run the guard. Raises ``BadInput`` if either refuses."""
    build = previewed_bundle if pulumi.runtime.is_dry_run() else Project.bundle
    bundle = build(project, root, alone=alone)
    hub, deployed, name = _read_hub(project, bundle, hub_may_be_new)
    others = siblings(project.config.hub, bundle.namespace)
    if misplaced := [*claimed_twice(bundle, others.claims), *moved(project, bundle, deployed)]:
        raise BadInput(*misplaced)
    comparison, verdict = judge(hub, others.pending, deployed, bundle, project.git)
    recorded = Record.of(comparison.bundle, deployed.record)
    manifest = recorded.manifest(name, bundle.namespace, bundle.name)
    record = HubObject(Role.RECORD, manifest, bundle.at)
    plan = make_plan(comparison, verdict, "the hub", project)
    if plan.has_changes or not alone:
        pulumi.log.info(as_summary(plan))
    warnings = without_ignored(verdict.warnings, bundle.settings)
    warn(warnings)
    stops = [*verdict.stops, *first_run(project, comparison), *sizes.object_problems(record)]
    if bundle.settings.strict and not stops:
        # What a preview cannot know yet is known, and checked, in the update.
        incomplete = 0 if pulumi.runtime.is_dry_run() else len(plan.incomplete)
        stops = strict_failure(len(warnings), incomplete, bundle.at.child("strict"))
    if stops:
        raise BadInput(*stops)
    for key in () if pulumi.runtime.is_dry_run() else comparison.transition.adopted:
        with reading(bundle.at):
            adopt(
                project.view(bundle.namespace).namespace.client,
                bundle.objects[key].manifest,
                bundle.owner,
            )
    gc.freeze()  # a large fleet is millions of objects that last
    return Checked(project, comparison, record)


def _read_hub(
    project: Project, bundle: Bundle, hub_may_be_new: bool
) -> tuple[View | None, Deployed, str]:
    """The hub if it can be read, what is deployed, and the name of the record."""
    if project.isolated:  # as in an offline plan, the hub may hold AppProjects that are not ours
        empty = project.bundle(Fragment({"namespace": bundle.namespace}, bundle.at))
        return None, deployed_from(empty, project.git, bundle), record_name(bundle.owner)
    if project.live:
        try:
            view = project.view(bundle.namespace)
            return view, project.deployed(bundle), view.record_name
        except ArgoCdMissing:
            if not (hub_may_be_new and pulumi.runtime.is_dry_run()):
                raise
    pulumi.log.warn(
        "The hub is not known yet, so removals are not predicted. `pulumi up` checks them."
    )
    return None, *last_written(project.claim)
