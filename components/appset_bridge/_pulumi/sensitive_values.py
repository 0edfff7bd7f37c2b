"""A Secret on a destination cluster, outside any fleet."""

from __future__ import annotations

import pulumi
from pulumi import Input, ResourceOptions

from appset_bridge._core.marks import Unknown
from appset_bridge._core.problems import Location
from appset_bridge._core.validation import NotKnown, validate
from appset_bridge._fleet.addon_spec import SecretSpec
from appset_bridge._fleet.destinations import secret_from
from appset_bridge._fleet.fields import LateNamespace, ObjectName
from appset_bridge._fleet.model import DestinationSecret
from appset_bridge._pulumi.components import Map, given
from appset_bridge._pulumi.outputs import Resolver
from appset_bridge._pulumi.program import claim_of, connection_from, refusing
from appset_bridge._pulumi.registration import declare_secret, token


class _Named(SecretSpec):
    name: ObjectName
    namespace: LateNamespace  # type: ignore[assignment]


class SensitiveValues(pulumi.ComponentResource):
    """A Secret that a chart refers to. Its namespace is made if absent, and never deleted.

    The cluster is the one that ``kubeconfig`` and ``context`` name, and ``cluster`` is what
    messages call it. ``data`` is base64.
    """

    name: str
    """The Secret's name."""

    def __init__(
        self,
        resource_name: str,
        *,
        namespace: Input[str],
        name: str | None = None,
        string_data: Map = None,
        data: Map = None,
        type: Input[str] | None = None,
        labels: Map = None,
        annotations: Map = None,
        kubeconfig: Input[str] | None = None,
        context: Input[str] | None = None,
        cluster: str | None = None,
        opts: ResourceOptions | None = None,
    ) -> None:
        opts = opts or ResourceOptions()
        at, resolver = Location(f'SensitiveValues "{resource_name}"'), Resolver()
        self.name, cluster = name or resource_name, cluster or resource_name
        fields = given(
            name=self.name,
            namespace=namespace,
            stringData=string_data,
            data=data,
            type=type,
            labels=labels,
            annotations=annotations,
        )
        with refusing():
            reach = connection_from(
                resolver.resolve(given(kubeconfig=kubeconfig, context=context), at), at
            )
            fields = resolver.resolve(fields, at)
            place: str | Unknown = fields["namespace"]
            try:
                spec = validate(_Named, fields, at).model_copy(update={"namespace": None})
                secret = secret_from(spec, cluster, place, self.name, at)
            except NotKnown as error:
                secret = DestinationSecret(
                    cluster, place, self.name, "Opaque", error.unknown, {}, {}, at
                )
        urn = claim_of(token("SensitiveValues"), resource_name, opts).urn
        super().__init__(token("SensitiveValues"), resource_name, None, opts)
        inner = ResourceOptions(parent=self, depends_on=list(resolver.dependencies))
        inner = ResourceOptions.merge(inner, ResourceOptions(depends_on=opts.depends_on))
        declare_secret(resource_name, secret, reach, urn, inner)
        self.register_outputs({})
