"""Declare each part of a bundle as a Pulumi resource.

Stored format: the type tokens, the parents and the names that are given here.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import pulumi

from appset_bridge._core import names
from appset_bridge._core.marks import Manifest, Unknown
from appset_bridge._core.owner import Owner
from appset_bridge._deploy.logins import connection_to
from appset_bridge._deploy.owned_secret import SecretPlace
from appset_bridge._fleet.entries.addon_set import AddonSet
from appset_bridge._fleet.known_secrets import concealed_object
from appset_bridge._fleet.model import DestinationSecret, FleetCluster
from appset_bridge._kube.connection import Connection
from appset_bridge._plan.deployed import is_cluster
from appset_bridge._pulumi.deploy.consent import addon_versions, work_digest
from appset_bridge._pulumi.deploy.hub_provider import HubProvider, login
from appset_bridge._pulumi.deploy.preflight import Checked
from appset_bridge._pulumi.provider import resources as own
from appset_bridge._pulumi.runtime.outputs import as_input, unknown_output

Resources = Sequence[pulumi.Input[pulumi.Resource]]

_ALL_OF_AN_OBJECT = ["metadata", "data", "spec", "status"]
_ALL_OF_LABELS = ["kubeconfig", "context", "labels", "annotations"]


def declare_secret(
    name: str,
    secret: DestinationSecret,
    reach: Connection | Unknown,
    urn: str,
    opts: pulumi.ResourceOptions,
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
        owner=Owner.of(urn).on_secrets,
        opts=opts,
    )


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
        self._children: dict[tuple[str, str], pulumi.Resource] = {}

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
        self._labels(secret_name, {}, (), _ALL_OF_LABELS)

    def secret(self, secret: DestinationSecret) -> None:
        """Declare a Secret of `secrets:` for a test under mocks. Otherwise `execute` writes it."""
        place = SecretPlace.of(secret.key)
        name = f"{self._name}-{names.name_in_objects(place.cluster)}/{place.namespace}/{place.name}"
        reach = connection_to(self._bundle.clusters[secret.cluster], self._checked.hub)
        opts = self._options("SensitiveValues", name, self._depends_on)
        declare_secret(name, secret, reach, self._bundle.owner, opts)

    def addon(self, addon_set: AddonSet) -> None:
        """Give an add-on its place in Pulumi's tree."""
        self._child("ApplicationSet", f"{self._name}-{addon_set.name}")

    def ledger(self) -> pulumi.Resource:
        """Declare the note that the hub has a ledger. A refresh leaves it in the state."""
        return self._child("Ledger", f"{self._name}-ledger")

    def teardown(self) -> pulumi.Resource:
        name, bundle = f"{self._name}-teardown", self._bundle
        opts = self._options(None, name, self._depends_on)
        opts.protect = self._protect
        opts.ignore_changes = ["anchor"] if bundle.undecided_parts else None
        anchor = min(bundle.objects, default=None) if self._alone else self._checked.record.key
        logins = {cluster: login(it) for cluster, it in sorted(self._checked.logins.items())}
        return self._noted(
            own.Teardown(
                name,
                **login(self._checked.hub),
                namespace=bundle.namespace,
                owner=bundle.owner,
                anchor=anchor and str(anchor),
                logins=pulumi.Output.json_dumps(logins) if logins else None,
                opts=opts,
            )
        )

    def rollout(self) -> own.Rollout:
        name, checked = f"{self._name}-rollout", self._checked
        run: pulumi.Input[str] | None = None
        if checked.schedule.has_work:
            run = checked.run.ledger.writer.id if checked.run else unknown_output()
        resource = own.Rollout(
            name,
            addons=as_input(addon_versions(self._bundle)),
            digest=None if run is None else as_input(work_digest(checked.schedule, self._bundle)),
            run=run,
            opts=self._options(None, name, self._depends_on),
        )
        self._noted(resource)
        return resource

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

    def _noted(self, resource: pulumi.Resource) -> pulumi.Resource:
        self._all.append(resource)
        return resource

    def _child(self, kind: str, name: str) -> pulumi.Resource:
        if (kind, name) not in self._children:
            opts = pulumi.ResourceOptions(parent=self._component)
            self._children[kind, name] = pulumi.ComponentResource(
                names.type_token(kind), name, None, opts
            )
        return self._children[kind, name]

    def _options(self, child: str | None, name: str, after: Resources) -> pulumi.ResourceOptions:
        parent = self._child(child, name) if child and not self._alone else self._component
        return pulumi.ResourceOptions(parent=parent, depends_on=list(after))

    def _hub_object(
        self, manifest: Manifest, after: Resources, ignore: list[str] | None
    ) -> pulumi.Resource:
        name = f"{self._name}-{manifest['metadata']['name']}"
        child = "Cluster" if is_cluster(manifest) else manifest["kind"]
        opts = self._options(child if child in ("Cluster", "ApplicationSet") else None, name, after)
        opts.ignore_changes = ignore
        opts.additional_secret_outputs = ["spec"] if ignore and child == "ApplicationSet" else None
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
