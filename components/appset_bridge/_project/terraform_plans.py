"""Guard the Terraform plans that a project was given."""

from __future__ import annotations

from dataclasses import replace

from appset_bridge._core.problems import BadInput
from appset_bridge._deploy.comparing import Applications
from appset_bridge._guard.bystanders import NeededBystanders, admits_other_namespaces
from appset_bridge._guard.terraform.verdict import guard_plans
from appset_bridge._guard.verdict import Verdict, guard
from appset_bridge._plan.comparison import Comparison
from appset_bridge._plan.deployed import Deployed
from appset_bridge._project.project import Project
from appset_bridge._sources.plans import plans_read


def knowing_versions(deployed: Deployed, project: Project) -> Deployed:
    """The hub with the clusters as they are before the plans, since it holds no `kubeVersion`."""
    if not project.plans:
        return deployed
    try:
        return replace(deployed, clusters=replace(project, plans={}, notes=[]).bundle().clusters)
    except BadInput:  # the fleet reads what only the plans give
        return deployed


def guard_with_plans(comparison: Comparison, project: Project, hub: Applications | None) -> Verdict:
    """The guard's verdict, with the checks on the project's Terraform plans if it has any."""
    verdict, plans = guard(comparison), plans_read(project.states, project.plans)
    if not plans:
        return verdict
    if hub and any(plan.destroyed for plan in plans.values()):  # anyone's Application may suffer
        deployed = comparison.deployed
        deployed = deployed if deployed.is_listed else deployed.with_listing(hub.listing())
        deployed = deployed.having(hub.read(NeededBystanders(comparison, ()).among(deployed)))
        if admits_other_namespaces(comparison.transition):
            deployed = replace(deployed, other_namespaces=hub.other_namespaces())
        comparison = comparison.knowing(deployed)
    return guard_plans(verdict, comparison, plans)
