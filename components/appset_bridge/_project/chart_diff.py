"""`plan --manifests`: add to a plan what its changes do to the objects of the charts."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
import time
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from appset_bridge._core.marks import masked
from appset_bridge._core.problems import BadInput, Location, Problem, listed
from appset_bridge._plan.applications import App, sources_of
from appset_bridge._plan.comparison import Comparison, Workloads
from appset_bridge._project.helm import Helm, NotRendered, files_under
from appset_bridge._project.progress import counting
from appset_bridge._project.project import Project
from appset_bridge._report.applications import secrets_of
from appset_bridge._report.diff import holds_secret
from appset_bridge._report.model import Category, Plan
from appset_bridge._report.releases import Job, jobs
from appset_bridge._report.rendered import Objects, rendered_changes, steady
from appset_bridge._sources.git_checkout import local_checkouts

MAX_RENDERINGS = 500
_LONGEST_REASON = 400
_CLOCK_TICK = 1.0  # a chart's `now` counts seconds


@dataclass(frozen=True)
class _Affected:
    name: str
    cluster: str | None
    before: App | None
    after: App | None


@dataclass(frozen=True)
class _Pair:
    """Applications with the same two sides share the work."""

    old: tuple[Job, ...]
    new: tuple[Job, ...]
    secrets: frozenset[str]


def with_manifests(
    plan: Plan, comparison: Comparison, project: Project, base: Project | None
) -> Plan:
    if shutil.which("helm") is None:
        cause, fix = "there is no helm on PATH", "install Helm, or leave out --manifests"
        raise BadInput(Problem("helm", Location("--manifests"), cause, fix))
    failures: dict[str, list[str]] = {}
    affected = [*_changed(plan, comparison)]
    if base:
        affected += _with_edited_charts(comparison, {a.name for a in affected}, base, project)
    pairs = _pairs(affected, comparison, failures)
    old_git = base.git if base else local_checkouts(project.repositories, project.directory)
    with tempfile.TemporaryDirectory(prefix="appset-bridge-") as directory:
        results = _rendered(Helm(Path(directory).resolve(), old_git, project.git), pairs)

    changes = list(plan.changes)
    for pair, applications in pairs.items():
        errors = [r for job in (*pair.new, *pair.old) if isinstance(r := results[job], NotRendered)]
        if errors:
            reason = _safe(str(errors[0]), pair.secrets)
            failures.setdefault(reason, []).extend(app.name for app in applications)
            continue
        old, new = (_joined(results, side) for side in (pair.old, pair.new))
        for change in rendered_changes(old, new, pair.secrets):
            changes += (
                replace(change, application=a.name, cluster=a.cluster) for a in applications
            )
    sentences = [f"{listed(names, 4)} not rendered: {why}" for why, names in failures.items()]
    return replace(plan, changes=changes, incomplete=[*plan.incomplete, *sentences])


def _changed(plan: Plan, comparison: Comparison) -> Iterator[_Affected]:
    sides = {each.name: each for each in comparison.changes}
    for change in plan.changes:
        if change.category is Category.APPLICATION:
            pair = sides[change.name]
            if pair.after or change.workloads is not Workloads.STAY:
                yield _Affected(change.name, change.cluster, pair.before, pair.after)


def _with_edited_charts(
    comparison: Comparison, known: set[str], base: Project, project: Project
) -> Iterator[_Affected]:
    """Applications that stay as they are, while the change edits their chart in this repository."""

    @cache
    def is_edited(repo: str, revision: str, path: str) -> bool:
        old, new = (side.git(repo, revision) for side in (base, project))
        return bool(old and new and files_under(old, path) != files_under(new, path))

    for outcome in comparison.forecast.outcomes.values():
        for name, app in outcome.apps.items():
            if name in known or (app.release and "path" not in app.release.entry.source):
                continue
            keys = ("repoURL", "targetRevision", "path")
            charts = (masked([s.get(key) for key in keys]) for s in sources_of(app.manifest))
            if any(
                path and is_edited(repo, revision or "", path) for repo, revision, path in charts
            ):
                cluster = app.release.cluster.name if app.release else None
                yield _Affected(name, cluster, app, app)


def _pairs(
    affected: list[_Affected], comparison: Comparison, failures: dict[str, list[str]]
) -> dict[_Pair, list[_Affected]]:
    pairs: dict[_Pair, list[_Affected]] = {}
    distinct: set[Job] = set()
    for change in affected:
        before, after = change.before, change.after
        secrets = secrets_of(before, after, comparison.deployed.record)
        try:
            old, new = jobs(before, after, secrets)
        except ValueError as error:
            failures.setdefault(str(error), []).append(change.name)
            continue
        if old == new:
            continue
        if len(distinct) + len({*old, *new} - distinct) > MAX_RENDERINGS:
            reason = f"a plan renders at most {MAX_RENDERINGS} distinct inputs"
            failures.setdefault(reason, []).append(change.name)
            continue
        distinct.update(old, new)
        pairs.setdefault(_Pair((*old,), (*new,), frozenset(secrets)), []).append(change)
    return pairs


def _rendered(helm: Helm, pairs: Collection[_Pair]) -> dict[Job, Objects | NotRendered]:
    """Each input is rendered twice, since what differs then is no change."""
    every = list(dict.fromkeys(job for pair in pairs for job in (*pair.old, *pair.new)))
    for job in counting(every, "Charts fetched", len(every)):
        helm.fetch(job)
    with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:

        def one_round(wanted: list[Job]) -> Iterator[tuple[Job, Objects | NotRendered]]:
            done = zip(wanted, pool.map(helm.render, wanted), strict=True)
            return counting(done, "Charts rendered", len(wanted))

        results = dict(one_round(every))
        good = [job for job in every if not isinstance(results[job], NotRendered)]
        time.sleep(_CLOCK_TICK if good else 0)
        for job, second in one_round(good):
            first = results[job]
            if isinstance(first, dict) and isinstance(second, dict):
                second = steady(first, second)
            results[job] = second
    return results


def _joined(results: dict[Job, Objects | NotRendered], side: tuple[Job, ...]) -> Objects:
    found = (results[job] for job in side)
    return {key: data for each in found if isinstance(each, dict) for key, data in each.items()}


def _safe(reason: str, secrets: Collection[str]) -> str:
    if holds_secret(reason, secrets):
        return "Helm failed with a message that holds a sensitive value"
    return re.sub(r"(?<=://)[^/\s]*@", "", reason)[:_LONGEST_REASON].rstrip(".")
