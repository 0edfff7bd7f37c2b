"""The Kubernetes version and APIs that charts see on each cluster, before and after a change."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property

from appset_bridge._applications.application import App, Identity, sources_of
from appset_bridge._core.marks import masked
from appset_bridge._fleet.kinds.manifests_source import objects_in
from appset_bridge._plan.comparison import Comparison
from appset_bridge._render.capabilities import Capabilities, group_of, provided_apis
from appset_bridge._render.chart import Chart
from appset_bridge._render.failures import NotRendered
from appset_bridge._render.helm import HelmSource
from appset_bridge._render.jobs import Job, unchanged_jobs
from appset_bridge._render.renderer import JobRenderer
from appset_bridge._report.secrets import secrets_of

_VERSION_LABEL = "argocd.argoproj.io/kubernetes-version"  # from Argo CD's auto-label-cluster-info


class Clusters:
    """The clusters of one side of a comparison, and the Applications on them."""

    def __init__(self, comparison: Comparison, renderer: JobRenderer, *, is_new: bool) -> None:
        self._comparison = comparison
        self._renderer = renderer
        self._is_new = is_new
        bundle = comparison.bundle if is_new else comparison.deployed.bundle or comparison.bundle
        self._clusters = (not is_new and comparison.deployed.clusters) or bundle.clusters
        snapshot = comparison.transition.new if is_new else comparison.transition.old
        self._servers = snapshot.servers
        self._named = {server.rstrip("/"): name for name, server in self._servers.items()}
        self._jobs_on = cache(self._list_jobs)
        self._provided = cache(self._find_provided)
        self._defines = cache(_may_define)

    def name_of(self, app: App) -> str | None:
        if app.release:
            return app.release.cluster.name
        return self._named.get(masked(Identity.of(app.manifest, self._servers).server))

    @cached_property
    def applications(self) -> dict[str | None, list[App]]:
        """The Applications on this side, by cluster name."""
        outcomes = self._comparison.forecast.outcomes.values()
        apps: dict[str, App | None] = {n: app for each in outcomes for n, app in each.apps.items()}
        if not self._is_new:
            apps |= {change.name: change.before for change in self._comparison.changes}
        found: dict[str | None, list[App]] = {}
        for app in filter(None, apps.values()):
            found.setdefault(self.name_of(app), []).append(app)
        return found

    def declared(self, name: str | None) -> Capabilities:
        cluster = self._clusters.get(name or "")
        if cluster is None:
            return Capabilities()
        return Capabilities.of({"kubeVersion": cluster.labels.get(_VERSION_LABEL), **cluster.scope})

    def offered(self, name: str | None, job: Job) -> Capabilities:
        """The declared capabilities, plus the APIs the job asks for that Applications there add."""
        found, source = self.declared(name), self._renderer.source(job)
        if isinstance(source, HelmSource) and name is not None:
            for group in sorted(set(map(group_of, found.lacks(source.asked_apis(job))))):
                found = found.plus(self._provided(name, group))
        return found

    def _find_provided(self, name: str, group: str) -> set[str]:
        sources = (s for app in self.applications.get(name, ()) for s in sources_of(app.manifest))
        found = provided_apis(masked(each) for s in sources for each in objects_in(s).values())
        for job in self._jobs_on(name):
            with suppress(NotRendered):  # the API then stays in doubt
                source = self._renderer.source(job)
                chart = source.local.chart if isinstance(source, HelmSource) else None
                if chart is None or group in job.values or self._defines(chart, group):
                    admitted = self._renderer.admit(job, self.declared(name))
                    found |= provided_apis(self._renderer.once(admitted).values())
        return {api for api in found if group_of(api) == group}

    def _list_jobs(self, name: str) -> list[Job]:
        return list(self._jobs_of(self.applications.get(name, ())))

    def _jobs_of(self, apps: Iterable[App]) -> Iterator[Job]:
        for app in apps:
            with suppress(NotRendered):
                secrets = secrets_of(app, None, None)
                yield from unchanged_jobs(app, secrets, is_new=self._is_new)


def _may_define(chart: Chart, group: str) -> bool:
    """Whether a chart might define an API in the group. This quick test avoids most renderings."""
    kinds = ("CustomResourceDefinition", "APIService")
    return chart.mentions(group) and any(map(chart.mentions, kinds))
