"""Report what only a run of the program can read: a fleet declared in Python, and Pulumi ESC."""

from __future__ import annotations

import ast
from contextlib import suppress

from appset_bridge._core.problems import Location, Problem, listed, warning
from appset_bridge._core.yaml_read import Document

_COMPONENTS = {"Fleet", "Cluster", "ClusterLabels", "ApplicationSet"}


def python_only(program: str | None, file: str, fleet_file: str) -> Problem | None:
    """The error for a project that has no fleet file because it declares its fleet in Python.

    The result is None if there is no program, or if the program would read a fleet file.
    """
    names: set[str] = set()
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(program or "")):
            if isinstance(node, ast.Name | ast.Attribute):
                names.add(node.id if isinstance(node, ast.Name) else node.attr)
    if program is None or "from_stack" in names:
        return None
    where = "is declared" if names & _COMPONENTS else "seems to be declared"
    cause = f"there is no {fleet_file}: the fleet {where} in Python"
    fix = "add --program, which gets the fleet from a preview of the program"
    return Problem("python-only", Location(file), cause, fix)


def esc_warning(stack_file: Document | None) -> Problem | None:
    given = stack_file.data.get("environment") if stack_file else None
    if not (stack_file and given):
        return None
    imports = given.get("imports") if isinstance(given, dict) else given
    names = f" ({listed(map(str, imports))})" if isinstance(imports, list) and imports else ""
    cause = (
        f"the stack uses Pulumi ESC{names}, which the command does not open, "
        "so it lacks any vars, secrets and hub settings from there"
    )
    fix = (
        "put the vars that the fleet reads under config: in this file, or add --program; "
        "if the fleet reads nothing from ESC, add ignoreWarnings: [esc]"
    )
    return warning("esc", stack_file.at.child("environment"), cause, fix)
