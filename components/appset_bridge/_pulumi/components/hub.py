"""The components that write to the hub. Each is a fleet file, or one entry of one, in Python.

Arguments are the fleet file's keys in snake_case. Inside them, either spelling works.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias, TypeVar

import pulumi
from pulumi import UNKNOWN, Input, ResourceOptions

from appset_bridge import inputs
from appset_bridge._core import names
from appset_bridge._core.names import ARGO_API_VERSION
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._core.problems import Layout, Location
from appset_bridge._fleet.inputs import Fragment
from appset_bridge._project.project import FLEET_RESOURCE
from appset_bridge._pulumi.components.spelling import fleet_as_in_files
from appset_bridge._pulumi.deploy.declarations import Declarations
from appset_bridge._pulumi.deploy.mocked import declare_for_mocks
from appset_bridge._pulumi.deploy.preflight import check
from appset_bridge._pulumi.deploy.registration import Registration
from appset_bridge._pulumi.private_api import output_of
from appset_bridge._pulumi.runtime.command import hand_to_command, is_read_by_command
from appset_bridge._pulumi.runtime.outputs import Resolver
from appset_bridge._pulumi.runtime.program import open_project, refusing

Map: TypeAlias = Input[Mapping[str, Any]] | None
T = TypeVar("T")
One: TypeAlias = Input[T] | None
ListOf: TypeAlias = Input[Sequence[Input[T]]] | None
MapOf: TypeAlias = Input[Mapping[str, Input[T]]] | None


def given(**fields: Any) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value is not None}


class _OnTheHub(pulumi.ComponentResource):
    clusters: pulumi.Output[list[str]]
    """The names of the clusters that it registers or labels."""
    applications: pulumi.Output[list[str]]
    """The names of the Applications that its own ApplicationSets are predicted to make."""

    def __init__(
        self,
        component: str,
        resource_name: str,
        fleet: Mapping[str, Any] | None,
        hub: One[inputs.AccessArgsDict],
        opts: ResourceOptions | None,
        file_inputs: Map = None,
    ) -> None:
        """With no ``fleet``, it is read from the stack's fleet file, which gets ``file_inputs``."""
        opts = opts or ResourceOptions()
        at = Location(f'{component} "{resource_name}"')
        resolver = Resolver(escape=True)
        alone = component != "Fleet"
        entry = at.child("applicationSets" if component == "ApplicationSet" else "clusters", 0)
        with refusing(entry if alone else None):
            data = fleet_as_in_files(resolver.resolve(fleet, at))
            layout = Layout(0, outputs=resolver.outputs)
            root = None if fleet is None else Fragment(data, replace(at, layout=layout))
            project = open_project(
                names.type_token(component), resource_name, hub, opts, resolver, at, file_inputs
            )
            if is_read_by_command():
                hand_to_command(project, resource_name, root, at, alone=alone)
                super().__init__(names.type_token(component), resource_name, None, opts)
                self.clusters = self.applications = output_of(UNKNOWN, resources=[self])
                self.register_outputs({})
                return
            checked = check(project, root, alone=alone, hub_may_be_new=bool(resolver.dependencies))
        super().__init__(names.type_token(component), resource_name, None, opts)
        bundle, outcomes = checked.bundle, checked.comparison.forecast.outcomes
        after = list(resolver.dependencies)
        if project.isolated:
            declare_for_mocks(
                Declarations(self, resource_name, checked, after, alone=alone), bundle
            )
        else:
            Registration(self, resource_name, checked, after, alone=alone).run()
        applications = sorted(
            name
            for set_name, outcome in outcomes.items()
            if ObjectKey.of("ApplicationSet", set_name) in bundle.objects
            for name in outcome.apps
        )
        # Pulumi skips an apply on an unknown Output, so a test of one would pass unchecked.
        is_unknown = bundle.undecided_parts and not project.isolated
        self.clusters, self.applications = (
            output_of(UNKNOWN if is_unknown else found, resources=[self])
            for found in (list(bundle.clusters), applications)
        )
        self.register_outputs({})


class Fleet(_OnTheHub):
    """Clusters, and the add-ons that Argo CD deploys to them. Any value may be an Output.

    ``hub`` is ``{"kubeconfig": …, "context": …}``. By default the hub is the stack's
    kubernetes:kubeconfig and kubernetes:context, or KUBECONFIG.
    """

    def __init__(
        self,
        resource_name: str,
        *,
        name: str | None = None,
        namespace: str | None = None,
        shards: Input[int] | None = None,
        vars: MapOf[inputs.VarArgsDict] = None,
        include: ListOf[str] = None,
        sources: MapOf[inputs.SourceArgsDict] = None,
        clusters: ListOf[inputs.ClusterArgsDict | inputs.DiscoverArgsDict] = None,
        defaults: One[inputs.DefaultsArgsDict] = None,
        addons: MapOf[inputs.AddonArgsDict] = None,
        application_sets: ListOf[str | inputs.ApplicationSetArgsDict] = None,
        external_application_sets: ListOf[str | inputs.ApplicationSetArgsDict] = None,
        projects: MapOf[inputs.ProjectArgsDict] = None,
        repositories: MapOf[inputs.RepositoryArgsDict] = None,
        values_repo: One[inputs.ValuesRepoArgsDict] = None,
        manifests_chart: One[inputs.ChartArgsDict] = None,
        annotate_info: Input[bool] | None = None,
        argocd: One[inputs.ArgoCdArgsDict] = None,
        wait: Input[bool] | Input[str] | None = None,
        freeze: ListOf[inputs.FreezeArgsDict] = None,
        notify: ListOf[inputs.WebhookArgsDict] = None,
        allow_delete: ListOf[str] = None,
        allow_destroy: Input[bool] | None = None,
        allow_empty: ListOf[str] = None,
        allow_lost_ledger: Input[bool] | None = None,
        allow_unproven: ListOf[str] = None,
        allow_replace: ListOf[str] = None,
        allow_unrendered: ListOf[str] = None,
        preflight: Input[bool] | None = None,
        rules: ListOf[inputs.RuleArgsDict] = None,
        strict: Input[bool] | None = None,
        ignore_warnings: ListOf[str] = None,
        adopt: ListOf[str] = None,
        hand_over: ListOf[str] = None,
        hub: One[inputs.AccessArgsDict] = None,
        opts: ResourceOptions | None = None,
    ) -> None:
        fleet = given(
            name=name,
            namespace=namespace,
            shards=shards,
            vars=vars,
            include=include,
            sources=sources,
            clusters=clusters,
            defaults=defaults,
            addons=addons,
            applicationSets=application_sets,
            externalApplicationSets=external_application_sets,
            projects=projects,
            repositories=repositories,
            valuesRepo=values_repo,
            manifestsChart=manifests_chart,
            annotateInfo=annotate_info,
            argocd=argocd,
            wait=wait,
            freeze=freeze,
            notify=notify,
            allowDelete=allow_delete,
            allowDestroy=allow_destroy,
            allowEmpty=allow_empty,
            allowLostLedger=allow_lost_ledger,
            allowUnproven=allow_unproven,
            allowReplace=allow_replace,
            allowUnrendered=allow_unrendered,
            preflight=preflight,
            rules=rules,
            strict=strict,
            ignoreWarnings=ignore_warnings,
            adopt=adopt,
            handOver=hand_over,
        )
        super().__init__("Fleet", resource_name, fleet, hub, opts)

    @classmethod
    def from_stack(
        cls,
        resource_name: str = FLEET_RESOURCE,
        *,
        inputs: Map = None,
        hub: One[inputs.AccessArgsDict] = None,
        opts: ResourceOptions | None = None,
    ) -> Fleet:
        """The fleet file that the stack's configuration names: fleet.yaml by default.

        The file reads each of ``inputs``, which may hold Outputs, as ``${{ inputs.NAME }}``.
        """
        fleet = cls.__new__(cls)
        _OnTheHub.__init__(fleet, "Fleet", resource_name, None, hub, opts, inputs)
        return fleet


class Cluster(_OnTheHub):
    """One cluster Secret. ``name`` defaults to the resource's, and ``namespace`` is Argo CD's."""

    def __init__(
        self,
        resource_name: str,
        *,
        name: str | None = None,
        server: Input[str] | None = None,
        config: One[inputs.ClusterConfigArgsDict] = None,
        kubeconfig: Input[str] | Map = None,
        context: Input[str] | None = None,
        labels: MapOf[str] = None,
        annotations: MapOf[str] = None,
        info: Map = None,
        annotate_info: Input[bool] | None = None,
        namespaces: ListOf[str] = None,
        cluster_resources: Input[bool] | None = None,
        project: Input[str] | None = None,
        shard: Input[int] | None = None,
        controller_shard: Input[int] | None = None,
        secret_name: str | None = None,
        namespace: str | None = None,
        allow_delete: ListOf[str] = None,
        allow_destroy: Input[bool] | None = None,
        allow_empty: ListOf[str] = None,
        allow_replace: ListOf[str] = None,
        strict: Input[bool] | None = None,
        ignore_warnings: ListOf[str] = None,
        adopt: ListOf[str] = None,
        hub: One[inputs.AccessArgsDict] = None,
        opts: ResourceOptions | None = None,
    ) -> None:
        cluster = given(
            name=resource_name if name is None else name,
            server=server,
            config=config,
            kubeconfig=kubeconfig,
            context=context,
            labels=labels,
            annotations=annotations,
            info=info,
            annotateInfo=annotate_info,
            namespaces=namespaces,
            clusterResources=cluster_resources,
            project=project,
            shard=shard,
            controllerShard=controller_shard,
            secretName=secret_name,
        )
        fleet = given(
            clusters=[cluster],
            namespace=namespace,
            allowDelete=allow_delete,
            allowDestroy=allow_destroy,
            allowEmpty=allow_empty,
            allowReplace=allow_replace,
            strict=strict,
            ignoreWarnings=ignore_warnings,
            adopt=adopt,
        )
        super().__init__("Cluster", resource_name, fleet, hub, opts)


class ClusterLabels(_OnTheHub):
    """Labels and information on a cluster Secret that is owned elsewhere."""

    def __init__(
        self,
        resource_name: str,
        *,
        secret_name: Input[str],
        labels: MapOf[str] = None,
        annotations: MapOf[str] = None,
        info: Map = None,
        namespace: str | None = None,
        allow_delete: ListOf[str] = None,
        allow_destroy: Input[bool] | None = None,
        allow_empty: ListOf[str] = None,
        strict: Input[bool] | None = None,
        ignore_warnings: ListOf[str] = None,
        hub: One[inputs.AccessArgsDict] = None,
        opts: ResourceOptions | None = None,
    ) -> None:
        cluster = given(
            discover=f"{names.SECRET_TYPE_LABEL}=cluster",
            secretName=secret_name,
            labels=labels,
            annotations=annotations,
            info=info,
        )
        fleet = given(
            clusters=[cluster],
            namespace=namespace,
            allowDelete=allow_delete,
            allowDestroy=allow_destroy,
            allowEmpty=allow_empty,
            strict=strict,
            ignoreWarnings=ignore_warnings,
        )
        super().__init__("ClusterLabels", resource_name, fleet, hub, opts)


class ApplicationSet(_OnTheHub):
    """One ApplicationSet, whose ``spec`` may use every selector form and `clusterInfo`."""

    def __init__(
        self,
        resource_name: str,
        *,
        spec: Input[inputs.SetSpecArgsDict],
        name: str | None = None,
        labels: MapOf[str] = None,
        annotations: MapOf[str] = None,
        namespace: str | None = None,
        argocd: One[inputs.ArgoCdArgsDict] = None,
        allow_delete: ListOf[str] = None,
        allow_destroy: Input[bool] | None = None,
        allow_empty: ListOf[str] = None,
        allow_unrendered: ListOf[str] = None,
        rules: ListOf[inputs.RuleArgsDict] = None,
        strict: Input[bool] | None = None,
        ignore_warnings: ListOf[str] = None,
        adopt: ListOf[str] = None,
        hub: One[inputs.AccessArgsDict] = None,
        opts: ResourceOptions | None = None,
    ) -> None:
        metadata = given(
            name=resource_name if name is None else name, labels=labels, annotations=annotations
        )
        manifest = given(
            apiVersion=ARGO_API_VERSION, kind="ApplicationSet", metadata=metadata, spec=spec
        )
        fleet = given(
            applicationSets=[manifest],
            namespace=namespace,
            argocd=argocd,
            allowDelete=allow_delete,
            allowDestroy=allow_destroy,
            allowEmpty=allow_empty,
            allowUnrendered=allow_unrendered,
            rules=rules,
            strict=strict,
            ignoreWarnings=ignore_warnings,
            adopt=adopt,
        )
        super().__init__("ApplicationSet", resource_name, fleet, hub, opts)
