"""The clusterDecisionResource generator."""

from __future__ import annotations

from typing import Any

from appset_bridge._core.marks import Manifest
from appset_bridge._core.names import IN_CLUSTER_SERVER
from appset_bridge._engine.generators.context import Context, selector_of
from appset_bridge._engine.golang.fmt import show
from appset_bridge._engine.run import Panic, Path, Rejected, Row, Unpredictable
from appset_bridge._engine.versions import Behaviour
from appset_bridge._engine.world import IN_CLUSTER_NAME, World, name_of, part, texts


def rows(context: Context, settings: Manifest, path: Path) -> list[Row]:
    servers = _servers(context.world)
    config = context.world.config_map(settings["configMapRef"])
    if config is None:
        cause = f'the ConfigMap "{settings["configMapRef"]}" of its decision generator is not here'
        raise Unpredictable(cause, "supply that ConfigMap and the resource that it describes")
    resources = _resources(context.world, config, settings, path)
    if not (match_key := config.get("matchKey")):
        return []
    found = []
    for decision in _decisions(resources, config.get("statusListKey") or "clusters"):
        name = "" if decision.get(match_key) is None else show(decision[match_key])
        read = decision.values() if name in servers else [decision.get(match_key) or ""]
        is_text = all(isinstance(field, str) for field in read)
        if not is_text and context.run.is_before(Behaviour.V3_3_9, path):
            raise Panic("a decision has a field that is not text", "upgrade to Argo CD 3.3.9")
        if not name or name not in servers:
            continue
        what = f'which of the clusters named "{name}" is used'
        server = context.run.arbitrary(servers[name], what, "give each its own name", path)[0]
        row = {"name": name, "server": server} | {k: show(v) for k, v in decision.items()}
        if values := settings.get("values"):
            if context.go and "values" in row:
                raise Panic('a decision has a field named "values"', "rename that field")
            context.set_values(row, values)  # these are not rendered
        found.append(row)
    return found


def _servers(world: World) -> dict[str, list[str]]:
    servers: dict[str, list[str]] = {}
    for cluster in world.clusters:
        if not cluster.usable:
            cause = f'the config of the cluster "{cluster.name}" is not a JSON object'
            raise Rejected(cause, "repair that cluster's Secret")
        servers.setdefault(cluster.name, []).append(cluster.server.rstrip("/"))
    if not any(IN_CLUSTER_SERVER in listed for listed in servers.values()):
        servers.setdefault(IN_CLUSTER_NAME, [IN_CLUSTER_SERVER])
    return servers


def _resources(world: World, config: dict[str, str], settings: Manifest, path: Path) -> list[Any]:
    version, plural = config.get("apiVersion", ""), config.get("kind", "")
    if not plural or version.find("/") < 1:
        fix = "give it apiVersion as group/version, and kind as the resource's plural"
        raise Rejected("the generator's ConfigMap does not name a kind of resource", fix)
    name, selector = settings.get("name"), settings.get("labelSelector")
    if bool(name) == bool(selector):
        raise Rejected("the generator needs either name or labelSelector", "give exactly one")
    if selector is not None and not any(selector.values()):
        raise Rejected("the generator's labelSelector is empty", "give it a rule, or use name")
    matches = selector_of(selector or {}, (*path, "labelSelector"), validate_values=True).matches
    found = [
        resource
        for resource in world.objects
        if part(resource).get("apiVersion") == version
        and plural in _plurals(str(resource.get("kind")).lower())
        and (name_of(resource) == name if name else matches(texts(resource, "metadata", "labels")))
    ]
    if not found:
        cause = f"its decision generator reads {plural}, and none that it asks for is here"
        raise Unpredictable(cause, "supply the resource, with its status")
    return sorted(found, key=name_of)


def _plurals(kind: str) -> tuple[str, ...]:
    return kind + "s", kind + "es", kind[:-1] + "ies", *([kind] if kind.endswith("s") else [])


def _decisions(resources: list[Manifest], list_key: str) -> list[Row]:
    found = []
    for resource in resources:
        if status := part(resource, "status"):
            listed = status.get(list_key)
            if not isinstance(listed, list) or not all(isinstance(d, dict) for d in listed):
                cause = f'status.{list_key} of "{name_of(resource)}" is not a list of maps'
                raise Panic(cause, "correct statusListKey in the ConfigMap, or the status")
            found += listed
    return found
