"""Parse options of the form NAME=PATH, which several commands take."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from appset_bridge._core.problems import BadInput, Location, Problem


def named_paths(pairs: Iterable[str], option: str, form: str) -> dict[str, Path]:
    found = {}
    for pair in pairs:
        name, _, path = pair.partition("=")
        if not name or not path:
            cause = f"this is not {form}"
            raise BadInput(Problem("usage", Location(option), cause, f"write {option} {form}"))
        found[name] = Path(path).absolute()
    return found
