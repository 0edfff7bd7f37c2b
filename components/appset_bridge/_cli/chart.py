"""``appset-bridge chart``: write the chart that deploys `manifests` and `externalSecrets`."""

import argparse
from pathlib import Path

from appset_bridge._scaffold.new_files import creating
from appset_bridge._scaffold.repository import manifests_chart_files


def run(args: argparse.Namespace) -> int:
    files = manifests_chart_files()
    with creating(Path(args.directory), files):
        pass
    print(f"Wrote the chart to {args.directory}:", *files, sep="\n  ")
    print("Next, commit and push it, and say in the fleet file where Argo CD finds it:")
    print("  manifestsChart: {repo: URL, path: DIRECTORY, version: main}")
    return 0
