"""The fields of an Application in Argo CD 3.5.

A field's default is Go's zero value, which Argo CD leaves out when it writes the object. Where
Argo CD tells an absent field from an empty one, the default is None.

Fields stand in Go's order, since a template's fields are rendered in that order.
"""

from typing import Annotated, Any, TypeAlias

from pydantic import Field, WithJsonSchema

from appset_bridge._core.open_model import Open

NumberOrText: TypeAlias = Annotated[Any, WithJsonSchema({"type": ["integer", "string"]})]


class GoStruct(Open):
    """One of Argo CD's Go types. A field's default stands for the field being absent."""


class NamedValue(GoStruct):
    name: str
    """The name."""
    value: str
    """The value."""


class HelmParameter(GoStruct):
    name: str = ""
    """The path of the value, as for --set."""
    value: str = ""
    """The value, which Helm types as --set does."""
    force_string: bool = False
    """Keep the value as text, as --set-string does."""


class HelmFileParameter(GoStruct):
    name: str = ""
    """The path of the value, as for --set-file."""
    path: str = ""
    """The file that holds it."""


class Helm(GoStruct):
    value_files: list[str] = []
    """Values files in the source, or $ref/path in another source."""
    parameters: list[HelmParameter] = []
    """Single values, which beat all others."""
    release_name: str = ""
    """The default is the Application's name."""
    values: str = ""
    """Values as YAML text. Unlike valuesObject, it keeps a null."""
    file_parameters: list[HelmFileParameter] = []
    """Single values that are read from files."""
    version: str = ""
    """Which Helm to run, such as v3."""
    pass_credentials: bool = False
    """Send the repository's credentials to every domain."""
    ignore_missing_value_files: bool = False
    """Go on when one of valueFiles does not exist."""
    skip_crds: bool = False
    """Leave out the chart's crds directory."""
    values_object: dict[str, Any] | None = None
    """Values as data. When this is given, values is ignored."""
    namespace: str = ""
    """The namespace to render for. The default is the destination's."""
    kube_version: str = ""
    """The Kubernetes version to render for. The default is the cluster's."""
    api_versions: list[str] = []
    """The APIs to render for. The default is the cluster's."""
    skip_tests: bool = False
    """Leave out the chart's tests."""
    skip_schema_validation: bool = False
    """Do not check the values against the chart's schema."""


class KustomizeTarget(GoStruct):
    group: str = ""
    """The objects' API group."""
    version: str = ""
    """The objects' API version."""
    kind: str = ""
    """The objects' kind."""
    name: str = ""
    """A regular expression for their names."""
    namespace: str = ""
    """The objects' namespace."""
    annotation_selector: str = ""
    """A selector over their annotations."""
    label_selector: str = ""
    """A selector over their labels."""


class KustomizePatch(GoStruct):
    path: str = ""
    """A file that holds the patch."""
    patch: str = ""
    """A strategic merge patch or a JSON patch, as text."""
    target: KustomizeTarget | None = None
    """The objects to patch."""
    options: dict[str, bool] = {}
    """Such as allowNameChange."""


class KustomizeReplicas(GoStruct):
    name: str
    """The workload's name."""
    count: NumberOrText
    """How many replicas."""


class Kustomize(GoStruct):
    name_prefix: str = ""
    """Goes before every object's name."""
    name_suffix: str = ""
    """Goes after every object's name."""
    images: list[str] = []
    """Image overrides, as for kustomize edit set image."""
    common_labels: dict[str, str] = {}
    """Labels for every object."""
    version: str = ""
    """Which Kustomize to run."""
    common_annotations: dict[str, str] = {}
    """Annotations for every object."""
    force_common_labels: bool = False
    """Replace the kustomization's own labels of those names."""
    force_common_annotations: bool = False
    """Replace the kustomization's own annotations of those names."""
    namespace: str = ""
    """Replaces every object's namespace."""
    common_annotations_envsubst: bool = False
    """Fill in Argo CD's build variables in commonAnnotations."""
    replicas: list[KustomizeReplicas] = []
    """Replica counts, by workload."""
    patches: list[KustomizePatch] = []
    """Patches to apply."""
    components: list[str] = []
    """Components to add, as paths from the directory."""
    ignore_missing_components: bool = False
    """Go on when a component does not exist."""
    label_without_selector: bool = False
    """Keep commonLabels out of selectors and pod templates."""
    kube_version: str = ""
    """The Kubernetes version for the charts that Kustomize renders."""
    api_versions: list[str] = []
    """The APIs for the charts that Kustomize renders."""
    label_include_templates: bool = False
    """With labelWithoutSelector, still label pod templates."""


class JsonnetVariable(NamedValue):
    code: bool = False
    """The value is Jsonnet, not text."""


class Jsonnet(GoStruct):
    ext_vars: list[JsonnetVariable] = []
    """External variables."""
    tlas: list[JsonnetVariable] = []
    """Top-level arguments."""
    libs: list[str] = []
    """More directories in which to find libraries."""


class Directory(GoStruct):
    recurse: bool = False
    """Read the directories below too."""
    jsonnet: Jsonnet | None = None
    """Settings for the *.jsonnet files."""
    exclude: str = ""
    """A glob of the files to skip."""
    include: str = ""
    """A glob of the files to read."""


class ToolParameter(GoStruct):
    name: str = ""
    """The parameter's name."""
    string: str | None = None
    """Its value, if that is text."""
    map: dict[str, str] | None = None
    """Its value, if that is a map."""
    array: list[str] | None = None
    """Its value, if that is a list."""


class ToolPlugin(GoStruct):
    name: str = ""
    """By default, the plugin that recognises the directory."""
    env: list[NamedValue] = []
    """Environment variables for the plugin."""
    parameters: list[ToolParameter] = []
    """The plugin's parameters."""


class DrySource(GoStruct):
    repo_url: str = Field(alias="repoURL")
    """A Git, Helm or OCI repository."""
    path: str = ""
    """A directory in the repository."""
    target_revision: str = ""
    """A branch, tag or commit, or a chart's version."""
    helm: Helm | None = None
    """Helm's options."""
    kustomize: Kustomize | None = None
    """Kustomize's options."""
    directory: Directory | None = None
    """Options for a directory of plain manifests."""
    plugin: ToolPlugin | None = None
    """A config management plugin."""


class Source(DrySource):
    chart: str = ""
    """A chart in a Helm repository."""
    ref: str = ""
    """A name under which other sources read this one's files."""
    name: str = ""
    """The name that Argo CD shows for this source."""
    tag_prefix: str = ""
    """From Argo CD 3.5: the text before the version in the Git tags to choose from."""


class HydrationTarget(GoStruct):
    target_branch: str


class SyncSource(HydrationTarget):
    path: str
    repo_url: str = Field("", alias="repoURL")
    """From Argo CD 3.5: the repository to sync from. By default, the dry source's."""


class SourceHydrator(GoStruct):
    dry_source: DrySource
    sync_source: SyncSource
    hydrate_to: HydrationTarget | None = None


class Destination(GoStruct):
    server: str = ""
    """The cluster's URL. Give this or name."""
    namespace: str = ""
    name: str = ""
    """The cluster's name in Argo CD."""


class Automated(GoStruct):
    prune: bool | None = None
    """Delete resources that left the source."""
    self_heal: bool | None = None
    """Undo changes made in the cluster."""
    allow_empty: bool | None = None
    """Prune even when the source yields nothing."""
    enabled: bool | None = None
    """False turns automatic sync off."""


class Backoff(GoStruct):
    duration: str = ""
    """The first wait, such as 5s."""
    factor: int | None = None
    """Multiplies the wait after each failure."""
    max_duration: str = ""
    """The longest wait."""


class Retry(GoStruct):
    limit: int = 0
    """How often to retry. Below zero is for ever."""
    backoff: Backoff | None = None
    """The waits between tries."""
    refresh: bool = False
    """Retry with the newest revision."""


class Marks(GoStruct):
    labels: dict[str, str] = {}
    """The labels."""
    annotations: dict[str, str] = {}
    """The annotations."""


class NamespaceMetadata(Marks):
    """Labels and annotations for a namespace that Argo CD creates."""


class SyncPolicy(GoStruct):
    """Argo CD's sync policy."""

    automated: Automated | None = None
    """Sync without being asked."""
    sync_options: list[str] = []
    """Such as CreateNamespace=true."""
    retry: Retry | None = None
    """What to do when a sync fails."""
    managed_namespace_metadata: NamespaceMetadata | None = None


class IgnoredFields(GoStruct):
    name: str = ""
    """One object's name."""
    json_pointers: list[str] = []
    """Fields to ignore, as JSON pointers."""
    jq_path_expressions: list[str] = []
    """Fields to ignore, as jq paths."""


class IgnoredDifference(IgnoredFields):
    group: str = ""
    """The objects' API group."""
    kind: str
    """The objects' kind."""
    namespace: str = ""
    """The objects' namespace."""
    managed_fields_managers: list[str] = []
    """Ignore the fields that these managers own."""


class ApplicationSpec(GoStruct):
    source: Source | None = None
    destination: Destination
    project: str
    """The AppProject."""
    sync_policy: SyncPolicy | None = None
    ignore_differences: list[IgnoredDifference] = []
    info: list[NamedValue] = []
    """Notes that Argo CD shows with the Application."""
    revision_history_limit: int | None = None
    sources: list[Source] = []
    """Several sources. When this is given, source is ignored."""
    source_hydrator: SourceHydrator | None = None


class TemplateMetadata(GoStruct):
    name: str = ""
    namespace: str = ""
    labels: dict[str, str] = {}
    """The labels."""
    annotations: dict[str, str] = {}
    """The annotations."""
    finalizers: list[str] = []


class Template(GoStruct):
    """An Application, with {{ }} for the parameters of each row."""

    metadata: TemplateMetadata
    spec: ApplicationSpec
