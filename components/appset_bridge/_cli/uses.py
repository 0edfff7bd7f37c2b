"""``appset-bridge uses``: the fields that read an output or a var, and on which clusters."""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path as Directory

from appset_bridge._cli.common import built, open_project
from appset_bridge._cli.main import BAD_INPUT
from appset_bridge._cli.output import print_json, print_table
from appset_bridge._core.marks import Manifest
from appset_bridge._core.problems import BadInput, Location, Problem, dotted, listed, suggestion
from appset_bridge._fleet.explain import ABSENT, Path, lookup
from appset_bridge._fleet.inputs import Scope
from appset_bridge._project.stack_config import ProjectFiles
from appset_bridge._report.origins import place_data
from appset_bridge._report.uses.search import Use, uses_of
from appset_bridge._sources.files import Disk

_AT = Location("PATH")
_STEP = re.compile(r"""(?:^|\.)([^.\[\]\s]+)|\["([^"]*)"\]|\['([^']*)'\]|\[([0-9]{1,9})\]""")
_MOST_NAMED = 3  # clusters in a row of the table


def run(args: argparse.Namespace) -> int:
    target = _parsed(args.path)
    stacks = ProjectFiles(Directory.cwd(), Disk()).stacks() if args.all_stacks else []
    found: dict[str, list[Use]] = {}
    missing: list[Problem] = []
    failed = []
    for stack in stacks or [args.stack]:
        try:
            project = open_project(argparse.Namespace(**vars(args) | {"stack": stack}))
            bundle = built(project)
        except BadInput as error:
            if not stacks:
                raise
            print(f"Stack {stack} was not searched:\n{error}", file=sys.stderr)
            failed.append(stack)
            continue
        problem = _missing(target, bundle.scope)
        uses = uses_of(target, bundle, project.fleet_file(), project, exists=problem is None)
        found[project.config.stack] = uses
        missing += [problem] if problem and not uses else []
    if missing and len(missing) == len(found):
        raise BadInput(missing[0])
    if args.output == "json":
        print_json([_as_data(stack, use) for stack, uses in found.items() for use in uses])
    elif found:
        _print_text(target, found, with_stack=bool(stacks))
    return BAD_INPUT if failed else 0


def _parsed(text: str) -> Path:
    steps = list(_STEP.finditer(text))
    if not steps or "".join(step[0] for step in steps) != text:
        fix = 'write it as in an expression: sources.eks.outputs.roles["prod.eu"], or vars.env'
        raise BadInput(Problem("usage", _AT, "this is not a path", fix))
    return tuple(int(step[4]) if step[4] else step[1] or step[2] or step[3] or "" for step in steps)


def _missing(target: Path, scope: Scope) -> Problem | None:
    """The error for a path that leads to nothing."""
    ends = range(1, len(target) + 1)
    end = next((end for end in ends if lookup(scope, target[:end]) is ABSENT), None)
    if end is None:
        return None
    holder, step = lookup(scope, target[: end - 1]), str(target[end - 1])
    cause = f"there is no {dotted(target[:end])}"
    fix = "correct the path"
    if isinstance(holder, Mapping) and holder:
        fix = suggestion(step, holder, "The keys there" if end > 1 else "The names that start one")
    return Problem("unknown-key", _AT, cause, fix)


def _as_data(stack: str, use: Use) -> Manifest:
    what = {"stack": stack, "addon": use.addon, "field": dotted(use.field)}
    return {**what, **place_data(use.at), "clusters": list(use.clusters)}


def _print_text(target: Path, found: Mapping[str, Sequence[Use]], *, with_stack: bool) -> None:
    rows = [
        (stack, use.addon or "-", dotted(use.field), str(use.at), _clusters(use))
        for stack, uses in found.items()
        for use in uses
    ]
    first = 0 if with_stack else 1
    if rows:
        header = ("STACK", "ADD-ON", "FIELD", "AT", "CLUSTERS")
        print_table(header[first:], (row[first:] for row in rows))
    if unused := [stack for stack, uses in found.items() if not uses]:
        print(f"Nothing reads {dotted(target)} in {listed(unused)}.")


def _clusters(use: Use) -> str:
    return listed(use.clusters, _MOST_NAMED) or ("none" if use.addon else "-")
