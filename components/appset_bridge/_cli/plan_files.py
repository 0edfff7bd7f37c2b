"""Read `--tf-plan`, in which a file with a * stands for a plan for each member of a source."""

from __future__ import annotations

import glob
import re
from collections.abc import Iterable
from pathlib import Path

from appset_bridge._cli.options import named_paths
from appset_bridge._core.problems import BadInput, Location, Problem

_OPTION = "--tf-plan"


def plan_files(pairs: Iterable[str]) -> dict[str, Path]:
    """The files by SOURCE or SOURCE/MEMBER. A member is what the stars matched, joined by /."""
    found: dict[str, Path] = {}
    problems = []
    for pair in pairs:
        [(name, path)] = named_paths([pair], _OPTION, "SOURCE=FILE").items()
        pattern = pair.partition("=")[2]
        files = _matching(name, Path(pattern).as_posix()) if "*" in pattern else {name: path}
        if not files:
            fix = "write the plans first, each named after its member: plans/MEMBER.json"
            problems.append(
                Problem("plan-source", Location(_OPTION), f"no file matches {pattern}", fix)
            )
        for key, file in files.items():
            if found.setdefault(key, file) != file:
                cause = f'"{key}" is given two plans'
                problems.append(Problem("plan-source", Location(_OPTION), cause, "give it one"))
    if problems:
        raise BadInput(*problems)
    return found


def _matching(name: str, pattern: str) -> dict[str, Path]:
    pieces = re.split(r"\*+", pattern)
    form = re.compile("([^/]+)".join(map(re.escape, pieces)))
    paths = map(Path, sorted(glob.glob("*".join(map(glob.escape, pieces)))))  # noqa: PTH207
    matches = ((form.fullmatch(path.as_posix()), path) for path in paths if path.is_file())
    return {"/".join([name, *found.groups()]): path.absolute() for found, path in matches if found}
