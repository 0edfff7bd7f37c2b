"""A Secret that we own on a destination cluster."""

import threading
from collections.abc import Callable
from concurrent.futures import Future

from appset_bridge._core.marks import Manifest
from appset_bridge._core.names import OWNER_ANNOTATION
from appset_bridge._deploy.managed.kind import (
    ATTEMPTS,
    CLAIM_ANNOTATION,
    Kind,
    Properties,
    Refusal,
    client_for,
    connection_of,
    refusing,
)
from appset_bridge._deploy.objects import annotation, version_of
from appset_bridge._kube.client import MANAGER, Client, Connection, KubeError

ANSWER_SECONDS = 20  # after which a cluster counts as gone, for a read or a deletion

# No live object has this version, so an apply that carries it can create but not overwrite.
_ONLY_IF_ABSENT = {"resourceVersion": "1"}


class DestinationSecretKind(Kind):
    identity = ("cluster", "namespace", "secretName")
    fields = (*identity, "kubeconfig", "context", "type", "data", "labels", "annotations", "owner")

    def __init__(self, warn: Callable[[str], None]) -> None:
        super().__init__(warn)
        self._unanswered: dict[Connection, KubeError] = {}

    def write(self, claim: str, old: Properties | None, new: Properties) -> None:
        if new.get("placeholder"):
            return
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
                live = self._live(old)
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

    def repair(self, claim: str, stored: Properties) -> bool:
        """Write the Secret again if it was edited or deleted, and return whether it was."""
        live = self.read(claim, stored)
        drifted = live is None or self.diff(claim, live, stored, set()).needed
        if drifted:
            self.write(claim, stored, stored)
        return drifted

    def delete(self, claim: str | None, old: Properties) -> None:
        """Delete the Secret. With no claim, any resource of the same owner may have written it."""
        if old.get("placeholder"):
            return
        with refusing(f"cannot delete {_title(old)}"):
            try:
                live = self._live(old)
            except KubeError as error:
                if not _is_out_of_reach(error):
                    raise
                self.warn(
                    f"{_title(old)} was dropped from the stack but not deleted: {error}."
                    " If the cluster still exists, delete the Secret there."
                )
                return
            if live and _is_claimed(live, claim, old):
                client_for(old).delete(*_address(old), preconditions=version_of(live))
            elif live and _owner(live) != old["owner"]:
                self.warn(f"{_title(old)} was left in place, since it has another owner now.")

    def _live(self, properties: Properties) -> Manifest | None:
        """Read the Secret.

        A cluster that does not answer is waited for once, not for each Secret.
        """
        connection = connection_of(properties)
        if connection not in self._unanswered:
            answer: Future[Manifest | None] = Future()
            # A daemon thread, since a request cannot be cancelled and must not hold up the exit.
            threading.Thread(target=_get, args=(properties, answer), daemon=True).start()
            try:
                return answer.result(ANSWER_SECONDS)
            except TimeoutError:
                self._unanswered[connection] = KubeError("the cluster did not answer in time")
            except KubeError as error:
                if not _is_out_of_reach(error):
                    raise
                self._unanswered[connection] = error
        raise self._unanswered[connection]


def _get(properties: Properties, answer: Future[Manifest | None]) -> None:
    try:
        answer.set_result(client_for(properties).get(*_address(properties)))
    except Exception as error:
        answer.set_exception(error)


def _write(client: Client, manifest: Manifest, old: Properties, new: Properties) -> None:
    live = client.get(*_address(new))
    is_adopted = live and new.get("adopt") and _owner(live)
    if live and not is_adopted and _owner(live) not in (old["owner"], new["owner"]):
        whose = f"belongs to {_owner(live)}" if _owner(live) else "was made by something else"
        raise Refusal(
            f"{_title(new)} exists and {whose}. Choose another name, delete it, or hand it over"
            f" by setting its {OWNER_ANNOTATION} annotation to {new['owner']}"
        )
    if live and live["type"] != manifest["type"]:  # which Kubernetes cannot change in place
        _check_valid(client, manifest)
        client.delete(*_address(new), preconditions=version_of(live))
        live = None
    manifest["metadata"] |= version_of(live) if live else _ONLY_IF_ABSENT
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
        client.patch(*_address(new), {"data": dict.fromkeys(kept), "metadata": version_of(written)})


def _check_valid(client: Client, manifest: Manifest) -> None:
    """Validate with a dry-run create. The server validates before it finds the name taken."""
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


def _owner(live: Manifest) -> str | None:
    return annotation(live, OWNER_ANNOTATION)


def _is_claimed(live: Manifest, claim: str | None, old: Properties) -> bool:
    is_latest = claim is None or annotation(live, CLAIM_ANNOTATION) in (None, claim)
    return _owner(live) == old["owner"] and is_latest


def _is_out_of_reach(error: KubeError) -> bool:
    """Whether the error suggests that the cluster was deleted or rebuilt.

    That includes a rejected login, since the stored one cannot be renewed, and a gateway with no
    backend.
    """
    return error.status in (None, 401, 502, 503, 504)
