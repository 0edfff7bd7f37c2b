"""Declare each part of a bundle as a Pulumi resource.

Stored format: the type tokens, the parents and the names that are given here.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

import pulumi

from appset_bridge._core import names
from appset_bridge._core.marks import Manifest, Unknown
from appset_bridge._fleet.known_secrets import concealed_object
from appset_bridge._fleet.model import DestinationSecret, FleetCluster
from appset_bridge._fleet.objects.record import Owner
from appset_bridge._kube.connection import Connection
from appset_bridge._plan.deployed import is_cluster
from appset_bridge._pulumi.deploy.hub_provider import HubProvider, login
from appset_bridge._pulumi.deploy.preflight import Checked
from appset_bridge._pulumi.provider import resources as own
from appset_bridge._pulumi.runtime.outputs import as_input, unknown_output
from appset_bridge._pulumi.runtime.program import connection_like_argocd, connection_of

Resources = Sequence[pulumi.Input[pulumi.Resource]]

_ALL_OF_AN_OBJECT = ["metadata", "data", "spec", "status"]
_ALL_OF_OURS = ["kubeconfig", "context", "type", "data", "labels", "annotations"]


def declare_secret(
    name: str,
    secret: DestinationSecret,
    reach: Connection | Unknown,
    urn: str,
    opts: pulumi.ResourceOptions,
    *,
    placeholder: bool = False,
    adopt: bool = False,
) -> pulumi.Resource:
    return own.DestinationSecret(
        name,
        cluster=secret.cluster,
        **login(reach),
        namespace=as_input(secret.namespace),
        secret_name=secret.name,
        type=secret.type,
        data=as_input(secret.data),
        labels=as_input(secret.labels),
        annotations=as_input(secret.annotations),
        owner=_secret_owner(urn),
        placeholder=placeholder,
        adopt=adopt,
        opts=opts,
    )


def _secret_owner(urn: str) -> str:
    owner = Owner.of(urn)
    return f"{owner.project}/{owner.stack}/{owner.resource}"


class Declarations:
    """Declares a bundle's Pulumi resources.

    ``after`` is what one resource waits for. ``depends_on`` is what the whole component waits for.
    """

    def __init__(
        self,
        component: pulumi.Resource,
        name: str,
        checked: Checked,
        depends_on: Sequence[pulumi.Resource],
        *,
        alone: bool,
    ) -> None:
        self._component = component
        self._name = name
        self._checked = checked
        self._bundle = checked.bundle
        self._depends_on = depends_on
        self._alone = alone
        self._all: list[pulumi.Resource] = []

    def hub_object(self, manifest: Manifest, after: Resources) -> pulumi.Resource:
        return self._hub_object(manifest, after, None)

    def unchanged_hub_object(self, manifest: Manifest) -> None:
        """Keep an object that is in Pulumi's state as it is there."""
        named = {part: manifest[part] for part in ("apiVersion", "kind", "metadata")}
        self._hub_object(named, (), _ALL_OF_AN_OBJECT)

    def shared_object(self, plural: str, manifest: Manifest, after: Resources) -> pulumi.Resource:
        name = f"{self._name}-{plural}-{manifest['metadata']['name']}"
        opts = self._options(None, name, [*self._depends_on, *after])
        hub = login(self._checked.hub)
        return self._noted(
            own.SharedObject(name, **hub, manifest=manifest, plural=plural, opts=opts)
        )

    def labels(self, cluster: FleetCluster, after: Resources) -> pulumi.Resource:
        metadata = as_input(self._bundle.metadata_of(cluster))
        return self._labels(cluster.secret_name, metadata, after, None)

    def unchanged_labels(self, secret_name: str) -> None:
        self._labels(secret_name, {}, (), _ALL_OF_OURS)

    def secret(
        self, secret: DestinationSecret, after: Resources, *, retain: bool
    ) -> pulumi.Resource:
        name, opts = self._secret_options(secret, after)
        opts.retain_on_delete = retain or None
        reach = self._reach(self._bundle.clusters[secret.cluster])
        _, users = self._bundle.destination_secrets[secret.key]
        adopt = any(map(self._adopts, users))
        owner = self._bundle.owner
        return self._noted(declare_secret(name, secret, reach, owner, opts, adopt=adopt))

    def unchanged_secret(self, key: str, *, placeholder: bool = False) -> None:
        """Keep a destination Secret as Pulumi's state has it.

        As a ``placeholder`` it is never written again, nor deleted when a later run drops it.
        """
        cluster, namespace, secret_name = key.rsplit("/", 2)
        at = self._bundle.at
        secret = DestinationSecret(cluster, namespace, secret_name, "Opaque", {}, {}, {}, at)
        name, opts = self._secret_options(secret, ())
        record = self._checked.comparison.deployed.record
        opts.ignore_changes = _ALL_OF_OURS
        opts.retain_on_delete = placeholder or (record and key in (record.retained or ())) or None
        owner = self._bundle.owner
        self._noted(
            declare_secret(name, secret, Connection(), owner, opts, placeholder=placeholder)
        )

    def teardown(self, after: Resources) -> pulumi.Resource:
        """Declare the Teardown resource, which a destroy deletes before those in ``after``."""
        name, bundle = f"{self._name}-teardown", self._bundle
        opts = self._options(None, name, [*self._depends_on, *after])
        opts.protect = self._protect
        opts.ignore_changes = ["anchor"] if bundle.undecided_parts else None
        return self._noted(
            own.Teardown(
                name,
                **login(self._checked.hub),
                namespace=bundle.namespace,
                owner=bundle.owner,
                anchor=min(bundle.objects, default=None)
                if self._alone
                else self._checked.record.key,
                opts=opts,
            )
        )

    def rollout(self, addons: Sequence[str]) -> own.Rollout:
        name, is_preview = f"{self._name}-rollout", pulumi.runtime.is_dry_run()
        run = unknown_output() if is_preview else datetime.now(UTC).isoformat()
        opts = self._options(None, name, self._depends_on)
        resource = own.Rollout(name, addons=list(addons), run=run if addons else None, opts=opts)
        self._noted(resource)
        return resource

    def deletions(
        self,
        stages: Sequence[Mapping[str, Sequence[str]]],
        secrets: Sequence[str],
        after: Resources,
    ) -> pulumi.Resource:
        """Declare the Deletions resource. ``secrets`` are on clusters that the fleet still has."""
        name = f"{self._name}-deletions"
        located = [self._located(key) for key in secrets]
        return self._noted(
            own.Deletions(
                name,
                **login(self._checked.hub),
                namespace=self._bundle.namespace,
                owners=sorted(self._checked.owners),
                stages=stages,
                secrets=pulumi.Output.json_dumps(located) if located else None,
                opts=self._options(None, name, [*self._depends_on, *after]),
            )
        )

    def last(self, after: Resources) -> pulumi.Resource:
        """Declare the last resource: the record, or the Latch of a component outside a fleet.

        It is protected and depends on everything, so a destroy reaches it first and stops there.
        """
        opts = pulumi.ResourceOptions(
            parent=self._component, depends_on=[*self._all, *after], protect=self._protect
        )
        if self._alone:
            latch = names.type_token("Latch")
            return pulumi.ComponentResource(latch, f"{self._name}-latch", None, opts)
        if self._bundle.undecided_parts:  # it would seem to lose what is only undecided
            opts.ignore_changes = _ALL_OF_AN_OBJECT
        manifest = self._checked.record.owned_by(self._bundle.owner)
        return self._provider.declare(f"{self._name}-record", manifest, opts)

    @property
    def _protect(self) -> bool | None:
        return None if self._bundle.settings.allow_destroy else True

    @cached_property
    def _provider(self) -> HubProvider:
        name = f"{self._name}-hub"
        return HubProvider(name, self._checked.hub, self._component, self._depends_on)

    def _adopts(self, application: str) -> bool:
        """Whether the run takes over this Application, and so the Secrets that it asks for."""
        found = self._checked.comparison.deployed.applications_metadata.get(application)
        is_named = f"Application/{application}" in self._bundle.adoptable
        return is_named and found is not None and found.set_name is None

    def _noted(self, resource: pulumi.Resource) -> pulumi.Resource:
        self._all.append(resource)
        return resource

    def _options(self, child: str | None, name: str, after: Resources) -> pulumi.ResourceOptions:
        parent = self._component
        if child and not self._alone:
            opts = pulumi.ResourceOptions(parent=parent)
            parent = pulumi.ComponentResource(names.type_token(child), name, None, opts)
        return pulumi.ResourceOptions(parent=parent, depends_on=list(after))

    def _hub_object(
        self, manifest: Manifest, after: Resources, ignore: list[str] | None
    ) -> pulumi.Resource:
        name = f"{self._name}-{manifest['metadata']['name']}"
        child = "Cluster" if is_cluster(manifest) else manifest["kind"]
        opts = self._options(child if child in ("Cluster", "ApplicationSet") else None, name, after)
        opts.ignore_changes = ignore
        return self._noted(
            self._provider.declare(name, concealed_object(manifest, self._bundle), opts)
        )

    def _labels(
        self, secret_name: str, metadata: dict[str, Any], after: Resources, ignore: list[str] | None
    ) -> pulumi.Resource:
        name = f"{self._name}-{secret_name}"
        opts = self._options("ClusterLabels", name, [*self._depends_on, *after])
        opts.ignore_changes = ignore
        return self._noted(
            own.SecretLabels(
                name,
                **login(self._checked.hub),
                namespace=self._bundle.namespace,
                secret_name=secret_name,
                **metadata,
                manager=self._checked.record.name,
                opts=opts,
            )
        )

    def _secret_options(
        self, secret: DestinationSecret, after: Resources
    ) -> tuple[str, pulumi.ResourceOptions]:
        _, namespace, _ = secret.key.rsplit("/", 2)
        name = f"{self._name}-{names.name_in_objects(secret.cluster)}/{namespace}/{secret.name}"
        return name, self._options("SensitiveValues", name, [*self._depends_on, *after])

    def _located(self, key: str) -> dict[str, Any]:
        """The properties by which our provider finds a destination Secret and checks its owner."""
        cluster, namespace, name = key.rsplit("/", 2)
        return {
            "cluster": cluster,
            **login(self._reach(self._bundle.clusters[cluster])),
            "namespace": namespace,
            "secretName": name,
            "owner": _secret_owner(self._bundle.owner),
        }

    def _reach(self, cluster: FleetCluster) -> Connection | Unknown:
        if cluster.access:
            return connection_of(cluster.access)
        if cluster.server == names.IN_CLUSTER_SERVER:
            return self._checked.hub
        return connection_like_argocd(cluster.server, cluster.config)
