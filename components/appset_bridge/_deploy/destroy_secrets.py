"""Delete a destroyed fleet's Secrets from its clusters, with the logins that are left."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from appset_bridge._core import names
from appset_bridge._core.owner import Owner
from appset_bridge._deploy.destinations import Destinations
from appset_bridge._deploy.ledger_store import LedgerDamaged, LedgerStore
from appset_bridge._deploy.logins import connection_in
from appset_bridge._deploy.normalize import bare
from appset_bridge._deploy.owned_secret import SecretPlace
from appset_bridge._deploy.secret_removal import delete_secret
from appset_bridge._kube.client import Client
from appset_bridge._kube.connection import Connection, KubeError
from appset_bridge._plan.cluster_changes import cluster_name


def destroy_secrets(
    store: LedgerStore,
    owner: str,
    hub: Connection,
    logins: Mapping[str, Connection],
    warn: Callable[[str], None],
) -> None:
    """Those of workloads that are preserved stay. Call it while the cluster Secrets are there."""
    try:
        record = store.read().record
    except LedgerDamaged:  # an earlier destroy got further than this
        return
    keys = sorted(record.secrets.keys() - set(record.retained or ())) if record else []
    listed = store.hub.each("Secret", selector=f"{names.SECRET_TYPE_LABEL}=cluster") if keys else ()
    secrets = {cluster_name(secret): secret for secret in (bare(live) for _, live in listed)}

    def connect(cluster: str) -> Client:
        login = logins.get(cluster) or (cluster in secrets and connection_in(secrets[cluster], hub))
        if not isinstance(login, Connection):
            raise KubeError("no login for the cluster is left")
        return Client(login)

    destinations, owners = Destinations(connect), [Owner.of(owner).on_secrets]
    store.hub.side_by_side(
        lambda key: delete_secret(destinations, SecretPlace.of(key), owners, warn), keys
    )
