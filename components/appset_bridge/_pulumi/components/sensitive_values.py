"""A Secret on a destination cluster, outside any fleet."""

from __future__ import annotations

import pulumi
from pulumi import Input, ResourceOptions

from appset_bridge._core.marks import Value
from appset_bridge._core.names import type_token
from appset_bridge._core.owner import Owner
from appset_bridge._core.problems import Location
from appset_bridge._core.validation import NotKnown, validate
from appset_bridge._fleet.addons.secrets import secret_from
from appset_bridge._fleet.model import DestinationSecret
from appset_bridge._fleet.spec.addon import SecretSpec
from appset_bridge._fleet.spec.fields import Filled, LateNamespace, ObjectName
from appset_bridge._pulumi.components.hub import MapOf, given
from appset_bridge._pulumi.deploy.declarations import declare_secret
from appset_bridge._pulumi.runtime.outputs import Resolver, as_input
from appset_bridge._pulumi.runtime.program import (
    claim_of,
    connection_from,
    refuse_provider,
    refusing,
    stack_config,
)


class NamedSecret(SecretSpec):
    name: ObjectName
    """The Secret's name. By default, the resource's."""
    namespace: LateNamespace  # type: ignore[assignment]
    """Made if absent, and never deleted."""
    cluster: Filled
    """What messages call the cluster. Another name stands for another cluster."""
    allow_destroy: bool = False
    """True lets `pulumi destroy`, a new name or a program without this component delete it."""


class SensitiveValues(pulumi.ComponentResource):
    """A Secret that a chart refers to. Its namespace is made if absent, and never deleted.

    The cluster is the one that ``kubeconfig`` and ``context`` name, or else the stack's own.
    ``data`` is base64.
    """

    name: pulumi.Output[str]
    """The Secret's name. What takes it waits for the Secret."""

    def __init__(
        self,
        resource_name: str,
        *,
        namespace: Input[str],
        name: str | None = None,
        string_data: MapOf[str] = None,
        data: MapOf[str] = None,
        type: Input[str] | None = None,
        labels: MapOf[str] = None,
        annotations: MapOf[str] = None,
        kubeconfig: Input[str] | None = None,
        context: Input[str] | None = None,
        cluster: str | None = None,
        allow_destroy: bool = False,
        opts: ResourceOptions | None = None,
    ) -> None:
        opts = opts or ResourceOptions()
        at, resolver = Location(f'SensitiveValues "{resource_name}"'), Resolver()
        fields = {"name": resource_name, "cluster": context or "default"} | given(
            name=name,
            cluster=cluster,
            namespace=namespace,
            stringData=string_data,
            data=data,
            type=type,
            labels=labels,
            annotations=annotations,
            allowDestroy=allow_destroy,
        )
        with refusing():
            if login := given(kubeconfig=kubeconfig, context=context):
                reach = connection_from(resolver.resolve(login, at), at)
            else:
                refuse_provider(opts, at, "pass kubeconfig=, context=, or both")
                reach = stack_config().hub
            secret = _secret(resolver.resolve(fields, at), at)
        claim = claim_of(type_token("SensitiveValues"), resource_name, opts)
        super().__init__(type_token("SensitiveValues"), resource_name, None, opts)
        # A refused run has left the new name in the state, and then Pulumi hands down no alias.
        aliases = [pulumi.Alias(name=Owner.of(urn).resource, parent=urn) for urn in claim.former]
        inner = ResourceOptions(
            parent=self, depends_on=list(resolver.dependencies), aliases=aliases
        )
        inner.protect = None if allow_destroy is True else True
        inner = ResourceOptions.merge(inner, ResourceOptions(depends_on=opts.depends_on))
        written = declare_secret(resource_name, secret, reach, claim.urn, inner)
        self.name = pulumi.Output.all(secret.name, written.urn).apply(lambda both: both[0])
        self.register_outputs({})


def _secret(fields: dict[str, Value], at: Location) -> DestinationSecret:
    try:
        spec = validate(NamedSecret, fields, at)
    except NotKnown as error:
        cluster, name = as_input([fields["cluster"], fields["name"]])
        place = fields["namespace"]
        return DestinationSecret(cluster, place, name, "Opaque", error.unknown, {}, {}, at)
    bare = spec.model_copy(update={"namespace": None})
    return secret_from(bare, spec.cluster, spec.namespace, spec.name, at)
