"""Render what the check on cloud identities needs, and add its warnings to a plan."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from appset_bridge._applications.application import App
from appset_bridge._core.marks import Manifest
from appset_bridge._core.problems import arranged
from appset_bridge._engine.world import part
from appset_bridge._guard.terraform.estate import Estate
from appset_bridge._guard.terraform.identities import Identities
from appset_bridge._guard.terraform.mentions import mentions
from appset_bridge._plan.comparison import Comparison
from appset_bridge._project.project import Project
from appset_bridge._render.clusters import Clusters
from appset_bridge._render.failures import NotRendered
from appset_bridge._render.jobs import Job, jobs
from appset_bridge._render.renderer import JobRenderer
from appset_bridge._render.stand_ins import STAND_INS
from appset_bridge._report.model import Plan
from appset_bridge._report.secrets import secrets_of, secrets_of_fleets
from appset_bridge._sources.plans import plans_read

Rendered = tuple[App, Iterable[Manifest]]


def with_identities(
    plan: Plan,
    comparison: Comparison,
    project: Project,
    renderer: JobRenderer,
    rendered: Sequence[Rendered],
) -> Plan:
    """Check the ``rendered`` Applications, and those that name an identity which a plan changes."""
    bundle = comparison.bundle
    identities = Identities(bundle, Estate(bundle, plans_read(project.states, project.plans)))
    if changed := identities.changed():
        done = {app.name for app, _ in rendered}
        outcomes = comparison.forecast.outcomes.values()
        others = [app for each in outcomes for app in each.apps.values() if app.name not in done]
        users = {app.name: app for apps in mentions(others, changed).values() for app in apps}
        rendered = [*rendered, *_render(users.values(), comparison, renderer)]
    accounts = ((app, each) for app, objects in rendered for each in _accounts(objects))
    return replace(plan, warnings=arranged([*plan.warnings, *identities.warnings(accounts)]))


def _render(
    apps: Iterable[App], comparison: Comparison, renderer: JobRenderer
) -> Iterator[Rendered]:
    clusters, fleets = Clusters(comparison, renderer, is_new=True), secrets_of_fleets(comparison)
    admitted: list[tuple[App, Job]] = []
    for app in apps:
        with suppress(NotRendered):  # the change leaves it as it is, so it is not to blame
            for job in jobs(None, app, secrets_of(None, app, None, fleets))[1]:
                offered = clusters.offered(clusters.name_of(app), job)
                admitted.append((app, renderer.admit(job, offered)))
    renderer.render_all([job for _, job in admitted])
    for app, job in admitted:
        with suppress(NotRendered):
            yield app, renderer.objects(job).values()


def _accounts(objects: Iterable[Manifest]) -> Iterator[Manifest]:
    """The metadata of each ServiceAccount, unless its real name or namespace was not rendered."""
    for metadata in (part(o, "metadata") for o in objects if o.get("kind") == "ServiceAccount"):
        names = f"{metadata.get('namespace')}/{metadata.get('name')}".lower()
        if not any(each.lower() in names for each in STAND_INS):
            yield metadata
