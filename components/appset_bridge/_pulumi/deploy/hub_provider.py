"""The Kubernetes provider that writes to the hub, set up so that it never replaces an object."""

from __future__ import annotations

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

import pulumi

from appset_bridge._core.marks import (
    Manifest,
    Sensitive,
    Unknown,
    Value,
    first_unknown,
    transformed,
)
from appset_bridge._fleet.objects.secret_data import encoded
from appset_bridge._kube.connection import Connection
from appset_bridge._pulumi.runtime.outputs import as_input, unknown_output

# Stored format: another identifier would replace the provider, and so delete every object.
_SETTINGS = {
    "clusterIdentifier": "appset-bridge-hub",  # a new address is the same hub
    "enableSecretMutable": "true",  # a rotated token updates the Secret
    "enableConfigMapMutable": "true",
    "enableServerSideApply": "true",
    "upsertExistingObjects": "true",  # the guard has checked the owner; a killed run can go on
}
# `kubectl apply` copies a whole object into an annotation, which a refresh would store. A set's
# status lists every Application, and as a secret it takes half the room in the state.
_SECRET_OUTPUTS = {
    "Secret": ["data", "stringData", "metadata"],
    "ApplicationSet": ["metadata", "status"],
}


def login(connection: Connection | Unknown) -> dict[str, Any]:
    """The `kubeconfig` and `context` inputs of either provider. KUBECONFIG is never stored."""
    if isinstance(connection, Unknown):
        return {"kubeconfig": unknown_output(secret=True), "context": None}
    kubeconfig = pulumi.Output.secret(connection.kubeconfig) if connection.kubeconfig else None
    return {"kubeconfig": kubeconfig, "context": connection.context}


class HubProvider:
    """Registers hub objects by type token, so a preview need not import the provider's SDK."""

    def __init__(
        self,
        name: str,
        hub: Connection | Unknown,
        parent: pulumi.Resource,
        depends_on: Sequence[pulumi.Resource],
    ) -> None:
        self._version = version("pulumi_kubernetes")
        opts = pulumi.ResourceOptions(parent=parent, depends_on=depends_on, version=self._version)
        self._provider = pulumi.ProviderResource("kubernetes", name, _SETTINGS | login(hub), opts)

    def declare(
        self, name: str, manifest: Manifest, opts: pulumi.ResourceOptions
    ) -> pulumi.Resource:
        inputs = as_input({key: value for key, value in manifest.items() if key != "stringData"})
        opts.provider, opts.version = self._provider, self._version
        opts.retain_on_delete = True  # `execute` deletes, after checking the owner
        if manifest["kind"] == "Secret":
            data = {key: _base64(value) for key, value in manifest.get("stringData", {}).items()}
            inputs["data"] = as_input(data)
        hidden = _SECRET_OUTPUTS.get(manifest["kind"], [])
        opts.additional_secret_outputs = [*hidden, *(opts.additional_secret_outputs or ())]
        group = manifest["apiVersion"] if "/" in manifest["apiVersion"] else "core/v1"
        return pulumi.CustomResource(f"kubernetes:{group}:{manifest['kind']}", name, inputs, opts)


def _base64(value: Value) -> Value:
    origin = "a Secret's data"
    if (unknown := first_unknown(value)) is not None:
        return Sensitive(unknown, origin)
    return transformed(value, encoded, origin=origin)
