"""The objects on the hub through which clusterInfo reaches the controller."""

from appset_bridge._core.marks import Manifest, Value
from appset_bridge._core.names import short_hash

# Stored format: every stack on a hub shares these objects, and none ever updates them.
INFO_GROUP = "appset-bridge.internal"
INFO_API_VERSION = f"{INFO_GROUP}/v1"
INFO_KIND = "ClusterInfo"
INFO_PLURAL = "clusterinfos"
INFO_CONFIG_MAP = "appset-bridge-cluster-info"
INFO_LABEL = "appset-bridge/info-id"  # by which a generator finds its resource

_RBAC = "rbac.authorization.k8s.io"
_ROWS = {"type": "array", "items": {"type": "object", "additionalProperties": {"type": "string"}}}
_SCHEMA = {
    "type": "object",
    "description": "Information on clusters, which an ApplicationSet reads as parameters.",
    "properties": {"status": {"type": "object", "properties": {"clusters": _ROWS}}},
}


def info_resource(set_name: str, identity: str, namespace: str, rows: Value) -> Manifest:
    name = f"{set_name[:200].rstrip('.-')}-{identity}"
    # Any other key in status would crash the controller, should an empty list get lost on the way.
    resource = _object(INFO_API_VERSION, INFO_KIND, name, namespace, status={"clusters": rows})
    resource["metadata"]["labels"] = {INFO_LABEL: identity}
    return resource


def shared_objects(namespace: str, service_account: str) -> tuple[tuple[str, Manifest], ...]:
    """The objects that all clusterInfo generators need, with their plurals, in creation order."""
    names = {"kind": INFO_KIND, "plural": INFO_PLURAL, "singular": INFO_KIND.lower()}
    # No status subresource, so that a plain apply writes the status.
    version = {"name": "v1", "served": True, "storage": True}
    definition = {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{INFO_PLURAL}.{INFO_GROUP}"},
        "spec": {
            "group": INFO_GROUP,
            "scope": "Namespaced",
            "names": names,
            "versions": [{**version, "schema": {"openAPIV3Schema": _SCHEMA}}],
        },
    }
    settings = {
        "apiVersion": INFO_API_VERSION,
        "kind": INFO_PLURAL,
        "statusListKey": "clusters",
        "matchKey": "name",
    }
    rule = {"apiGroups": [INFO_GROUP], "resources": [INFO_PLURAL], "verbs": ["get", "list"]}
    binding = _object(
        f"{_RBAC}/v1",
        "RoleBinding",
        f"{INFO_CONFIG_MAP}-{short_hash(service_account)}",
        namespace,
        roleRef={"apiGroup": _RBAC, "kind": "Role", "name": INFO_CONFIG_MAP},
        subjects=[{"kind": "ServiceAccount", "name": service_account, "namespace": namespace}],
    )
    return (
        ("customresourcedefinitions", definition),
        ("configmaps", _object("v1", "ConfigMap", INFO_CONFIG_MAP, namespace, data=settings)),
        ("roles", _object(f"{_RBAC}/v1", "Role", INFO_CONFIG_MAP, namespace, rules=[rule])),
        ("rolebindings", binding),
    )


def _object(api_version: str, kind: str, name: str, namespace: str, **fields: Value) -> Manifest:
    metadata = {"name": name, "namespace": namespace}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}
