"""What registered and discovered clusters have in common."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from appset_bridge._core import names
from appset_bridge._core.marks import (
    JsonText,
    Sensitive,
    Unknown,
    Value,
    marks_in,
)
from appset_bridge._core.problems import BadInput, Location, Problem
from appset_bridge._core.validation import sensitive_problem
from appset_bridge._fleet.clusters.kubeconfig import is_path
from appset_bridge._fleet.clusters.shards import shard_of
from appset_bridge._fleet.evaluation import (
    binary_problems,
)
from appset_bridge._fleet.inputs import Fragment
from appset_bridge._fleet.model import FleetCluster
from appset_bridge._fleet.spec.cluster import Access, ClusterSpec, DiscoverSpec
from appset_bridge._fleet.spec.fleet import FleetSettings


def cluster_scope(
    name: str, server: Value, project: str, labels: Value, annotations: Value
) -> dict[str, Value]:
    return {
        "name": name,
        "nameNormalized": names.name_in_objects(name),
        "server": server,
        "project": project,
        "labels": labels,
        "annotations": annotations,
        "info": {},
    }


def described(
    cluster: FleetCluster, spec: ClusterSpec | DiscoverSpec, settings: FleetSettings
) -> FleetCluster:
    """The cluster with the labels, shard, `info` and `access` that its entry gives it."""
    at = cluster.fragment.at
    added = dict(spec.labels)
    shards = settings.shards
    if spec.shard is not None and shards is not None and spec.shard >= shards:
        cause = f"there is no shard {spec.shard}, since shards is {shards}"
        raise BadInput(Problem("shard", at.child("shard"), cause, f"use 0 to {shards - 1}"))
    if spec.shard is not None:
        added[names.SHARD_LABEL] = str(spec.shard)
    elif shards:
        added[names.SHARD_LABEL] = str(shard_of(cluster.name, shards))
    annotate = settings.annotate_info if spec.annotate_info is None else spec.annotate_info
    annotations = _info_annotations(spec.info, at.child("info")) if annotate else {}
    labels = {**cluster.labels, **added}
    seen = {**cluster.scope["annotations"], **spec.annotations}
    scope = {**cluster.scope, "labels": labels, "annotations": seen, "info": spec.info}
    capabilities = {"kubeVersion": spec.kube_version, "apiVersions": spec.api_versions}
    return replace(
        cluster,
        labels=labels,
        own_labels={**cluster.own_labels, **added},
        annotations=annotations | spec.annotations,
        access=_anchored(spec.access, cluster.fragment),
        preserve=spec.preserve_resources_on_deletion,
        scope=scope | {key: value for key, value in capabilities.items() if value is not None},
    )


def _info_annotations(info: Mapping[str, Value], at: Location) -> dict[str, Value]:
    """`info` as annotations: text as it is, anything else as JSON."""
    found = [
        sensitive_problem(mark, at.child(*path))
        for path, mark in marks_in(info)
        if isinstance(mark, Sensitive)
    ]
    found += binary_problems(info, at)
    for key in info:
        fault = names.annotation_key_fault(key)
        if key.startswith(names.RESERVED_PREFIXES):
            fault = "is set by appset-bridge"
        if fault:
            cause = f'"{key}" becomes an annotation key, and that {fault}'
            found.append(
                Problem("name", at.child(key), cause, "rename it, or set annotateInfo: false")
            )
    if found:
        raise BadInput(*found)
    return {k: v if isinstance(v, str | Unknown) else JsonText(v) for k, v in info.items()}


def _anchored(access: Access | None, fragment: Fragment) -> Access | None:
    if access and isinstance(path := access.kubeconfig, str) and is_path(path) and path[0] != "~":
        return access.model_copy(update={"kubeconfig": fragment.path(path)})
    return access
