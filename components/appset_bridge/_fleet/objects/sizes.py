"""Check objects against the API server's size limits, before anything is written."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from appset_bridge._core.object_size import MAX_OBJECT_BYTES, bytes_of
from appset_bridge._core.problems import Location, Problem, listed
from appset_bridge._fleet.model import FleetCluster
from appset_bridge._fleet.objects.manifests import HubObject

MAX_ANNOTATION_BYTES = 256 * 1024
_OUR_ANNOTATION_BYTES = 1024  # the owner, the digest and the provider's


def _largest(sizes: Mapping[str, int]) -> str:
    order = sorted(sizes, key=lambda name: -sizes[name])
    return listed((f"{name} ({sizes[name] / 1024:,.0f} KiB)" for name in order), 5)


def annotation_problems(cluster: FleetCluster) -> Iterator[Problem]:
    """Report a cluster Secret whose annotations exceed Kubernetes' limit."""
    sizes = {f"info {key}": len(key) + bytes_of(it) for key, it in cluster.annotations.items()}
    total = sum(sizes.values()) + _OUR_ANNOTATION_BYTES
    if total > MAX_ANNOTATION_BYTES:
        cause = (
            f"the cluster Secret's annotations take {total / 1024:,.0f} KiB, and Kubernetes' limit "
            f"is 256 KiB ({MAX_ANNOTATION_BYTES:,} bytes). The largest: {_largest(sizes)}"
        )
        fix = "keep info out of the annotations with annotateInfo: false"
        yield Problem("too-large", cluster.fragment.at, cause, fix, clusters=(cluster.name,))


def object_problems(item: HubObject) -> Iterator[Problem]:
    content = (
        item.manifest.get("spec")
        or item.manifest.get("stringData")
        or item.manifest.get("data")
        or {}
    )
    if bytes_of(content) > MAX_OBJECT_BYTES:
        sizes = {key: bytes_of(value) for key, value in content.items()}
        yield _too_large(item.key, sizes, item.at, "split it, or move the large part to Git")


def _too_large(what: str, sizes: Mapping[str, int], at: Location, fix: str) -> Problem:
    cause = (
        f"{what} takes {sum(sizes.values()) / 1024:,.0f} KiB, and the limit that etcd leaves "
        f"is {MAX_OBJECT_BYTES >> 10:,} KiB. The largest: {_largest(sizes)}"
    )
    return Problem("too-large", at, cause, fix)
