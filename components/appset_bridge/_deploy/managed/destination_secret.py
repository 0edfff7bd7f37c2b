"""A Secret that a lone `SensitiveValues` owns on a cluster."""

from __future__ import annotations

from collections.abc import Callable, Container

from appset_bridge._core.marks import Manifest
from appset_bridge._deploy.destinations import Destinations, OutOfReach
from appset_bridge._deploy.failure import failing_with
from appset_bridge._deploy.managed.kind import CLAIM_ANNOTATION, Kind, Properties, client_for
from appset_bridge._deploy.objects import annotation
from appset_bridge._deploy.owned_secret import OwnedSecret, SecretPlace, owner_of
from appset_bridge._deploy.secret_removal import delete_secret


class DestinationSecretKind(Kind):
    identity = ("cluster", "namespace", "secretName")
    fields = (*identity, "kubeconfig", "context", "type", "data", "labels", "annotations", "owner")

    def __init__(self, warn: Callable[[str], None], fleets: Container[str] = ()) -> None:
        """``fleets`` are those that the running program has, as they are named on their Secrets.

        Up to format 2 a fleet's Secrets were resources too, and they must outlast those.
        """
        super().__init__(warn)
        self._fleets = fleets
        self._reaches: dict[tuple[object, ...], Destinations] = {}

    def write(self, claim: str, old: Properties | None, new: Properties) -> None:
        old = old or new
        secret = OwnedSecret(
            _place(new),
            new["type"],
            new.get("data") or {},
            new.get("labels") or {},
            (new.get("annotations") or {}) | {CLAIM_ANNOTATION: claim},
            new["owner"],
            [old["owner"]],
        )
        with failing_with(f"cannot write {secret.place.title}"):
            secret.write(client_for(new), earlier_keys=old.get("data") or (), trims=True)

    def read(self, claim: str, old: Properties) -> Properties | None:
        place = _place(old)
        with failing_with(f"cannot read {place.title}"):
            try:
                live = self._reach(old).ask(place.cluster, lambda it: it.get(*place.address))
            except OutOfReach as error:
                self.warn(f"{place.title} was not refreshed: {error}")
                return old
        if live is None or owner_of(live) != old["owner"] or not _is_claimed(live, claim):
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
        if not (old.get("placeholder") or old["owner"] in self._fleets):
            owners, place = [old["owner"]], _place(old)
            delete_secret(
                self._reach(old), place, owners, self.warn, lambda it: _is_claimed(it, claim)
            )

    def _reach(self, properties: Properties) -> Destinations:
        login = (properties.get("kubeconfig"), properties.get("context"))
        return self._reaches.setdefault(login, Destinations(lambda _: client_for(properties)))


def _place(properties: Properties) -> SecretPlace:
    return SecretPlace(properties["cluster"], properties["namespace"], properties["secretName"])


def _is_claimed(live: Manifest, claim: str) -> bool:
    return annotation(live, CLAIM_ANNOTATION) in (None, claim)
