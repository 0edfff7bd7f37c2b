"""What Pulumi's state holds of a component. Reading it is slow, so only unusual runs do."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import suppress

import pulumi

from appset_bridge._core.marks import Manifest
from appset_bridge._core.owner import Owner
from appset_bridge._deploy.normalize import owner_of, stored
from appset_bridge._deploy.reader import Claim
from appset_bridge._fleet.objects.manifests import key_of
from appset_bridge._fleet.objects.record import Record, record_name
from appset_bridge._kube.connection import Connection
from appset_bridge._plan.deployed import Deployed
from appset_bridge._pulumi.runtime.stacks import StoredResource, stored_resources
from appset_bridge._sources.stacks import StackOutOfReach


def last_written(claim: Claim) -> tuple[Deployed, str]:
    """The component's objects that Pulumi writes, and its record's name."""
    owners = {claim.urn, *claim.former}
    objects: list[Manifest] = [
        each.outputs
        for each in _resources()
        if each.type.startswith("kubernetes:") and "metadata" in each.outputs
        if owner_of(each.outputs) in owners
    ]
    record = next((each for each in objects if each["kind"] == "ConfigMap"), None)
    name = record["metadata"]["name"] if record else record_name(claim.urn)
    by_key = {key_of(each): stored(each, owners, name) for each in objects if each is not record}
    return Deployed(by_key, {}, {}, Record.read(record) if record else None), name


def has_child(claim: Claim, kind: str) -> bool:
    """Whether the state has the component's one resource of a kind, such as Ledger."""
    return any(_children(claim, kind))


def stored_logins(claim: Claim) -> dict[str, Connection]:
    """By cluster: the login with which an earlier run wrote Secrets there."""
    owners = {Owner.of(urn).on_secrets for urn in (claim.urn, *claim.former)}
    logins = {  # up to format 2, each Secret was a resource
        each.outputs["cluster"]: each.outputs
        for each in _resources()
        if each.type.endswith(":DestinationSecret") and each.outputs.get("owner") in owners
        if each.outputs.get("kubeconfig") or each.outputs.get("context")
    }
    for each in _children(claim, "Teardown"):
        logins |= json.loads(each.outputs.get("logins") or "{}")
    return {
        name: Connection(it.get("kubeconfig"), it.get("context")) for name, it in logins.items()
    }


def _children(claim: Claim, kind: str) -> Iterator[StoredResource]:
    for urn in (claim.urn, *claim.former):
        _, _, parent, name = urn.split("::", 3)
        for each in _resources():
            is_named = each.urn.endswith(f":{kind}::{name}-{kind.lower()}")
            yield from [each] * (is_named and f"::{parent}$" in each.urn)


def _resources() -> list[StoredResource]:
    with suppress(StackOutOfReach):
        return stored_resources(
            f"{pulumi.get_organization()}/{pulumi.get_project()}/{pulumi.get_stack()}"
        )
    return []
