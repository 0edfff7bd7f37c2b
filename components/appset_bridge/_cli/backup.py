"""``appset-bridge backup``: save what only the hub knows of a fleet in an encrypted file."""

from __future__ import annotations

import argparse
from pathlib import Path

from appset_bridge._cli.hub_only import open_ledger, reporting_failures
from appset_bridge._core.problems import counted
from appset_bridge._deploy.clock import Clock
from appset_bridge._deploy.commands.backup import back_up
from appset_bridge._deploy.commands.backup_file import passphrase, write_backup


@reporting_failures
def run(args: argparse.Namespace) -> int:
    secret = passphrase()
    backup = back_up(open_ledger(args), Clock())
    write_backup(Path(args.file), backup, secret)
    key = ", the rotation key" if backup.key else ""
    print(f"Wrote the ledger{key} and {counted(len(backup.sets), 'set')} to {args.file}.")
    return 0
