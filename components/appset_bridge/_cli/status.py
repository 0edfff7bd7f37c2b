"""``appset-bridge status``: which version runs where, and what is broken."""

from __future__ import annotations

import argparse
import shutil
import sys
import time
from collections.abc import Sequence

from appset_bridge._cli.common import built, open_project, predicted
from appset_bridge._cli.listing import selector_from
from appset_bridge._cli.main import NOT_READY
from appset_bridge._cli.output import print_manifests, print_table
from appset_bridge._core.problems import BadInput, Location, Problem
from appset_bridge._fleet.spec.rollout import seconds_in
from appset_bridge._project.status import StatusReader
from appset_bridge._report import status as report
from appset_bridge._report.command_holds import hold_lines
from appset_bridge._report.reasons import reason_blocks
from appset_bridge._status.applications import Row, in_order

_DEFAULT_TIMEOUT = "10m"
_WIDTH = 120  # in a pipe
_SECONDS_BETWEEN_LINES = 5


def run(args: argparse.Namespace) -> int:
    selector, seconds = selector_from(args.selector), _timeout(args.timeout)
    project = open_project(args)
    if not project.has_fleet() and project.glob("", "Pulumi.y*ml"):
        reader = StatusReader(project, None, {}, selector)
    else:
        bundle = built(project)
        reader = StatusReader(project, bundle, predicted(project, bundle), selector)
    waits = args.wait or args.timeout
    rows = in_order(reader.wait(seconds, _Progress()) if waits else reader.read())
    if selector and not rows:  # or a misspelt label would pass for "all ready"
        cause = "no Application of this stack has these labels"
        raise BadInput(Problem("selector", Location("-l"), cause, "check the keys and the values"))

    if args.output == "json":
        print_manifests(map(Row.as_data, rows), "json")
    elif args.output == "markdown":
        sys.stdout.write(report.as_markdown(rows, project.config.stack))
    else:
        _print_text(rows)
        if holds := hold_lines(project.view(project.namespace()).ledger_head):
            print("", *holds, sep="\n")
    return 0 if all(row.is_fine for row in rows) else NOT_READY


def _timeout(text: str | None) -> float:
    try:
        if (seconds := seconds_in(text or _DEFAULT_TIMEOUT)) >= 0:
            return seconds
    except (ValueError, OverflowError):
        pass
    cause, fix = "this is not a length of time", "write a number and a unit, such as 90s or 10m"
    raise BadInput(Problem("usage", Location("--timeout"), cause, fix))


def _print_text(rows: Sequence[Row]) -> None:
    print(report.totals(rows))
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else _WIDTH
    header, *body = report.table(rows, width)
    if body:
        print()
        print_table(header, body)
    if blocks := reason_blocks(rows):
        print("", *(line for block in blocks for line in (block.head, *block.body)), sep="\n")


class _Progress:
    """Prints a line on stderr when the totals have changed, and not too often for a CI log."""

    def __init__(self) -> None:
        self._shown, self._due = "", 0.0

    def __call__(self, rows: Sequence[Row], trouble: str | None) -> None:
        if time.monotonic() < self._due or not (rows or trouble):
            return
        line = f"Waiting for the hub: {trouble}" if trouble else f"Waiting. {report.totals(rows)}"
        if line != self._shown:
            print(line, file=sys.stderr, flush=True)
            self._shown, self._due = line, time.monotonic() + _SECONDS_BETWEEN_LINES
