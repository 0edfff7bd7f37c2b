"""Check that Pulumi has an address for each cluster on which it must write a Secret."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from appset_bridge._core.problems import Problem

if TYPE_CHECKING:
    from appset_bridge._fleet.addons.addon import Addon
    from appset_bridge._fleet.model import FleetCluster


def unreachable_clusters(
    clusters: Mapping[str, FleetCluster], addons: Mapping[str, Addon]
) -> Iterator[Problem]:
    by_arn = {
        name
        for name, cluster in clusters.items()
        if isinstance(cluster.server, str) and cluster.server[:4] == "arn:" and not cluster.access
        if cluster.kept_digest is None  # nothing is written to one that is held
    }
    releases = (each for addon in addons.values() for each in addon.releases.values())
    written_to = {each.cluster.name for each in releases if each.secrets} if by_arn else set()
    for name in sorted(by_arn & written_to):
        cause = "an add-on puts Secrets on this cluster, but an ARN is no address to connect to"
        fix = (
            "run `aws eks update-kubeconfig`, and name its context in access: {context: ARN}, "
            "or give access: {kubeconfig: …}"
        )
        yield Problem("no-access", clusters[name].fragment.at, cause, fix, clusters=(name,))
