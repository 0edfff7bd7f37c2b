"""Print tables, JSON and YAML. Sensitive and unknown values are masked in JSON and YAML."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from functools import partial

from appset_bridge._core.literal_secrets import concealed, may_show_secret
from appset_bridge._core.marks import Manifest, Value, masked, to_json
from appset_bridge._core.problems import Problem, printable

_MOST_HELD_BYTES = 8 * 1024 * 1024


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    lines = [header, *(r if "".join(r).isprintable() else [*map(printable, r)] for r in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    widths[-1] = 0
    sys.stdout.writelines("  ".join(map(str.ljust, line, widths)).rstrip() + "\n" for line in lines)


def print_json(data: Value) -> None:
    print(json.dumps(masked(concealed(data)), indent=2, ensure_ascii=False))


def print_manifests(manifests: Iterable[Manifest], output: str) -> None:
    """Print manifests one at a time, since there may be tens of thousands."""
    if output == "json":
        opening = "[\n"
        for manifest in manifests:
            sys.stdout.write(opening + _written(manifest, to_json))
            opening = ",\n"
        print("[]" if opening == "[\n" else "\n]")
        return
    from appset_bridge._core.yaml_write import write_yaml

    sys.stdout.writelines(_written(each, partial(write_yaml, separator=True)) for each in manifests)


def _written(manifest: Manifest, write: Callable[[Value], str]) -> str:
    text = write(masked(manifest))  # searching this is much quicker than walking the manifest
    return write(masked(concealed(manifest))) if may_show_secret(text) else text


@contextmanager
def all_or_nothing() -> Iterator[None]:
    """Buffer what a block prints until it succeeds, in a temporary file if it is large."""
    import shutil
    import tempfile

    with tempfile.SpooledTemporaryFile(
        _MOST_HELD_BYTES, "w+", encoding="utf-8", errors="backslashreplace", newline=""
    ) as held:
        with redirect_stdout(held):
            yield
        held.seek(0)
        shutil.copyfileobj(held, sys.stdout)


def print_problems(problems: Iterable[Problem]) -> None:
    for problem in problems:
        print(problem, file=sys.stderr)
