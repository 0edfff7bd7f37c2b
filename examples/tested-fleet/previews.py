"""A part of the platform that is written in Python, and not in the fleet file."""

from appset_bridge import Fleet
from appset_bridge.inputs import ClusterArgsDict


def preview_fleet(branches: list[str]) -> Fleet:
    clusters: list[ClusterArgsDict] = [
        {"name": branch, "server": f"https://{branch}.previews.example.com"} for branch in branches
    ]
    chart = "oci://ghcr.io/stefanprodan/charts/podinfo"
    return Fleet(
        "previews",
        name="previews",
        clusters=clusters,
        addons={"shop": {"chart": {"repo": chart, "version": "6.7.1"}}},
    )
