"""The types of the components' nested arguments. A key may be in snake_case or in camelCase."""

# Generated from the fleet file's models by `./dev generate`. Do not edit it.

from __future__ import annotations

from collections.abc import Awaitable, Mapping, Sequence
from typing import Any, Literal, Required, TypeAlias, TypedDict

from pulumi import Input, Output

# Input[T] names T three times. Around each nested TypedDict that multiplies, and mypy then takes
# minutes to word one error. So an Output of a whole nested value is checked only when it runs.
_Nested: TypeAlias = Mapping[str, Any] | Sequence[Any] | None
NestedOutput: TypeAlias = Output[_Nested] | Awaitable[_Nested]


def expression(text: str) -> Any:
    """Lets a `${{ }}` expression stand where the type is not text. It returns the text as it is."""
    return text


SelectorArgsDict = TypedDict(
    "SelectorArgsDict",
    {
        "matchLabels": Input[Mapping[str, Any] | str | None],
        "matchExpressions": Input[Sequence[Input[Mapping[str, Any] | str]] | str | None],
        "notMatchLabels": Input[Mapping[str, Any] | str],
        "unMatchLabels": Input[Mapping[str, Any] | str],
        "ignoreLabels": Input[Mapping[str, Any] | str],
        "anyOf": Input[Sequence[Input[str | Mapping[str, Any]]] | str],
        "allOf": Input[Sequence[Input[str | Mapping[str, Any]]] | str],
        "not": Input[str | Mapping[str, Any]],
    },
    total=False,
)
"""A label selector whose parts must all hold."""


class AccessArgsDict(TypedDict, total=False):
    """How the deployer reaches a cluster for `secrets`, when Argo CD's credentials won't do."""

    kubeconfig: Input[str | None]
    """A kubeconfig's text or path. By default, the usual KUBECONFIG."""
    context: Input[str | None]
    """A context in that kubeconfig."""


class AddonArgsDict(TypedDict, total=False):
    """A chart, a Kustomize directory or other manifests on selected clusters."""

    chart: NestedOutput | ChartArgsDict | None
    """The Helm chart."""
    helm: NestedOutput | HelmArgsDict | None
    """Argo CD's Helm options for the chart, such as skipCrds and parameters."""
    kustomize: NestedOutput | KustomizeSourceArgsDict | None
    """A Kustomize directory, in place of a chart."""
    directory: NestedOutput | DirectorySourceArgsDict | None
    """A directory of plain manifests, in place of a chart."""
    sources: NestedOutput | Sequence[NestedOutput | FurtherSourceArgsDict] | None
    """Further sources, in Argo CD's own fields."""
    manifests: Input[Sequence[Input[str | Mapping[str, Any] | None]] | None]
    """Kubernetes objects: files, globs, or the objects themselves."""
    external_secrets: (
        NestedOutput | Mapping[str, NestedOutput | ExternalSecretArgsDict | None] | None
    )
    """ExternalSecrets for each selected cluster, by name. Null drops one of an earlier layer."""
    externalSecrets: (
        NestedOutput | Mapping[str, NestedOutput | ExternalSecretArgsDict | None] | None
    )
    """ExternalSecrets for each selected cluster, by name. Null drops one of an earlier layer."""
    namespace: Input[str | None]
    """The namespace on each cluster. By default, the add-on's name."""
    values_files: NestedOutput | Sequence[NestedOutput | str | ValuesFileArgsDict] | None
    """Helm values files, in order. They come before `values`."""
    valuesFiles: NestedOutput | Sequence[NestedOutput | str | ValuesFileArgsDict] | None
    """Helm values files, in order. They come before `values`."""
    values: Input[Mapping[str, Any] | None]
    """Helm values. In ${{ }}, `values` is what the earlier layers gave."""
    values_repo: NestedOutput | ValuesRepoArgsDict | None
    """Leaves plain values files in Git, so that they take no room in the add-on's set."""
    valuesRepo: NestedOutput | ValuesRepoArgsDict | None
    """Leaves plain values files in Git, so that they take no room in the add-on's set."""
    secrets: (
        NestedOutput
        | Mapping[str, NestedOutput | Mapping[str, Input[str]] | SecretArgsDict | None]
        | None
    )
    """Secrets to put on each selected cluster, by name. Null drops one of an earlier layer."""
    restart_on_rotation: Input[bool | str | Sequence[Input[str]] | None]
    """Restarts pods when `secrets` change: true for `podAnnotations`, or the values' paths."""
    restartOnRotation: Input[bool | str | Sequence[Input[str]] | None]
    """Restarts pods when `secrets` change: true for `podAnnotations`, or the values' paths."""
    project: Input[str | None]
    """The AppProject. By default, `default`."""
    sync_policy: NestedOutput | SyncPolicyArgsDict | None
    """By default: sync automatically, self-heal, create the namespace, do not prune."""
    syncPolicy: NestedOutput | SyncPolicyArgsDict | None
    """By default: sync automatically, self-heal, create the namespace, do not prune."""
    sync_options: Input[Sequence[Input[str]] | None]
    """Options to add to the sync policy, such as ServerSideApply=true."""
    syncOptions: Input[Sequence[Input[str]] | None]
    """Options to add to the sync policy, such as ServerSideApply=true."""
    ignore_differences: NestedOutput | Sequence[NestedOutput | IgnoredDifferenceArgsDict] | None
    """Differences that Argo CD should not count as drift."""
    ignoreDifferences: NestedOutput | Sequence[NestedOutput | IgnoredDifferenceArgsDict] | None
    """Differences that Argo CD should not count as drift."""
    info: NestedOutput | Sequence[NestedOutput | NamedValueArgsDict] | None
    """Notes that Argo CD shows with the Application."""
    revision_history_limit: Input[int | None]
    """How many syncs Argo CD remembers. By default 10, or fewer where the values are large."""
    revisionHistoryLimit: Input[int | None]
    """How many syncs Argo CD remembers. By default 10, or fewer where the values are large."""
    destination_namespace: Input[bool | None]
    """False leaves the namespace out of the destination, for objects that name their own."""
    destinationNamespace: Input[bool | None]
    """False leaves the namespace out of the destination, for objects that name their own."""
    destination_by_name: Input[bool | None]
    """Names the cluster in place of its server, as argocd-agent needs."""
    destinationByName: Input[bool | None]
    """Names the cluster in place of its server, as argocd-agent needs."""
    spec: NestedOutput | OtherSpecFieldsArgsDict | None
    """Any other field of the Application's spec."""
    labels: Input[Mapping[str, Input[str]] | None]
    """Labels on the Applications, beside the cluster's."""
    annotations: Input[Mapping[str, Input[str]] | None]
    """Annotations on the Applications."""
    release_name: Input[str | None]
    """The Helm release. By default, the add-on's name."""
    releaseName: Input[str | None]
    """The Helm release. By default, the add-on's name."""
    application_name: Input[str | None]
    """The Application's name. By default, ADDON-CLUSTER."""
    applicationName: Input[str | None]
    """The Application's name. By default, ADDON-CLUSTER."""
    preserve_resources_on_deletion: Input[bool | None]
    """Whether removing an Application leaves its workloads."""
    preserveResourcesOnDeletion: Input[bool | None]
    """Whether removing an Application leaves its workloads."""
    select: NestedOutput | str | SelectorArgsDict | None
    """The clusters that get the add-on. By default, every cluster of this fleet."""
    exclude: Input[str | Sequence[Input[str]] | None]
    """Cluster names or globs to leave out."""
    depends_on: Input[str | Sequence[Input[str]] | None]
    """Add-ons that must be ready on a cluster before this one is created or changed there."""
    dependsOn: Input[str | Sequence[Input[str]] | None]
    """Add-ons that must be ready on a cluster before this one is created or changed there."""
    rollout: NestedOutput | RolloutArgsDict | Literal[False] | None
    """Delivers a change in waves, and stops when one fails. False drops the one in `defaults`."""
    promotion: NestedOutput | PromotionArgsDict | None
    """Holds a new chart version or values file until another stack has proven it."""
    ignore_application_differences: (
        NestedOutput | Sequence[NestedOutput | IgnoredFieldsArgsDict] | None
    )
    """Fields of an Application that may be changed by hand. No deploy changes them either."""
    ignoreApplicationDifferences: (
        NestedOutput | Sequence[NestedOutput | IgnoredFieldsArgsDict] | None
    )
    """Fields of an Application that may be changed by hand. No deploy changes them either."""
    preserved_fields: NestedOutput | PreservedKeysArgsDict | None
    """Labels and annotations that others may put on an Application."""
    preservedFields: NestedOutput | PreservedKeysArgsDict | None
    """Labels and annotations that others may put on an Application."""
    renamed_from: Input[str | None]
    """The name under which the add-on was first deployed, and which its Applications keep."""
    renamedFrom: Input[str | None]
    """The name under which the add-on was first deployed, and which its Applications keep."""
    for_each: Input[Mapping[str, Any] | Sequence[Any] | str]
    """A map or a list of names. Each cluster gets one instance for each, with ${{ each }}."""
    forEach: Input[Mapping[str, Any] | Sequence[Any] | str]
    """A map or a list of names. Each cluster gets one instance for each, with ${{ each }}."""
    overrides: NestedOutput | Sequence[NestedOutput | OverrideArgsDict] | None
    """Changes for some clusters, applied in order."""
    sets: Input[int | None]
    """Its number of ApplicationSets. By default, the least power of two that fits."""
    inline_sensitive: Input[bool]
    """Allows sensitive Helm values. Whoever can read the Application can read them."""
    inlineSensitive: Input[bool]
    """Allows sensitive Helm values. Whoever can read the Application can read them."""


class ApplicationSetArgsDict(TypedDict, total=False):
    """Argo CD's own manifest, in which selectors may take our forms."""

    api_version: Input[Literal["argoproj.io/v1alpha1"]]
    """Argo CD's `apiVersion`."""
    apiVersion: Input[Literal["argoproj.io/v1alpha1"]]
    """Argo CD's `apiVersion`."""
    kind: Required[Input[Literal["ApplicationSet"]]]
    """Argo CD's `kind`."""
    metadata: Required[NestedOutput | SetMetadataArgsDict]
    """Argo CD's `metadata`."""
    spec: Required[NestedOutput | SetSpecArgsDict]
    """Argo CD's `spec`."""


class ApplicationSourceArgsDict(TypedDict, total=False):
    """The fields of Source."""

    repo_url: Input[str]
    """A Git, Helm or OCI repository."""
    repoURL: Input[str]
    """A Git, Helm or OCI repository."""
    path: Input[str]
    """A directory in the repository."""
    target_revision: Input[str]
    """A branch, tag or commit, or a chart's version."""
    targetRevision: Input[str]
    """A branch, tag or commit, or a chart's version."""
    helm: NestedOutput | HelmArgsDict | None
    """Helm's options."""
    kustomize: NestedOutput | KustomizeArgsDict | None
    """Kustomize's options."""
    directory: NestedOutput | DirectoryArgsDict | None
    """Options for a directory of plain manifests."""
    plugin: NestedOutput | ToolPluginArgsDict | None
    """A config management plugin."""
    chart: Input[str]
    """A chart in a Helm repository."""
    ref: Input[str]
    """A name under which other sources read this one's files."""
    name: Input[str]
    """The name that Argo CD shows for this source."""
    tag_prefix: Input[str]
    """From Argo CD 3.5: the text before the version in the Git tags to choose from."""
    tagPrefix: Input[str]
    """From Argo CD 3.5: the text before the version in the Git tags to choose from."""


class ApplicationSpecArgsDict(TypedDict, total=False):
    """The fields of ApplicationSpec."""

    source: NestedOutput | ApplicationSourceArgsDict | None
    """Argo CD's `source`."""
    destination: Required[NestedOutput | DestinationArgsDict]
    """Argo CD's `destination`."""
    project: Required[Input[str]]
    """The AppProject."""
    sync_policy: NestedOutput | SyncPolicyArgsDict | None
    """Argo CD's `syncPolicy`."""
    syncPolicy: NestedOutput | SyncPolicyArgsDict | None
    """Argo CD's `syncPolicy`."""
    ignore_differences: NestedOutput | Sequence[NestedOutput | IgnoredDifferenceArgsDict]
    """Argo CD's `ignoreDifferences`."""
    ignoreDifferences: NestedOutput | Sequence[NestedOutput | IgnoredDifferenceArgsDict]
    """Argo CD's `ignoreDifferences`."""
    info: NestedOutput | Sequence[NestedOutput | NamedValueArgsDict]
    """Notes that Argo CD shows with the Application."""
    revision_history_limit: Input[int | None]
    """Argo CD's `revisionHistoryLimit`."""
    revisionHistoryLimit: Input[int | None]
    """Argo CD's `revisionHistoryLimit`."""
    sources: NestedOutput | Sequence[NestedOutput | ApplicationSourceArgsDict]
    """Several sources. When this is given, source is ignored."""
    source_hydrator: NestedOutput | SourceHydratorArgsDict | None
    """Argo CD's `sourceHydrator`."""
    sourceHydrator: NestedOutput | SourceHydratorArgsDict | None
    """Argo CD's `sourceHydrator`."""


class ArgoCdArgsDict(TypedDict, total=False):
    """Facts about the hub's Argo CD that its objects do not show."""

    version: Input[str | None]
    """Such as 3.4. Warnings about older versions are dropped when it is new enough."""
    policy_override: Input[bool]
    """Whether the controller honours an ApplicationSet's `applicationsSync`."""
    policyOverride: Input[bool]
    """Whether the controller honours an ApplicationSet's `applicationsSync`."""
    service_account: Input[str]
    """The ApplicationSet controller's service account, which `clusterInfo` grants access."""
    serviceAccount: Input[str]
    """The ApplicationSet controller's service account, which `clusterInfo` grants access."""


class AutomatedArgsDict(TypedDict, total=False):
    """The fields of Automated."""

    prune: Input[bool | None]
    """Delete resources that left the source."""
    self_heal: Input[bool | None]
    """Undo changes made in the cluster."""
    selfHeal: Input[bool | None]
    """Undo changes made in the cluster."""
    allow_empty: Input[bool | None]
    """Prune even when the source yields nothing."""
    allowEmpty: Input[bool | None]
    """Prune even when the source yields nothing."""
    enabled: Input[bool | None]
    """False turns automatic sync off."""


class AwsAuthConfigArgsDict(TypedDict, total=False):
    """The fields of AwsAuthConfig."""

    cluster_name: Input[str]
    """The EKS cluster's name."""
    clusterName: Input[str]
    """The EKS cluster's name."""
    role_arn: Input[str | None]
    """A role to assume."""
    roleARN: Input[str | None]
    """A role to assume."""
    profile: Input[str | None]
    """An AWS profile."""


class AzurePullsArgsDict(TypedDict, total=False):
    """The fields of AzurePulls."""

    labels: Input[Sequence[Input[str]]]
    """Only pull requests that have all of these."""
    api: Input[str]
    """The URL of the service's API."""
    token_ref: NestedOutput | SecretRefArgsDict | None
    """Where the access token is."""
    tokenRef: NestedOutput | SecretRefArgsDict | None
    """Where the access token is."""
    organization: Required[Input[str]]
    """Argo CD's `organization`."""
    project: Required[Input[str]]
    """Argo CD's `project`."""
    repo: Required[Input[str]]
    """Argo CD's `repo`."""


class AzureRepositoriesArgsDict(TypedDict, total=False):
    """The fields of AzureRepositories."""

    all_branches: Input[bool]
    """One row for each branch, not only the default one."""
    allBranches: Input[bool]
    """One row for each branch, not only the default one."""
    api: Input[str]
    """The URL of the service's API."""
    organization: Required[Input[str]]
    """Argo CD's `organization`."""
    team_project: Input[str]
    """Argo CD's `teamProject`."""
    teamProject: Input[str]
    """Argo CD's `teamProject`."""
    access_token_ref: NestedOutput | SecretRefArgsDict
    """Argo CD's `accessTokenRef`."""
    accessTokenRef: NestedOutput | SecretRefArgsDict
    """Argo CD's `accessTokenRef`."""


class BackoffArgsDict(TypedDict, total=False):
    """The fields of Backoff."""

    duration: Input[str]
    """The first wait, such as 5s."""
    factor: Input[int | None]
    """Multiplies the wait after each failure."""
    max_duration: Input[str]
    """The longest wait."""
    maxDuration: Input[str]
    """The longest wait."""


class BasicAuthArgsDict(TypedDict, total=False):
    """The fields of BasicAuth."""

    username: Required[Input[str]]
    """Argo CD's `username`."""
    password_ref: NestedOutput | SecretRefArgsDict
    """Argo CD's `passwordRef`."""
    passwordRef: NestedOutput | SecretRefArgsDict
    """Argo CD's `passwordRef`."""


class BearerTokenArgsDict(TypedDict, total=False):
    """The fields of BearerToken."""

    token_ref: NestedOutput | SecretRefArgsDict
    """Argo CD's `tokenRef`."""
    tokenRef: NestedOutput | SecretRefArgsDict
    """Argo CD's `tokenRef`."""


class BitbucketPullsArgsDict(TypedDict, total=False):
    """The fields of BitbucketPulls."""

    api: Input[str]
    """The URL of the service's API."""
    basic_auth: NestedOutput | BasicAuthArgsDict | None
    """Argo CD's `basicAuth`."""
    basicAuth: NestedOutput | BasicAuthArgsDict | None
    """Argo CD's `basicAuth`."""
    bearer_token: NestedOutput | BearerTokenArgsDict | None
    """Argo CD's `bearerToken`."""
    bearerToken: NestedOutput | BearerTokenArgsDict | None
    """Argo CD's `bearerToken`."""
    owner: Required[Input[str]]
    """Argo CD's `owner`."""
    repo: Required[Input[str]]
    """Argo CD's `repo`."""


class BitbucketRepositoriesArgsDict(TypedDict, total=False):
    """The fields of BitbucketRepositories."""

    all_branches: Input[bool]
    """One row for each branch, not only the default one."""
    allBranches: Input[bool]
    """One row for each branch, not only the default one."""
    owner: Required[Input[str]]
    """Argo CD's `owner`."""
    user: Required[Input[str]]
    """Argo CD's `user`."""
    app_password_ref: NestedOutput | SecretRefArgsDict
    """Argo CD's `appPasswordRef`."""
    appPasswordRef: NestedOutput | SecretRefArgsDict
    """Argo CD's `appPasswordRef`."""


class BitbucketServerPullsArgsDict(TypedDict, total=False):
    """The fields of BitbucketServerPulls."""

    api: Input[str]
    """The URL of the service's API."""
    basic_auth: NestedOutput | BasicAuthArgsDict | None
    """Argo CD's `basicAuth`."""
    basicAuth: NestedOutput | BasicAuthArgsDict | None
    """Argo CD's `basicAuth`."""
    bearer_token: NestedOutput | BearerTokenArgsDict | None
    """Argo CD's `bearerToken`."""
    bearerToken: NestedOutput | BearerTokenArgsDict | None
    """Argo CD's `bearerToken`."""
    project: Required[Input[str]]
    """Argo CD's `project`."""
    insecure: Input[bool]
    """Accept any TLS certificate."""
    ca_ref: NestedOutput | ConfigMapRefArgsDict | None
    """Argo CD's `caRef`."""
    caRef: NestedOutput | ConfigMapRefArgsDict | None
    """Argo CD's `caRef`."""
    repo: Required[Input[str]]
    """Argo CD's `repo`."""


class BitbucketServerRepositoriesArgsDict(TypedDict, total=False):
    """The fields of BitbucketServerRepositories."""

    all_branches: Input[bool]
    """One row for each branch, not only the default one."""
    allBranches: Input[bool]
    """One row for each branch, not only the default one."""
    api: Input[str]
    """The URL of the service's API."""
    basic_auth: NestedOutput | BasicAuthArgsDict | None
    """Argo CD's `basicAuth`."""
    basicAuth: NestedOutput | BasicAuthArgsDict | None
    """Argo CD's `basicAuth`."""
    bearer_token: NestedOutput | BearerTokenArgsDict | None
    """Argo CD's `bearerToken`."""
    bearerToken: NestedOutput | BearerTokenArgsDict | None
    """Argo CD's `bearerToken`."""
    project: Required[Input[str]]
    """Argo CD's `project`."""
    insecure: Input[bool]
    """Accept any TLS certificate."""
    ca_ref: NestedOutput | ConfigMapRefArgsDict | None
    """Argo CD's `caRef`."""
    caRef: NestedOutput | ConfigMapRefArgsDict | None
    """Argo CD's `caRef`."""


class ChartArgsDict(TypedDict, total=False):
    """Where the chart is. An override or an add-on changes only the fields that it gives."""

    repo: Input[str | None]
    """A Helm repository, an oci:// registry path or a Git repository."""
    name: Input[str | None]
    """The chart's name in a Helm repository or registry."""
    path: Input[str | None]
    """The chart's directory in a Git repository."""
    version: Input[str | None]
    """The chart's version, or a Git revision."""


class CheckArgsDict(TypedDict, total=False):
    """Something that each cluster of a wave must pass. It may read `cluster`."""

    name: Required[Input[str]]
    """The check's name in plans and errors."""
    prometheus: NestedOutput | PrometheusArgsDict | None
    """A metric that is judged through the whole soak. No data, or NaN, never passes."""
    min: Input[float | None]
    """The least value that each of the metric's series may have."""
    max: Input[float | None]
    """The greatest value that each of the metric's series may have."""
    interval: Input[str | None]
    """The time between two samples. By default 1m, or a tenth of a soak under 10m."""
    failure_limit: Input[int | None]
    """How many samples may miss. By default, none. One must pass in any case."""
    failureLimit: Input[int | None]
    """How many samples may miss. By default, none. One must pass in any case."""
    run: Input[Sequence[Input[str]] | None]
    """A program and its arguments, run with no shell at the soak's end. It must exit with 0."""
    timeout: Input[str | None]
    """How long the program may take. By default, 5m."""


class ClusterArgsDict(TypedDict, total=False):
    """A cluster that this fleet registers."""

    labels: Input[Mapping[str, Input[str]]]
    """Labels for selectors. They also reach the cluster's Applications."""
    annotations: Input[Mapping[str, Input[str]]]
    """Annotations on the cluster Secret."""
    info: Input[Mapping[str, Any]]
    """Facts of any type: ${{ cluster.info.x }} in add-ons, and an annotation of that name."""
    annotate_info: Input[bool | None]
    """False keeps `info` out of the annotations."""
    annotateInfo: Input[bool | None]
    """False keeps `info` out of the annotations."""
    shard: Input[int | None]
    """Pins the appset-bridge/shard label."""
    access: NestedOutput | AccessArgsDict | None
    """How the deployer reaches the cluster for `secrets`."""
    preserve_resources_on_deletion: Input[bool | None]
    """Whether removing an add-on here leaves its workloads. By default, only if discovered."""
    preserveResourcesOnDeletion: Input[bool | None]
    """Whether removing an add-on here leaves its workloads. By default, only if discovered."""
    kube_version: Input[str | None]
    """The cluster's Kubernetes version, such as "1.33", for `plan --manifests`."""
    kubeVersion: Input[str | None]
    """The cluster's Kubernetes version, such as "1.33", for `plan --manifests`."""
    api_versions: Input[Sequence[Input[str]] | None]
    """For `plan --manifests`: every API that neither Kubernetes nor an add-on provides."""
    apiVersions: Input[Sequence[Input[str]] | None]
    """For `plan --manifests`: every API that neither Kubernetes nor an add-on provides."""
    for_each: Any
    """A map or list: one cluster for each item, with `each.key` and `each.value` in scope."""
    forEach: Any
    """A map or list: one cluster for each item, with `each.key` and `each.value` in scope."""
    where: Input[bool | None]
    """A condition that may read `each`. Where it is false, there is no cluster."""
    name: Required[Input[str]]
    """The cluster's name in Argo CD."""
    server: Input[str | None]
    """The API server's URL. https://kubernetes.default.svc is the hub's own cluster."""
    config: NestedOutput | ClusterConfigArgsDict | None
    """The credentials."""
    kubeconfig: Any
    """In place of `server` and `config`: a kubeconfig's text, its data or its path."""
    context: Input[str | None]
    """The context to take from `kubeconfig`. By default, its current one."""
    namespaces: Input[Sequence[Input[str]]]
    """Limits Argo CD to these namespaces."""
    cluster_resources: Input[bool | None]
    """With `namespaces`: whether Argo CD may manage cluster-scoped objects."""
    clusterResources: Input[bool | None]
    """With `namespaces`: whether Argo CD may manage cluster-scoped objects."""
    project: Input[str | None]
    """An AppProject that may deploy here whatever it lists. It keeps no other project out."""
    controller_shard: Input[int | None]
    """The application controller replica that manages the cluster."""
    controllerShard: Input[int | None]
    """The application controller replica that manages the cluster."""
    secret_name: Input[str | None]
    """The cluster Secret's name. By default, cluster-NAME."""
    secretName: Input[str | None]
    """The cluster Secret's name. By default, cluster-NAME."""


class ClusterConfigArgsDict(TypedDict, total=False):
    """How Argo CD logs in to a cluster, in Argo CD's own field names."""

    bearer_token: Input[str | None]
    """A service account's token."""
    bearerToken: Input[str | None]
    """A service account's token."""
    username: Input[str | None]
    """For basic authentication."""
    password: Input[str | None]
    """For basic authentication."""
    tls_client_config: NestedOutput | TlsClientConfigArgsDict | None
    """Certificates."""
    tlsClientConfig: NestedOutput | TlsClientConfigArgsDict | None
    """Certificates."""
    aws_auth_config: NestedOutput | AwsAuthConfigArgsDict | None
    """IAM authentication for EKS."""
    awsAuthConfig: NestedOutput | AwsAuthConfigArgsDict | None
    """IAM authentication for EKS."""
    exec_provider_config: NestedOutput | ExecProviderConfigArgsDict | None
    """A credential plugin that runs in Argo CD's containers."""
    execProviderConfig: NestedOutput | ExecProviderConfigArgsDict | None
    """A credential plugin that runs in Argo CD's containers."""
    proxy_url: Input[str | None]
    """A proxy between Argo CD and the cluster."""
    proxyUrl: Input[str | None]
    """A proxy between Argo CD and the cluster."""
    disable_compression: Input[bool | None]
    """Ask the API server not to compress its replies."""
    disableCompression: Input[bool | None]
    """Ask the API server not to compress its replies."""


class ClusterGeneratorArgsDict(TypedDict, total=False):
    """The fields of ClusterGenerator."""

    template: NestedOutput | TemplateArgsDict | None
    """Wins over the set's template. It is ignored inside a matrix or merge."""
    values: Input[Mapping[str, Input[str]]]
    """More parameters for each row, as values.KEY."""
    selector: NestedOutput | str | SelectorArgsDict | None
    """Argo CD's `selector`."""
    flat_list: Input[bool]
    """One row that lists every cluster, instead of a row for each."""
    flatList: Input[bool]
    """One row that lists every cluster, instead of a row for each."""


class ClusterInfoGeneratorArgsDict(TypedDict, total=False):
    """The fields of ClusterInfoGenerator."""

    select: NestedOutput | str | SelectorArgsDict | None
    """Argo CD's `select`."""
    config_map: Input[str | None]
    """namespace/name of a ConfigMap. Each key is a cluster's name and holds a YAML map."""
    configMap: Input[str | None]
    """namespace/name of a ConfigMap. Each key is a cluster's name and holds a YAML map."""
    secret: Input[str | None]
    """The same, in a Secret. With neither, the information is the clusters' own info."""
    nonsensitive: Input[Sequence[Input[str]] | None]
    """Required with secret: the keys of the information to copy, which are stored in clear."""
    keys: Input[Sequence[Input[str]] | None]
    """Copy only these keys of a ConfigMap's or the clusters' own information."""
    values: Input[Mapping[str, Input[str]]]
    """More parameters for each row, as values.KEY."""
    template: NestedOutput | TemplateArgsDict | None
    """Wins over the set's template. It is ignored inside a matrix or merge."""


class CodeCommitRepositoriesArgsDict(TypedDict, total=False):
    """The fields of CodeCommitRepositories."""

    all_branches: Input[bool]
    """One row for each branch, not only the default one."""
    allBranches: Input[bool]
    """One row for each branch, not only the default one."""
    region: Input[str]
    """Argo CD's `region`."""
    role: Input[str]
    """Argo CD's `role`."""
    tag_filters: NestedOutput | Sequence[NestedOutput | TagFilterArgsDict]
    """Argo CD's `tagFilters`."""
    tagFilters: NestedOutput | Sequence[NestedOutput | TagFilterArgsDict]
    """Argo CD's `tagFilters`."""


class ConfigMapRefArgsDict(TypedDict, total=False):
    """The fields of ConfigMapRef."""

    config_map_name: Input[str]
    """Argo CD's `configMapName`."""
    configMapName: Input[str]
    """Argo CD's `configMapName`."""
    key: Required[Input[str]]
    """Argo CD's `key`."""


class DataFromArgsDict(TypedDict, total=False):
    """Many keys at once."""

    extract: NestedOutput | RemoteRefArgsDict | None
    """Every field of one secret."""
    find: NestedOutput | FoundSecretsArgsDict | None
    """Every secret that matches."""
    rewrite: Input[Sequence[Input[Mapping[str, Any]]] | None]
    """Renames the keys."""
    source_ref: Input[Mapping[str, Any] | None]
    """A generator, or another store."""
    sourceRef: Input[Mapping[str, Any] | None]
    """A generator, or another store."""


class DecisionGeneratorArgsDict(TypedDict, total=False):
    """The fields of DecisionGenerator."""

    template: NestedOutput | TemplateArgsDict | None
    """Wins over the set's template. It is ignored inside a matrix or merge."""
    values: Input[Mapping[str, Input[str]]]
    """More parameters for each row, as values.KEY."""
    requeue_after_seconds: Input[int | None]
    """How often Argo CD asks again."""
    requeueAfterSeconds: Input[int | None]
    """How often Argo CD asks again."""
    config_map_ref: Input[str]
    """The ConfigMap that says which kind of resource to read."""
    configMapRef: Input[str]
    """The ConfigMap that says which kind of resource to read."""
    name: Input[str]
    """The resource. Give this or labelSelector."""
    label_selector: NestedOutput | ResourceSelectorArgsDict | None
    """Argo CD's `labelSelector`."""
    labelSelector: NestedOutput | ResourceSelectorArgsDict | None
    """Argo CD's `labelSelector`."""


class DefaultsArgsDict(TypedDict, total=False):
    """Settings for every add-on."""

    chart: NestedOutput | ChartArgsDict | None
    """The Helm chart."""
    helm: NestedOutput | HelmArgsDict | None
    """Argo CD's Helm options for the chart, such as skipCrds and parameters."""
    kustomize: NestedOutput | KustomizeSourceArgsDict | None
    """A Kustomize directory, in place of a chart."""
    directory: NestedOutput | DirectorySourceArgsDict | None
    """A directory of plain manifests, in place of a chart."""
    sources: NestedOutput | Sequence[NestedOutput | FurtherSourceArgsDict] | None
    """Further sources, in Argo CD's own fields."""
    manifests: Input[Sequence[Input[str | Mapping[str, Any] | None]] | None]
    """Kubernetes objects: files, globs, or the objects themselves."""
    external_secrets: (
        NestedOutput | Mapping[str, NestedOutput | ExternalSecretArgsDict | None] | None
    )
    """ExternalSecrets for each selected cluster, by name. Null drops one of an earlier layer."""
    externalSecrets: (
        NestedOutput | Mapping[str, NestedOutput | ExternalSecretArgsDict | None] | None
    )
    """ExternalSecrets for each selected cluster, by name. Null drops one of an earlier layer."""
    namespace: Input[str | None]
    """The namespace on each cluster. By default, the add-on's name."""
    values_files: NestedOutput | Sequence[NestedOutput | str | ValuesFileArgsDict] | None
    """Helm values files, in order. They come before `values`."""
    valuesFiles: NestedOutput | Sequence[NestedOutput | str | ValuesFileArgsDict] | None
    """Helm values files, in order. They come before `values`."""
    values: Input[Mapping[str, Any] | None]
    """Helm values. In ${{ }}, `values` is what the earlier layers gave."""
    values_repo: NestedOutput | ValuesRepoArgsDict | None
    """Leaves plain values files in Git, so that they take no room in the add-on's set."""
    valuesRepo: NestedOutput | ValuesRepoArgsDict | None
    """Leaves plain values files in Git, so that they take no room in the add-on's set."""
    secrets: (
        NestedOutput
        | Mapping[str, NestedOutput | Mapping[str, Input[str]] | SecretArgsDict | None]
        | None
    )
    """Secrets to put on each selected cluster, by name. Null drops one of an earlier layer."""
    restart_on_rotation: Input[bool | str | Sequence[Input[str]] | None]
    """Restarts pods when `secrets` change: true for `podAnnotations`, or the values' paths."""
    restartOnRotation: Input[bool | str | Sequence[Input[str]] | None]
    """Restarts pods when `secrets` change: true for `podAnnotations`, or the values' paths."""
    project: Input[str | None]
    """The AppProject. By default, `default`."""
    sync_policy: NestedOutput | SyncPolicyArgsDict | None
    """By default: sync automatically, self-heal, create the namespace, do not prune."""
    syncPolicy: NestedOutput | SyncPolicyArgsDict | None
    """By default: sync automatically, self-heal, create the namespace, do not prune."""
    sync_options: Input[Sequence[Input[str]] | None]
    """Options to add to the sync policy, such as ServerSideApply=true."""
    syncOptions: Input[Sequence[Input[str]] | None]
    """Options to add to the sync policy, such as ServerSideApply=true."""
    ignore_differences: NestedOutput | Sequence[NestedOutput | IgnoredDifferenceArgsDict] | None
    """Differences that Argo CD should not count as drift."""
    ignoreDifferences: NestedOutput | Sequence[NestedOutput | IgnoredDifferenceArgsDict] | None
    """Differences that Argo CD should not count as drift."""
    info: NestedOutput | Sequence[NestedOutput | NamedValueArgsDict] | None
    """Notes that Argo CD shows with the Application."""
    revision_history_limit: Input[int | None]
    """How many syncs Argo CD remembers. By default 10, or fewer where the values are large."""
    revisionHistoryLimit: Input[int | None]
    """How many syncs Argo CD remembers. By default 10, or fewer where the values are large."""
    destination_namespace: Input[bool | None]
    """False leaves the namespace out of the destination, for objects that name their own."""
    destinationNamespace: Input[bool | None]
    """False leaves the namespace out of the destination, for objects that name their own."""
    destination_by_name: Input[bool | None]
    """Names the cluster in place of its server, as argocd-agent needs."""
    destinationByName: Input[bool | None]
    """Names the cluster in place of its server, as argocd-agent needs."""
    spec: NestedOutput | OtherSpecFieldsArgsDict | None
    """Any other field of the Application's spec."""
    labels: Input[Mapping[str, Input[str]] | None]
    """Labels on the Applications, beside the cluster's."""
    annotations: Input[Mapping[str, Input[str]] | None]
    """Annotations on the Applications."""
    release_name: Input[str | None]
    """The Helm release. By default, the add-on's name."""
    releaseName: Input[str | None]
    """The Helm release. By default, the add-on's name."""
    application_name: Input[str | None]
    """The Application's name. By default, ADDON-CLUSTER."""
    applicationName: Input[str | None]
    """The Application's name. By default, ADDON-CLUSTER."""
    preserve_resources_on_deletion: Input[bool | None]
    """Whether removing an Application leaves its workloads."""
    preserveResourcesOnDeletion: Input[bool | None]
    """Whether removing an Application leaves its workloads."""
    select: NestedOutput | str | SelectorArgsDict | None
    """The clusters that get the add-on. By default, every cluster of this fleet."""
    exclude: Input[str | Sequence[Input[str]] | None]
    """Cluster names or globs to leave out."""
    depends_on: Input[str | Sequence[Input[str]] | None]
    """Add-ons that must be ready on a cluster before this one is created or changed there."""
    dependsOn: Input[str | Sequence[Input[str]] | None]
    """Add-ons that must be ready on a cluster before this one is created or changed there."""
    rollout: NestedOutput | RolloutArgsDict | Literal[False] | None
    """Delivers a change in waves, and stops when one fails. False drops the one in `defaults`."""
    promotion: NestedOutput | PromotionArgsDict | None
    """Holds a new chart version or values file until another stack has proven it."""
    ignore_application_differences: (
        NestedOutput | Sequence[NestedOutput | IgnoredFieldsArgsDict] | None
    )
    """Fields of an Application that may be changed by hand. No deploy changes them either."""
    ignoreApplicationDifferences: (
        NestedOutput | Sequence[NestedOutput | IgnoredFieldsArgsDict] | None
    )
    """Fields of an Application that may be changed by hand. No deploy changes them either."""
    preserved_fields: NestedOutput | PreservedKeysArgsDict | None
    """Labels and annotations that others may put on an Application."""
    preservedFields: NestedOutput | PreservedKeysArgsDict | None
    """Labels and annotations that others may put on an Application."""


class DestinationArgsDict(TypedDict, total=False):
    """The fields of Destination."""

    server: Input[str]
    """The cluster's URL. Give this or name."""
    namespace: Input[str]
    """Argo CD's `namespace`."""
    name: Input[str]
    """The cluster's name in Argo CD."""


class DirectoryArgsDict(TypedDict, total=False):
    """The fields of Directory."""

    recurse: Input[bool]
    """Read the directories below too."""
    jsonnet: NestedOutput | JsonnetArgsDict | None
    """Settings for the *.jsonnet files."""
    exclude: Input[str]
    """A glob of the files to skip."""
    include: Input[str]
    """A glob of the files to read."""


class DirectorySourceArgsDict(TypedDict, total=False):
    """A directory of plain manifests, with Argo CD's directory options."""

    recurse: Input[bool]
    """Read the directories below too."""
    jsonnet: NestedOutput | JsonnetArgsDict | None
    """Settings for the *.jsonnet files."""
    exclude: Input[str]
    """A glob of the files to skip."""
    include: Input[str]
    """A glob of the files to read."""
    repo: Input[str | None]
    """A Git repository, or an oci:// artifact."""
    path: Input[str | None]
    """The directory there. "." is the root."""
    version: Input[str | None]
    """A branch, tag or commit."""


class DiscoverArgsDict(TypedDict, total=False):
    """Clusters that someone else registered: found on the hub and labelled, never owned."""

    labels: Input[Mapping[str, Input[str]]]
    """Labels for selectors. They also reach the cluster's Applications."""
    annotations: Input[Mapping[str, Input[str]]]
    """Annotations on the cluster Secret."""
    info: Input[Mapping[str, Any]]
    """Facts of any type: ${{ cluster.info.x }} in add-ons, and an annotation of that name."""
    annotate_info: Input[bool | None]
    """False keeps `info` out of the annotations."""
    annotateInfo: Input[bool | None]
    """False keeps `info` out of the annotations."""
    shard: Input[int | None]
    """Pins the appset-bridge/shard label."""
    access: NestedOutput | AccessArgsDict | None
    """How the deployer reaches the cluster for `secrets`."""
    preserve_resources_on_deletion: Input[bool | None]
    """Whether removing an add-on here leaves its workloads. By default, only if discovered."""
    preserveResourcesOnDeletion: Input[bool | None]
    """Whether removing an add-on here leaves its workloads. By default, only if discovered."""
    kube_version: Input[str | None]
    """The cluster's Kubernetes version, such as "1.33", for `plan --manifests`."""
    kubeVersion: Input[str | None]
    """The cluster's Kubernetes version, such as "1.33", for `plan --manifests`."""
    api_versions: Input[Sequence[Input[str]] | None]
    """For `plan --manifests`: every API that neither Kubernetes nor an add-on provides."""
    apiVersions: Input[Sequence[Input[str]] | None]
    """For `plan --manifests`: every API that neither Kubernetes nor an add-on provides."""
    discover: Required[NestedOutput | str | SelectorArgsDict | None]
    """A selector over the hub's cluster Secrets. The other fields may use `cluster`."""
    secret_name: Input[str | None]
    """Only the cluster of this Secret."""
    secretName: Input[str | None]
    """Only the cluster of this Secret."""


class DrySourceArgsDict(TypedDict, total=False):
    """The fields of DrySource."""

    repo_url: Input[str]
    """A Git, Helm or OCI repository."""
    repoURL: Input[str]
    """A Git, Helm or OCI repository."""
    path: Input[str]
    """A directory in the repository."""
    target_revision: Input[str]
    """A branch, tag or commit, or a chart's version."""
    targetRevision: Input[str]
    """A branch, tag or commit, or a chart's version."""
    helm: NestedOutput | HelmArgsDict | None
    """Helm's options."""
    kustomize: NestedOutput | KustomizeArgsDict | None
    """Kustomize's options."""
    directory: NestedOutput | DirectoryArgsDict | None
    """Options for a directory of plain manifests."""
    plugin: NestedOutput | ToolPluginArgsDict | None
    """A config management plugin."""


class ExecProviderConfigArgsDict(TypedDict, total=False):
    """The fields of ExecProviderConfig."""

    command: Required[Input[str]]
    """The credential plugin."""
    args: Input[Sequence[Input[str]] | None]
    """Its arguments. Each is masked, unless its flag shows that it is no secret."""
    env: Input[Mapping[str, Input[str]] | None]
    """Its environment."""
    api_version: Input[str | None]
    """Such as client.authentication.k8s.io/v1beta1."""
    apiVersion: Input[str | None]
    """Such as client.authentication.k8s.io/v1beta1."""
    install_hint: Input[str | None]
    """Shown when the command is missing."""
    installHint: Input[str | None]
    """Shown when the command is missing."""
    provide_cluster_info: Input[bool | None]
    """From Argo CD 3.5: tell the plugin the cluster's address, its authority and `config`."""
    provideClusterInfo: Input[bool | None]
    """From Argo CD 3.5: tell the plugin the cluster's address, its authority and `config`."""
    config: Input[Mapping[str, Input[str]] | None]
    """From Argo CD 3.5: the plugin's own settings."""


class ExpressionArgsDict(TypedDict, total=False):
    """The fields of Expression."""

    key: Input[str]
    """Argo CD's `key`."""
    operator: Input[str]
    """Argo CD's `operator`."""
    values: Input[Sequence[Input[str]]]
    """Argo CD's `values`."""


class ExternalSecretArgsDict(TypedDict, total=False):
    """A Secret that the External Secrets Operator fills on the cluster."""

    store: Input[str | None]
    """ClusterSecretStore/NAME or SecretStore/NAME."""
    data: NestedOutput | Mapping[str, NestedOutput | str | RemoteRefArgsDict] | None
    """Each key of the Secret, with the secret in the store that fills it."""
    data_from: (
        NestedOutput
        | str
        | DataFromArgsDict
        | Sequence[NestedOutput | str | DataFromArgsDict]
        | None
    )
    """Secrets in the store whose every field becomes a key."""
    dataFrom: (
        NestedOutput
        | str
        | DataFromArgsDict
        | Sequence[NestedOutput | str | DataFromArgsDict]
        | None
    )
    """Secrets in the store whose every field becomes a key."""
    refresh_interval: Input[str | None]
    """How often the operator reads the store. By default, every hour."""
    refreshInterval: Input[str | None]
    """How often the operator reads the store. By default, every hour."""
    refresh_policy: Input[Literal["CreatedOnce", "Periodic", "OnChange"] | None]
    """When the operator reads the store."""
    refreshPolicy: Input[Literal["CreatedOnce", "Periodic", "OnChange"] | None]
    """When the operator reads the store."""
    target: NestedOutput | SecretTargetArgsDict | None
    """The Secret that the operator writes."""
    namespace: Input[str | None]
    """By default, the add-on's namespace."""
    labels: Input[Mapping[str, Input[str]] | None]
    """Labels on the ExternalSecret."""
    annotations: Input[Mapping[str, Input[str]] | None]
    """Annotations on the ExternalSecret."""


class FoundSecretsArgsDict(TypedDict, total=False):
    """Every secret in the store that matches."""

    path: Input[str | None]
    """Where in the store to search."""
    name: Input[Mapping[str, Input[str]] | None]
    """A regular expression for their names."""
    tags: Input[Mapping[str, Input[str]] | None]
    """The tags that they must have."""
    conversion_strategy: Input[Literal["Default", "Unicode"] | None]
    """How names that are no valid keys are converted."""
    conversionStrategy: Input[Literal["Default", "Unicode"] | None]
    """How names that are no valid keys are converted."""
    decoding_strategy: Input[Literal["Auto", "Base64", "Base64URL", "None"] | None]
    """How the values are decoded."""
    decodingStrategy: Input[Literal["Auto", "Base64", "Base64URL", "None"] | None]
    """How the values are decoded."""


class FreezeArgsDict(TypedDict, total=False):
    """Holds add-ons on clusters as the hub has them."""

    clusters: Input[str | Sequence[Input[str]] | None]
    """Cluster names or globs. With no `select` either, every cluster."""
    select: NestedOutput | str | SelectorArgsDict | None
    """A selector, in place of `clusters` or beside it."""
    addons: Input[str | Sequence[Input[str]] | None]
    """Add-on names or globs. By default, all."""
    reason: Input[str | None]
    """Shown in plans and by `status`, such as an incident's number."""


class FurtherSourceArgsDict(TypedDict, total=False):
    """A source in Argo CD's own fields."""

    repo_url: Input[str]
    """A Git, Helm or OCI repository."""
    repoURL: Input[str]
    """A Git, Helm or OCI repository."""
    path: Input[str]
    """A directory in the repository."""
    target_revision: Input[str]
    """A branch, tag or commit, or a chart's version."""
    targetRevision: Input[str]
    """A branch, tag or commit, or a chart's version."""
    helm: NestedOutput | HelmArgsDict | None
    """Helm's options."""
    kustomize: NestedOutput | KustomizeArgsDict | None
    """Kustomize's options."""
    directory: NestedOutput | DirectoryArgsDict | None
    """Options for a directory of plain manifests."""
    plugin: NestedOutput | ToolPluginArgsDict | None
    """A config management plugin."""
    chart: Input[str]
    """A chart in a Helm repository."""
    ref: Input[str]
    """A name under which other sources read this one's files."""
    name: Input[str]
    """The name that Argo CD shows for this source."""
    tag_prefix: Input[str]
    """From Argo CD 3.5: the text before the version in the Git tags to choose from."""
    tagPrefix: Input[str]
    """From Argo CD 3.5: the text before the version in the Git tags to choose from."""


class GeneratorArgsDict(TypedDict, total=False):
    """One kind of generator, and an optional filter on its rows."""

    list: NestedOutput | ListGeneratorArgsDict | None
    """Rows that are written out."""
    clusters: NestedOutput | ClusterGeneratorArgsDict | None
    """A row for each cluster that is registered with Argo CD."""
    cluster_info: NestedOutput | ClusterInfoGeneratorArgsDict | None
    """A cluster generator whose rows also hold each key of the cluster's information."""
    clusterInfo: NestedOutput | ClusterInfoGeneratorArgsDict | None
    """A cluster generator whose rows also hold each key of the cluster's information."""
    git: NestedOutput | GitGeneratorArgsDict | None
    """A row for each directory or file of a repository."""
    scm_provider: NestedOutput | ScmGeneratorArgsDict | None
    """A row for each repository of an organisation."""
    scmProvider: NestedOutput | ScmGeneratorArgsDict | None
    """A row for each repository of an organisation."""
    pull_request: NestedOutput | PullRequestGeneratorArgsDict | None
    """A row for each open pull request."""
    pullRequest: NestedOutput | PullRequestGeneratorArgsDict | None
    """A row for each open pull request."""
    cluster_decision_resource: NestedOutput | DecisionGeneratorArgsDict | None
    """A row for each cluster that a custom resource's status names."""
    clusterDecisionResource: NestedOutput | DecisionGeneratorArgsDict | None
    """A row for each cluster that a custom resource's status names."""
    plugin: NestedOutput | PluginGeneratorArgsDict | None
    """Rows from a web service."""
    matrix: NestedOutput | MatrixGeneratorArgsDict | None
    """Every combination of the rows of two generators."""
    merge: NestedOutput | MergeGeneratorArgsDict | None
    """The rows of one generator, overridden by those of others."""
    selector: NestedOutput | str | SelectorArgsDict | None
    """The post-selector. Its keys are parameters, such as name or metadata.labels.env."""


class GitGeneratorArgsDict(TypedDict, total=False):
    """The fields of GitGenerator."""

    template: NestedOutput | TemplateArgsDict | None
    """Wins over the set's template. It is ignored inside a matrix or merge."""
    values: Input[Mapping[str, Input[str]]]
    """More parameters for each row, as values.KEY."""
    requeue_after_seconds: Input[int | None]
    """How often Argo CD asks again."""
    requeueAfterSeconds: Input[int | None]
    """How often Argo CD asks again."""
    repo_url: Input[str]
    """Argo CD's `repoURL`."""
    repoURL: Input[str]
    """Argo CD's `repoURL`."""
    revision: Required[Input[str]]
    """Argo CD's `revision`."""
    directories: NestedOutput | Sequence[NestedOutput | GitPathArgsDict]
    """A row for each directory."""
    files: NestedOutput | Sequence[NestedOutput | GitPathArgsDict]
    """A row for each JSON or YAML file, with its content."""
    path_param_prefix: Input[str]
    """Put the path parameters under this name."""
    pathParamPrefix: Input[str]
    """Put the path parameters under this name."""


class GitHubPullsArgsDict(TypedDict, total=False):
    """The fields of GitHubPulls."""

    labels: Input[Sequence[Input[str]]]
    """Only pull requests that have all of these."""
    api: Input[str]
    """The URL of the service's API."""
    token_ref: NestedOutput | SecretRefArgsDict | None
    """Where the access token is."""
    tokenRef: NestedOutput | SecretRefArgsDict | None
    """Where the access token is."""
    app_secret_name: Input[str]
    """A repository credential that holds a GitHub App."""
    appSecretName: Input[str]
    """A repository credential that holds a GitHub App."""
    owner: Required[Input[str]]
    """Argo CD's `owner`."""
    repo: Required[Input[str]]
    """Argo CD's `repo`."""


class GitHubRepositoriesArgsDict(TypedDict, total=False):
    """The fields of GitHubRepositories."""

    all_branches: Input[bool]
    """One row for each branch, not only the default one."""
    allBranches: Input[bool]
    """One row for each branch, not only the default one."""
    api: Input[str]
    """The URL of the service's API."""
    token_ref: NestedOutput | SecretRefArgsDict | None
    """Where the access token is."""
    tokenRef: NestedOutput | SecretRefArgsDict | None
    """Where the access token is."""
    app_secret_name: Input[str]
    """A repository credential that holds a GitHub App."""
    appSecretName: Input[str]
    """A repository credential that holds a GitHub App."""
    organization: Required[Input[str]]
    """Argo CD's `organization`."""
    exclude_archived_repos: Input[bool]
    """Argo CD's `excludeArchivedRepos`."""
    excludeArchivedRepos: Input[bool]
    """Argo CD's `excludeArchivedRepos`."""


class GitLabPullsArgsDict(TypedDict, total=False):
    """The fields of GitLabPulls."""

    labels: Input[Sequence[Input[str]]]
    """Only pull requests that have all of these."""
    api: Input[str]
    """The URL of the service's API."""
    token_ref: NestedOutput | SecretRefArgsDict | None
    """Where the access token is."""
    tokenRef: NestedOutput | SecretRefArgsDict | None
    """Where the access token is."""
    insecure: Input[bool]
    """Accept any TLS certificate."""
    ca_ref: NestedOutput | ConfigMapRefArgsDict | None
    """Argo CD's `caRef`."""
    caRef: NestedOutput | ConfigMapRefArgsDict | None
    """Argo CD's `caRef`."""
    project: Required[Input[str]]
    """Argo CD's `project`."""
    pull_request_state: Input[str]
    """Argo CD's `pullRequestState`."""
    pullRequestState: Input[str]
    """Argo CD's `pullRequestState`."""


class GitLabRepositoriesArgsDict(TypedDict, total=False):
    """The fields of GitLabRepositories."""

    all_branches: Input[bool]
    """One row for each branch, not only the default one."""
    allBranches: Input[bool]
    """One row for each branch, not only the default one."""
    api: Input[str]
    """The URL of the service's API."""
    token_ref: NestedOutput | SecretRefArgsDict | None
    """Where the access token is."""
    tokenRef: NestedOutput | SecretRefArgsDict | None
    """Where the access token is."""
    insecure: Input[bool]
    """Accept any TLS certificate."""
    ca_ref: NestedOutput | ConfigMapRefArgsDict | None
    """Argo CD's `caRef`."""
    caRef: NestedOutput | ConfigMapRefArgsDict | None
    """Argo CD's `caRef`."""
    group: Required[Input[str]]
    """Argo CD's `group`."""
    include_subgroups: Input[bool]
    """Argo CD's `includeSubgroups`."""
    includeSubgroups: Input[bool]
    """Argo CD's `includeSubgroups`."""
    include_shared_projects: Input[bool]
    """Argo CD's `includeSharedProjects`."""
    includeSharedProjects: Input[bool]
    """Argo CD's `includeSharedProjects`."""
    topic: Input[str]
    """Argo CD's `topic`."""
    include_archived_repos: Input[bool]
    """Argo CD's `includeArchivedRepos`."""
    includeArchivedRepos: Input[bool]
    """Argo CD's `includeArchivedRepos`."""


class GitPathArgsDict(TypedDict, total=False):
    """The fields of GitPath."""

    path: Required[Input[str]]
    """A glob."""
    exclude: Input[bool]
    """Argo CD's `exclude`."""


class GiteaPullsArgsDict(TypedDict, total=False):
    """The fields of GiteaPulls."""

    labels: Input[Sequence[Input[str]]]
    """Only pull requests that have all of these."""
    api: Input[str]
    """The URL of the service's API."""
    token_ref: NestedOutput | SecretRefArgsDict | None
    """Where the access token is."""
    tokenRef: NestedOutput | SecretRefArgsDict | None
    """Where the access token is."""
    owner: Required[Input[str]]
    """Argo CD's `owner`."""
    insecure: Input[bool]
    """Accept any TLS certificate."""
    repo: Required[Input[str]]
    """Argo CD's `repo`."""


class GiteaRepositoriesArgsDict(TypedDict, total=False):
    """The fields of GiteaRepositories."""

    all_branches: Input[bool]
    """One row for each branch, not only the default one."""
    allBranches: Input[bool]
    """One row for each branch, not only the default one."""
    api: Input[str]
    """The URL of the service's API."""
    token_ref: NestedOutput | SecretRefArgsDict | None
    """Where the access token is."""
    tokenRef: NestedOutput | SecretRefArgsDict | None
    """Where the access token is."""
    owner: Required[Input[str]]
    """Argo CD's `owner`."""
    insecure: Input[bool]
    """Accept any TLS certificate."""
    exclude_archived_repos: Input[bool]
    """Argo CD's `excludeArchivedRepos`."""
    excludeArchivedRepos: Input[bool]
    """Argo CD's `excludeArchivedRepos`."""


class HelmArgsDict(TypedDict, total=False):
    """The fields of Helm."""

    value_files: Input[Sequence[Input[str]]]
    """Values files in the source, or $ref/path in another source."""
    valueFiles: Input[Sequence[Input[str]]]
    """Values files in the source, or $ref/path in another source."""
    parameters: NestedOutput | Sequence[NestedOutput | HelmParameterArgsDict]
    """Single values, which beat all others."""
    release_name: Input[str]
    """The default is the Application's name."""
    releaseName: Input[str]
    """The default is the Application's name."""
    values: Input[str]
    """Values as YAML text. Unlike valuesObject, it keeps a null."""
    file_parameters: NestedOutput | Sequence[NestedOutput | HelmFileParameterArgsDict]
    """Single values that are read from files."""
    fileParameters: NestedOutput | Sequence[NestedOutput | HelmFileParameterArgsDict]
    """Single values that are read from files."""
    version: Input[str]
    """Which Helm to run, such as v3."""
    pass_credentials: Input[bool]
    """Send the repository's credentials to every domain."""
    passCredentials: Input[bool]
    """Send the repository's credentials to every domain."""
    ignore_missing_value_files: Input[bool]
    """Go on when one of valueFiles does not exist."""
    ignoreMissingValueFiles: Input[bool]
    """Go on when one of valueFiles does not exist."""
    skip_crds: Input[bool]
    """Leave out the chart's crds directory."""
    skipCrds: Input[bool]
    """Leave out the chart's crds directory."""
    values_object: Input[Mapping[str, Any] | None]
    """Values as data. When this is given, values is ignored."""
    valuesObject: Input[Mapping[str, Any] | None]
    """Values as data. When this is given, values is ignored."""
    namespace: Input[str]
    """The namespace to render for. The default is the destination's."""
    kube_version: Input[str]
    """The Kubernetes version to render for. The default is the cluster's."""
    kubeVersion: Input[str]
    """The Kubernetes version to render for. The default is the cluster's."""
    api_versions: Input[Sequence[Input[str]]]
    """The APIs to render for. The default is the cluster's."""
    apiVersions: Input[Sequence[Input[str]]]
    """The APIs to render for. The default is the cluster's."""
    skip_tests: Input[bool]
    """Leave out the chart's tests."""
    skipTests: Input[bool]
    """Leave out the chart's tests."""
    skip_schema_validation: Input[bool]
    """Do not check the values against the chart's schema."""
    skipSchemaValidation: Input[bool]
    """Do not check the values against the chart's schema."""


class HelmFileParameterArgsDict(TypedDict, total=False):
    """The fields of HelmFileParameter."""

    name: Input[str]
    """The path of the value, as for --set-file."""
    path: Input[str]
    """The file that holds it."""


class HelmParameterArgsDict(TypedDict, total=False):
    """The fields of HelmParameter."""

    name: Input[str]
    """The path of the value, as for --set."""
    value: Input[str]
    """The value, which Helm types as --set does."""
    force_string: Input[bool]
    """Keep the value as text, as --set-string does."""
    forceString: Input[bool]
    """Keep the value as text, as --set-string does."""


class HydrationTargetArgsDict(TypedDict, total=False):
    """The fields of HydrationTarget."""

    target_branch: Input[str]
    """Argo CD's `targetBranch`."""
    targetBranch: Input[str]
    """Argo CD's `targetBranch`."""


class IgnoredDifferenceArgsDict(TypedDict, total=False):
    """The fields of IgnoredDifference."""

    name: Input[str]
    """One object's name."""
    json_pointers: Input[Sequence[Input[str]]]
    """Fields to ignore, as JSON pointers."""
    jsonPointers: Input[Sequence[Input[str]]]
    """Fields to ignore, as JSON pointers."""
    jq_path_expressions: Input[Sequence[Input[str]]]
    """Fields to ignore, as jq paths."""
    jqPathExpressions: Input[Sequence[Input[str]]]
    """Fields to ignore, as jq paths."""
    group: Input[str]
    """The objects' API group."""
    kind: Required[Input[str]]
    """The objects' kind."""
    namespace: Input[str]
    """The objects' namespace."""
    managed_fields_managers: Input[Sequence[Input[str]]]
    """Ignore the fields that these managers own."""
    managedFieldsManagers: Input[Sequence[Input[str]]]
    """Ignore the fields that these managers own."""


class IgnoredFieldsArgsDict(TypedDict, total=False):
    """The fields of IgnoredFields."""

    name: Input[str]
    """One object's name."""
    json_pointers: Input[Sequence[Input[str]]]
    """Fields to ignore, as JSON pointers."""
    jsonPointers: Input[Sequence[Input[str]]]
    """Fields to ignore, as JSON pointers."""
    jq_path_expressions: Input[Sequence[Input[str]]]
    """Fields to ignore, as jq paths."""
    jqPathExpressions: Input[Sequence[Input[str]]]
    """Fields to ignore, as jq paths."""


class JsonnetArgsDict(TypedDict, total=False):
    """The fields of Jsonnet."""

    ext_vars: NestedOutput | Sequence[NestedOutput | JsonnetVariableArgsDict]
    """External variables."""
    extVars: NestedOutput | Sequence[NestedOutput | JsonnetVariableArgsDict]
    """External variables."""
    tlas: NestedOutput | Sequence[NestedOutput | JsonnetVariableArgsDict]
    """Top-level arguments."""
    libs: Input[Sequence[Input[str]]]
    """More directories in which to find libraries."""


class JsonnetVariableArgsDict(TypedDict, total=False):
    """The fields of JsonnetVariable."""

    name: Required[Input[str]]
    """The name."""
    value: Required[Input[str]]
    """The value."""
    code: Input[bool]
    """The value is Jsonnet, not text."""


class KustomizeArgsDict(TypedDict, total=False):
    """The fields of Kustomize."""

    name_prefix: Input[str]
    """Goes before every object's name."""
    namePrefix: Input[str]
    """Goes before every object's name."""
    name_suffix: Input[str]
    """Goes after every object's name."""
    nameSuffix: Input[str]
    """Goes after every object's name."""
    images: Input[Sequence[Input[str]]]
    """Image overrides, as for kustomize edit set image."""
    common_labels: Input[Mapping[str, Input[str]]]
    """Labels for every object."""
    commonLabels: Input[Mapping[str, Input[str]]]
    """Labels for every object."""
    version: Input[str]
    """Which Kustomize to run."""
    common_annotations: Input[Mapping[str, Input[str]]]
    """Annotations for every object."""
    commonAnnotations: Input[Mapping[str, Input[str]]]
    """Annotations for every object."""
    force_common_labels: Input[bool]
    """Replace the kustomization's own labels of those names."""
    forceCommonLabels: Input[bool]
    """Replace the kustomization's own labels of those names."""
    force_common_annotations: Input[bool]
    """Replace the kustomization's own annotations of those names."""
    forceCommonAnnotations: Input[bool]
    """Replace the kustomization's own annotations of those names."""
    namespace: Input[str]
    """Replaces every object's namespace."""
    common_annotations_envsubst: Input[bool]
    """Fill in Argo CD's build variables in commonAnnotations."""
    commonAnnotationsEnvsubst: Input[bool]
    """Fill in Argo CD's build variables in commonAnnotations."""
    replicas: NestedOutput | Sequence[NestedOutput | KustomizeReplicasArgsDict]
    """Replica counts, by workload."""
    patches: NestedOutput | Sequence[NestedOutput | KustomizePatchArgsDict]
    """Patches to apply."""
    components: Input[Sequence[Input[str]]]
    """Components to add, as paths from the directory."""
    ignore_missing_components: Input[bool]
    """Go on when a component does not exist."""
    ignoreMissingComponents: Input[bool]
    """Go on when a component does not exist."""
    label_without_selector: Input[bool]
    """Keep commonLabels out of selectors and pod templates."""
    labelWithoutSelector: Input[bool]
    """Keep commonLabels out of selectors and pod templates."""
    kube_version: Input[str]
    """The Kubernetes version for the charts that Kustomize renders."""
    kubeVersion: Input[str]
    """The Kubernetes version for the charts that Kustomize renders."""
    api_versions: Input[Sequence[Input[str]]]
    """The APIs for the charts that Kustomize renders."""
    apiVersions: Input[Sequence[Input[str]]]
    """The APIs for the charts that Kustomize renders."""
    label_include_templates: Input[bool]
    """With labelWithoutSelector, still label pod templates."""
    labelIncludeTemplates: Input[bool]
    """With labelWithoutSelector, still label pod templates."""


class KustomizePatchArgsDict(TypedDict, total=False):
    """The fields of KustomizePatch."""

    path: Input[str]
    """A file that holds the patch."""
    patch: Input[str]
    """A strategic merge patch or a JSON patch, as text."""
    target: NestedOutput | KustomizeTargetArgsDict | None
    """The objects to patch."""
    options: Input[Mapping[str, Input[bool]]]
    """Such as allowNameChange."""


class KustomizeReplicasArgsDict(TypedDict, total=False):
    """The fields of KustomizeReplicas."""

    name: Required[Input[str]]
    """The workload's name."""
    count: Required[Input[int | str]]
    """How many replicas."""


class KustomizeSourceArgsDict(TypedDict, total=False):
    """A directory for Kustomize to build, with Argo CD's Kustomize options."""

    name_prefix: Input[str]
    """Goes before every object's name."""
    namePrefix: Input[str]
    """Goes before every object's name."""
    name_suffix: Input[str]
    """Goes after every object's name."""
    nameSuffix: Input[str]
    """Goes after every object's name."""
    images: Input[Sequence[Input[str]]]
    """Image overrides, as for kustomize edit set image."""
    common_labels: Input[Mapping[str, Input[str]]]
    """Labels for every object."""
    commonLabels: Input[Mapping[str, Input[str]]]
    """Labels for every object."""
    version: Input[str | None]
    """A branch, tag or commit."""
    common_annotations: Input[Mapping[str, Input[str]]]
    """Annotations for every object."""
    commonAnnotations: Input[Mapping[str, Input[str]]]
    """Annotations for every object."""
    force_common_labels: Input[bool]
    """Replace the kustomization's own labels of those names."""
    forceCommonLabels: Input[bool]
    """Replace the kustomization's own labels of those names."""
    force_common_annotations: Input[bool]
    """Replace the kustomization's own annotations of those names."""
    forceCommonAnnotations: Input[bool]
    """Replace the kustomization's own annotations of those names."""
    namespace: Input[str]
    """Replaces every object's namespace."""
    common_annotations_envsubst: Input[bool]
    """Fill in Argo CD's build variables in commonAnnotations."""
    commonAnnotationsEnvsubst: Input[bool]
    """Fill in Argo CD's build variables in commonAnnotations."""
    replicas: NestedOutput | Sequence[NestedOutput | KustomizeReplicasArgsDict]
    """Replica counts, by workload."""
    patches: NestedOutput | Sequence[NestedOutput | KustomizePatchArgsDict]
    """Patches to apply."""
    components: Input[Sequence[Input[str]]]
    """Components to add, as paths from the directory."""
    ignore_missing_components: Input[bool]
    """Go on when a component does not exist."""
    ignoreMissingComponents: Input[bool]
    """Go on when a component does not exist."""
    label_without_selector: Input[bool]
    """Keep commonLabels out of selectors and pod templates."""
    labelWithoutSelector: Input[bool]
    """Keep commonLabels out of selectors and pod templates."""
    kube_version: Input[str]
    """The Kubernetes version for the charts that Kustomize renders."""
    kubeVersion: Input[str]
    """The Kubernetes version for the charts that Kustomize renders."""
    api_versions: Input[Sequence[Input[str]]]
    """The APIs for the charts that Kustomize renders."""
    apiVersions: Input[Sequence[Input[str]]]
    """The APIs for the charts that Kustomize renders."""
    label_include_templates: Input[bool]
    """With labelWithoutSelector, still label pod templates."""
    labelIncludeTemplates: Input[bool]
    """With labelWithoutSelector, still label pod templates."""
    repo: Input[str | None]
    """A Git repository, or an oci:// artifact."""
    path: Input[str | None]
    """The directory there. "." is the root."""
    kustomize_version: Input[str]
    """Which Kustomize to run: Argo CD's `kustomize.version`."""
    kustomizeVersion: Input[str]
    """Which Kustomize to run: Argo CD's `kustomize.version`."""


class KustomizeTargetArgsDict(TypedDict, total=False):
    """The fields of KustomizeTarget."""

    group: Input[str]
    """The objects' API group."""
    version: Input[str]
    """The objects' API version."""
    kind: Input[str]
    """The objects' kind."""
    name: Input[str]
    """A regular expression for their names."""
    namespace: Input[str]
    """The objects' namespace."""
    annotation_selector: Input[str]
    """A selector over their annotations."""
    annotationSelector: Input[str]
    """A selector over their annotations."""
    label_selector: Input[str]
    """A selector over their labels."""
    labelSelector: Input[str]
    """A selector over their labels."""


class ListGeneratorArgsDict(TypedDict, total=False):
    """The fields of ListGenerator."""

    template: NestedOutput | TemplateArgsDict | None
    """Wins over the set's template. It is ignored inside a matrix or merge."""
    elements: Input[Sequence[Input[Mapping[str, Any]]]]
    """One row each."""
    elements_yaml: Input[str]
    """More rows, as YAML text that a matrix's first child may fill in."""
    elementsYaml: Input[str]
    """More rows, as YAML text that a matrix's first child may fill in."""


class MatrixGeneratorArgsDict(TypedDict, total=False):
    """The fields of MatrixGenerator."""

    template: NestedOutput | TemplateArgsDict | None
    """Wins over the set's template. It is ignored inside a matrix or merge."""
    generators: Required[NestedOutput | Sequence[NestedOutput | GeneratorArgsDict]]
    """Exactly two. The second may use the parameters of the first."""


class MergeGeneratorArgsDict(TypedDict, total=False):
    """The fields of MergeGenerator."""

    template: NestedOutput | TemplateArgsDict | None
    """Wins over the set's template. It is ignored inside a matrix or merge."""
    generators: Required[NestedOutput | Sequence[NestedOutput | GeneratorArgsDict]]
    """The first decides the rows, and later ones override their parameters."""
    merge_keys: Input[Sequence[Input[str]]]
    """The parameters that identify a row."""
    mergeKeys: Input[Sequence[Input[str]]]
    """The parameters that identify a row."""


class NamedValueArgsDict(TypedDict, total=False):
    """The fields of NamedValue."""

    name: Required[Input[str]]
    """The name."""
    value: Required[Input[str]]
    """The value."""


class NamespaceMetadataArgsDict(TypedDict, total=False):
    """Labels and annotations for a namespace that Argo CD creates."""

    labels: Input[Mapping[str, Input[str]]]
    """The labels."""
    annotations: Input[Mapping[str, Input[str]]]
    """The annotations."""


class OtherSpecFieldsArgsDict(TypedDict, total=False):
    """Fields of an Application's spec that have no key of their own in an add-on."""


class OverrideArgsDict(TypedDict, total=False):
    """Changes for some of an add-on's clusters."""

    chart: NestedOutput | ChartArgsDict | None
    """The Helm chart."""
    helm: NestedOutput | HelmArgsDict | None
    """Argo CD's Helm options for the chart, such as skipCrds and parameters."""
    kustomize: NestedOutput | KustomizeSourceArgsDict | None
    """A Kustomize directory, in place of a chart."""
    directory: NestedOutput | DirectorySourceArgsDict | None
    """A directory of plain manifests, in place of a chart."""
    sources: NestedOutput | Sequence[NestedOutput | FurtherSourceArgsDict] | None
    """Further sources, in Argo CD's own fields."""
    manifests: Input[Sequence[Input[str | Mapping[str, Any] | None]] | None]
    """Kubernetes objects: files, globs, or the objects themselves."""
    external_secrets: (
        NestedOutput | Mapping[str, NestedOutput | ExternalSecretArgsDict | None] | None
    )
    """ExternalSecrets for each selected cluster, by name. Null drops one of an earlier layer."""
    externalSecrets: (
        NestedOutput | Mapping[str, NestedOutput | ExternalSecretArgsDict | None] | None
    )
    """ExternalSecrets for each selected cluster, by name. Null drops one of an earlier layer."""
    namespace: Input[str | None]
    """The namespace on each cluster. By default, the add-on's name."""
    values_files: NestedOutput | Sequence[NestedOutput | str | ValuesFileArgsDict] | None
    """Helm values files, in order. They come before `values`."""
    valuesFiles: NestedOutput | Sequence[NestedOutput | str | ValuesFileArgsDict] | None
    """Helm values files, in order. They come before `values`."""
    values: Input[Mapping[str, Any] | None]
    """Helm values. In ${{ }}, `values` is what the earlier layers gave."""
    values_repo: NestedOutput | ValuesRepoArgsDict | None
    """Leaves plain values files in Git, so that they take no room in the add-on's set."""
    valuesRepo: NestedOutput | ValuesRepoArgsDict | None
    """Leaves plain values files in Git, so that they take no room in the add-on's set."""
    secrets: (
        NestedOutput
        | Mapping[str, NestedOutput | Mapping[str, Input[str]] | SecretArgsDict | None]
        | None
    )
    """Secrets to put on each selected cluster, by name. Null drops one of an earlier layer."""
    restart_on_rotation: Input[bool | str | Sequence[Input[str]] | None]
    """Restarts pods when `secrets` change: true for `podAnnotations`, or the values' paths."""
    restartOnRotation: Input[bool | str | Sequence[Input[str]] | None]
    """Restarts pods when `secrets` change: true for `podAnnotations`, or the values' paths."""
    project: Input[str | None]
    """The AppProject. By default, `default`."""
    sync_policy: NestedOutput | SyncPolicyArgsDict | None
    """By default: sync automatically, self-heal, create the namespace, do not prune."""
    syncPolicy: NestedOutput | SyncPolicyArgsDict | None
    """By default: sync automatically, self-heal, create the namespace, do not prune."""
    sync_options: Input[Sequence[Input[str]] | None]
    """Options to add to the sync policy, such as ServerSideApply=true."""
    syncOptions: Input[Sequence[Input[str]] | None]
    """Options to add to the sync policy, such as ServerSideApply=true."""
    ignore_differences: NestedOutput | Sequence[NestedOutput | IgnoredDifferenceArgsDict] | None
    """Differences that Argo CD should not count as drift."""
    ignoreDifferences: NestedOutput | Sequence[NestedOutput | IgnoredDifferenceArgsDict] | None
    """Differences that Argo CD should not count as drift."""
    info: NestedOutput | Sequence[NestedOutput | NamedValueArgsDict] | None
    """Notes that Argo CD shows with the Application."""
    revision_history_limit: Input[int | None]
    """How many syncs Argo CD remembers. By default 10, or fewer where the values are large."""
    revisionHistoryLimit: Input[int | None]
    """How many syncs Argo CD remembers. By default 10, or fewer where the values are large."""
    destination_namespace: Input[bool | None]
    """False leaves the namespace out of the destination, for objects that name their own."""
    destinationNamespace: Input[bool | None]
    """False leaves the namespace out of the destination, for objects that name their own."""
    destination_by_name: Input[bool | None]
    """Names the cluster in place of its server, as argocd-agent needs."""
    destinationByName: Input[bool | None]
    """Names the cluster in place of its server, as argocd-agent needs."""
    spec: NestedOutput | OtherSpecFieldsArgsDict | None
    """Any other field of the Application's spec."""
    labels: Input[Mapping[str, Input[str]] | None]
    """Labels on the Applications, beside the cluster's."""
    annotations: Input[Mapping[str, Input[str]] | None]
    """Annotations on the Applications."""
    release_name: Input[str | None]
    """The Helm release. By default, the add-on's name."""
    releaseName: Input[str | None]
    """The Helm release. By default, the add-on's name."""
    application_name: Input[str | None]
    """The Application's name. By default, ADDON-CLUSTER."""
    applicationName: Input[str | None]
    """The Application's name. By default, ADDON-CLUSTER."""
    preserve_resources_on_deletion: Input[bool | None]
    """Whether removing an Application leaves its workloads."""
    preserveResourcesOnDeletion: Input[bool | None]
    """Whether removing an Application leaves its workloads."""
    clusters: Input[str | Sequence[Input[str]] | None]
    """Cluster names or globs."""
    select: NestedOutput | str | SelectorArgsDict | None
    """A selector, in place of `clusters` or beside it."""
    version: Input[str | None]
    """The version of the add-on's `chart`, `kustomize` or `directory`."""


class PluginGeneratorArgsDict(TypedDict, total=False):
    """The fields of PluginGenerator."""

    template: NestedOutput | TemplateArgsDict | None
    """Wins over the set's template. It is ignored inside a matrix or merge."""
    values: Input[Mapping[str, Input[str]]]
    """More parameters for each row, as values.KEY."""
    requeue_after_seconds: Input[int | None]
    """How often Argo CD asks again."""
    requeueAfterSeconds: Input[int | None]
    """How often Argo CD asks again."""
    config_map_ref: NestedOutput | PluginRefArgsDict
    """The ConfigMap that holds the plugin's URL and token."""
    configMapRef: NestedOutput | PluginRefArgsDict
    """The ConfigMap that holds the plugin's URL and token."""
    input: NestedOutput | PluginInputArgsDict | None
    """Argo CD's `input`."""


class PluginInputArgsDict(TypedDict, total=False):
    """The fields of PluginInput."""

    parameters: Input[Mapping[str, Any]]
    """Argo CD's `parameters`."""


class PluginRefArgsDict(TypedDict, total=False):
    """The fields of PluginRef."""

    name: Required[Input[str]]
    """Argo CD's `name`."""


class PreservedFieldsArgsDict(TypedDict, total=False):
    """The fields of PreservedFields."""

    labels: Input[Sequence[Input[str]]]
    """Argo CD's `labels`."""
    annotations: Input[Sequence[Input[str]]]
    """Argo CD's `annotations`."""


class PreservedKeysArgsDict(TypedDict, total=False):
    """The fields of PreservedKeys."""

    labels: Input[Sequence[Input[str]] | None]
    """The keys of labels."""
    annotations: Input[Sequence[Input[str]] | None]
    """The keys of annotations."""


class ProjectArgsDict(TypedDict, total=False):
    """An AppProject: the fields of its `spec`, and some metadata."""

    description: Input[str | None]
    """What the project is for."""
    source_repos: Input[Sequence[Input[str]] | None]
    """The repositories that its Applications may use."""
    sourceRepos: Input[Sequence[Input[str]] | None]
    """The repositories that its Applications may use."""
    source_namespaces: Input[Sequence[Input[str]] | None]
    """The namespaces that may hold its Applications."""
    sourceNamespaces: Input[Sequence[Input[str]] | None]
    """The namespaces that may hold its Applications."""
    destinations: Input[Sequence[Input[Mapping[str, Input[str]]]] | None]
    """The clusters and namespaces that its Applications may deploy to."""
    destination_service_accounts: Input[Sequence[Input[Mapping[str, Input[str]]]] | None]
    """Service accounts to impersonate during a sync."""
    destinationServiceAccounts: Input[Sequence[Input[Mapping[str, Input[str]]]] | None]
    """Service accounts to impersonate during a sync."""
    cluster_resource_whitelist: Input[Sequence[Input[Mapping[str, Input[str]]]] | None]
    """The cluster-scoped kinds that are allowed."""
    clusterResourceWhitelist: Input[Sequence[Input[Mapping[str, Input[str]]]] | None]
    """The cluster-scoped kinds that are allowed."""
    cluster_resource_blacklist: Input[Sequence[Input[Mapping[str, Input[str]]]] | None]
    """The cluster-scoped kinds that are denied."""
    clusterResourceBlacklist: Input[Sequence[Input[Mapping[str, Input[str]]]] | None]
    """The cluster-scoped kinds that are denied."""
    namespace_resource_whitelist: Input[Sequence[Input[Mapping[str, Input[str]]]] | None]
    """The namespaced kinds that are allowed."""
    namespaceResourceWhitelist: Input[Sequence[Input[Mapping[str, Input[str]]]] | None]
    """The namespaced kinds that are allowed."""
    namespace_resource_blacklist: Input[Sequence[Input[Mapping[str, Input[str]]]] | None]
    """The namespaced kinds that are denied."""
    namespaceResourceBlacklist: Input[Sequence[Input[Mapping[str, Input[str]]]] | None]
    """The namespaced kinds that are denied."""
    orphaned_resources: Input[Mapping[str, Any] | None]
    """Monitoring of objects that no Application manages."""
    orphanedResources: Input[Mapping[str, Any] | None]
    """Monitoring of objects that no Application manages."""
    permit_only_project_scoped_clusters: Input[bool | None]
    """Allow only the clusters that name this project."""
    permitOnlyProjectScopedClusters: Input[bool | None]
    """Allow only the clusters that name this project."""
    roles: Input[Sequence[Input[Mapping[str, Any]]] | None]
    """Argo CD RBAC roles."""
    signature_keys: Input[Sequence[Input[Mapping[str, Input[str]]]] | None]
    """The GnuPG keys that commits must be signed with."""
    signatureKeys: Input[Sequence[Input[Mapping[str, Input[str]]]] | None]
    """The GnuPG keys that commits must be signed with."""
    sync_windows: Input[Sequence[Input[Mapping[str, Any]]] | None]
    """When syncs are allowed or denied."""
    syncWindows: Input[Sequence[Input[Mapping[str, Any]]] | None]
    """When syncs are allowed or denied."""
    labels: Input[Mapping[str, Input[str]]]
    """Labels on the AppProject."""
    annotations: Input[Mapping[str, Input[str]]]
    """Annotations on the AppProject."""


class PrometheusArgsDict(TypedDict, total=False):
    """A query to a server with Prometheus's HTTP API."""

    url: Required[Input[str]]
    """The server, without /api/v1."""
    query: Required[Input[str]]
    """PromQL. A ${{ }} between its quotes is escaped."""
    headers: Input[Mapping[str, Input[str]] | None]
    """More headers, such as Authorization or X-Scope-OrgID."""


class PromotionArgsDict(TypedDict, total=False):
    """Holds a new chart version or values file until another stack has proven it."""

    from_: Input[str | None]
    """A stack of this project. Null or an empty text is none."""
    proven_for: Input[str | None]
    """How long ago that stack must have proven it, such as 24h. By default, 0."""
    provenFor: Input[str | None]
    """How long ago that stack must have proven it, such as 24h. By default, 0."""
    context: Input[str | None]
    """The kubeconfig context of that stack's hub. By default, this stack's hub."""


class PullFilterArgsDict(TypedDict, total=False):
    """Regular expressions, of which each that is given must match."""

    branch_match: Input[str]
    """Argo CD's `branchMatch`."""
    branchMatch: Input[str]
    """Argo CD's `branchMatch`."""
    target_branch_match: Input[str]
    """Argo CD's `targetBranchMatch`."""
    targetBranchMatch: Input[str]
    """Argo CD's `targetBranchMatch`."""
    title_match: Input[str]
    """Argo CD's `titleMatch`."""
    titleMatch: Input[str]
    """Argo CD's `titleMatch`."""


class PullRequestGeneratorArgsDict(TypedDict, total=False):
    """The fields of PullRequestGenerator."""

    template: NestedOutput | TemplateArgsDict | None
    """Wins over the set's template. It is ignored inside a matrix or merge."""
    values: Input[Mapping[str, Input[str]]]
    """More parameters for each row, as values.KEY."""
    requeue_after_seconds: Input[int | None]
    """How often Argo CD asks again."""
    requeueAfterSeconds: Input[int | None]
    """How often Argo CD asks again."""
    github: NestedOutput | GitHubPullsArgsDict | None
    """Argo CD's `github`."""
    gitlab: NestedOutput | GitLabPullsArgsDict | None
    """Argo CD's `gitlab`."""
    gitea: NestedOutput | GiteaPullsArgsDict | None
    """Argo CD's `gitea`."""
    bitbucket: NestedOutput | BitbucketPullsArgsDict | None
    """Argo CD's `bitbucket`."""
    bitbucket_server: NestedOutput | BitbucketServerPullsArgsDict | None
    """Argo CD's `bitbucketServer`."""
    bitbucketServer: NestedOutput | BitbucketServerPullsArgsDict | None
    """Argo CD's `bitbucketServer`."""
    azuredevops: NestedOutput | AzurePullsArgsDict | None
    """Argo CD's `azuredevops`."""
    filters: NestedOutput | Sequence[NestedOutput | PullFilterArgsDict]
    """A pull request must pass one of these."""
    continue_on_repo_not_found_error: Input[bool]
    """Argo CD's `continueOnRepoNotFoundError`."""
    continueOnRepoNotFoundError: Input[bool]
    """Argo CD's `continueOnRepoNotFoundError`."""


class RemoteRefArgsDict(TypedDict, total=False):
    """A secret in the store."""

    key: Required[Input[str]]
    """Its name in the store."""
    property: Input[str | None]
    """One field of a secret that holds several."""
    version: Input[str | None]
    """Its version in the store."""
    conversion_strategy: Input[Literal["Default", "Unicode"] | None]
    """How names that are no valid keys are converted."""
    conversionStrategy: Input[Literal["Default", "Unicode"] | None]
    """How names that are no valid keys are converted."""
    decoding_strategy: Input[Literal["Auto", "Base64", "Base64URL", "None"] | None]
    """How the value is decoded."""
    decodingStrategy: Input[Literal["Auto", "Base64", "Base64URL", "None"] | None]
    """How the value is decoded."""
    metadata_policy: Input[Literal["None", "Fetch"] | None]
    """Fetch reads the secret's tags in place of its value."""
    metadataPolicy: Input[Literal["None", "Fetch"] | None]
    """Fetch reads the secret's tags in place of its value."""
    null_byte_policy: Input[Literal["Ignore", "Fail"] | None]
    """Whether a value may hold null bytes."""
    nullBytePolicy: Input[Literal["Ignore", "Fail"] | None]
    """Whether a value may hold null bytes."""


class RepositoryArgsDict(TypedDict, total=False):
    """Credentials for a private Helm, OCI or Git repository, in Argo CD's own field names."""

    url: Required[Input[str]]
    """The repository's URL, or with `template` a prefix of URLs."""
    type: Input[Literal["git", "helm", "oci"] | None]
    """By default helm for an oci:// URL, else git."""
    name: Input[str | None]
    """The name that Argo CD shows."""
    project: Input[str | None]
    """Limits the repository to one AppProject."""
    template: Input[bool]
    """True makes a credential template for every repository under `url`."""
    username: Input[str | None]
    """For basic authentication. Some hosts take a token here, so it is masked."""
    password: Input[str | None]
    """A password or access token."""
    bearer_token: Input[str | None]
    """A bearer token."""
    bearerToken: Input[str | None]
    """A bearer token."""
    ssh_private_key: Input[str | None]
    """For Git over SSH."""
    sshPrivateKey: Input[str | None]
    """For Git over SSH."""
    tls_client_cert_data: Input[str | None]
    """A client certificate, as PEM."""
    tlsClientCertData: Input[str | None]
    """A client certificate, as PEM."""
    tls_client_cert_key: Input[str | None]
    """The client certificate's key, as PEM."""
    tlsClientCertKey: Input[str | None]
    """The client certificate's key, as PEM."""
    github_app_id: Input[str | None]
    """A GitHub App's id."""
    githubAppID: Input[str | None]
    """A GitHub App's id."""
    github_app_installation_id: Input[str | None]
    """The GitHub App's installation."""
    githubAppInstallationID: Input[str | None]
    """The GitHub App's installation."""
    github_app_private_key: Input[str | None]
    """The GitHub App's key."""
    githubAppPrivateKey: Input[str | None]
    """The GitHub App's key."""
    github_app_enterprise_base_url: Input[str | None]
    """The API of a GitHub Enterprise server."""
    githubAppEnterpriseBaseUrl: Input[str | None]
    """The API of a GitHub Enterprise server."""
    gcp_service_account_key: Input[str | None]
    """For Google Cloud Source Repositories."""
    gcpServiceAccountKey: Input[str | None]
    """For Google Cloud Source Repositories."""
    proxy: Input[str | None]
    """A proxy's URL."""
    no_proxy: Input[str | None]
    """Hosts to reach without the proxy."""
    noProxy: Input[str | None]
    """Hosts to reach without the proxy."""
    enable_oci: Input[bool | None]
    """The Helm repository is an OCI registry. An oci:// URL implies it."""
    enableOCI: Input[bool | None]
    """The Helm repository is an OCI registry. An oci:// URL implies it."""
    enable_lfs: Input[bool | None]
    """Fetch Git LFS objects."""
    enableLfs: Input[bool | None]
    """Fetch Git LFS objects."""
    insecure: Input[bool | None]
    """Skip the check of the server's certificate or host key."""
    insecure_oci_force_http: Input[bool | None]
    """Reach the registry over plain HTTP."""
    insecureOCIForceHttp: Input[bool | None]
    """Reach the registry over plain HTTP."""
    force_http_basic_auth: Input[bool | None]
    """Always send basic authentication."""
    forceHttpBasicAuth: Input[bool | None]
    """Always send basic authentication."""
    use_azure_workload_identity: Input[bool | None]
    """Log in with Azure Workload Identity."""
    useAzureWorkloadIdentity: Input[bool | None]
    """Log in with Azure Workload Identity."""
    depth: Input[int | None]
    """The depth of a shallow clone."""
    secret_name: Input[str | None]
    """The Secret's name. By default, repo-NAME."""
    secretName: Input[str | None]
    """The Secret's name. By default, repo-NAME."""
    labels: Input[Mapping[str, Input[str]]]
    """Labels on the Secret."""
    annotations: Input[Mapping[str, Input[str]]]
    """Annotations on the Secret."""


class RepositoryFilterArgsDict(TypedDict, total=False):
    """Every condition of one filter must hold. A *Match is a regular expression."""

    repository_match: Input[str]
    """Argo CD's `repositoryMatch`."""
    repositoryMatch: Input[str]
    """Argo CD's `repositoryMatch`."""
    branch_match: Input[str]
    """Argo CD's `branchMatch`."""
    branchMatch: Input[str]
    """Argo CD's `branchMatch`."""
    label_match: Input[str]
    """Argo CD's `labelMatch`."""
    labelMatch: Input[str]
    """Argo CD's `labelMatch`."""
    paths_exist: Input[Sequence[Input[str]]]
    """Argo CD's `pathsExist`."""
    pathsExist: Input[Sequence[Input[str]]]
    """Argo CD's `pathsExist`."""
    paths_do_not_exist: Input[Sequence[Input[str]]]
    """Argo CD's `pathsDoNotExist`."""
    pathsDoNotExist: Input[Sequence[Input[str]]]
    """Argo CD's `pathsDoNotExist`."""


class ResourceSelectorArgsDict(TypedDict, total=False):
    """The fields of ResourceSelector."""

    match_labels: Input[Mapping[str, Input[str]]]
    """Argo CD's `matchLabels`."""
    matchLabels: Input[Mapping[str, Input[str]]]
    """Argo CD's `matchLabels`."""
    match_expressions: NestedOutput | Sequence[NestedOutput | ExpressionArgsDict]
    """Argo CD's `matchExpressions`."""
    matchExpressions: NestedOutput | Sequence[NestedOutput | ExpressionArgsDict]
    """Argo CD's `matchExpressions`."""


class RetryArgsDict(TypedDict, total=False):
    """The fields of Retry."""

    limit: Input[int]
    """How often to retry. Below zero is for ever."""
    backoff: NestedOutput | BackoffArgsDict | None
    """The waits between tries."""
    refresh: Input[bool]
    """Retry with the newest revision."""


class RollingSyncArgsDict(TypedDict, total=False):
    """The fields of RollingSync."""

    steps: NestedOutput | Sequence[NestedOutput | RolloutStepArgsDict]
    """Argo CD's `steps`."""


class RolloutArgsDict(TypedDict, total=False):
    """How a change to an add-on reaches its clusters."""

    waves: NestedOutput | Sequence[NestedOutput | WaveArgsDict] | None
    """In order. A cluster is in the first wave that selects it."""
    timeout: Input[str | None]
    """How long each batch may take to get ready. By default, 10m."""
    on_failure: Input[Literal["halt", "rollback"] | None]
    """`halt`, the default, stops. `rollback` also puts back the entries that this run changed."""
    onFailure: Input[Literal["halt", "rollback"] | None]
    """`halt`, the default, stops. `rollback` also puts back the entries that this run changed."""
    until: Input[str | None]
    """The last wave that gets changes. Those after it are held."""
    max_wait: Input[str | None]
    """A soak with more than this left is left to a later run. By default, a run waits it out."""
    maxWait: Input[str | None]
    """A soak with more than this left is left to a later run. By default, a run waits it out."""
    pin: Input[bool | None]
    """Only the first wave follows a branch or range. Later ones get the revision that it
    proved."""
    secrets: Input[Literal["first", "inWaves"] | None]
    """`first`, the default, writes `secrets:` before any wave. `inWaves` sends them along."""


class RolloutStepArgsDict(TypedDict, total=False):
    """The fields of RolloutStep."""

    match_expressions: NestedOutput | Sequence[NestedOutput | ExpressionArgsDict]
    """The Applications of this step, by their labels."""
    matchExpressions: NestedOutput | Sequence[NestedOutput | ExpressionArgsDict]
    """The Applications of this step, by their labels."""
    max_update: Input[int | str]
    """How many to sync at once, or a percentage."""
    maxUpdate: Input[int | str]
    """How many to sync at once, or a percentage."""


class RuleArgsDict(TypedDict, total=False):
    """Something that the team asks of its Applications."""

    name: Required[Input[str]]
    """What messages call the rule."""
    select: NestedOutput | str | SelectorArgsDict | None
    """The clusters whose Applications it holds for. By default, all."""
    require: Required[Input[str | bool]]
    """A ${{ }} that must be true. It reads application, cluster, addon, values and previous."""
    message: Input[str | None]
    """What to do about a breach. It may read the same names."""
    severity: Input[Literal["error", "warning"]]
    """An error stops the deploy."""


class ScmGeneratorArgsDict(TypedDict, total=False):
    """The fields of ScmGenerator."""

    template: NestedOutput | TemplateArgsDict | None
    """Wins over the set's template. It is ignored inside a matrix or merge."""
    values: Input[Mapping[str, Input[str]]]
    """More parameters for each row, as values.KEY."""
    requeue_after_seconds: Input[int | None]
    """How often Argo CD asks again."""
    requeueAfterSeconds: Input[int | None]
    """How often Argo CD asks again."""
    github: NestedOutput | GitHubRepositoriesArgsDict | None
    """Argo CD's `github`."""
    gitlab: NestedOutput | GitLabRepositoriesArgsDict | None
    """Argo CD's `gitlab`."""
    gitea: NestedOutput | GiteaRepositoriesArgsDict | None
    """Argo CD's `gitea`."""
    bitbucket: NestedOutput | BitbucketRepositoriesArgsDict | None
    """Argo CD's `bitbucket`."""
    bitbucket_server: NestedOutput | BitbucketServerRepositoriesArgsDict | None
    """Argo CD's `bitbucketServer`."""
    bitbucketServer: NestedOutput | BitbucketServerRepositoriesArgsDict | None
    """Argo CD's `bitbucketServer`."""
    azure_dev_ops: NestedOutput | AzureRepositoriesArgsDict | None
    """Argo CD's `azureDevOps`."""
    azureDevOps: NestedOutput | AzureRepositoriesArgsDict | None
    """Argo CD's `azureDevOps`."""
    aws_code_commit: NestedOutput | CodeCommitRepositoriesArgsDict | None
    """Argo CD's `awsCodeCommit`."""
    awsCodeCommit: NestedOutput | CodeCommitRepositoriesArgsDict | None
    """Argo CD's `awsCodeCommit`."""
    filters: NestedOutput | Sequence[NestedOutput | RepositoryFilterArgsDict]
    """A repository must pass one of these."""
    clone_protocol: Input[str]
    """ssh or https."""
    cloneProtocol: Input[str]
    """ssh or https."""


class SecretArgsDict(TypedDict, total=False):
    """A Secret on a destination cluster."""

    type: Input[str]
    """Such as kubernetes.io/tls."""
    string_data: Input[Mapping[str, Input[str]]]
    """Keys with text values."""
    stringData: Input[Mapping[str, Input[str]]]
    """Keys with text values."""
    data: Input[Mapping[str, Input[str]]]
    """Keys with base64 values, for binary data."""
    namespace: Input[str | None]
    """By default, the add-on's namespace."""
    labels: Input[Mapping[str, Input[str]]]
    """Labels on the Secret."""
    annotations: Input[Mapping[str, Input[str]]]
    """Annotations on the Secret."""


class SecretRefArgsDict(TypedDict, total=False):
    """The fields of SecretRef."""

    secret_name: Input[str]
    """Argo CD's `secretName`."""
    secretName: Input[str]
    """Argo CD's `secretName`."""
    key: Required[Input[str]]
    """Argo CD's `key`."""


class SecretTargetArgsDict(TypedDict, total=False):
    """The Secret that the operator writes."""

    name: Input[str | None]
    """By default, the ExternalSecret's name."""
    creation_policy: Input[str | None]
    """Such as Owner, Orphan or Merge."""
    creationPolicy: Input[str | None]
    """Such as Owner, Orphan or Merge."""
    deletion_policy: Input[str | None]
    """What happens when the secret leaves the store."""
    deletionPolicy: Input[str | None]
    """What happens when the secret leaves the store."""
    immutable: Input[bool | None]
    """Makes the Secret immutable."""
    template: Input[Mapping[str, Any] | None]
    """Shapes the Secret. {{ }} in it is the operator's to fill."""


class SetMetadataArgsDict(TypedDict, total=False):
    """The fields of SetMetadata."""

    labels: Input[Mapping[str, Input[str]]]
    """The labels."""
    annotations: Input[Mapping[str, Input[str]]]
    """The annotations."""
    name: Required[Input[str]]
    """Argo CD's `name`."""
    namespace: Input[str]
    """The default is the fleet's namespace."""
    finalizers: Input[Sequence[Input[str]]]
    """Argo CD's `finalizers`."""


class SetSpecArgsDict(TypedDict, total=False):
    """The fields of SetSpec."""

    generators: Required[NestedOutput | Sequence[NestedOutput | GeneratorArgsDict]]
    """Each yields rows of parameters, and each row yields an Application."""
    template: Required[NestedOutput | TemplateArgsDict]
    """Argo CD's `template`."""
    template_patch: Input[str]
    """A template that yields YAML to merge into each Application."""
    templatePatch: Input[str]
    """A template that yields YAML to merge into each Application."""
    go_template: Input[bool]
    """Go templates, instead of the legacy {{name}} tags."""
    goTemplate: Input[bool]
    """Go templates, instead of the legacy {{name}} tags."""
    go_template_options: Input[Sequence[Input[str]]]
    """Such as missingkey=error."""
    goTemplateOptions: Input[Sequence[Input[str]]]
    """Such as missingkey=error."""
    sync_policy: NestedOutput | SetSyncPolicyArgsDict | None
    """Argo CD's `syncPolicy`."""
    syncPolicy: NestedOutput | SetSyncPolicyArgsDict | None
    """Argo CD's `syncPolicy`."""
    strategy: NestedOutput | StrategyArgsDict | None
    """The order in which the Applications are synced."""
    preserved_fields: NestedOutput | PreservedFieldsArgsDict | None
    """Keys that others set on an Application, and the controller keeps."""
    preservedFields: NestedOutput | PreservedFieldsArgsDict | None
    """Keys that others set on an Application, and the controller keeps."""
    ignore_application_differences: NestedOutput | Sequence[NestedOutput | IgnoredFieldsArgsDict]
    """Fields of an Application that the controller does not put back."""
    ignoreApplicationDifferences: NestedOutput | Sequence[NestedOutput | IgnoredFieldsArgsDict]
    """Fields of an Application that the controller does not put back."""
    apply_nested_selectors: Input[bool]
    """Ignored since Argo CD 3.0, where post-selectors apply at every depth."""
    applyNestedSelectors: Input[bool]
    """Ignored since Argo CD 3.0, where post-selectors apply at every depth."""


class SetSyncPolicyArgsDict(TypedDict, total=False):
    """The fields of SetSyncPolicy."""

    preserve_resources_on_deletion: Input[bool]
    """Leave the workloads when an Application is deleted."""
    preserveResourcesOnDeletion: Input[bool]
    """Leave the workloads when an Application is deleted."""
    applications_sync: Input[Literal["create-only", "create-update", "create-delete", "sync"]]
    """What the controller may do to Applications. It counts only with policy override on."""
    applicationsSync: Input[Literal["create-only", "create-update", "create-delete", "sync"]]
    """What the controller may do to Applications. It counts only with policy override on."""


class SourceArgsDict(TypedDict, total=False):
    """Where values come from: one of terraform, stack, secret and configMap."""

    for_each: Any
    """A map or list: it is read for each item, with `each.key` and `each.value` in scope."""
    forEach: Any
    """A map or list: it is read for each item, with `each.key` and `each.value` in scope."""
    terraform: Input[str | None]
    """A state: a file, a working directory or a URL. A * gives a map of matched text to state."""
    stack: Input[str | None]
    """Another Pulumi stack, as ORGANIZATION/PROJECT/STACK, which may hold a *. Gives .outputs."""
    secret: Input[str | None]
    """A Secret on the hub, as NAMESPACE/NAME. Gives .data, which is sensitive."""
    config_map: Input[str | None]
    """A ConfigMap on the hub, as NAMESPACE/NAME. Gives .data."""
    configMap: Input[str | None]
    """A ConfigMap on the hub, as NAMESPACE/NAME. Gives .data."""
    workspace: Input[str | None]
    """The Terraform workspace, which may hold a *. By default, a directory's selected one."""
    sensitive: Input[Sequence[Input[str]]]
    """Values to mark sensitive: dsn, clusters.*.token,
    resources['aws_db_instance.a'].password."""
    nonsensitive: Input[Sequence[Input[str]]]
    """Values that are no secret, such as database.host in a sensitive output."""
    passphrase: Input[str | None]
    """The pbkdf2 passphrase of an encrypted OpenTofu state. Defaults to TF_ENCRYPTION's."""
    backend: Input[Mapping[str, Any]]
    """Settings of the backend under Terraform's own names, such as region or profile."""
    accept: Input[Sequence[Input[str]]]
    """LINEAGE@SERIAL of a state to deploy although its lineage is new or its serial is lower."""
    exclude: Input[str | Sequence[Input[str]]]
    """Keys of members that are never read. Here a * also matches a /."""
    requires: Input[str | Sequence[Input[str]]]
    """Outputs without which a member is not there yet, and is left out."""
    on_unreadable: Input[Literal["fail", "hold"]]
    """hold: what reads an unreadable member stays, the rest is deployed, and the run then
    fails."""
    onUnreadable: Input[Literal["fail", "hold"]]
    """hold: what reads an unreadable member stays, the rest is deployed, and the run then
    fails."""


class SourceHydratorArgsDict(TypedDict, total=False):
    """The fields of SourceHydrator."""

    dry_source: NestedOutput | DrySourceArgsDict
    """Argo CD's `drySource`."""
    drySource: NestedOutput | DrySourceArgsDict
    """Argo CD's `drySource`."""
    sync_source: NestedOutput | SyncSourceArgsDict
    """Argo CD's `syncSource`."""
    syncSource: NestedOutput | SyncSourceArgsDict
    """Argo CD's `syncSource`."""
    hydrate_to: NestedOutput | HydrationTargetArgsDict | None
    """Argo CD's `hydrateTo`."""
    hydrateTo: NestedOutput | HydrationTargetArgsDict | None
    """Argo CD's `hydrateTo`."""


class StrategyArgsDict(TypedDict, total=False):
    """The fields of Strategy."""

    type: Input[str]
    """AllAtOnce or RollingSync."""
    rolling_sync: NestedOutput | RollingSyncArgsDict | None
    """Argo CD's `rollingSync`."""
    rollingSync: NestedOutput | RollingSyncArgsDict | None
    """Argo CD's `rollingSync`."""
    deletion_order: Input[str]
    """AllAtOnce or Reverse."""
    deletionOrder: Input[str]
    """AllAtOnce or Reverse."""


class SyncPolicyArgsDict(TypedDict, total=False):
    """Argo CD's sync policy."""

    automated: NestedOutput | AutomatedArgsDict | None
    """Sync without being asked."""
    sync_options: Input[Sequence[Input[str]]]
    """Such as CreateNamespace=true."""
    syncOptions: Input[Sequence[Input[str]]]
    """Such as CreateNamespace=true."""
    retry: NestedOutput | RetryArgsDict | None
    """What to do when a sync fails."""
    managed_namespace_metadata: NestedOutput | NamespaceMetadataArgsDict | None
    """Argo CD's `managedNamespaceMetadata`."""
    managedNamespaceMetadata: NestedOutput | NamespaceMetadataArgsDict | None
    """Argo CD's `managedNamespaceMetadata`."""


class SyncSourceArgsDict(TypedDict, total=False):
    """The fields of SyncSource."""

    target_branch: Input[str]
    """Argo CD's `targetBranch`."""
    targetBranch: Input[str]
    """Argo CD's `targetBranch`."""
    path: Required[Input[str]]
    """Argo CD's `path`."""
    repo_url: Input[str]
    """From Argo CD 3.5: the repository to sync from. By default, the dry source's."""
    repoURL: Input[str]
    """From Argo CD 3.5: the repository to sync from. By default, the dry source's."""


class TagFilterArgsDict(TypedDict, total=False):
    """The fields of TagFilter."""

    key: Required[Input[str]]
    """Argo CD's `key`."""
    value: Input[str]
    """Argo CD's `value`."""


class TemplateArgsDict(TypedDict, total=False):
    """An Application, with {{ }} for the parameters of each row."""

    metadata: Required[NestedOutput | TemplateMetadataArgsDict]
    """Argo CD's `metadata`."""
    spec: Required[NestedOutput | ApplicationSpecArgsDict]
    """Argo CD's `spec`."""


class TemplateMetadataArgsDict(TypedDict, total=False):
    """The fields of TemplateMetadata."""

    name: Input[str]
    """Argo CD's `name`."""
    namespace: Input[str]
    """Argo CD's `namespace`."""
    labels: Input[Mapping[str, Input[str]]]
    """The labels."""
    annotations: Input[Mapping[str, Input[str]]]
    """The annotations."""
    finalizers: Input[Sequence[Input[str]]]
    """Argo CD's `finalizers`."""


class TlsClientConfigArgsDict(TypedDict, total=False):
    """The fields of TlsClientConfig."""

    insecure: Input[bool | None]
    """Skip the check of the server's certificate."""
    server_name: Input[str | None]
    """The name to expect in the server's certificate."""
    serverName: Input[str | None]
    """The name to expect in the server's certificate."""
    ca_data: Input[str | None]
    """The certificate authority, as PEM or base64."""
    caData: Input[str | None]
    """The certificate authority, as PEM or base64."""
    cert_data: Input[str | None]
    """The client certificate, as PEM or base64."""
    certData: Input[str | None]
    """The client certificate, as PEM or base64."""
    key_data: Input[str | None]
    """The client key, as PEM or base64."""
    keyData: Input[str | None]
    """The client key, as PEM or base64."""


class ToolParameterArgsDict(TypedDict, total=False):
    """The fields of ToolParameter."""

    name: Input[str]
    """The parameter's name."""
    string: Input[str | None]
    """Its value, if that is text."""
    map: Input[Mapping[str, Input[str]] | None]
    """Its value, if that is a map."""
    array: Input[Sequence[Input[str]] | None]
    """Its value, if that is a list."""


class ToolPluginArgsDict(TypedDict, total=False):
    """The fields of ToolPlugin."""

    name: Input[str]
    """By default, the plugin that recognises the directory."""
    env: NestedOutput | Sequence[NestedOutput | NamedValueArgsDict]
    """Environment variables for the plugin."""
    parameters: NestedOutput | Sequence[NestedOutput | ToolParameterArgsDict]
    """The plugin's parameters."""


class ValuesFileArgsDict(TypedDict, total=False):
    """The fields of ValuesFile."""

    path: Required[Input[str]]
    """Relative to the file that names it. A *.j2 file is a Jinja2 template."""
    optional: Input[bool]
    """Go on when the file does not exist."""


class ValuesRepoArgsDict(TypedDict, total=False):
    """The Git repository in which Argo CD finds the plain values files."""

    url: Required[Input[str]]
    """The repository's URL."""
    revision: Required[Input[str]]
    """A branch, tag or commit."""
    path: Input[str | None]
    """The project's directory in that repository. By default, its place in this checkout."""


class VarArgsDict(TypedDict, total=False):
    """A value that each stack may set in its configuration, under `vars`."""

    type: Input[
        Literal["string", "number", "integer", "boolean", "array", "object", "null"]
        | Sequence[
            Input[
                Literal["string", "number", "integer", "boolean", "array", "object", "null"] | None
            ]
        ]
        | None
    ]
    """One of JSON Schema's names for types, or a list of them. By default, any."""
    default: Any
    """For a stack that does not set it. A var with no default is required."""
    description: Input[str | None]
    """What the var is for."""


class WaveArgsDict(TypedDict, total=False):
    """Clusters that get a change together, before those of the next wave."""

    name: Required[Input[str]]
    """The wave's name in plans, in progress lines and in `until`."""
    select: NestedOutput | str | SelectorArgsDict | None
    """The wave's clusters. With neither `select` nor `clusters`, it takes all that are left."""
    clusters: Input[str | Sequence[Input[str]] | None]
    """Cluster names or globs, in place of `select` or beside it."""
    batch: Input[int | str | None]
    """How many clusters change at once: a number or a percentage. By default, the whole wave."""
    soak: Input[str | None]
    """How long the wave must stay well before the next one starts, such as 10m."""
    max_failures: Input[int | str | None]
    """How many of its clusters may fail before the rollout stops. By default, none."""
    maxFailures: Input[int | str | None]
    """How many of its clusters may fail before the rollout stops. By default, none."""
    verify: NestedOutput | Sequence[NestedOutput | CheckArgsDict] | None
    """Metrics and commands that each of its clusters must pass, once it is ready."""
    window: NestedOutput | WindowArgsDict | None
    """Outside it, a change to the wave's clusters is held. It may read `cluster`."""


class WebhookArgsDict(TypedDict, total=False):
    """A server that hears how rollouts end."""

    webhook: Required[Input[str]]
    """Gets a POST of JSON, with `text` as Slack takes it."""
    events: Input[Sequence[Input[Literal["stopped", "finished", "held"]]] | None]
    """What it hears of. By default, all three."""
    headers: Input[Mapping[str, Input[str]] | None]
    """More headers, such as Authorization."""


class WindowArgsDict(TypedDict, total=False):
    """The times at which a wave's batches may start."""

    schedule: Required[Input[str]]
    """When the window opens, as five cron fields, such as "0 9 * * 1-4"."""
    duration: Required[Input[str]]
    """How long it stays open, such as 8h."""
    time_zone: Input[str | None]
    """The zone of `schedule`, such as Europe/Berlin. By default, UTC."""
    timeZone: Input[str | None]
    """The zone of `schedule`, such as Europe/Berlin. By default, UTC."""
