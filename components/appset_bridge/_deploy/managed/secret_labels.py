"""Our labels and annotations on a Secret that someone else owns."""

from hashlib import sha256

from appset_bridge._core.marks import Manifest
from appset_bridge._deploy.failure import DeployFailure, failing_with
from appset_bridge._deploy.managed.kind import CLAIM_ANNOTATION, Kind, Properties, client_for
from appset_bridge._kube.client import KubeError
from appset_bridge._kube.conflicts import CONFLICT, despite_conflicts

_EMPTY_MAPS = {".metadata.labels", ".metadata.annotations"}


class SecretLabelsKind(Kind):
    identity = ("namespace", "secretName")
    fields = (*identity, "kubeconfig", "context", "labels", "annotations", "manager")

    def has_drifted(self, claim: str, new: Properties) -> bool:
        with failing_with(f"cannot read {_title(new)}"):
            live = _metadata(new)
        if live is None:
            self._warn_of_absence(new)
            return False
        return any(
            not wanted.items() <= live.get(part, {}).items()
            for part, wanted in _wanted(claim, new).items()
        )

    def write(self, claim: str, old: Properties | None, new: Properties) -> None:
        before = new | {"manager": (old or new)["manager"]}
        with failing_with(f"cannot label {_title(new)}"):
            exists = _apply(before, _wanted(claim, before))
            if before != new:  # the fields change hands without being absent for a moment
                _apply(new, _wanted(claim, new))
                _apply(before, {})
        if exists:
            return
        if old is None:
            raise DeployFailure(
                f"{_title(new)} does not exist. Register the cluster before labelling it"
            )
        self._warn_of_absence(new)

    def delete(self, claim: str, old: Properties) -> None:
        with failing_with(f"cannot take our labels off {_title(old)}"):
            live = _metadata(old)
            if live and live.get("annotations", {}).get(_claim_key(old), claim) == claim:
                _apply(old, {})

    def _warn_of_absence(self, new: Properties) -> None:
        self.warn(f"{_title(new)} is gone. A run after it returns will label it again.")


def _apply(properties: Properties, fields: Manifest) -> bool:
    """Apply ``fields`` as all that the manager owns, and return whether the Secret exists."""
    name = {"name": properties["secretName"], "namespace": properties["namespace"]}

    def attempt() -> bool:
        if (live := _metadata(properties)) is None:
            return False
        try:
            # With a uid, the server refuses to create the Secret if it has just been deleted.
            _send(properties, name | fields | {"uid": live["uid"]}, live["resourceVersion"])
        except KubeError as error:
            if _metadata(properties) != live:
                raise KubeError(
                    "it keeps changing; run again once it has settled", CONFLICT
                ) from None
            if error.status != CONFLICT:
                raise
            raise DeployFailure(
                f"cannot label {_title(properties)}: {error}."
                " Give those keys the values that they have there, or use other keys"
            ) from None
        return True

    return despite_conflicts(attempt)


def _send(properties: Properties, metadata: Manifest, version: str) -> None:
    client, manager = client_for(properties), properties["manager"]
    manifest = {"apiVersion": "v1", "kind": "Secret", "metadata": metadata}
    try:
        client.apply(manifest, "secrets", manager=manager)
    except KubeError as error:
        # Whoever applies `annotations: {}` owns the empty map, and a first key conflicts with
        # that. Forcing it takes no key from anyone, as long as the Secret has not changed.
        if error.status != 409 or not error.fields or not set(error.fields) <= _EMPTY_MAPS:
            raise
        manifest["metadata"] = metadata | {"resourceVersion": version}
        client.apply(manifest, "secrets", manager=manager, force=True)


def _wanted(claim: str, new: Properties) -> dict[str, dict[str, str]]:
    wanted = {"annotations": (new.get("annotations") or {}) | {_claim_key(new): claim}}
    return wanted | ({"labels": new["labels"]} if new.get("labels") else {})


def _claim_key(properties: Properties) -> str:
    """The claim annotation's key.

    Each manager has its own, as several stacks may label a Secret.
    """
    return f"{CLAIM_ANNOTATION}-{sha256(properties['manager'].encode()).hexdigest()[:8]}"


def _metadata(properties: Properties) -> Manifest | None:
    client = client_for(properties)
    live = client.get("v1", "secrets", properties["namespace"], properties["secretName"])
    return live and live["metadata"]


def _title(properties: Properties) -> str:
    return "Secret {namespace}/{secretName}".format_map(properties)
