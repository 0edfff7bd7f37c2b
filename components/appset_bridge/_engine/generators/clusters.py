"""The cluster generator."""

from __future__ import annotations

from appset_bridge._core.marks import Manifest
from appset_bridge._core.names import IN_CLUSTER_SERVER, SECRET_TYPE_LABEL
from appset_bridge._engine.generators.context import Context, selector_of
from appset_bridge._engine.golang.values import Maps, NilMaps, StringMap
from appset_bridge._engine.run import Path, Row
from appset_bridge._engine.versions import Behaviour
from appset_bridge._engine.world import IN_CLUSTER_NAME, ClusterSecret, World

_LOCAL = {
    "name": IN_CLUSTER_NAME,
    "nameNormalized": IN_CLUSTER_NAME,
    "server": IN_CLUSTER_SERVER,
    "project": "",
}


def rows(context: Context, settings: Manifest, path: Path) -> list[Row]:
    selector = settings.get("selector", {})
    key = ("clusters", repr(selector))
    if key not in context.remembered:
        context.run.spend(len(context.world.clusters) // 4)
        matching = selected(context.world, selector, (*path, "selector"))
        context.remembered[key] = _one_of_each_name(context, matching, path)
    clusters: list[ClusterSecret] = context.remembered[key]
    if is_flat := settings.get("flatList"):
        fix = "sort what the template takes from .clusters"
        clusters = context.run.arbitrary(clusters, "the order of a flatList", fix, path)
    found: list[Row] = [
        _go_row(cluster) if context.go else cluster.flat_parameters.copy() for cluster in clusters
    ]
    if not any(selector.values()) and all(c.server != IN_CLUSTER_SERVER for c in clusters):
        found.append(dict(_LOCAL))  # it has no Secret, and so no metadata at all
    context.add_values(found, settings, path)
    if not is_flat:
        return found
    is_null = not found and not context.run.is_before(Behaviour.V3_2, path)
    return [{"clusters": NilMaps() if is_null else Maps(found)}]


def selected(world: World, selector: Manifest, path: Path) -> list[ClusterSecret]:
    # Argo CD overwrites this label in the selector, so whatever was asked of it is not heard.
    labels = {k: v for k, v in selector.get("matchLabels", {}).items() if k != SECRET_TYPE_LABEL}
    matches = selector_of({**selector, "matchLabels": labels}, path, validate_values=True).matches
    return [cluster for cluster in world.clusters if matches(cluster.labels)]


def _one_of_each_name(
    context: Context, clusters: list[ClusterSecret], path: Path
) -> list[ClusterSecret]:
    by_name: dict[str, list[ClusterSecret]] = {}
    for cluster in clusters:
        by_name.setdefault(cluster.name, []).append(cluster)
    for name, rivals in by_name.items():
        if len(rivals) > 1:
            what = f'which of the {len(rivals)} clusters named "{name}" is used'
            by_name[name] = context.run.arbitrary(rivals, what, "give each its own name", path)
    return [rivals[0] for rivals in by_name.values()]


def _go_row(cluster: ClusterSecret) -> Row:
    metadata = {"labels": StringMap(cluster.labels)}
    if cluster.annotations:
        metadata["annotations"] = StringMap(cluster.annotations)
    return {**cluster.parameters, "metadata": metadata}
