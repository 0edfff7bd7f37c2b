"""The resources of our own provider. Any input may be an Output, or unknown in a preview.

``kubeconfig`` is a path or the text itself, and None means what kubectl would use.
"""

import base64
from collections.abc import Mapping
from typing import Any, TypeAlias

import pulumi
from pulumi import Input, Output, ResourceOptions

from appset_bridge._core.names import type_token
from appset_bridge._pulumi.private_api import DYNAMIC_PROVIDER_INPUT, value_of
from appset_bridge._pulumi.provider.kinds import KINDS

TextMap: TypeAlias = Input[Mapping[str, Input[str]]]

# Stored format. A pickle written by hand, which says "call this name" and so holds none of our
# code: an old stack is destroyed by today's provider, and an upgrade shows no diff.
PICKLED_PROVIDER = base64.b64encode(b"cappset_bridge._pulumi.own.dynamic\nProvider\n(tR.").decode()

_SECRET_INPUTS = ("kubeconfig", "data", "logins", "digest")

_in_plugin = False


def use_plugin() -> None:
    """From now on register ``appset-bridge:index:<Name>``, which ``plugin.serve`` answers for."""
    global _in_plugin
    _in_plugin = True


class OwnResource(pulumi.CustomResource):
    def __init__(
        self, kind: str, name: str, inputs: dict[str, Any], opts: ResourceOptions | None
    ) -> None:
        hidden = [key for key in _SECRET_INPUTS if inputs.get(key) is not None]
        inputs |= {key: Output.secret(inputs[key]) for key in hidden} | {"kind": kind}
        if _in_plugin:
            token = type_token(kind)
        else:
            token = f"pulumi-python:dynamic/appset-bridge:{kind}"
            inputs[DYNAMIC_PROVIDER_INPUT] = PICKLED_PROVIDER
        opts = ResourceOptions.merge(opts, ResourceOptions(additional_secret_outputs=hidden))
        self._inputs = {key: inputs[key] for key in KINDS[kind].fields}
        super().__init__(token, name, inputs, opts)

    async def if_stored(self) -> dict[str, Any] | None:
        """The resource's properties once the state holds them, or None if Pulumi skipped it."""
        if not await value_of(self.id):
            return None
        properties = {}
        for key, given in self._inputs.items():
            properties[key] = await value_of(Output.from_input(given))
            if (await value_of(vars(self)[key]) or None) != (properties[key] or None):
                return None
        return properties


class DestinationSecret(OwnResource):
    """A Secret on any cluster. ``data`` is base64. Its namespace is made, and never deleted."""

    def __init__(
        self,
        name: str,
        *,
        cluster: Input[str],
        kubeconfig: Input[str] | None = None,
        context: Input[str] | None = None,
        namespace: Input[str],
        secret_name: Input[str],
        type: Input[str] = "Opaque",
        data: TextMap,
        labels: TextMap | None = None,
        annotations: TextMap | None = None,
        owner: Input[str],
        opts: ResourceOptions | None = None,
    ) -> None:
        inputs = {
            "cluster": cluster,
            "kubeconfig": kubeconfig,
            "context": context,
            "namespace": namespace,
            "secretName": secret_name,
            "type": type,
            "data": data,
            "labels": labels,
            "annotations": annotations,
            "owner": owner,
        }
        super().__init__("DestinationSecret", name, inputs, opts)


class SecretLabels(OwnResource):
    """Labels and annotations on someone else's Secret. ``manager`` has up to 128 characters."""

    def __init__(
        self,
        name: str,
        *,
        kubeconfig: Input[str] | None = None,
        context: Input[str] | None = None,
        namespace: Input[str],
        secret_name: Input[str],
        labels: TextMap | None = None,
        annotations: TextMap | None = None,
        manager: Input[str],
        opts: ResourceOptions | None = None,
    ) -> None:
        inputs = {
            "kubeconfig": kubeconfig,
            "context": context,
            "namespace": namespace,
            "secretName": secret_name,
            "labels": labels,
            "annotations": annotations,
            "manager": manager,
        }
        super().__init__("SecretLabels", name, inputs, opts)


class SharedObject(OwnResource):
    """An object that is made when absent, and never changed or deleted."""

    def __init__(
        self,
        name: str,
        *,
        kubeconfig: Input[str] | None = None,
        context: Input[str] | None = None,
        manifest: Input[Mapping[str, Any]],
        plural: Input[str],
        opts: ResourceOptions | None = None,
    ) -> None:
        inputs = {
            "kubeconfig": kubeconfig,
            "context": context,
            "manifest": Output.json_dumps(manifest, sort_keys=True),
            "plural": plural,
        }
        super().__init__("SharedObject", name, inputs, opts)


class Rollout(OwnResource):
    """Is updated in each run that has work for `execute`. ``run`` identifies that run.

    ``addons`` has each add-on's chart and versions, and ``digest`` stands for the rest of the work.
    """

    def __init__(
        self,
        name: str,
        *,
        addons: Input[Mapping[str, Any]],
        digest: Input[str] | None,
        run: Input[str] | None,
        opts: ResourceOptions | None = None,
    ) -> None:
        super().__init__("Rollout", name, {"addons": addons, "digest": digest, "run": run}, opts)


class Teardown(OwnResource):
    """Deletes every hub object of ``owner`` when it is itself deleted and not replaced.

    ``anchor`` is the key of the object that records which resource may do so.
    ``logins`` is the JSON of each `access` that a cluster with Secrets of the fleet has.
    """

    def __init__(
        self,
        name: str,
        *,
        kubeconfig: Input[str] | None = None,
        context: Input[str] | None = None,
        namespace: Input[str],
        owner: Input[str],
        anchor: Input[str] | None,
        logins: Input[str] | None = None,
        opts: ResourceOptions | None = None,
    ) -> None:
        inputs = {
            "kubeconfig": kubeconfig,
            "context": context,
            "namespace": namespace,
            "owner": owner,
            "anchor": anchor,
            "logins": logins,
        }
        super().__init__("Teardown", name, inputs, opts)
