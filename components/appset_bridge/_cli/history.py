"""``appset-bridge history``: which run changed which add-on where."""

from __future__ import annotations

import argparse

from appset_bridge._cli.hub_only import deployed_names, open_ledger, reporting_failures
from appset_bridge._cli.listing import selector_from
from appset_bridge._cli.output import all_or_nothing, print_manifests, print_table
from appset_bridge._core.marks import Manifest
from appset_bridge._core.problems import listed
from appset_bridge._deploy.commands.history import history
from appset_bridge._ledger.history import HistoryRow
from appset_bridge._rollout.wording import timestamp

_COLUMNS = ("time", "run", "commit", "by", "addon", "clusters", "from", "to", "outcome")
_CLUSTERS_NAMED = 3


@reporting_failures
def run(args: argparse.Namespace) -> int:
    selector = selector_from(args.selector)
    addon = args.addon and deployed_names(args, args.addon)[0]
    rows = map(_as_data, history(open_ledger(args), addon, selector))
    if args.output == "json":
        with all_or_nothing():
            print_manifests(rows, "json")
    else:
        print_table([name.upper() for name in _COLUMNS], map(_as_cells, rows))
    return 0


def _as_data(row: HistoryRow) -> Manifest:
    who = (timestamp(row.time), row.run, row.commit, row.by)
    what = (row.addon, list(row.clusters), row.old_version, row.new_version, row.outcome.value)
    return dict(zip(_COLUMNS, (*who, *what), strict=True))


def _as_cells(data: Manifest) -> list[str]:
    commit, clusters = (data["commit"] or "")[:7], listed(data["clusters"], _CLUSTERS_NAMED)
    return [cell or "-" for cell in (data | {"commit": commit, "clusters": clusters}).values()]
