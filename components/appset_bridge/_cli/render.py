"""``appset-bridge render``: print the fleet's manifests, with sensitive values masked."""

from __future__ import annotations

import argparse
from collections.abc import Iterator

from appset_bridge._cli.common import checked, open_project
from appset_bridge._cli.output import print_manifests
from appset_bridge._core.marks import Manifest
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.known_secrets import concealed_object


def run(args: argparse.Namespace) -> int:
    bundle = open_project(args).bundle()
    checked(bundle, {}, strict=args.strict)
    print_manifests(_manifests(bundle), args.output)
    return 0


def _manifests(bundle: Bundle) -> Iterator[Manifest]:
    yield from (manifest for _, manifest in bundle.shared)
    yield from (
        concealed_object(item.owned_by(bundle.owner), bundle) for item in bundle.objects.values()
    )
    for cluster in bundle.clusters.values():
        if cluster.discovered:  # only our part of it
            metadata: Manifest = {"name": cluster.secret_name, "namespace": bundle.namespace}
            yield {
                "apiVersion": "v1",
                "kind": "Secret",
                "metadata": metadata | bundle.metadata_of(cluster),
            }
    for secret, _ in bundle.destination_secrets.values():
        annotations = {**secret.annotations, "appset-bridge/destination": secret.cluster}
        metadata = {"name": secret.name, "namespace": secret.namespace}
        yield {
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": metadata | {"labels": dict(secret.labels), "annotations": annotations},
            "type": secret.type,
            "data": secret.data,
        }
