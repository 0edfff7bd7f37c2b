"""Removes a component's hub objects when the component itself is destroyed."""

import json
from collections.abc import Callable, Iterator, Set
from dataclasses import replace

from appset_bridge._core.names import short_hash, type_token
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._core.owner import Owner
from appset_bridge._deploy.clock import Clock
from appset_bridge._deploy.failure import failing_with
from appset_bridge._deploy.managed.kind import (
    CLAIM_ANNOTATION,
    Kind,
    Properties,
    ResourceDiff,
    connection_of,
    hub_of,
)
from appset_bridge._deploy.objects import HubObjects, annotation
from appset_bridge._deploy.removal import Remover
from appset_bridge._kube.client import KubeError
from appset_bridge._kube.connection import Connection

# A set goes before the clusters and projects that its Applications need, and the record last.
_ORDER = ("ApplicationSet", "Secret", "ClusterInfo", "AppProject", "ConfigMap")
_MANAGER = "appset-bridge-claim"


class TeardownKind(Kind):
    """Deletes the hub objects that a component owns when this resource is deleted.

    Pulumi also deletes a resource that it has replaced, and that must not delete any object. So a
    new resource writes its claim on the hub object that ``anchor`` names, and an old resource does
    nothing if it finds another claim there. The anchor may not exist yet, so this process also
    remembers which owners the program has declared.
    """

    fields = ("kubeconfig", "context", "namespace", "owner", "anchor")

    def __init__(self, warn: Callable[[str], None]) -> None:
        super().__init__(warn)
        self._declared: set[str] = set()
        self.fleets: set[str] = set()  # those of them that are fleets, as their Secrets name them

    def diff(self, claim: str, old: Properties, new: Properties, unknown: Set[str]) -> ResourceDiff:
        self._note(old, new)
        found = super().diff(claim, old, new, unknown)
        # A login that is no longer needed is no reason for an update.
        has_new_login = not found.needed and not _logins(new).items() <= _logins(old).items()
        return replace(found, needed=True) if has_new_login else found

    def has_drifted(self, claim: str, new: Properties) -> bool:
        """Whether the anchor has another claim, as an interrupted run may have left there."""
        with failing_with("cannot read the hub"):
            return _claim_on_anchor(new) not in (None, claim)

    def write(self, claim: str, old: Properties | None, new: Properties) -> None:
        self._note(old or new, new)
        if not new.get("anchor"):
            return
        changes = {"metadata": {"annotations": {_claim_key(new): claim}}}
        with failing_with(f"cannot annotate {new['anchor']}"):
            hub, anchor = hub_of(new), ObjectKey(new["anchor"])
            if hub.get(anchor):
                hub.client.patch(*hub.address(anchor), changes, manager=_MANAGER)

    def delete(self, claim: str, old: Properties) -> None:
        if old["owner"] in self._declared:
            return
        with failing_with("cannot delete from the hub"):
            if _claim_on_anchor(old) not in (None, claim):
                return
            hub = hub_of(old)
            removal = Remover(hub, [old["owner"]], self.warn, Clock())
            for kind in _ORDER:
                removal.delete(_owned(hub, removal, kind))
                if kind == "ApplicationSet" and _is_fleet(old):
                    self._delete_what_the_ledger_has(hub, old)

    def _note(self, old: Properties, new: Properties) -> None:
        self._declared.add(new["owner"])
        if _is_fleet(new):
            self.fleets.update(Owner.of(each["owner"]).on_secrets for each in (old, new))

    def _delete_what_the_ledger_has(self, hub: HubObjects, old: Properties) -> None:
        # These load the fleet's models, and the provider starts in every run, while few destroy.
        from appset_bridge._deploy.destroy_secrets import destroy_secrets
        from appset_bridge._deploy.ledger_store import LedgerStore

        store = LedgerStore(hub, ObjectKey(old["anchor"]).name, old["owner"])
        destroy_secrets(store, old["owner"], connection_of(old), _logins(old), self.warn)
        store.delete_secrets(store.secret_names())


def _is_fleet(properties: Properties) -> bool:
    return bool(properties["owner"].split("::")[2].endswith(type_token("Fleet")))


def _logins(properties: Properties) -> dict[str, Connection]:
    found = json.loads(properties.get("logins") or "{}")
    return {cluster: connection_of(login) for cluster, login in found.items()}


def _owned(hub: HubObjects, removal: Remover, kind: str) -> Iterator[ObjectKey]:
    """Our objects of one kind, read from the hub to include what an interrupted run wrote."""
    try:
        yield from (
            key for key, live in hub.each(kind, metadata_only=True) if removal.is_ours(live)
        )
    except KubeError as error:
        # Most hubs lack this kind, and a deployer that never used it may lack the right to it.
        if kind != "ClusterInfo" or error.status not in (403, 404):
            raise


def _claim_key(properties: Properties) -> str:
    """The claim annotation's key. Each owner has its own, as another may take over the anchor."""
    return f"{CLAIM_ANNOTATION}-{short_hash(properties['owner'])}"


def _claim_on_anchor(properties: Properties) -> str | None:
    anchor = properties.get("anchor")
    live = hub_of(properties).get(ObjectKey(anchor)) if anchor else None
    return annotation(live, _claim_key(properties)) if live else None
