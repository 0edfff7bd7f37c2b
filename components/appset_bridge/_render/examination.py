"""Render the affected Applications before and after a change, and compare their objects."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache

from appset_bridge._applications.application import App
from appset_bridge._core.copies import Secrets
from appset_bridge._core.marks import Manifest
from appset_bridge._core.problems import BadInput, listed
from appset_bridge._guard.objects.model import Contents
from appset_bridge._guard.objects.review import Placed
from appset_bridge._plan.comparison import Comparison
from appset_bridge._project.progress import counting
from appset_bridge._render.affected import (
    Affected,
    on_clusters,
)
from appset_bridge._render.capabilities import provided_apis
from appset_bridge._render.clusters import Clusters
from appset_bridge._render.contents import RenderedContents
from appset_bridge._render.exponents import printed_as_exponents
from appset_bridge._render.failures import NotRendered, WillNotSync
from appset_bridge._render.findings import Findings
from appset_bridge._render.helm import HelmSource
from appset_bridge._render.jobs import Job, jobs
from appset_bridge._render.objects import Objects, rendered_changes
from appset_bridge._render.renderer import JobRenderer, each_of
from appset_bridge._render.unknown_keys import Keys
from appset_bridge._render.unused_values import unused_values
from appset_bridge._report.model import PlannedChange
from appset_bridge._report.secrets import secrets_of, secrets_of_fleets

Side = tuple[Job, ...] | NotRendered


@dataclass(frozen=True)
class _Pair:
    """The jobs before and after a change. Applications with equal pairs are rendered once."""

    old: Side
    new: Side
    secrets: Secrets


class Examination:
    def __init__(
        self, comparison: Comparison, renderer: JobRenderer, findings: Findings, *, is_plan: bool
    ) -> None:
        """Unless ``is_plan``, it skips the checks that need further renderings."""
        self._is_plan = is_plan
        self._contents = RenderedContents(renderer)
        self._comparison = comparison
        self.renderer = renderer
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
        self.affected: dict[str, Affected] = {}
        self.placed: dict[str, Placed] = {}  # those whose new side is rendered
        self.failures: dict[str, NotRendered] = {}  # of either side
        # The old objects of each that was deployed, and the new ones unless it is deleted.
        self.deployed: list[tuple[Affected, Contents, Contents | None]] = []
        self.secrets = secrets_of_fleets(comparison)
        self._declared = cache(lambda name: (self.old.declared(name), self.new.declared(name)))

    def examine_altered_clusters(self) -> None:
        """A cluster's version and APIs reach its charts, also those that stay as they are."""
        affected = on_clusters(self.new, sorted(self.altered_clusters))
        self.examine(each for each in affected if self._sees_its_cluster_change(each))

    def _sees_its_cluster_change(self, affected: Affected) -> bool:
        old, new = self._declared(affected.cluster)
        if old.kube_version != new.kube_version:  # which may lack an API that any object uses
            return True
        if affected.name in self._seen or (pair := self._pair(affected)) is None:
            return False
        if isinstance(pair.old, NotRendered) or isinstance(pair.new, NotRendered):
            return True
        return [job.capabilities for job in pair.old] != [job.capabilities for job in pair.new]

    def examine(self, affected: Iterable[Affected]) -> None:
        """Render and compare Applications. One given twice keeps its first old and new versions."""
        pending = {a.name: self.affected.setdefault(a.name, a) for a in affected}
        pairs: dict[_Pair, list[Affected]] = {}
        for each in counting(pending.values(), "Applications prepared", len(pending)):
            if each.name not in self._seen and (pair := self._pair(each)):
                self._seen.add(each.name)
                pairs.setdefault(pair, []).append(each)
        wider = {pair: self._with_every_api(pair) if self._is_plan else None for pair in pairs}
        self.renderer.render_all(_jobs_in([*pairs, *filter(None, wider.values())]))
        rendered = [pair for pair, members in pairs.items() if self._compared(pair, members)]
        for pair in rendered:
            self._note_doubt(pair, wider[pair], pairs[pair])
        if self._is_plan:
            self._check_values({pair: pairs[pair] for pair in rendered})

    def render_unchanged(self, unchanged: Sequence[Affected]) -> list[Affected]:
        """Render Applications that stay as they are, and return those that cannot be rendered."""
        sides: dict[str, Side] = {}
        for each in unchanged:
            secrets = secrets_of(None, each.after, None, self.secrets)
            try:
                given = jobs(each.after, each.after, secrets)[1]
                sides[each.name] = self._side(self.new, each.after, given)
            except NotRendered as error:
                sides[each.name] = error
        self.renderer.render_all(job for s in sides.values() if isinstance(s, tuple) for job in s)
        for each in unchanged:
            if each.after and (whole := self._whole(each, sides[each.name], is_new=True)):
                self.placed[each.name] = Placed(each.after, whole, whole)
        return [each for each in unchanged if each.name not in self.placed]

    def has_tried(self, app: App) -> bool:
        return app.name in self._seen

    def placed_of(self, app: App, cluster: str | None) -> Placed:
        """An Application with its objects. If it was not rendered, only the inline ones."""
        known, affected = self.placed.get(app.name), self.affected.get(app.name)
        if known:
            return known
        old, new = self._declared(cluster)
        before = app if affected is None else None if affected.is_removal else affected.before
        inline = self._contents.inline
        return Placed(app, inline(before, old) if before else None, inline(app, new))

    def _whole(self, affected: Affected, side: Side, *, is_new: bool) -> Contents | None:
        app = affected.after if is_new else affected.before
        if app is None or isinstance(side, NotRendered):
            return None
        try:
            return self._contents.whole(app, self._declared(affected.cluster)[is_new], side)
        except NotRendered:
            return None

    def _place(self, affected: Affected, pair: _Pair) -> None:
        before = self._whole(affected, pair.old, is_new=False)
        after = self._whole(affected, pair.new, is_new=True)
        if affected.after is None:
            # The guard has judged the Namespaces that the hub lists.
            if before and affected.before and not affected.before.resources:
                self.deployed.append((affected, before, None))
        elif after:
            if before and not affected.is_removal:
                self.deployed.append((affected, before, after))
            is_untouched = (
                affected.before is affected.after and before and before.agrees_with(after)
            )
            old = after if is_untouched else None if affected.is_removal else before
            self.placed[affected.name] = Placed(affected.after, old, after)

    def _pair(self, affected: Affected) -> _Pair | None:
        """The jobs for both sides, or None if they are certain to render the same objects."""
        before, after = affected.before, affected.after
        secrets = secrets_of(before, after, self._comparison.deployed.record, self.secrets)
        try:
            old, new = jobs(before, after, secrets)
        except NotRendered as error:
            return _Pair((), self._own_failure(after, secrets, error), secrets)
        # Its sync options and inline objects bear on the rendered ones.
        is_alike = old == new and not (after and self.placed_of(after, affected.cluster).changes)
        if is_alike and affected.cluster not in self.altered_clusters:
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
            return tuple(self.renderer.admit(job, clusters.offered(name, job)) for job in given)
        except NotRendered as error:
            return error
        except BadInput as error:  # a program is missing
            if self._is_plan:
                raise
            return NotRendered(error.problems[0].cause)

    def _objects(self, side: Side) -> Objects:
        if isinstance(side, NotRendered):
            raise side.with_traceback(None)
        return {key: data for job in side for key, data in self.renderer.objects(job).items()}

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
            self._place(each, pair)
            if failure := next((s for s in (new, old) if isinstance(s, NotRendered)), None):
                self.failures[each.name] = NotRendered(self._findings.safe(failure, pair.secrets))
            if not self._is_plan:
                continue
            if isinstance(new, WillNotSync) and self._is_at_fault(each, failed_before):
                self._findings.will_not_sync(app, new, pair.secrets)
            elif isinstance(new, NotRendered):
                self._findings.not_rendered(app, new, pair.secrets)
            elif isinstance(old, NotRendered):
                failure = NotRendered(f"before this change, {old}")
                self._findings.not_rendered(app, failure, pair.secrets)
            else:
                self._findings.changes(app, each.cluster, self._changes(pair))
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
        is_ours = affected.after.set_key in self._comparison.bundle.objects
        return not failed_before or (is_ours and affected.before is not affected.after)

    def _missing_apis(self, job: Job) -> list[str]:
        """The APIs that the chart asks for, and that the cluster may or may not have."""
        source = self.renderer.source(job)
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
                return tuple(self.renderer.admit(job, job.capabilities) for job in more)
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
        renderer = self.renderer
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
