"""Delete a Secret from a destination cluster, which may itself be gone by then."""

from __future__ import annotations

from collections.abc import Callable, Collection

from appset_bridge._core.marks import Manifest
from appset_bridge._deploy.destinations import Destinations, OutOfReach
from appset_bridge._deploy.failure import failing_with
from appset_bridge._deploy.objects import version_of
from appset_bridge._deploy.owned_secret import SecretPlace, owner_of
from appset_bridge._kube.client import Client


def delete_secret(
    destinations: Destinations,
    place: SecretPlace,
    owners: Collection[str],
    warn: Callable[[str], None],
    is_claimed: Callable[[Manifest], bool] = lambda _: True,
) -> None:
    def delete(client: Client) -> None:
        live = client.get(*place.address)
        if live and owner_of(live) not in owners:
            warn(f"{place.title} was left in place, since it has another owner now.")
        elif live and is_claimed(live):
            client.delete(*place.address, preconditions=version_of(live))

    with failing_with(f"cannot delete {place.title}"):
        try:
            destinations.ask(place.cluster, delete)
        except OutOfReach as error:
            warn(
                f"{place.title} was dropped from the stack but not deleted: {error}."
                " If the cluster still exists, delete the Secret there."
            )
