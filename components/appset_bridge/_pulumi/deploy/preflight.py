"""Build the bundle, read the hub and run the guard, before a component registers any resource."""

from __future__ import annotations

import gc
from dataclasses import dataclass, replace
from typing import TypeAlias

import pulumi

from appset_bridge._core.marks import Unknown
from appset_bridge._core.memory import collector_paused
from appset_bridge._core.problems import BadInput
from appset_bridge._deploy.comparing import judge
from appset_bridge._deploy.logins import connection_in, connection_to
from appset_bridge._deploy.owned_secret import SecretPlace
from appset_bridge._deploy.reader import ArgoCdMissing, View
from appset_bridge._deploy.run import Audience, Run
from appset_bridge._deploy.secret_writes import drifted_secrets
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.checks import strict_failure, without_ignored
from appset_bridge._fleet.inputs import Fragment
from appset_bridge._fleet.objects import sizes
from appset_bridge._fleet.objects.manifests import HubObject, Role
from appset_bridge._fleet.objects.record import Record, record_name
from appset_bridge._kube.connection import Connection
from appset_bridge._plan.cluster_changes import cluster_name
from appset_bridge._plan.comparison import Comparison
from appset_bridge._plan.deployed import Deployed, deployed_from
from appset_bridge._plan.schedule.secret_steps import secrets_as_noted
from appset_bridge._plan.schedule.stages import Schedule
from appset_bridge._project.commits import head_commit, new_writer, older_commit
from appset_bridge._project.project import Project
from appset_bridge._pulumi.deploy.execution import new_run
from appset_bridge._pulumi.deploy.stack_checks import (
    claimed_twice,
    first_run,
    moved,
    noting_lost_ledger,
)
from appset_bridge._pulumi.deploy.state import last_written, stored_logins
from appset_bridge._pulumi.deploy.unknowns import previewed_bundle
from appset_bridge._pulumi.runtime.program import siblings, warn
from appset_bridge._render.before_deploy import with_objects_checked
from appset_bridge._report.build import make_plan
from appset_bridge._report.text import as_summary

Logins: TypeAlias = dict[str, Connection | Unknown]  # by cluster


@dataclass(frozen=True)
class Checked:
    project: Project
    comparison: Comparison
    record: HubObject
    schedule: Schedule
    logins: Logins  # those that only Pulumi's state keeps
    run: Run | None  # None in a preview, and under mocks

    @property
    def hub(self) -> Connection | Unknown:
        return self.project.config.hub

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
    if hub and not alone:
        deployed = noting_lost_ledger(project, deployed)
    comparison, verdict = judge(hub, others.pending, deployed, bundle, project.git)
    recorded = Record.of(comparison.bundle, deployed.record)
    manifest = recorded.manifest(name, bundle.namespace, bundle.name)
    record = HubObject(Role.RECORD, manifest, bundle.at)
    plan = make_plan(comparison, verdict, "the hub", project)
    plan = with_objects_checked(plan, comparison, project, hub)
    if plan.has_changes or not alone:
        pulumi.log.info(as_summary(plan))
    warnings = without_ignored(plan.warnings, bundle.settings)
    warn(warnings)
    stops = [*plan.stops, *first_run(project, comparison), *sizes.object_problems(record)]
    commit = head_commit(project.directory) if hub and not alone else None
    older = list(older_commit(project.directory, commit, deployed.ledger.head.commit, bundle.at))
    if pulumi.runtime.is_dry_run():  # a pull request's branch may well be older
        warn(replace(each, severity="warning") for each in older)
    else:
        stops += older
    if bundle.settings.strict and not stops:
        # What a preview cannot know yet is known, and checked, in the update.
        incomplete = 0 if pulumi.runtime.is_dry_run() else len(plan.incomplete)
        stops = strict_failure(len(warnings), incomplete, bundle.at.child("strict"))
    if stops:
        raise BadInput(*stops)
    kept, derived = _logins(project, comparison)
    run, drifted = None, set[str]()
    if hub and not pulumi.runtime.is_dry_run():
        run = new_run(hub, deployed, new_writer(commit), {**derived, **kept})
        drifted = drifted_secrets(secrets_as_noted(comparison.bundle, deployed.ledger), run)
    schedule = comparison.schedule(drifted, alone=alone)
    if run:
        run.has_work, run.directory = schedule.has_work, project.directory
        if bundle.webhooks:
            run.audience = Audience(bundle.webhooks, bundle.name, comparison.delivery)
    gc.freeze()  # a large fleet is millions of objects that last
    return Checked(project, comparison, record, schedule, kept, run)


def _logins(project: Project, comparison: Comparison) -> tuple[Logins, Logins]:
    """How to reach each cluster that has Secrets of ours: with its `access`, or as Argo CD does."""
    bundle, record, hub = comparison.bundle, comparison.deployed.record, project.config.hub
    keys = [*bundle.destination_secrets, *(record.secrets if record else ())]
    wanted = {SecretPlace.of(key).cluster for key in keys}
    kept: Logins = {}
    derived: Logins = {}
    described = bundle.clusters.keys() - bundle.unread.clusters
    for name in wanted & described:
        (kept if bundle.clusters[name].access else derived)[name] = connection_to(
            bundle.clusters[name], hub
        )
    if retired := wanted - described:
        secrets = comparison.transition.old.secrets
        derived |= {
            cluster_name(it): connection_in(it, hub)
            for it in secrets
            if cluster_name(it) in retired
        }
        kept |= {name: it for name, it in stored_logins(project.claim).items() if name in retired}
    return kept, derived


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
