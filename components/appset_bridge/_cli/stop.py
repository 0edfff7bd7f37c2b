"""``appset-bridge stop``: end a running rollout, and hold add-ons where they are."""

from __future__ import annotations

import argparse

from appset_bridge._cli.hub_only import deployed_names, open_ledger, reporting_failures
from appset_bridge._deploy.clock import Clock
from appset_bridge._deploy.commands.stops import stop
from appset_bridge._project.commits import new_writer
from appset_bridge._report.command_holds import hold_lines


@reporting_failures
def run(args: argparse.Namespace) -> int:
    store, by = open_ledger(args), new_writer(None).by
    addons = deployed_names(args, *args.addons)
    before, after = stop(store, Clock(), addons, by=by, reason=args.reason)
    if ended := before.active_writer:
        print(f"Ended run {ended.id}, which {ended.by} started.")
    print(*hold_lines(after), sep="\n", flush=True)

    from appset_bridge._cli.held_pins import pin_and_report  # the stop must not wait for this

    return pin_and_report(store, addons, after.writer.stopped if after.writer else None)
