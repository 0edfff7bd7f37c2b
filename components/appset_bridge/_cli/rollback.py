"""``appset-bridge rollback``: put back an add-on's earlier entries, and wait for them."""

from __future__ import annotations

import argparse
import sys

from appset_bridge._cli.held_pins import pin_and_report
from appset_bridge._cli.hub_only import CommandLog, deployed_names, open_ledger, reporting_failures
from appset_bridge._cli.listing import selector_from
from appset_bridge._cli.main import NOT_READY
from appset_bridge._core.problems import counted
from appset_bridge._deploy.clock import Clock
from appset_bridge._deploy.commands.rollback import NotReady, roll_back
from appset_bridge._ledger.history import version_of
from appset_bridge._plan.rollback import RollbackRequest
from appset_bridge._project.commits import new_writer
from appset_bridge._report.command_holds import hold_lines

_ADVICE = "Run this again to go on, with -l to leave clusters out, or with --to for an earlier run."


@reporting_failures
def run(args: argparse.Namespace) -> int:
    selector = selector_from(args.selector)
    [addon] = deployed_names(args, args.addon)
    request = RollbackRequest(addon, args.to, selector, args.reason, args.include_frozen)
    store, code = open_ledger(args), 0
    try:
        done = roll_back(store, Clock(), request, new_writer(None), CommandLog())
    except NotReady as error:
        print(f"error: {error}\n{_ADVICE}", file=sys.stderr)
        code = NOT_READY
    else:
        for what, own in (("Put back", done.back), ("Already back", done.already_back)):
            if versions := sorted({version_of(each.entry) or "" for each in own.values()}):
                print(f"{what}: {counted(len(own), 'Application')}, at {', '.join(versions)}.")
    print("`secrets:` are not put back.", *hold_lines(store.read_head().head), sep="\n")
    pinning = pin_and_report(store, [addon], None)
    return code or pinning
