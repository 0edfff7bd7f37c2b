"""``appset-bridge plan``: which Applications change, and why."""

from __future__ import annotations

import argparse
import os
import sys
from dataclasses import replace

from appset_bridge._cli.common import open_project
from appset_bridge._cli.main import BAD_INPUT, CHANGES, GUARD_STOPS
from appset_bridge._cli.output import print_problems
from appset_bridge._cli.rehearsal import Rehearsal
from appset_bridge._core.problems import BadInput, Location, Problem
from appset_bridge._deploy.comparing import compare_with_hub
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.checks import strict_failure, without_ignored
from appset_bridge._fleet.spec.fleet import FleetSettings
from appset_bridge._plan.deployed import deployed_from
from appset_bridge._project.partial_fleet import PartialFleet
from appset_bridge._project.plan_base import Base, read_base
from appset_bridge._project.project import Project
from appset_bridge._project.rotated_secrets import with_rotations
from appset_bridge._project.terraform_plans import guard_with_plans, knowing_versions
from appset_bridge._report.build import make_plan
from appset_bridge._report.json_output import as_json
from appset_bridge._report.markdown import as_markdown, errors_as_markdown
from appset_bridge._report.model import Plan
from appset_bridge._report.text import as_text
from appset_bridge._status.applications import Failures, in_order


def run(args: argparse.Namespace) -> int:
    if args.dry_run:
        args.live = args.manifests = True
    if args.program and args.base:
        cause, fix = "--program compares with the hub", "leave out --base"
        raise BadInput(Problem("usage", Location("plan"), cause, fix))
    rehearsal = Rehearsal.asked_by(args)
    if not (args.base or args.live or args.program or args.tf_plan or rehearsal):
        fix = "add --base REF for a Git revision, --live for the hub, or --tf-plan SOURCE=FILE"
        raise BadInput(Problem("usage", Location("plan"), "there is nothing to compare with", fix))
    stack = args.stack
    try:
        project = open_project(args)
        stack = project.config.stack
        plan, settings = (_two_parts if args.base and args.live else _plan)(project, args)
    except BadInput as error:
        if args.output == "markdown":
            sys.stdout.write(errors_as_markdown(stack, error.problems))
        raise
    plan = replace(plan, warnings=without_ignored(plan.warnings, settings))
    failures = strict_failure(len(plan.warnings), len(plan.incomplete), Location("plan"))
    failures = failures if (args.strict or settings.strict) and not plan.stops else []
    if args.output == "text":
        colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        colour = colour and os.environ.get("TERM") != "dumb"
        sys.stdout.write(as_text(plan, colour=colour, full=args.full))
    else:
        sys.stdout.writelines(
            as_json(plan)
            if args.output == "json"
            else [as_markdown(plan, full=args.full, errors=failures)]
        )
        print_problems(plan.stops)  # stdout goes to a file, and the job's log should say why
    if plan.stops:
        return GUARD_STOPS
    if failures:
        print_problems(failures if args.output == "text" else [*plan.warnings, *failures])
        return BAD_INPUT
    return CHANGES if args.detailed_exitcode and plan.has_any_changes else 0


def _plan(project: Project, args: argparse.Namespace) -> tuple[Plan, FleetSettings]:
    project.target, rehearsal = args.base, Rehearsal.asked_by(args)
    base = start = failures = hub = None
    if args.live or args.program:
        against, partial = "the hub", PartialFleet.of(project, None)
        bundle = project.bundle(partial.root(project))
        deployed, failures = project.deployed(bundle), Failures(bundle)
        deployed = knowing_versions(deployed, project) if args.manifests else deployed
        hub = project.view(bundle.namespace)
        hub.observer = failures.observe
    else:
        against = args.base or "the current state"
        start = read_base(project, args.base)
        base, earlier = start.project, start.bundle
        project.config, partial = with_rotations(project, base), PartialFleet.of(project, base)
        project.adjust_cluster = rehearsal.upgraded if rehearsal else None
        bundle = project.bundle(partial.root(project), earlier=None if start.errors else earlier)
        if rehearsal:
            rehearsal.check(bundle)
        deployed = deployed_from(earlier, base.git, bundle)
    bundle = partial.completed(bundle, deployed)
    comparison = compare_with_hub(hub, deployed, bundle, project.git, thorough=args.live)
    plan = make_plan(
        comparison, guard_with_plans(comparison, project, hub), against, project, base, by=args.by
    )
    plan = replace(plan, incomplete=[*partial.left_out(project.config.fleet), *plan.incomplete])
    if failures:
        plan = replace(plan, failing=in_order(failures.rows.values()))
    if args.manifests or rehearsal:
        from appset_bridge._render.plan import with_manifests

        plan = with_manifests(plan, comparison, project, base, dry_run=args.dry_run and args.live)
    if start and start.errors:
        plan = _partly_compared(plan, start, bundle)
    return plan, bundle.settings


def _partly_compared(plan: Plan, base: Base, bundle: Bundle) -> Plan:
    """The plan without the claims that would need the part of the base that does not build."""
    addons = (bundle.addons[name] for name in base.stand_ins if name in bundle.addons)
    unchanged = plan.unchanged - sum(len(addon.releases) for addon in addons)
    return replace(
        plan,
        broken_base=[base.not_compared(plan.against)],
        undecided=True,
        unchanged=0 if base.is_stand_in else max(0, unchanged),
        warnings=[each for each in plan.warnings if not each.code.startswith("unused-")],
    )


def _two_parts(project: Project, args: argparse.Namespace) -> tuple[Plan, FleetSettings]:
    """What the change does, and what the base would change on the hub.

    The guard's verdict and the order are those of the run that deploys both.
    """

    def only(**changed: object) -> argparse.Namespace:
        return argparse.Namespace(**vars(args) | changed)

    whole, settings = _plan(project, args)
    try:
        pending, _ = _plan(project.at_revision(args.base), only(manifests=False, by=None))
        pending = replace(pending, columns=whole.columns, stops=(), warnings=(), failing=())
    except BadInput:
        cause = f"{args.base} gives no fleet to compare, so this is all that differs from the hub"
        return replace(whole, broken_base=[cause]), settings
    own, _ = _plan(project, only(live=False))
    return replace(
        own,
        against=f"{args.base} and the hub",
        pending=pending,
        incomplete=[*dict.fromkeys([*own.incomplete, *whole.incomplete])],
        stops=whole.stops,
        warnings=whole.warnings,
        failing=whole.failing,
        order=whole.order,
    ), settings
