"""``appset-bridge restore``: put a backup on a hub that has lost the fleet's ledger."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from appset_bridge._cli.hub_only import open_hub, reporting_failures
from appset_bridge._core.problems import Location, listed
from appset_bridge._deploy.clock import Clock
from appset_bridge._deploy.commands.backup import check_origin, restore
from appset_bridge._deploy.commands.backup_file import passphrase, read_backup
from appset_bridge._report.command_holds import hold_lines
from appset_bridge._rollout.wording import timestamp


@reporting_failures
def run(args: argparse.Namespace) -> int:
    backup, at = read_backup(Path(args.file), passphrase()), Location(args.file)
    project, client = open_hub(args)
    check_origin(backup, project.config.project, project.config.stack, args.fleet, at)
    done = restore(client, Clock(), backup, at)
    if done.kept:
        text = (
            f"the hub's sets of {listed(done.kept)} differ from the backup's, and stay as they are"
        )
        print(f"warning: {text}", file=sys.stderr)
    print(f"Restored {listed([f'the ledger of {timestamp(backup.time)}', *done.created])}.")
    print(*hold_lines(done.head), "Now run `pulumi refresh` and `pulumi up`.", sep="\n")
    return 0
