"""Models of the Git hosting services that the scmProvider and pullRequest generators query."""

from appset_bridge._core.open_model import Open


class SecretRef(Open):
    secret_name: str
    key: str


class ConfigMapRef(Open):
    config_map_name: str
    key: str


class BasicAuth(Open):
    username: str
    password_ref: SecretRef


class BearerToken(Open):
    token_ref: SecretRef


class _Service(Open):
    api: str = ""
    """The URL of the service's API."""


class _TokenService(_Service):
    token_ref: SecretRef | None = None
    """Where the access token is."""


class _GitHub(_TokenService):
    app_secret_name: str = ""
    """A repository credential that holds a GitHub App."""


class _Gitea(_TokenService):
    owner: str
    insecure: bool = False
    """Accept any TLS certificate."""


class _GitLab(_TokenService):
    insecure: bool = False
    """Accept any TLS certificate."""
    ca_ref: ConfigMapRef | None = None


class _Bitbucket(_Service):
    basic_auth: BasicAuth | None = None
    bearer_token: BearerToken | None = None


class _BitbucketServer(_Bitbucket):
    project: str
    insecure: bool = False
    """Accept any TLS certificate."""
    ca_ref: ConfigMapRef | None = None


class _Repositories(Open):
    all_branches: bool = False
    """One row for each branch, not only the default one."""


class GitHubRepositories(_GitHub, _Repositories):
    organization: str
    exclude_archived_repos: bool = False


class GiteaRepositories(_Gitea, _Repositories):
    exclude_archived_repos: bool = False


class GitLabRepositories(_GitLab, _Repositories):
    group: str
    include_subgroups: bool = False
    include_shared_projects: bool = True
    topic: str = ""
    include_archived_repos: bool = False


class BitbucketRepositories(_Repositories):
    owner: str
    user: str
    app_password_ref: SecretRef


class BitbucketServerRepositories(_BitbucketServer, _Repositories):
    pass


class AzureRepositories(_Service, _Repositories):
    organization: str
    team_project: str
    access_token_ref: SecretRef


class TagFilter(Open):
    key: str
    value: str = ""


class CodeCommitRepositories(_Repositories):
    region: str = ""
    role: str = ""
    tag_filters: list[TagFilter] = []


class RepositoryFilter(Open):
    """Every condition of one filter must hold. A *Match is a regular expression."""

    repository_match: str = ""
    branch_match: str = ""
    label_match: str = ""
    paths_exist: list[str] = []
    paths_do_not_exist: list[str] = []


class _Labelled(Open):
    labels: list[str] = []
    """Only pull requests that have all of these."""


class GitHubPulls(_GitHub, _Labelled):
    owner: str
    repo: str


class GiteaPulls(_Gitea, _Labelled):
    repo: str


class GitLabPulls(_GitLab, _Labelled):
    project: str
    pull_request_state: str = ""


class BitbucketPulls(_Bitbucket):
    owner: str
    repo: str


class BitbucketServerPulls(_BitbucketServer):
    repo: str


class AzurePulls(_TokenService, _Labelled):
    organization: str
    project: str
    repo: str


class PullFilter(Open):
    """Regular expressions, of which each that is given must match."""

    branch_match: str = ""
    target_branch_match: str = ""
    title_match: str = ""
