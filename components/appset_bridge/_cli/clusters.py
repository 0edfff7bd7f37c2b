"""``appset-bridge clusters``: the fleet's clusters, or the hub's."""

from __future__ import annotations

import argparse

from appset_bridge._cli.common import built, open_project, print_unpredicted
from appset_bridge._cli.listing import on_the_hub, selector_from, selects
from appset_bridge._cli.output import print_json, print_manifests, print_table
from appset_bridge._core import names
from appset_bridge._core.marks import Manifest, masked
from appset_bridge._hub.stored import bare
from appset_bridge._plan.prediction import cluster_secrets, unpredicted

_IMPLIED = (names.SECRET_TYPE_LABEL, names.CLUSTER_NAME_LABEL, names.FLEET_LABEL)


def run(args: argparse.Namespace) -> int:
    selector = selector_from(args.selector)
    project = open_project(args)
    if args.live:
        found = on_the_hub(project, "v1", "secrets", selector, f"{names.SECRET_TYPE_LABEL}=cluster")
        clusters = [_described(bare(each)) for each in found]
    else:
        bundle = built(project)
        print_unpredicted(unpredicted(bundle, {}))
        clusters = [_described(each) for each in cluster_secrets(bundle) if selects(selector, each)]
    clusters.sort(key=lambda cluster: str(cluster["name"]))
    if args.output == "json":
        print_json(clusters)
    elif args.output == "yaml":
        print_manifests(clusters, args.output)
    else:
        print_table(("NAME", "SERVER", "ADD-ONS", "LABELS"), map(_row, clusters))
    return 0


def _described(secret: Manifest) -> Manifest:
    labels, data = masked(secret["metadata"]["labels"]), secret["stringData"]
    prefix = names.ADDON_PREFIX
    return {
        "name": data.get("name", ""),
        "server": masked(data.get("server", "")),
        "secretName": secret["metadata"]["name"],
        "labels": labels,
        "addons": sorted(key.removeprefix(prefix) for key in labels if key.startswith(prefix)),
    }


def _row(cluster: Manifest) -> list[str]:
    labels = (
        f"{key}={value}"
        for key, value in sorted(cluster["labels"].items())
        if key not in _IMPLIED and not key.startswith(names.ADDON_PREFIX)
    )
    return [cluster["name"], cluster["server"], str(len(cluster["addons"])), ",".join(labels)]
