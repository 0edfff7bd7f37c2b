"""``appset-bridge resume``: lift the holds of `stop` and `rollback`."""

from __future__ import annotations

import argparse

from appset_bridge._cli.hub_only import deployed_names, open_ledger, reporting_failures
from appset_bridge._deploy.commands.stops import resume
from appset_bridge._report.command_holds import hold_lines, lifted_lines


@reporting_failures
def run(args: argparse.Namespace) -> int:
    before, after = resume(open_ledger(args), deployed_names(args, *args.addons))
    lifted = lifted_lines(before, after)
    last = "The next `pulumi up` deploys what was held." if lifted else "No hold was lifted."
    print(*lifted, *hold_lines(after), last, sep="\n")
    return 0
