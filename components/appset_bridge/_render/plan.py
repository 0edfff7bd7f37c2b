"""Add to a plan the changes to the Kubernetes objects that its Applications render."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from appset_bridge._core.problems import Problems, arranged
from appset_bridge._guard.checks.refusals import refused_objects
from appset_bridge._plan.comparison import Comparison
from appset_bridge._project.project import Project
from appset_bridge._render.affected import changed, with_edited_files
from appset_bridge._render.dry_run import ask_clusters
from appset_bridge._render.examination import Examination
from appset_bridge._render.findings import Findings
from appset_bridge._render.helm_version import other_helm
from appset_bridge._render.identities import with_identities
from appset_bridge._render.object_checks import ObjectChecks
from appset_bridge._render.renderer import JobRenderer
from appset_bridge._render.sources import Sources
from appset_bridge._report.model import Plan
from appset_bridge._sources.git_checkout import local_checkouts


def with_manifests(
    plan: Plan,
    comparison: Comparison,
    project: Project,
    base: Project | None,
    *,
    dry_run: bool = False,
) -> Plan:
    """Add the rendered changes to a plan. Raises ``BadInput`` if a source cannot be rendered."""
    with examining(comparison, project, base, is_plan=True) as (examined, findings):
        edited = with_edited_files(examined.new, base, project) if base else ()
        examined.examine([*changed(plan, comparison), *edited])
        examined.examine_altered_clusters()
        clusters = ObjectChecks(comparison, examined, findings).run(with_neighbours=True)
        plan = with_identities(plan, comparison, project, examined.renderer, examined.rendered)
    if dry_run:
        ask_clusters(clusters, comparison, project.config.hub, examined.secrets, findings)
    plan = findings.added_to(plan)
    refused = Problems()
    refused.add(*plan.stops, *plan.warnings)
    refused.extend(other_helm(comparison, examined.renderer.helm_version))
    hub = comparison.transition.after
    refused.extend(refused_objects(comparison.bundle, hub, examined.rendered))
    return replace(plan, stops=arranged(refused.errors), warnings=arranged(refused.warnings))


@contextmanager
def examining(
    comparison: Comparison, project: Project, base: Project | None, *, is_plan: bool
) -> Iterator[tuple[Examination, Findings]]:
    old_git = base.git if base else local_checkouts(project.repositories, project.directory)
    with tempfile.TemporaryDirectory(prefix="appset-bridge-") as directory:
        scratch = Path(directory).resolve()
        findings = Findings(comparison.bundle, str(scratch))
        renderer = JobRenderer(Sources(scratch, old_git, project.git))
        yield Examination(comparison, renderer, findings, is_plan=is_plan), findings
