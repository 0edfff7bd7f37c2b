import pulumi
from cloud import KubernetesCluster

from appset_bridge import Fleet

clusters = {name: KubernetesCluster(name) for name in ("eu", "us")}

fleet = Fleet(
    "fleet",
    clusters=[
        {
            "name": name,
            "server": cluster.endpoint,
            "config": {"bearer_token": cluster.token},
            "labels": {"region": name},
            "info": {"nodes": cluster.nodes},
        }
        for name, cluster in clusters.items()
    ],
    addons={
        "podinfo": {
            "chart": {"repo": "oci://ghcr.io/stefanprodan/charts/podinfo", "version": "6.7.1"},
            "values": {
                "replicaCount": "${{ cluster.info.nodes - 1 }}",
                "ui": {"message": "Hello from ${{ cluster.name }}"},
            },
        }
    },
)

pulumi.export("applications", fleet.applications)
