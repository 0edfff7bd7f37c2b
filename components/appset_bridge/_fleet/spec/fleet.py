"""The model of a whole fleet file."""

from __future__ import annotations

from typing import Annotated, Any, Literal, TypeAlias

from pydantic import AfterValidator, BeforeValidator, Field

from appset_bridge._core import names
from appset_bridge._core.open_model import Open, refuse_near_miss
from appset_bridge._core.validation import Model, named
from appset_bridge._fleet.credentials import marked_username
from appset_bridge._fleet.spec.addon import AddonSpec, Defaults, ValuesRepo
from appset_bridge._fleet.spec.checks import Allowances, Rules
from appset_bridge._fleet.spec.cluster import ClusterSpec, DiscoverSpec
from appset_bridge._fleet.spec.fields import (
    Annotations,
    Credential,
    Filled,
    Hidden,
    Labels,
    Namespace,
    ObjectName,
    Patterns,
    SecretText,
)
from appset_bridge._fleet.spec.kinds import Chart
from appset_bridge._fleet.spec.notify import Notifications
from appset_bridge._fleet.spec.rollout import Freezes, WaitSetting
from appset_bridge._fleet.spec.source import SourceSpec
from appset_bridge._fleet.spec.var import Vars

_FleetName: TypeAlias = Annotated[Filled, named("fleet name", names.label_value_fault)]


class ProjectSpec(Open):
    """An AppProject: the fields of its `spec`, and some metadata."""

    description: str | None = None
    """What the project is for."""
    source_repos: list[str] | None = None
    """The repositories that its Applications may use."""
    source_namespaces: list[str] | None = None
    """The namespaces that may hold its Applications."""
    destinations: list[dict[Literal["server", "name", "namespace"], str]] | None = None
    """The clusters and namespaces that its Applications may deploy to."""
    destination_service_accounts: list[dict[str, str]] | None = None
    """Service accounts to impersonate during a sync."""
    cluster_resource_whitelist: list[dict[str, str]] | None = None
    """The cluster-scoped kinds that are allowed."""
    cluster_resource_blacklist: list[dict[str, str]] | None = None
    """The cluster-scoped kinds that are denied."""
    namespace_resource_whitelist: list[dict[str, str]] | None = None
    """The namespaced kinds that are allowed."""
    namespace_resource_blacklist: list[dict[str, str]] | None = None
    """The namespaced kinds that are denied."""
    orphaned_resources: dict[str, Any] | None = None
    """Monitoring of objects that no Application manages."""
    permit_only_project_scoped_clusters: bool | None = None
    """Allow only the clusters that name this project."""
    roles: list[dict[str, Any]] | None = None
    """Argo CD RBAC roles."""
    signature_keys: list[dict[str, str]] | None = None
    """The GnuPG keys that commits must be signed with."""
    sync_windows: list[dict[str, Any]] | None = None
    """When syncs are allowed or denied."""
    labels: Labels = Field(default_factory=dict)
    """Labels on the AppProject."""
    annotations: Annotations = Field(default_factory=dict)
    """Annotations on the AppProject."""


class RepositorySpec(Open):
    """Credentials for a private Helm, OCI or Git repository, in Argo CD's own field names."""

    # A field that is newer than this model may be a credential, so it is treated as one.
    __pydantic_extra__: dict[str, Annotated[SecretText, BeforeValidator(refuse_near_miss)]]

    url: Hidden
    """The repository's URL, or with `template` a prefix of URLs."""
    type: Literal["git", "helm", "oci"] | None = None
    """By default helm for an oci:// URL, else git."""
    name: str | None = None
    """The name that Argo CD shows."""
    project: ObjectName | None = None
    """Limits the repository to one AppProject."""
    template: bool = False
    """True makes a credential template for every repository under `url`."""
    username: Annotated[Hidden, AfterValidator(marked_username)] | None = None
    """For basic authentication. Some hosts take a token here, so it is masked."""
    password: Credential | None = None
    """A password or access token."""
    bearer_token: Credential | None = None
    """A bearer token."""
    ssh_private_key: Credential | None = None
    """For Git over SSH."""
    tls_client_cert_data: Hidden | None = None
    """A client certificate, as PEM."""
    tls_client_cert_key: Credential | None = None
    """The client certificate's key, as PEM."""
    github_app_id: Hidden | None = Field(None, alias="githubAppID")
    """A GitHub App's id."""
    github_app_installation_id: Hidden | None = Field(None, alias="githubAppInstallationID")
    """The GitHub App's installation."""
    github_app_private_key: Credential | None = None
    """The GitHub App's key."""
    github_app_enterprise_base_url: Hidden | None = None
    """The API of a GitHub Enterprise server."""
    gcp_service_account_key: Credential | None = None
    """For Google Cloud Source Repositories."""
    proxy: Credential | None = None
    """A proxy's URL."""
    no_proxy: Hidden | None = None
    """Hosts to reach without the proxy."""
    enable_oci: bool | None = Field(None, alias="enableOCI")
    """The Helm repository is an OCI registry. An oci:// URL implies it."""
    enable_lfs: bool | None = None
    """Fetch Git LFS objects."""
    insecure: bool | None = None
    """Skip the check of the server's certificate or host key."""
    insecure_oci_force_http: bool | None = Field(None, alias="insecureOCIForceHttp")
    """Reach the registry over plain HTTP."""
    force_http_basic_auth: bool | None = None
    """Always send basic authentication."""
    use_azure_workload_identity: bool | None = None
    """Log in with Azure Workload Identity."""
    depth: int | None = None
    """The depth of a shallow clone."""
    secret_name: ObjectName | None = None
    """The Secret's name. By default, repo-NAME."""
    labels: Labels = Field(default_factory=dict)
    """Labels on the Secret."""
    annotations: Annotations = Field(default_factory=dict)
    """Annotations on the Secret."""


class ArgoCd(Model):
    """Facts about the hub's Argo CD that its objects do not show."""

    version: Annotated[str, Field(pattern=r"^v?[0-9]+\.[0-9]+([.-].*)?$")] | None = None
    """Such as 3.4. Warnings about older versions are dropped when it is new enough."""
    policy_override: bool = False
    """Whether the controller honours an ApplicationSet's `applicationsSync`."""
    service_account: ObjectName = "argocd-applicationset-controller"
    """The ApplicationSet controller's service account, which `clusterInfo` grants access."""


class FleetSettings(Vars):
    """The keys that only the main fleet file may hold."""

    name: _FleetName | None = None
    """In labels and ApplicationSet names. By default, the stack's name."""
    namespace: Namespace = "argocd"
    """Argo CD's namespace on the hub."""
    shards: Annotated[int, Field(ge=1, le=1000)] | None = None
    """Spreads the clusters over this many values of the appset-bridge/shard label."""
    annotate_info: bool = True
    """False keeps every cluster's `info` out of its annotations."""
    values_repo: ValuesRepo | None = None
    """Leaves every add-on's plain values files in Git."""
    manifests_chart: Chart | None = None
    """Where Argo CD finds the chart that carries `manifests` and `externalSecrets`."""
    allow_destroy: bool = False
    """True lets `pulumi destroy`, or a program without this component, delete its objects."""
    allow_lost_ledger: bool = False
    """True lets a stack that has deployed go on without its ledger, and so without its holds."""
    wait: WaitSetting = False
    """True ends `pulumi up` only when what it changed is ready. A time replaces the 10m limit."""
    allow_unrendered: Patterns = Field(default_factory=list)
    """Add-ons that prune and hold data, and that a deploy may change without rendering them."""
    preflight: bool = False
    """True has each affected cluster try the changed objects in a dry run, before any deploy."""
    strict: bool = False
    """True makes every warning fail `plan` and stop `pulumi up`."""
    ignore_warnings: Patterns = Field(default_factory=list)
    """The codes of warnings to leave out, such as empty-selector."""
    argocd: ArgoCd = Field(default_factory=ArgoCd)
    """Facts about the hub's Argo CD."""


class Permissions(Model):
    """What a change may do that the guard would otherwise stop."""

    allow_delete: Patterns = Field(default_factory=list)
    """Application names or globs that this change may remove."""
    adopt: Patterns = Field(default_factory=list)
    """Objects with no owner that this fleet may take over, as KIND/NAME or globs."""
    hand_over: Patterns = Field(default_factory=list)
    """Clusters that the fleet no longer lists, and leaves running for another stack to adopt."""
    allow_unproven: Patterns = Field(default_factory=list)
    """Add-ons whose change may go on although no earlier wave has proven it."""


class Includes(Model):
    include: Patterns = Field(default_factory=list)
    """More fleet files, as paths or globs."""


class FleetSpec(FleetSettings, Permissions, Allowances, Rules, Freezes, Notifications, Includes):
    """A fleet: clusters, and the add-ons that Argo CD deploys to them."""

    sources: dict[str, SourceSpec] | None = None
    """Terraform states, Pulumi stacks, Secrets and ConfigMaps: ${{ sources.NAME }}."""
    clusters: list[ClusterSpec | DiscoverSpec] | None = None
    """The clusters to register or discover."""
    defaults: Defaults | None = None
    """Settings for every add-on."""
    addons: dict[str, AddonSpec] | None = None
    """Charts, Kustomize directories and manifests to deploy, by name."""
    application_sets: list[str | dict[str, Any]] | None = None
    """ApplicationSet manifests, inline or as paths and globs."""
    external_application_sets: list[str | dict[str, Any]] | None = None
    """All the sets that something else deploys, as paths and globs: guarded, never written."""
    projects: dict[str, ProjectSpec] | None = None
    """AppProjects, by name."""
    repositories: dict[str, RepositorySpec] | None = None
    """Repository credentials, by name."""
