"""``appset-bridge import``: write a fleet that describes a live hub, without changing the hub."""

from __future__ import annotations

import argparse
import shlex
from collections import Counter
from pathlib import Path

from appset_bridge._cli.common import open_project, print_unpredicted
from appset_bridge._cli.init import print_next, warn_of_environment
from appset_bridge._cli.main import GUARD_STOPS
from appset_bridge._cli.options import named_paths
from appset_bridge._cli.output import print_problems
from appset_bridge._core import names
from appset_bridge._core.problems import BadInput, Location, Problem, counted, printable
from appset_bridge._deploy.reader import reading
from appset_bridge._guard.verdict import guard
from appset_bridge._plan.comparison import ApplicationChange, Comparison
from appset_bridge._scaffold.importing.copies import COPY_FILES
from appset_bridge._scaffold.importing.draft import Draft
from appset_bridge._scaffold.importing.importer import frame_for, settle
from appset_bridge._scaffold.importing.refresh import refresh_copies
from appset_bridge._scaffold.importing.survey import Survey, survey
from appset_bridge._scaffold.importing.target import ImportTarget, schema_file
from appset_bridge._scaffold.new_files import creating


def run(args: argparse.Namespace) -> int:
    if args.refresh:
        return _refresh(args)
    if args.program or args.fleet:
        cause = "a first import reads no fleet, so it runs no program"
        raise BadInput(Problem("usage", Location("--program"), cause, "add --refresh, or drop it"))
    if fault := names.namespace_fault(args.namespace):
        cause = f"a namespace {fault}"
        raise BadInput(Problem("name", Location("--namespace"), cause, "name Argo CD's namespace"))
    target = ImportTarget.at(Path(args.directory), args.stack)
    with creating(target.directory, target.missing):
        project = target.open(args.context)
        project.repositories = named_paths(args.repo, "--repo", "URL=DIR")
        with reading(Location("the hub")):
            hub = survey(project.view(args.namespace).namespace)
        draft, comparison = settle(
            project, frame_for(project, args.namespace, args.state, hub), hub
        )
        verdict = guard(comparison)
        with creating(project.directory, draft.files | schema_file(project)):
            target.stack.store(draft.secrets, args.context)

    _print_summary(project.config.fleet, draft, hub)
    _print_check(comparison)
    if not target.is_new:
        print("The project's program must call Fleet.from_stack().")
    stack = shlex.quote(target.stack.name)
    print_next(target.directory, f"appset-bridge plan -s {stack} --live", f"pulumi up -s {stack}")
    if target.is_new:
        warn_of_environment()
    print_unpredicted(comparison.not_predicted)
    print_problems([*verdict.warnings, *verdict.stops])
    return GUARD_STOPS if verdict.stops else 0


def _refresh(args: argparse.Namespace) -> int:
    if args.context or args.state or args.repo:
        cause = "--refresh reads the stack's own hub, and writes only the copies"
        fix = "leave out --context, --state and --repo"
        raise BadInput(Problem("usage", Location("--refresh"), cause, fix))
    args.live = True
    done = refresh_copies(open_project(args, args.directory))
    for verb, paths in (("Wrote", done.written), ("Removed", done.removed)):
        print(*(f"{verb} {printable(path)}\n" for path in paths), sep="", end="")
    if not (done.written or done.removed):
        print("The copies are as the hub has them.")
    print_problems(done.warnings)
    return 0


def _print_summary(file: str, draft: Draft, hub: Survey) -> None:
    kinds = Counter(
        f"{live['metadata']['labels'][names.SECRET_TYPE_LABEL]} Secret"
        if live["kind"] == "Secret"
        else live["kind"]
        for live in hub.taken.values()
    )
    print(f"Wrote {file}: {', '.join(counted(n, kind) for kind, n in sorted(kinds.items()))}.")
    secrets, references = len(draft.secrets), draft.references
    print(f"It uses {counted(secrets, 'stack secret')} and {counted(references, 'output')}.")
    if draft.copies:
        sets = counted(len(draft.copies), "ApplicationSet")
        print(f"Copied {sets} that it cannot take over to {COPY_FILES}, so that plans guard them.")
    if hub.left:
        lines = (printable(f"{key}: {why}") for key, why in sorted(hub.left.items()))
        print("Left alone:", *lines, sep="\n  ")


def _print_check(comparison: Comparison) -> None:
    same = counted(comparison.unchanged, "Application")
    if comparison.changes:
        lines = (f"{change.name}: {_difference(change)}" for change in comparison.changes)
        print(f"Compared with the hub: {same} the same. These differ from their sets already:")
        print(*(f"  {printable(line)}" for line in lines), sep="\n")
    elif comparison.not_predicted:
        print(f"Compared with the hub: {same} the same. Some sets are copied, but not predicted.")
    else:
        print(f"Compared with the hub: {same} the same. No Application changes.")


def _difference(change: ApplicationChange) -> str:
    if change.before is None:
        return "it is not on the hub"
    return change.removal.why if change.removal else "it is not what its ApplicationSet gives"
