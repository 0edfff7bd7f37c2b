"""Add to a plan the changes to the Kubernetes objects that its Applications render."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from appset_bridge._applications.application import App
from appset_bridge._core.copies import Secrets
from appset_bridge._core.marks import Manifest
from appset_bridge._core.problems import Problems, arranged, listed
from appset_bridge._guard.checks.refusals import refused_objects
from appset_bridge._plan.comparison import Comparison
from appset_bridge._project.progress import counting
from appset_bridge._project.project import Project
from appset_bridge._render.affected import (
    Affected,
    changed,
    on_clusters,
    with_edited_files,
)
from appset_bridge._render.capabilities import provided_apis
from appset_bridge._render.clusters import Clusters
from appset_bridge._render.exponents import printed_as_exponents
from appset_bridge._render.failures import NotRendered, WillNotSync
from appset_bridge._render.findings import Findings
from appset_bridge._render.helm import HelmSource
from appset_bridge._render.helm_version import other_helm
from appset_bridge._render.identities import with_identities
from appset_bridge._render.jobs import Job, jobs
from appset_bridge._render.objects import Objects, rendered_changes
from appset_bridge._render.pruning import destructive_prunes
from appset_bridge._render.renderer import JobRenderer, each_of
from appset_bridge._render.sources import Sources
from appset_bridge._render.unknown_keys import Keys
from appset_bridge._render.unused_values import unused_values
from appset_bridge._report.model import Plan, PlannedChange
from appset_bridge._report.secrets import secrets_of, secrets_of_fleets
from appset_bridge._sources.git_checkout import local_checkouts

Side = tuple[Job, ...] | NotRendered


@dataclass(frozen=True)
class _Pair:
    """The jobs before and after a change. Applications with equal pairs are rendered once."""

    old: Side
    new: Side
    secrets: Secrets


def with_manifests(
    plan: Plan, comparison: Comparison, project: Project, base: Project | None
) -> Plan:
    """Add the rendered changes to a plan. Raises ``BadInput`` if an Application cannot sync."""
    old_git = base.git if base else local_checkouts(project.repositories, project.directory)
    with tempfile.TemporaryDirectory(prefix="appset-bridge-") as directory:
        scratch = Path(directory).resolve()
        findings = Findings(comparison.bundle, str(scratch))
        renderer = JobRenderer(Sources(scratch, old_git, project.git))
        review = _Review(comparison, renderer, findings)
        edited = with_edited_files(review.new, base, project) if base else ()
        review.examine([*changed(plan, comparison), *edited])
        # A cluster's version and APIs reach all its charts, also those that stay as they are.
        review.examine(on_clusters(review.new, sorted(review.altered_clusters)))
        plan = with_identities(plan, comparison, project, renderer, review.rendered)
    plan = findings.added_to(plan)
    refused = Problems()
    refused.add(*plan.stops, *plan.warnings, *other_helm(comparison, renderer.helm_version))
    refused.extend(refused_objects(comparison.bundle, comparison.transition.after, review.rendered))
    return replace(plan, stops=arranged(refused.errors), warnings=arranged(refused.warnings))


class _Review:
    def __init__(self, comparison: Comparison, renderer: JobRenderer, findings: Findings) -> None:
        self._comparison = comparison
        self._renderer = renderer
        self._findings = findings
        self._seen: set[str] = set()
        self._changes = cache(self._compare)
        self.old = Clusters(comparison, renderer, is_new=False)
        self.new = Clusters(comparison, renderer, is_new=True)
        self.altered_clusters = {
            name
            for name in comparison.bundle.clusters
            if self.old.declared(name) != self.new.declared(name)
        }
        self.rendered: list[tuple[App, Iterable[Manifest]]] = []  # each with its new objects
        self._affected: dict[str, Affected] = {}
        self._secrets = secrets_of_fleets(comparison)

    def examine(self, affected: Iterable[Affected]) -> None:
        """Render and compare Applications. One given twice keeps its first old and new versions."""
        pending = {a.name: self._affected.setdefault(a.name, a) for a in affected}
        pairs: dict[_Pair, list[Affected]] = {}
        for each in counting(pending.values(), "Applications prepared", len(pending)):
            if each.name not in self._seen and (pair := self._pair(each)):
                self._seen.add(each.name)
                pairs.setdefault(pair, []).append(each)
        wider = {pair: self._with_every_api(pair) for pair in pairs}
        self._renderer.render_all(_jobs_in([*pairs, *filter(None, wider.values())]))
        rendered = [pair for pair, members in pairs.items() if self._compared(pair, members)]
        for pair in rendered:
            self._note_doubt(pair, wider[pair], pairs[pair])
        self._check_values({pair: pairs[pair] for pair in rendered})

    def _pair(self, affected: Affected) -> _Pair | None:
        """The jobs for both sides, or None if they are certain to render the same objects."""
        before, after = affected.before, affected.after
        secrets = secrets_of(before, after, self._comparison.deployed.record, self._secrets)
        try:
            old, new = jobs(before, after, secrets)
        except NotRendered as error:
            return _Pair((), self._own_failure(after, secrets, error), secrets)
        if old == new and affected.cluster not in self.altered_clusters:
            return None
        sides = self._side(self.old, before, old), self._side(self.new, after, new)
        return None if sides[0] == sides[1] == () else _Pair(*sides, secrets)

    def _own_failure(self, after: App | None, secrets: Secrets, error: NotRendered) -> NotRendered:
        """The error to report.

        If only the old side fails, it is one that does not stop the change.
        """
        try:
            jobs(None, after, secrets)
        except NotRendered as own:
            return own
        return NotRendered(f"before this change, {error}")

    def _side(self, clusters: Clusters, app: App | None, given: Sequence[Job]) -> Side:
        name = clusters.name_of(app) if app else None
        try:
            return tuple(self._renderer.admit(job, clusters.offered(name, job)) for job in given)
        except NotRendered as error:
            return error

    def _objects(self, side: Side) -> Objects:
        if isinstance(side, NotRendered):
            raise side.with_traceback(None)
        return {key: data for job in side for key, data in self._renderer.objects(job).items()}

    def _compare(self, pair: _Pair) -> list[PlannedChange]:
        return list(
            rendered_changes(self._objects(pair.old), self._objects(pair.new), pair.secrets)
        )

    def _compared(self, pair: _Pair, members: list[Affected]) -> bool:
        """Record the changes or the failure, and say whether the new side was rendered."""
        old, new = (self._attempt(side) for side in (pair.old, pair.new))
        failed_before = isinstance(old, NotRendered)
        apis = [provided_apis(side.values()) for side in (old, new) if isinstance(side, dict)]
        if apis[1:] and apis[0] != apis[1]:
            self.altered_clusters.update(filter(None, (each.cluster for each in members)))
        for each in members:
            app = each.after or each.before
            assert app
            if each.after and isinstance(new, dict):
                self.rendered.append((each.after, new.values()))
            if isinstance(new, WillNotSync) and self._is_at_fault(each, failed_before):
                self._findings.will_not_sync(app, new, pair.secrets)
            elif isinstance(new, NotRendered):
                self._findings.not_rendered(app, new, pair.secrets)
            elif isinstance(old, NotRendered):
                failure = NotRendered(f"before this change, {old}")
                self._findings.not_rendered(app, failure, pair.secrets)
            else:
                pruned = [] if each.is_removal else destructive_prunes(app.manifest, old, new)
                self._findings.changes(app, each.cluster, self._changes(pair), pruned)
        return isinstance(new, dict)

    def _attempt(self, side: Side) -> Objects | NotRendered:
        try:
            return self._objects(side)
        except NotRendered as error:
            return error

    def _is_at_fault(self, affected: Affected, failed_before: bool) -> bool:
        """Whether the change is to blame for a failure.

        It is not if the Application was already broken, and is either unchanged or not the fleet's.
        """
        assert affected.after
        is_ours = f"ApplicationSet/{affected.after.set_name}" in self._comparison.bundle.objects
        return not failed_before or (is_ours and affected.before is not affected.after)

    def _missing_apis(self, job: Job) -> list[str]:
        """The APIs that the chart asks for, and that the cluster may or may not have."""
        source = self._renderer.source(job)
        if job.capabilities.complete or not isinstance(source, HelmSource):
            return []
        return job.capabilities.lacks(source.asked_apis(job))

    def _with_every_api(self, pair: _Pair) -> _Pair | None:
        """The same pair on a cluster that has every missing API, or None if none is missing."""
        if isinstance(pair.old, NotRendered) or isinstance(pair.new, NotRendered):
            return None
        if not any(map(self._missing_apis, _jobs_in([pair]))):
            return None

        def widened(side: tuple[Job, ...]) -> Side:
            try:
                more = (
                    replace(j, capabilities=j.capabilities.plus(self._missing_apis(j)))
                    for j in side
                )
                return tuple(self._renderer.admit(job, job.capabilities) for job in more)
            except NotRendered as error:
                return error

        return replace(pair, old=widened(pair.old), new=widened(pair.new))

    def _note_doubt(self, pair: _Pair, wider: _Pair | None, members: list[Affected]) -> None:
        if wider is None or isinstance(self._attempt(pair.old), NotRendered):
            return
        with suppress(NotRendered):
            if self._changes(wider) == self._changes(pair):
                return
        missing = dict.fromkeys(api for job in _jobs_in([pair]) for api in self._missing_apis(job))
        predicate = (
            f"would change in other ways on a cluster that has {listed(missing, 3)}; "
            "list what the cluster has in its apiVersions"
        )
        for each in members:
            if each.after:
                self._findings.incomplete(each.after, predicate)

    def _check_values(self, pairs: dict[_Pair, list[Affected]]) -> None:
        renderer = self._renderer
        users: dict[Job, list[Affected]] = {}
        for pair, members in pairs.items():
            for job in () if isinstance(pair.new, NotRendered) else pair.new:
                users.setdefault(job, []).extend(members)
        charts = {job: s for job in users if isinstance(s := renderer.source(job), HelmSource)}
        for job in charts:
            for path in printed_as_exponents(job, renderer.objects(job)):
                for each in users[job]:
                    assert each.after
                    self._findings.exponent(each.after, each.cluster, path)

        def unused(job: Job) -> list[Keys]:
            return unused_values(charts[job], job, renderer.once(job), renderer.objects(job))

        for job, paths in each_of(list(charts), unused, "Values checked"):
            for each, path in ((each, path) for each in users[job] for path in paths):
                assert each.after
                self._findings.unused_value(each.after, each.cluster, path, charts[job].local.chart)


def _jobs_in(pairs: Iterable[_Pair]) -> list[Job]:
    sides = (side for pair in pairs for side in (pair.old, pair.new))
    return [job for side in sides if not isinstance(side, NotRendered) for job in side]
