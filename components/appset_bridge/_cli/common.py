"""Open a project, build its fleet and report its problems, as most commands do."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

from appset_bridge import __version__
from appset_bridge._cli.options import named_paths
from appset_bridge._cli.output import print_problems
from appset_bridge._cli.plan_files import plan_files
from appset_bridge._core.problems import BadInput, Location, Problem, Problems, arranged
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.checks import strict_failure, without_ignored
from appset_bridge._guard.checks.findings import check_prediction
from appset_bridge._plan import prediction
from appset_bridge._project.project import Project


def open_project(args: argparse.Namespace, directory: str = ".") -> Project:
    root, live = Path(directory).resolve(), getattr(args, "live", False)
    project: Project
    if getattr(args, "program", False):
        from appset_bridge._project.program.project import ProgramProject

        is_plan = args.module == "plan"  # it compares with the hub, and tells what is unseen itself
        project = ProgramProject.preview(
            root, args.stack, args.fleet, live=live or is_plan, version=__version__
        )
        if not is_plan:
            print_unpredicted(project.unseen)
    elif "program" in args and args.fleet:
        cause = "--fleet picks one of the program's components"
        raise BadInput(Problem("usage", Location("--fleet"), cause, "add --program"))
    else:
        project = Project.open(root, args.stack, live=live)
    project.plans = plan_files(getattr(args, "tf_plan", []))
    project.repositories = named_paths(getattr(args, "repo", []), "--repo", "URL=DIR")
    return project


def built(project: Project) -> Bundle:
    bundle = project.bundle()
    print_problems(bundle.warnings)
    return bundle


def predicted(project: Project, bundle: Bundle) -> dict[str, prediction.Outcome]:
    """Predict each ApplicationSet's Applications, raising any errors and printing warnings."""
    outcomes = prediction.predict(bundle, project.git)
    errors = [*prediction.shared_names(bundle, outcomes)]
    errors += [error for outcome in outcomes.values() for error in outcome.errors]
    if errors:
        raise BadInput(*errors)
    print_problems(problem for outcome in outcomes.values() for problem in outcome.warnings)
    print_unpredicted(prediction.unpredicted(bundle, outcomes))
    return outcomes


def checked(bundle: Bundle, outcomes: Mapping[str, prediction.Outcome], *, strict: bool) -> None:
    """Check a fleet and its predicted Applications: print the warnings, and raise any errors."""
    found = Problems()
    found.add(*bundle.warnings, *check_prediction(bundle, outcomes))
    warnings = arranged(without_ignored(found.warnings, bundle.settings))
    unpredicted = prediction.unpredicted(bundle, outcomes)
    print_problems(warnings)
    print_unpredicted(unpredicted)
    if strict and not found.errors:
        found.extend(strict_failure(len(warnings), len(unpredicted), Location("--strict")))
    found.check()


def print_unpredicted(sentences: Iterable[str]) -> None:
    for sentence in sentences:
        print(f"warning: {sentence}", file=sys.stderr)
