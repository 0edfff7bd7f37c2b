"""Turn a checked bundle into Pulumi resources. It decides only their order.

Stored format: the type tokens, the parents and the names that are given here.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import pulumi

from appset_bridge._core import names
from appset_bridge._core.marks import Manifest, Unknown, declassified, first_unknown
from appset_bridge._fleet.addon_set import landing
from appset_bridge._fleet.model import Cluster, DestinationSecret
from appset_bridge._fleet.objects.manifests import HubObject, Role
from appset_bridge._fleet.objects.record import Owner
from appset_bridge._hub.connection import Connection
from appset_bridge._hub.kubeconfigs import from_argocd
from appset_bridge._plan.deployed import is_cluster
from appset_bridge._pulumi.deploy.hub_provider import HubProvider, login
from appset_bridge._pulumi.deploy.preflight import Checked
from appset_bridge._pulumi.provider import resources as own
from appset_bridge._pulumi.runtime.outputs import as_input
from appset_bridge._pulumi.runtime.positions import without_source_positions
from appset_bridge._pulumi.runtime.program import connection_of

Resources = Sequence[pulumi.Input[pulumi.Resource]]

_ALL_OF_AN_OBJECT = ["metadata", "data", "spec", "status"]
_ALL_OF_OURS = ["kubeconfig", "context", "type", "data", "labels", "annotations"]


def declare_secret(
    name: str,
    secret: DestinationSecret,
    reach: Connection | Unknown,
    urn: str,
    opts: pulumi.ResourceOptions,
) -> pulumi.Resource:
    owner = Owner.of(urn)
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
        owner=f"{owner.project}/{owner.stack}/{owner.resource}",
        opts=opts,
    )


class Registration:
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
        self._transition = checked.comparison.transition
        self._depends_on = depends_on
        self._alone = alone
        self._all: list[pulumi.Resource] = []
        self._provider: HubProvider | None = None

    @without_source_positions()
    def run(self) -> None:
        bundle = self._bundle
        projects = self._objects(Role.PROJECT, ())
        shared = [self._shared(plural, manifest) for plural, manifest in bundle.shared]
        needed = [
            *projects,
            *self._objects(Role.REPOSITORY, projects),
            *self._objects(Role.INFO, shared),
        ]
        keys = self._objects(Role.KEY, ())
        secrets = {
            key: self._secret(secret, self._reach(bundle.clusters[secret.cluster]))
            for key, (secret, _) in bundle.destination_secrets.items()
        }
        on_cluster: dict[str, list[pulumi.Resource]] = {}
        for key, (secret, _) in bundle.destination_secrets.items():
            on_cluster.setdefault(secret.cluster, []).append(secrets[key])

        sets = {item.name: item for item in bundle.objects.values() if item.role is Role.SET}
        gaining, later = self._set_order(sets)
        inline = {
            addon.set_name: [secrets[s.key] for r in addon.releases.values() for s in r.secrets]
            for addon in bundle.addons.values()
            if addon.inline
        }
        early = {
            name: self._object(item, [*needed, *inline.get(name, ())])
            for name, item in sets.items()
            if name not in later
        }
        first = [*projects, *keys, *(early[name] for name in gaining)]
        clusters = [
            self._cluster(cluster, [*first, *on_cluster.get(cluster.name, ())])
            for cluster in bundle.clusters.values()
        ]
        written = _once_written(clusters)
        for name in later:
            self._object(sets[name], [*needed, *inline.get(name, ()), written])
        if bundle.undecided_parts:
            self._keep_undecided()
        if self._alone:
            pulumi.ComponentResource(
                names.type_token("Latch"), f"{self._name}-latch", None, self._last()
            )
        else:
            self._record()

    def _set_order(self, sets: dict[str, HubObject]) -> tuple[list[str], list[str]]:
        """The sets to write before the clusters, and after them. The rest may land at any time."""
        addon_sets = {addon.set_name: addon for addon in self._bundle.addons.values()}
        before, after = [], []
        for name, item in sets.items():
            old = self._transition.before.get(item.key)
            if old is None:  # Argo CD waits minutes before it retries a cluster that it lacked
                after.append(name)
                continue
            if addon := addon_sets.get(name):
                when = landing(old, item.manifest, addon.releases.values())
            else:
                when = self._transition.landing(item.key)
            if when == "first":
                before.append(name)
            elif when == "last":
                after.append(name)
        return before, after

    def _options(self, child: str | None, name: str, after: Resources) -> pulumi.ResourceOptions:
        parent = self._component
        if child and not self._alone:
            opts = pulumi.ResourceOptions(parent=parent)
            parent = pulumi.ComponentResource(names.type_token(child), name, None, opts)
        return pulumi.ResourceOptions(parent=parent, depends_on=list(after))

    def _hub(self) -> HubProvider:
        if self._provider is None:
            name = f"{self._name}-hub"
            self._provider = HubProvider(name, self._checked.hub, self._component, self._depends_on)
        return self._provider

    def _declare(
        self, manifest: Manifest, after: Resources, ignore: list[str] | None = None
    ) -> pulumi.Resource:
        name = f"{self._name}-{manifest['metadata']['name']}"
        child = "Cluster" if is_cluster(manifest) else manifest["kind"]
        opts = self._options(child if child in ("Cluster", "ApplicationSet") else None, name, after)
        opts.ignore_changes = ignore
        self._all.append(self._hub().declare(name, manifest, opts))
        return self._all[-1]

    def _object(self, item: HubObject, after: Resources) -> pulumi.Resource:
        return self._declare(item.owned_by(self._bundle.owner), after)

    def _objects(self, role: Role, after: Resources) -> list[pulumi.Resource]:
        return [self._object(item, after) for item in self._bundle.others if item.role is role]

    def _shared(self, plural: str, manifest: Manifest) -> pulumi.Resource:
        name = f"{self._name}-{plural}-{manifest['metadata']['name']}"
        opts = self._options(None, name, self._depends_on)
        hub = login(self._checked.hub)
        self._all.append(own.SharedObject(name, **hub, manifest=manifest, plural=plural, opts=opts))
        return self._all[-1]

    def _cluster(self, cluster: Cluster, after: Resources) -> pulumi.Resource:
        if not cluster.discovered:
            return self._object(self._bundle.objects[f"Secret/{cluster.secret_name}"], after)
        return self._labels(cluster.secret_name, as_input(self._bundle.metadata_of(cluster)), after)

    def _labels(
        self,
        secret_name: str,
        metadata: dict[str, Any],
        after: Resources,
        ignore: list[str] | None = None,
    ) -> pulumi.Resource:
        name = f"{self._name}-{secret_name}"
        opts = self._options("ClusterLabels", name, [*self._depends_on, *after])
        opts.ignore_changes = ignore
        self._all.append(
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
        return self._all[-1]

    def _reach(self, cluster: Cluster) -> Connection | Unknown:
        if cluster.access:
            return connection_of(cluster.access)
        if cluster.server == names.IN_CLUSTER_SERVER:
            return self._checked.hub
        server, config = declassified([cluster.server, cluster.config])
        unknown = first_unknown([server, config])
        return Connection(from_argocd(server, config)) if unknown is None else unknown

    def _secret(
        self,
        secret: DestinationSecret,
        reach: Connection | Unknown,
        ignore: list[str] | None = None,
    ) -> pulumi.Resource:
        _, namespace, _ = secret.key.rsplit("/", 2)
        name = f"{self._name}-{names.name_in_objects(secret.cluster)}/{namespace}/{secret.name}"
        opts = self._options("SensitiveValues", name, self._depends_on)
        opts.ignore_changes = ignore
        self._all.append(declare_secret(name, secret, reach, self._bundle.owner, opts))
        return self._all[-1]

    def _keep_undecided(self) -> None:
        """Declare unchanged what an unknown value may yet keep, or a preview would delete it."""
        bundle, deployed = self._bundle, self._transition.deployed
        for key, stored in deployed.objects.items():
            if stored.ours and key not in bundle.objects and key in self._transition.after:
                named = {part: stored.manifest[part] for part in ("apiVersion", "kind", "metadata")}
                self._declare(named, (), _ALL_OF_AN_OBJECT)
        if deployed.record is None:
            return
        known = {cluster.secret_name for cluster in bundle.clusters.values()}
        for secret_name in (
            _without(deployed.record.labelled, known) if bundle.may_hold("Secret") else ()
        ):
            self._labels(secret_name, {}, (), _ALL_OF_OURS)
        for key in _without(deployed.record.secrets, bundle.destination_secrets):
            if bundle.may_hold_secret(key):
                cluster, namespace, name = key.rsplit("/", 2)
                secret = DestinationSecret(
                    cluster, namespace, name, "Opaque", {}, {}, {}, bundle.at
                )
                self._secret(secret, Connection(), _ALL_OF_OURS)

    def _last(self) -> pulumi.ResourceOptions:
        """Protected, and dependent on everything: a destroy meets it first, and stops there."""
        protect = None if self._bundle.settings.allow_destroy else True
        return pulumi.ResourceOptions(parent=self._component, depends_on=self._all, protect=protect)

    def _record(self) -> None:
        opts = self._last()
        if self._bundle.undecided_parts:  # it would seem to lose what is only undecided
            opts.ignore_changes = _ALL_OF_AN_OBJECT
        manifest = self._checked.record.owned_by(self._bundle.owner)
        self._hub().declare(f"{self._name}-record", manifest, opts)


def _once_written(resources: Sequence[pulumi.Resource]) -> pulumi.Output[Any]:
    """Waits as a dependency would, but is not stored: a set would list every cluster."""

    async def wait() -> None:
        for resource in resources:
            await resource.urn.future()

    return pulumi.Output.from_input(wait())


def _without(items: Iterable[str], others: Iterable[str]) -> list[str]:
    return sorted(set(items).difference(others))
