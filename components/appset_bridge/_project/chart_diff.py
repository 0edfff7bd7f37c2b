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
from pathlib import Path

from appset_bridge._core.problems import BadInput, Location, Problem, listed
from appset_bridge._plan.comparison import Comparison, Workloads
from appset_bridge._project.helm import Helm, NotRendered
from appset_bridge._project.progress import counting
from appset_bridge._project.project import Project
from appset_bridge._report.applications import secrets_of
from appset_bridge._report.diff import holds_secret
from appset_bridge._report.model import Category, Change, Plan
from appset_bridge._report.releases import Job, jobs
from appset_bridge._report.rendered import Objects, rendered_changes, steady
from appset_bridge._sources.git_checkout import local_checkouts

MAX_RENDERINGS = 500
_LONGEST_REASON = 400
_CLOCK_TICK = 1.0  # a chart's `now` counts seconds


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
    pairs = _pairs(plan, comparison, failures)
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


def _pairs(
    plan: Plan, comparison: Comparison, failures: dict[str, list[str]]
) -> dict[_Pair, list[Change]]:
    sides = {each.name: each for each in comparison.changes}
    pairs: dict[_Pair, list[Change]] = {}
    distinct: set[Job] = set()
    for change in plan.changes:
        if change.category is not Category.APPLICATION:
            continue
        before, after = sides[change.name].before, sides[change.name].after
        if after is None and change.workloads is Workloads.STAY:
            continue
        secrets = secrets_of(before, after)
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
