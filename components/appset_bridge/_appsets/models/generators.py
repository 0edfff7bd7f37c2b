"""Argo CD's generators, and clusterInfo."""

from __future__ import annotations

from typing import Annotated, Any

from pydantic import Field

from appset_bridge._appsets.models import hosting
from appset_bridge._appsets.models.base import COMPILED, SelectorData
from appset_bridge._argocd.application import Template
from appset_bridge._core.open_model import Open
from appset_bridge._core.validation import Model


class _Generator(Open):
    template: Template | None = None
    """Wins over the set's template. It is ignored inside a matrix or merge."""


class _WithValues(_Generator):
    values: dict[str, str] = {}
    """More parameters for each row, as values.KEY."""


class _Polling(_WithValues):
    requeue_after_seconds: int | None = None
    """How often Argo CD asks again."""


class ListGenerator(_Generator):
    elements: Annotated[list[dict[str, Any]], COMPILED] = []
    """One row each."""
    elements_yaml: str = ""
    """More rows, as YAML text that a matrix's first child may fill in."""


class ClusterGenerator(_WithValues):
    selector: SelectorData = None
    flat_list: bool = False
    """One row that lists every cluster, instead of a row for each."""


class GitPath(Open):
    path: str
    """A glob."""
    exclude: bool = False


class GitGenerator(_Polling):
    repo_url: str = Field(alias="repoURL")
    revision: str
    directories: list[GitPath] = []
    """A row for each directory."""
    files: list[GitPath] = []
    """A row for each JSON or YAML file, with its content."""
    path_param_prefix: str = ""
    """Put the path parameters under this name."""


class Expression(Open):
    key: str = ""
    operator: str = ""
    values: list[str] = []


class ResourceSelector(Open):
    match_labels: dict[str, str] = {}
    match_expressions: list[Expression] = []


class DecisionGenerator(_Polling):
    config_map_ref: str
    """The ConfigMap that says which kind of resource to read."""
    name: str = ""
    """The resource. Give this or labelSelector."""
    label_selector: ResourceSelector | None = None


class ScmGenerator(_Polling):
    github: hosting.GitHubRepositories | None = None
    gitlab: hosting.GitLabRepositories | None = None
    gitea: hosting.GiteaRepositories | None = None
    bitbucket: hosting.BitbucketRepositories | None = None
    bitbucket_server: hosting.BitbucketServerRepositories | None = None
    azure_dev_ops: hosting.AzureRepositories | None = None
    aws_code_commit: hosting.CodeCommitRepositories | None = None
    filters: list[hosting.RepositoryFilter] = []
    """A repository must pass one of these."""
    clone_protocol: str = ""
    """ssh or https."""


class PullRequestGenerator(_Polling):
    github: hosting.GitHubPulls | None = None
    gitlab: hosting.GitLabPulls | None = None
    gitea: hosting.GiteaPulls | None = None
    bitbucket: hosting.BitbucketPulls | None = None
    bitbucket_server: hosting.BitbucketServerPulls | None = None
    azuredevops: hosting.AzurePulls | None = None
    filters: list[hosting.PullFilter] = []
    """A pull request must pass one of these."""
    continue_on_repo_not_found_error: bool = False


class PluginRef(Open):
    name: str


class PluginInput(Open):
    parameters: dict[str, Any] = {}


class PluginGenerator(_Polling):
    config_map_ref: PluginRef
    """The ConfigMap that holds the plugin's URL and token."""
    input: PluginInput | None = None


class MatrixGenerator(_Generator):
    generators: list[Generator]
    """Exactly two. The second may use the parameters of the first."""


class MergeGenerator(_Generator):
    generators: list[Generator]
    """The first decides the rows, and later ones override their parameters."""
    merge_keys: list[str]
    """The parameters that identify a row."""


class ClusterInfoGenerator(Model):
    select: SelectorData = None
    config_map: str | None = None
    """namespace/name of a ConfigMap. Each key is a cluster's name and holds a YAML map."""
    secret: str | None = None
    """The same, in a Secret. With neither, the information is the clusters' own info."""
    nonsensitive: list[str] | None = None
    """Required with secret: the keys of the information to copy, which are stored in clear."""
    keys: list[str] | None = None
    """Copy only these keys of a ConfigMap's or the clusters' own information."""
    values: dict[str, str] = {}
    """More parameters for each row, as values.KEY."""
    template: Template | None = None
    """Wins over the set's template. It is ignored inside a matrix or merge."""


class Generator(Open):
    """One kind of generator, and an optional filter on its rows."""

    list: ListGenerator | None = None
    """Rows that are written out."""
    clusters: ClusterGenerator | None = None
    """A row for each cluster that is registered with Argo CD."""
    cluster_info: ClusterInfoGenerator | None = None
    """A cluster generator whose rows also hold each key of the cluster's information."""
    git: GitGenerator | None = None
    """A row for each directory or file of a repository."""
    scm_provider: ScmGenerator | None = None
    """A row for each repository of an organisation."""
    pull_request: PullRequestGenerator | None = None
    """A row for each open pull request."""
    cluster_decision_resource: DecisionGenerator | None = None
    """A row for each cluster that a custom resource's status names."""
    plugin: PluginGenerator | None = None
    """Rows from a web service."""
    matrix: MatrixGenerator | None = None
    """Every combination of the rows of two generators."""
    merge: MergeGenerator | None = None
    """The rows of one generator, overridden by those of others."""
    selector: SelectorData = None
    """The post-selector. Its keys are parameters, such as name or metadata.labels.env."""
