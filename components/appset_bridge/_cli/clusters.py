"""``appset-bridge clusters``: the fleet's clusters, or the hub's."""

from __future__ import annotations

import argparse

from appset_bridge._cli.common import built, open_project, print_unpredicted
from appset_bridge._cli.listing import on_the_hub, selector_from, selects
from appset_bridge._cli.output import print_json, print_manifests, print_table
from appset_bridge._core import names
from appset_bridge._core.marks import Manifest, masked
from appset_bridge._deploy.normalize import bare
from appset_bridge._fleet.entries.addon_set import AddonSet, read_addon_set
from appset_bridge._plan.prediction import cluster_secrets, unpredicted
from appset_bridge._project.project import Project
from appset_bridge._selectors.selector import Selector

_IMPLIED = (names.SECRET_TYPE_LABEL, names.CLUSTER_NAME_LABEL, names.FLEET_LABEL)


def run(args: argparse.Namespace) -> int:
    selector = selector_from(args.selector)
    project = open_project(args)
    if args.live:
        secrets, addon_sets = _on_the_hub(project, selector)
    else:
        bundle = built(project)
        print_unpredicted(unpredicted(bundle, {}))
        secrets, addon_sets = list(cluster_secrets(bundle)), list(bundle.addon_sets.values())
    labelled = (_with_addon_labels(each, addon_sets) for each in secrets)
    clusters = [_described(each) for each in labelled if selects(selector, each)]
    clusters.sort(key=lambda cluster: str(cluster["name"]))
    if args.output == "json":
        print_json(clusters)
    elif args.output == "yaml":
        print_manifests(clusters, args.output)
    else:
        print_table(("NAME", "SERVER", "ADD-ONS", "LABELS"), map(_row, clusters))
    return 0


def _on_the_hub(
    project: Project, selector: Selector | None
) -> tuple[list[Manifest], list[AddonSet]]:
    if selector and any(key.startswith(names.ADDON_PREFIX) for key in selector.keys):
        selector = None  # the API server cannot see these
    found = on_the_hub(project, "v1", "secrets", selector, f"{names.SECRET_TYPE_LABEL}=cluster")
    secrets = [bare(each) for each in found]
    sets = on_the_hub(project, names.ARGO_API_VERSION, "applicationsets", None, names.ADDON_LABEL)
    return secrets, [*filter(None, (read_addon_set(bare(each), ()) for each in sets))]


def _with_addon_labels(secret: Manifest, addon_sets: list[AddonSet]) -> Manifest:
    """Add a label for each add-on on the cluster, so that a selector can match it."""
    name, metadata = secret["stringData"].get("name"), secret["metadata"]
    labels = {each.key: each.fleet for each in addon_sets if name in each.by_cluster}
    return secret | {"metadata": metadata | {"labels": labels | metadata["labels"]}}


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
