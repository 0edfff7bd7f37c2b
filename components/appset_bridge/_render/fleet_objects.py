"""Render all that a fleet puts on its clusters, with secrets masked."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from appset_bridge._applications.application import App, sources_of
from appset_bridge._core.copies import Secrets
from appset_bridge._core.literal_secrets import concealed
from appset_bridge._core.marks import Manifest, masked
from appset_bridge._core.problems import Problem
from appset_bridge._deploy.comparing import compare_with_hub
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.kinds.manifests_source import objects_in
from appset_bridge._fleet.known_secrets import known_secrets
from appset_bridge._guard.checks.needs import destination_of
from appset_bridge._plan.deployed import deployed_from
from appset_bridge._project.progress import counting
from appset_bridge._project.project import Project
from appset_bridge._render.clusters import Clusters
from appset_bridge._render.failures import NotRendered, WillNotSync
from appset_bridge._render.findings import Findings
from appset_bridge._render.helm_version import other_helm
from appset_bridge._render.jobs import Job, unchanged_jobs
from appset_bridge._render.objects import Objects
from appset_bridge._render.renderer import JobRenderer
from appset_bridge._render.sources import Sources
from appset_bridge._render.stand_ins import STAND_INS
from appset_bridge._report.secrets import secrets_of

_STAND_INS = Secrets.in_use([*STAND_INS, *map(str.lower, STAND_INS)])


class Rendered(NamedTuple):
    cluster: str
    app: App
    parts: list[Objects]  # one for each source
    secrets: Secrets

    def masked(self) -> list[Manifest]:
        found = [each for part in self.parts for each in part.values()]
        found += (each for s in sources_of(self.app.manifest) for each in objects_in(s).values())
        plain: list[Manifest] = masked(_STAND_INS.marked(self.secrets.marked(concealed(found))))
        return plain


class FleetObjects(NamedTuple):
    applications: list[Rendered]
    incomplete: list[str]  # sentences
    warnings: list[Problem]


def render_fleet(project: Project, bundle: Bundle) -> FleetObjects:
    """Raises ``BadInput`` if an Application cannot sync."""
    unchanged = deployed_from(bundle, project.git, bundle)
    comparison = compare_with_hub(None, unchanged, bundle, project.git)
    known = Secrets(known_secrets(bundle), public=bundle.scope["sources"].public)
    with tempfile.TemporaryDirectory(prefix="appset-bridge-") as directory:
        scratch = Path(directory).resolve()
        findings = Findings(bundle, str(scratch))
        renderer = JobRenderer(Sources(scratch, project.git, project.git))
        clusters = Clusters(comparison, renderer, is_new=True)
        apps = [(name, app) for name, apps in clusters.applications.items() for app in apps]
        prepared: list[tuple[str, App, list[Job], Secrets]] = []
        for name, app in counting(apps, "Applications prepared", len(apps)):
            secrets = secrets_of(None, app, None, known)
            with _reported(findings, app, secrets):
                given = unchanged_jobs(app, secrets, is_new=True)
                admitted = [renderer.admit(job, clusters.offered(name, job)) for job in given]
                cluster = name or "".join(destination_of(app))
                prepared.append((cluster, app, admitted, secrets))
        renderer.render_all(job for _, _, admitted, _ in prepared for job in admitted)
        rendered = []
        for cluster, app, admitted, secrets in prepared:
            with _reported(findings, app, secrets):
                # Only the first has the objects whose names are random.
                parts = [renderer.once(job) | renderer.objects(job) for job in admitted]
                rendered.append(Rendered(cluster, app, parts, secrets))
        warnings = list(other_helm(comparison, renderer.helm_version))
    findings.check()
    return FleetObjects(rendered, findings.sentences(), warnings)


@contextmanager
def _reported(findings: Findings, app: App, secrets: Secrets) -> Iterator[None]:
    try:
        yield
    except WillNotSync as error:
        findings.will_not_sync(app, error, secrets)
    except NotRendered as error:
        findings.not_rendered(app, error, secrets)
