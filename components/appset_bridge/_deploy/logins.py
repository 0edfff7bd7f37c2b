"""How a run reaches each destination cluster."""

from __future__ import annotations

from appset_bridge._core import names
from appset_bridge._core.marks import JsonText, Manifest, Unknown, Value, first_unknown, revealed
from appset_bridge._fleet.model import FleetCluster
from appset_bridge._fleet.spec.cluster import Access
from appset_bridge._kube.connection import Connection
from appset_bridge._kube.kubeconfigs import from_argocd


def connection_of(access: Access) -> Connection | Unknown:
    parts = revealed([access.kubeconfig, access.context], keep_unknown=True)
    unknown = first_unknown(parts)
    return Connection(*parts) if unknown is None else unknown


def connection_to(cluster: FleetCluster, hub: Connection | Unknown) -> Connection | Unknown:
    """The cluster's `access`, or else the address and the login that Argo CD has for it."""
    if cluster.access:
        return connection_of(cluster.access)
    return _like_argocd(cluster.server, cluster.config, hub)


def connection_in(secret: Manifest, hub: Connection | Unknown) -> Connection | Unknown:
    """The address and the login in a cluster Secret, in the form that a bundle gives it."""
    data = secret["stringData"]
    config = data.get("config", JsonText({}))
    return _like_argocd(data.get("server", ""), config.value, hub)


def _like_argocd(server: Value, config: Value, hub: Connection | Unknown) -> Connection | Unknown:
    if server == names.IN_CLUSTER_SERVER:
        return hub
    parts = revealed([server, config], keep_unknown=True)
    unknown = first_unknown(parts)
    return Connection(from_argocd(*parts)) if unknown is None else unknown
