"""``appset-bridge plan``: which Applications change, and why."""

from __future__ import annotations

import argparse
import os
import sys
from dataclasses import replace

from appset_bridge._cli.common import open_project
from appset_bridge._cli.main import BAD_INPUT, CHANGES, GUARD_STOPS
from appset_bridge._cli.output import print_problems
from appset_bridge._core.problems import BadInput, Location, Problem
from appset_bridge._deploy.comparing import compare_with_hub
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.checks import strict_failure, without_ignored
from appset_bridge._fleet.inputs import Fragment
from appset_bridge._fleet.spec.fleet import FleetSettings
from appset_bridge._plan.deployed import deployed_from
from appset_bridge._project.partial_fleet import PartialFleet
from appset_bridge._project.project import Project
from appset_bridge._project.rotated_secrets import with_rotations
from appset_bridge._project.stack_config import ProjectFiles
from appset_bridge._project.terraform_plans import guard_with_plans, knowing_versions
from appset_bridge._report.build import make_plan
from appset_bridge._report.json_output import as_json
from appset_bridge._report.markdown import as_markdown
from appset_bridge._report.model import Plan
from appset_bridge._report.text import as_text
from appset_bridge._status.applications import Failures, in_order


def run(args: argparse.Namespace) -> int:
    if args.program and args.base:
        cause, fix = "--program compares with the hub", "leave out --base"
        raise BadInput(Problem("usage", Location("plan"), cause, fix))
    if not (args.base or args.live or args.program or args.tf_plan):
        fix = "add --base REF for a Git revision, --live for the hub, or --tf-plan SOURCE=FILE"
        raise BadInput(Problem("usage", Location("plan"), "there is nothing to compare with", fix))
    plan, settings = _plan(open_project(args), args)
    plan = replace(plan, warnings=without_ignored(plan.warnings, settings))
    if args.output == "text":
        colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        colour = colour and os.environ.get("TERM") != "dumb"
        sys.stdout.write(as_text(plan, colour=colour, full=args.full))
    else:
        sys.stdout.writelines(
            as_json(plan) if args.output == "json" else [as_markdown(plan, full=args.full)]
        )
        print_problems(plan.stops)  # stdout goes to a file, and the job's log should say why
    if plan.stops:
        return GUARD_STOPS
    failures = strict_failure(len(plan.warnings), len(plan.incomplete), Location("plan"))
    if failures and (args.strict or settings.strict):
        print_problems(failures if args.output == "text" else [*plan.warnings, *failures])
        return BAD_INPUT
    return CHANGES if args.detailed_exitcode and plan.has_changes else 0


def _plan(project: Project, args: argparse.Namespace) -> tuple[Plan, FleetSettings]:
    project.target = args.base
    base = failures = hub = None
    if project.live:
        against, partial = "the hub", PartialFleet.of(project, None)
        bundle = project.bundle(partial.root(project))
        deployed, failures = project.deployed(bundle), Failures(bundle)
        deployed = knowing_versions(deployed, project) if args.manifests else deployed
        hub = project.view(bundle.namespace)
        hub.observer = failures.observe
    else:
        against = args.base or "the current state"
        base, earlier = _base(project, args.base)
        project.config, partial = with_rotations(project, base), PartialFleet.of(project, base)
        bundle = project.bundle(partial.root(project), earlier=earlier)
        deployed = deployed_from(earlier, base.git, bundle)
    bundle = partial.completed(bundle, deployed)
    comparison = compare_with_hub(hub, deployed, bundle, project.git, thorough=args.live)
    plan = make_plan(comparison, guard_with_plans(comparison, project, hub), against, project, base)
    plan = replace(plan, incomplete=[*partial.left_out(project.config.fleet), *plan.incomplete])
    if failures:
        plan = replace(plan, failing=in_order(failures.rows.values()))
    if args.manifests:
        from appset_bridge._render.plan import with_manifests

        plan = with_manifests(plan, comparison, project, base)
    return plan, bundle.settings


def _base(project: Project, reference: str | None) -> tuple[Project, Bundle]:
    if reference is None:
        base = replace(project, plans={}, notes=[])
        return base, base.bundle()
    try:
        base = project.at_revision(reference)
        is_new = base.text(base.config.fleet) is None or (_has_stack(project) > _has_stack(base))
        return base, base.bundle(Fragment({}, Location(base.config.fleet)) if is_new else None)
    except BadInput as error:
        if all(problem.code == "base" for problem in error.problems):
            raise
        project.bundle()  # a fault that is still there is one to repair here
        cause = "the fleet does not build at this revision; the other errors are from there"
        fix = "compare with the hub instead, with --live"
        problem = Problem("base", Location(f"--base {reference}"), cause, fix)
        raise BadInput(problem, *error.problems) from None


def _has_stack(project: Project) -> bool:
    files = ProjectFiles(project.root or project.directory, project.files)
    return files.stack_file(project.config.stack) is not None
