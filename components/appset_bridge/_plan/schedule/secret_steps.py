"""Which Secrets of `secrets:` a run writes, judged by what the ledger says of them."""

from __future__ import annotations

import hmac
import json
from collections.abc import Collection, Iterator

from appset_bridge._core.marks import revealed, same
from appset_bridge._core.names import REVISION_ANNOTATION
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.model import DestinationSecret, FleetCluster
from appset_bridge._ledger.ledger import Ledger, SecretNote
from appset_bridge._plan.delivery import Delivery
from appset_bridge._plan.schedule.phases import Phase
from appset_bridge._plan.schedule.stages import WriteSecret
from appset_bridge._plan.transition import Transition


def secret_writes(
    transition: Transition, delivery: Delivery, drifted: Collection[str]
) -> Iterator[tuple[Phase, WriteSecret]]:
    """Keys are added and changed before any entry, and leave once no held entry may read them."""
    bundle, record = transition.bundle, transition.deployed.record
    carrying = set(_carrying_secrets(delivery))
    for key, (secret, users) in bundle.destination_secrets.items():
        note = delivery.ledger.fleet.secrets.get(key, SecretNote())
        digest = secret_digest(secret, bundle.clusters[secret.cluster])
        adopts = any(_adopts(transition, name) for name in users)
        carriers = [name for name in users if name in carrying]
        if carriers and record and key in record.secrets:
            if not all(name in delivery.holds for name in carriers):
                yield Phase.ROLLOUT, WriteSecret(secret, carriers, digest, adopts)
        elif note.digest != digest or key in drifted:
            is_new = not record or key not in record.secrets
            yield Phase.DESTINATION_SECRETS, WriteSecret(secret, users, digest, adopts, is_new)
        may_have_more = note.digest is None or not note.keys.issubset(keys_of(secret))
        if may_have_more and delivery.holds.keys().isdisjoint(users):
            yield Phase.REMOVED_KEYS, WriteSecret(secret, users, digest, adopts, trims=True)


def _carrying_secrets(delivery: Delivery) -> Iterator[str]:
    """The Applications whose Secrets change only with their entry, by `secrets: inWaves`."""
    for change in delivery.wanted.values():
        for old, new in change.pairs(change.changed):
            revision = new.annotations.get(REVISION_ANNOTATION)
            earlier = old.annotations.get(REVISION_ANNOTATION) if old else None
            if revision is not None and not same(revision, earlier):
                yield new.name


def secrets_as_noted(bundle: Bundle, ledger: Ledger) -> list[DestinationSecret]:
    """The Secrets that need no write, unless someone has changed them on their cluster."""
    return [
        secret
        for key, (secret, _) in bundle.destination_secrets.items()
        if (note := ledger.fleet.secrets.get(key))
        if note.digest == secret_digest(secret, bundle.clusters[secret.cluster])
    ]


def keys_of(secret: DestinationSecret) -> frozenset[str]:
    return frozenset(secret.data if isinstance(secret.data, dict) else ())


def secret_digest(secret: DestinationSecret, cluster: FleetCluster) -> str:
    """A hash of a Secret and its cluster's address.

    It is keyed with the cluster's `access`, which the hub lacks. Whoever reads the ledger can
    therefore test a guess only at a Secret that the hub's own login could read anyway.
    """
    key = revealed(cluster.access.kubeconfig if cluster.access else None) or ""
    content = [cluster.server, secret.type, secret.data, secret.labels, secret.annotations]
    text = json.dumps(revealed(content), sort_keys=True)
    return hmac.new(key.encode(), text.encode(), "sha256").hexdigest()[:24]


def _adopts(transition: Transition, application: str) -> bool:
    """Whether the run takes over this Application, and so the Secrets that it asks for."""
    found = transition.deployed.applications_metadata.get(application)
    is_named = ObjectKey.of("Application", application) in transition.bundle.adoptable
    return is_named and found is not None and found.set_name is None
