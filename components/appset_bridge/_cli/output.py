"""Print tables, JSON and YAML. Every mark is masked on the way out."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable, Sequence

from appset_bridge._core.marks import Manifest, Value, masked, to_json
from appset_bridge._core.problems import Problem


def printable(text: str) -> str:
    """Users' text must not move the cursor or start a line of its own."""
    return text if text.isprintable() else json.dumps(text)[1:-1]


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    lines = [header, *([printable(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    widths[-1] = 0
    sys.stdout.writelines("  ".join(map(str.ljust, line, widths)).rstrip() + "\n" for line in lines)


def print_json(data: Value) -> None:
    print(json.dumps(masked(data), indent=2, ensure_ascii=False))


def print_manifests(manifests: Iterable[Manifest], output: str) -> None:
    """One at a time, since there may be tens of thousands."""
    if output == "json":
        opening = "[\n"
        for manifest in manifests:
            sys.stdout.write(opening + to_json(masked(manifest)))
            opening = ",\n"
        print("[]" if opening == "[\n" else "\n]")
        return
    from appset_bridge._core.yaml_write import write_yaml

    for manifest in manifests:
        sys.stdout.write(f"---\n{write_yaml(masked(manifest))}")


def print_problems(problems: Iterable[Problem]) -> None:
    for problem in problems:
        print(problem, file=sys.stderr)
