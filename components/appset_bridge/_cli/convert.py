"""``appset-bridge convert``: turn hand-written ApplicationSets into equivalent add-ons."""

from __future__ import annotations

import argparse
import os
import posixpath
import sys
from collections.abc import Mapping
from pathlib import Path

from appset_bridge._cli.common import open_project
from appset_bridge._cli.main import BAD_INPUT
from appset_bridge._cli.manifest_files import read_manifests
from appset_bridge._cli.output import print_problems
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._core.problems import (
    BadInput,
    Location,
    Problem,
    Problems,
    counted,
    listed,
    printable,
)
from appset_bridge._core.text import decode
from appset_bridge._core.yaml_write import write_yaml
from appset_bridge._engine.world import name_of
from appset_bridge._plan.prediction import snapshot_of
from appset_bridge._plan.transition import Transition
from appset_bridge._project.progress import counting
from appset_bridge._project.project import Project
from appset_bridge._scaffold.converting.choice import (
    HandWritten,
    frozen_expressions,
    known_sets,
    matching,
)
from appset_bridge._scaffold.converting.converter import Conversion, Converter
from appset_bridge._scaffold.converting.values import Checkouts
from appset_bridge._scaffold.new_files import check_absent, creating

_Converted = list[tuple[HandWritten, Conversion]]


def run(args: argparse.Namespace) -> int:
    project = open_project(args)
    file = Path(os.path.relpath(args.write, project.directory)).as_posix() if args.write else None
    check_absent(project.directory, [file] if file else [])
    bundle = project.bundle()
    deployed = project.deployed(bundle) if args.live else None
    chosen = _chosen(args.sets, known_sets(bundle, deployed))
    hub = Transition(deployed, bundle, project.git).new if deployed else None
    folder = posixpath.dirname(file or os.path.normpath(project.config.fleet))
    checkouts = Checkouts(project.repositories, project.directory, folder, may_copy=bool(file))
    converter = Converter(project, bundle, hub or snapshot_of(bundle, project.git), checkouts)

    converted: _Converted = []
    problems = Problems()
    for each in counting(chosen, "ApplicationSets", len(chosen)):
        result = converter.convert(each.manifest, each.at)
        if isinstance(result, Problem):
            problems.add(result)
        else:
            converted.append((each, result))
            problems.add(*result.warnings, *frozen_expressions(each, project))
    if file and converted:
        _write(project, file, converted)
    elif converted:
        sys.stdout.write(_text(converted))
    print_problems([*dict.fromkeys(problems.warnings), *problems.errors])
    _print_summary(converted, len(chosen), file)
    return BAD_INPUT if problems.errors else 0


def _chosen(arguments: list[str], known: Mapping[str, HandWritten]) -> list[HandWritten]:
    """The sets that the arguments select. Each is a name, a glob, a file or a directory."""
    found: dict[str, HandWritten] = {}
    problems = Problems()
    for argument in arguments:
        with problems.caught():
            if argument in known or not (argument == "-" or Path(argument).exists()):
                found |= {each.name: each for each in matching(argument, known)}
                continue
            sets = [d for d in read_manifests([argument]) if d.data["kind"] == "ApplicationSet"]
            if not sets or not all(name_of(document.data) for document in sets):
                cause = "this holds no ApplicationSet, or one without a name"
                fix = "name files with kind: ApplicationSet and metadata.name"
                raise BadInput(Problem("no-sets", Location(argument), cause, fix))
            for document in sets:
                name = name_of(document.data)
                is_ours = name in known and known[name].deployer == "fleet"
                found[name] = (
                    known[name] if is_ours else HandWritten(document.data, document.at, "other")
                )
    problems.check()
    return list(found.values())


def _text(converted: _Converted) -> str:
    sections = []
    for chosen, conversion in converted:
        proved = counted(len(conversion.applications), "Application")
        if conversion.on_samples:
            proved += f", and {conversion.on_samples:,} on sample clusters"
        comment = f"  # From ApplicationSet {printable(chosen.name)}. Compared: {proved}.\n"
        sections.append(comment + write_yaml({"addons": conversion.addons}).partition("\n")[2])
    text = "addons:\n" + "\n".join(sections)
    adopt = [
        ObjectKey.of("Application", name)
        for chosen, conversion in converted
        for name in conversion.applications
        if chosen.deployer == "other"
    ]
    note = "\n# The add-ons take these over once their old sets are gone. Then the list can go.\n"
    return text + note + write_yaml({"adopt": adopt}) if adopt else text


def _write(project: Project, file: str, converted: _Converted) -> None:
    files = {file: _text(converted)}
    for _, conversion in converted:
        for path, original in conversion.copies.items():
            text = decode(original.read_bytes(), str(original))
            if project.text(path) != text:  # an earlier run may have copied it
                files[path] = text
    with creating(project.directory, files):
        copied = f" and {counted(len(files) - 1, 'values file')}" if len(files) > 1 else ""
        print(f"Wrote {file}{copied}.")


def _print_summary(converted: _Converted, total: int, file: str | None) -> None:
    lines = [f"Converted {len(converted):,} of {counted(total, 'ApplicationSet')}."]
    if converted:
        how = f"add {file} to include:" if file else "paste the add-ons into the fleet file"
        own = [chosen.name for chosen, _ in converted if chosen.deployer == "fleet"]
        others = [chosen.name for chosen, _ in converted if chosen.deployer == "other"]
        lines.append("To swap, first let the old sets go without their Applications:")
        if own:
            lines.append(
                f"  Deploy {listed(own)} with the annotation "
                "pulumi.com/deletionPropagationPolicy: orphan, then take it out of the fleet."
            )
        if others:
            lines.append(
                f"  Stop whatever deploys {listed(others)} from pruning or recreating it, then run "
                "kubectl delete applicationset NAME --cascade=orphan."
            )
        lines.append(
            f"Then {how}, and read `appset-bridge plan --live`. See docs/how-to/adopt-a-hub.md."
        )
    print(*map(printable, lines), sep="\n", file=sys.stderr)
