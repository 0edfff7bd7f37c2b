"""The template of an Application."""

from typing import Any

from pydantic import Field

from appset_bridge._appsets.models.base import NumberOrText, Open


class NamedValue(Open):
    name: str
    value: str


class HelmParameter(Open):
    name: str = ""
    """The path of the value, as for --set."""
    value: str = ""
    force_string: bool = False
    """Keep the value as text, as --set-string does."""


class HelmFileParameter(Open):
    name: str = ""
    """The path of the value, as for --set-file."""
    path: str = ""
    """The file that holds it."""


class Helm(Open):
    release_name: str = ""
    """The default is the Application's name."""
    value_files: list[str] = []
    """Values files in the source, or $ref/path in another source."""
    ignore_missing_value_files: bool = False
    values: str = ""
    """Values as YAML text. Unlike valuesObject, it keeps a null."""
    values_object: dict[str, Any] = {}
    """Values as data. When this is given, values is ignored."""
    parameters: list[HelmParameter] = []
    file_parameters: list[HelmFileParameter] = []
    pass_credentials: bool = False
    """Send the repository's credentials to every domain."""
    skip_crds: bool = False
    skip_schema_validation: bool = False
    skip_tests: bool = False
    namespace: str = ""
    """The namespace to render for. The default is the destination's."""
    kube_version: str = ""
    api_versions: list[str] = []
    version: str = ""
    """Which Helm to run, such as v3."""


class KustomizeTarget(Open):
    group: str = ""
    version: str = ""
    kind: str = ""
    name: str = ""
    namespace: str = ""
    label_selector: str = ""
    annotation_selector: str = ""


class KustomizePatch(Open):
    patch: str = ""
    path: str = ""
    target: KustomizeTarget | None = None
    options: dict[str, bool] = {}


class KustomizeReplicas(Open):
    name: str
    count: NumberOrText


class Kustomize(Open):
    name_prefix: str = ""
    name_suffix: str = ""
    namespace: str = ""
    images: list[str] = []
    """Image overrides, as for kustomize edit set image."""
    replicas: list[KustomizeReplicas] = []
    patches: list[KustomizePatch] = []
    components: list[str] = []
    ignore_missing_components: bool = False
    common_labels: dict[str, str] = {}
    force_common_labels: bool = False
    label_without_selector: bool = False
    label_include_templates: bool = False
    common_annotations: dict[str, str] = {}
    force_common_annotations: bool = False
    common_annotations_envsubst: bool = False
    kube_version: str = ""
    api_versions: list[str] = []
    version: str = ""
    """Which Kustomize to run."""


class JsonnetVariable(NamedValue):
    code: bool = False
    """The value is Jsonnet, not text."""


class Jsonnet(Open):
    ext_vars: list[JsonnetVariable] = []
    tlas: list[JsonnetVariable] = []
    """Top-level arguments."""
    libs: list[str] = []


class Directory(Open):
    recurse: bool = False
    include: str = ""
    """A glob of the files to read."""
    exclude: str = ""
    """A glob of the files to skip."""
    jsonnet: Jsonnet | None = None


class ToolParameter(Open):
    name: str = ""
    string: str = ""
    array: list[str] = []
    map: dict[str, str] = {}


class ToolPlugin(Open):
    name: str = ""
    env: list[NamedValue] = []
    parameters: list[ToolParameter] = []


class DrySource(Open):
    repo_url: str = Field(alias="repoURL")
    """A Git, Helm or OCI repository."""
    target_revision: str = ""
    """A branch, tag or commit, or a chart's version."""
    path: str = ""
    """A directory in the repository."""
    helm: Helm | None = None
    kustomize: Kustomize | None = None
    directory: Directory | None = None
    plugin: ToolPlugin | None = None
    """A config management plugin."""


class Source(DrySource):
    chart: str = ""
    """A chart in a Helm repository."""
    ref: str = ""
    """A name under which other sources read this one's files."""
    name: str = ""


class HydrationTarget(Open):
    target_branch: str


class SyncSource(HydrationTarget):
    path: str


class SourceHydrator(Open):
    dry_source: DrySource
    sync_source: SyncSource
    hydrate_to: HydrationTarget | None = None


class Destination(Open):
    server: str = ""
    """The cluster's URL. Give this or name."""
    name: str = ""
    """The cluster's name in Argo CD."""
    namespace: str = ""


class Automated(Open):
    enabled: bool = True
    prune: bool = False
    """Delete resources that left the source."""
    self_heal: bool = False
    """Undo changes made in the cluster."""
    allow_empty: bool = False
    """Prune even when the source yields nothing."""


class Backoff(Open):
    duration: str = ""
    factor: int | None = None
    max_duration: str = ""


class Retry(Open):
    limit: int = 0
    backoff: Backoff | None = None
    refresh: bool = False
    """Retry with the newest revision."""


class Marks(Open):
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}


class ApplicationSyncPolicy(Open):
    automated: Automated | None = None
    sync_options: list[str] = []
    """Such as CreateNamespace=true."""
    retry: Retry | None = None
    managed_namespace_metadata: Marks | None = None


class IgnoredFields(Open):
    name: str = ""
    json_pointers: list[str] = []
    jq_path_expressions: list[str] = []


class IgnoredDifference(IgnoredFields):
    kind: str
    group: str = ""
    namespace: str = ""
    managed_fields_managers: list[str] = []


class ApplicationSpec(Open):
    project: str
    """The AppProject."""
    destination: Destination
    source: Source | None = None
    sources: list[Source] = []
    """Several sources. When this is given, source is ignored."""
    source_hydrator: SourceHydrator | None = None
    sync_policy: ApplicationSyncPolicy | None = None
    ignore_differences: list[IgnoredDifference] = []
    info: list[NamedValue] = []
    """Notes that Argo CD shows with the Application."""
    revision_history_limit: int | None = None


class TemplateMetadata(Marks):
    name: str = ""
    namespace: str = ""
    finalizers: list[str] = []


class Template(Open):
    """An Application, with {{ }} for the parameters of each row."""

    metadata: TemplateMetadata
    spec: ApplicationSpec
