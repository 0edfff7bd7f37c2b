"""Under mocks, declare what a first deploy writes, with none of the waits that read the hub."""

from __future__ import annotations

from appset_bridge._fleet.bundle import Bundle
from appset_bridge._pulumi.deploy.declarations import Declarations


def declare_for_mocks(declare: Declarations, bundle: Bundle) -> None:
    for plural, manifest in bundle.shared:
        declare.shared_object(plural, manifest, ())
    for item in bundle.objects.values():
        declare.hub_object(item.owned_by(bundle.owner), ())
    for secret, _ in bundle.destination_secrets.values():
        declare.secret(secret)
