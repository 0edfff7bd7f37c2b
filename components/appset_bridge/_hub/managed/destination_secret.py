"""A Secret that we own on a destination cluster."""

from appset_bridge._core.marks import Manifest
from appset_bridge._core.names import OWNER_ANNOTATION
from appset_bridge._hub.client import MANAGER, Client, KubeError
from appset_bridge._hub.managed.kind import (
    ATTEMPTS,
    CLAIM_ANNOTATION,
    Kind,
    Properties,
    Refusal,
    client_for,
    refusing,
)

# No live object has this version, so an apply that carries it can create but not overwrite.
_ONLY_IF_ABSENT = {"resourceVersion": "1"}


class DestinationSecret(Kind):
    identity = ("cluster", "namespace", "secretName")
    fields = (*identity, "kubeconfig", "context", "type", "data", "labels", "annotations", "owner")

    def write(self, claim: str, old: Properties | None, new: Properties) -> None:
        with refusing(f"cannot write {_title(new)}"):
            for attempts_left in reversed(range(ATTEMPTS)):
                try:
                    _write(client_for(new), _manifest(claim, new), old or new, new)
                    return
                except KubeError as error:
                    if error.status != 409 or not attempts_left:
                        raise

    def read(self, claim: str, old: Properties) -> Properties | None:
        with refusing(f"cannot read {_title(old)}"):
            try:
                live = client_for(old).get(*_address(old))
            except KubeError as error:
                if not _is_out_of_reach(error):
                    raise
                self.warn(f"{_title(old)} was not refreshed: {error}")
                return old
        if live is None or not _is_claimed(live, claim, old):
            return None
        seen = {"data": live.get("data", {})} | {
            part: live["metadata"].get(part, {}) for part in ("labels", "annotations")
        }
        return (
            old
            | {"type": live["type"]}
            | {
                part: {key: found[key] for key in old.get(part) or () if key in found}
                for part, found in seen.items()
            }
        )

    def delete(self, claim: str, old: Properties) -> None:
        with refusing(f"cannot delete {_title(old)}"):
            try:
                client = client_for(old)
                live = client.get(*_address(old))
            except KubeError as error:
                if not _is_out_of_reach(error):
                    raise
                self.warn(
                    f"{_title(old)} was dropped from the stack but not deleted: {error}."
                    " If the cluster still exists, delete the Secret there."
                )
                return
            if live and _is_claimed(live, claim, old):
                client.delete(*_address(old), preconditions=_version(live))
            elif live and _owner(live) != old["owner"]:
                self.warn(f"{_title(old)} was left in place, since it has another owner now.")


def _write(client: Client, manifest: Manifest, old: Properties, new: Properties) -> None:
    live = client.get(*_address(new))
    if live and _owner(live) not in (old["owner"], new["owner"]):
        whose = f"belongs to {_owner(live)}" if _owner(live) else "was made by something else"
        raise Refusal(
            f"{_title(new)} exists and {whose}. Choose another name, delete it, or hand it over"
            f" by setting its {OWNER_ANNOTATION} annotation to {new['owner']}"
        )
    if live and live["type"] != manifest["type"]:  # which Kubernetes cannot change in place
        _check_valid(client, manifest)
        client.delete(*_address(new), preconditions=_version(live))
        live = None
    manifest["metadata"] |= _version(live) if live else _ONLY_IF_ABSENT
    try:
        written = client.apply(manifest, "secrets", manager=MANAGER, force=True)
    except KubeError as error:
        if error.status != 404:
            raise
        metadata = {"name": new["namespace"]}
        client.create({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}, "namespaces")
        written = client.apply(manifest, "secrets", manager=MANAGER, force=True)
    # An apply keeps a key that we dropped if someone has edited it since.
    dropped = (old.get("data") or {}).keys() - manifest["data"].keys()
    if kept := dropped & written.get("data", {}).keys():
        client.patch(*_address(new), {"data": dict.fromkeys(kept), "metadata": _version(written)})


def _check_valid(client: Client, manifest: Manifest) -> None:
    """The server validates a Secret before it notices that the name is taken."""
    try:
        client.create(manifest, "secrets", dry_run=True)
    except KubeError as error:
        if error.status != 409:
            raise


def _manifest(claim: str, new: Properties) -> Manifest:
    ours = {OWNER_ANNOTATION: new["owner"], CLAIM_ANNOTATION: claim}
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {
            "name": new["secretName"],
            "namespace": new["namespace"],
            "annotations": (new.get("annotations") or {}) | ours,
            **({"labels": new["labels"]} if new.get("labels") else {}),
        },
        "type": new["type"],
        "data": new.get("data") or {},
    }


def _address(properties: Properties) -> tuple[str, str, str, str]:
    return "v1", "secrets", properties["namespace"], properties["secretName"]


def _title(properties: Properties) -> str:
    return "Secret {namespace}/{secretName} on cluster {cluster}".format_map(properties)


def _version(live: Manifest) -> dict[str, str]:
    return {key: live["metadata"][key] for key in ("uid", "resourceVersion")}


def _owner(live: Manifest) -> object:
    return live["metadata"].get("annotations", {}).get(OWNER_ANNOTATION)


def _is_claimed(live: Manifest, claim: str, old: Properties) -> bool:
    latest = live["metadata"].get("annotations", {}).get(CLAIM_ANNOTATION, claim)
    return bool(_owner(live) == old["owner"] and latest == claim)


def _is_out_of_reach(error: KubeError) -> bool:
    """Gone, rebuilt, or behind a gateway with nothing left. The stored login cannot be renewed."""
    return error.status in (None, 401, 502, 503, 504)
