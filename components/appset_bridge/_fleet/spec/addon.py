"""The models of an add-on, its overrides and the fleet's defaults."""

from __future__ import annotations

from typing import Annotated, Any, TypeAlias

from pydantic import AfterValidator, BeforeValidator, Field

from appset_bridge._core.marks import Sensitive, Value, declassified
from appset_bridge._core.validation import Model, invalid
from appset_bridge._fleet.spec.fields import (
    Annotations,
    Filled,
    Labels,
    Late,
    LateNamespace,
    LateRepository,
    Namespace,
    ObjectName,
    Opened,
    Patterns,
    PlainKeys,
    ReleaseName,
    Repository,
    SecretKey,
    SecretText,
    SelectorData,
)
from appset_bridge._fleet.spec.rollout import RolloutSetting


class Chart(Model):
    """Where the chart is. An override or an add-on changes only the fields that it gives."""

    repo: LateRepository | None = None
    """A Helm repository, an oci:// registry path or a Git repository."""
    name: Late | None = None
    """The chart's name in a Helm repository or registry."""
    path: Late | None = None
    """The chart's directory in a Git repository."""
    version: Late | None = None
    """The chart's version, or a Git revision."""


class Automated(Model):
    enabled: bool | None = None
    """False turns automatic sync off."""
    prune: bool | None = None
    """Delete objects that the chart no longer holds."""
    self_heal: bool | None = None
    """Undo changes made by hand."""
    allow_empty: bool | None = None
    """Allow pruning every object."""


class Backoff(Model):
    duration: str | None = None
    """The first wait, such as 5s."""
    factor: int | None = None
    """Multiplies the wait after each failure."""
    max_duration: str | None = None
    """The longest wait."""


class Retry(Model):
    limit: int | None = None
    """How often to retry. Below zero is for ever."""
    backoff: Backoff | None = None
    """The waits between tries."""
    refresh: bool | None = None
    """Retry with the newest revision."""


class NamespaceMetadata(Model):
    labels: dict[str, str] | None = None
    """Labels on the namespace."""
    annotations: dict[str, str] | None = None
    """Annotations on the namespace."""


class SyncPolicy(Model):
    """Argo CD's sync policy."""

    automated: Automated | None = None
    """Sync without being asked."""
    sync_options: list[str] | None = None
    """Such as CreateNamespace=true and ServerSideApply=true."""
    retry: Retry | None = None
    """What to do when a sync fails."""
    managed_namespace_metadata: NamespaceMetadata | None = None
    """Labels and annotations for a namespace that Argo CD creates."""


class IgnoredDifference(Model):
    group: str | None = None
    """The objects' API group."""
    kind: str
    """The objects' kind."""
    name: str | None = None
    """One object's name."""
    namespace: str | None = None
    """The objects' namespace."""
    json_pointers: list[str] | None = None
    """Fields to ignore, as JSON pointers."""
    jq_path_expressions: list[str] | None = None
    """Fields to ignore, as jq paths."""
    managed_fields_managers: list[str] | None = None
    """Ignore the fields that these managers own."""


class ValuesRepo(Model):
    """The Git repository in which Argo CD finds the plain values files."""

    url: Repository
    """The repository's URL."""
    revision: Filled
    """A branch, tag or commit."""
    path: str | None = None
    """The project's directory in that repository. By default, its place in this checkout."""


def _one_file(path: str) -> str:
    if "*" in path:  # an optional one would be skipped in silence
        raise invalid("path", "a values file cannot be a glob", "list the files, in their order")
    return path


class ValuesFile(Model):
    path: Annotated[Filled, AfterValidator(_one_file)]
    """Relative to the file that names it. A *.j2 file is a Jinja2 template."""
    optional: bool = False
    """Go on when the file does not exist."""


class SecretSpec(Model):
    """A Secret on a destination cluster."""

    type: Filled = "Opaque"
    """Such as kubernetes.io/tls."""
    string_data: Annotated[dict[SecretKey, SecretText], PlainKeys] = Field(default_factory=dict)
    """Keys with text values."""
    data: Annotated[dict[SecretKey, SecretText], PlainKeys] = Field(default_factory=dict)
    """Keys with base64 values, for binary data."""
    namespace: Namespace | None = None
    """By default, the add-on's namespace."""
    labels: Labels = Field(default_factory=dict)
    """Labels on the Secret."""
    annotations: Annotations = Field(default_factory=dict)
    """Annotations on the Secret."""


def _long_file(entry: Value) -> Value:
    return entry if isinstance(entry, dict) else {"path": entry}


def is_long_secret(entry: Value) -> bool:
    return isinstance(entry, dict) and any(
        isinstance(declassified(entry.get(key)), dict) for key in ("stringData", "data")
    )


def _long_secret(entry: Value) -> Value:
    if is_long_secret(entry):
        return entry
    kind = entry.get("type") if isinstance(entry, dict) else None
    if isinstance(kind, str) and (kind == "Opaque" or "kubernetes.io/" in kind):
        fix = "to set the Secret's type, move the other keys under stringData:"
        raise invalid("secret", '"type" would become a key of the Secret\'s data', fix)
    return {"stringData": entry}


def _restart_paths(given: Value) -> Value:
    if isinstance(given, bool):
        return ["podAnnotations"] if given else []
    return given if isinstance(given, list | Sensitive) else [given]


_ValuesFile: TypeAlias = Annotated[
    ValuesFile, BeforeValidator(_long_file, json_schema_input_type=str | ValuesFile)
]
_Secret: TypeAlias = Annotated[
    SecretSpec, BeforeValidator(_long_secret, json_schema_input_type=dict[str, str] | SecretSpec)
]
_RestartPaths: TypeAlias = Annotated[
    list[Filled], BeforeValidator(_restart_paths, json_schema_input_type=bool | str | list[str])
]


class Settings(Model):
    """What `defaults`, an add-on and an override can all give. The later one wins."""

    chart: Chart | None = None
    """The Helm chart."""
    namespace: LateNamespace | None = None
    """The namespace on each cluster. By default, the add-on's name."""
    values_files: list[_ValuesFile] | None = None
    """Helm values files, in order. They come before `values`."""
    values: Annotated[dict[str, Any], Opened] | None = None
    """Helm values. In ${{ }}, `values` is what the earlier layers gave."""
    values_repo: ValuesRepo | None = None
    """Leaves plain values files in Git, out of the cluster Secret."""
    secrets: dict[ObjectName, _Secret | None] | None = None
    """Secrets to put on each selected cluster, by name. Null drops one of an earlier layer."""
    restart_on_rotation: _RestartPaths | None = None
    """Restarts pods when `secrets` change: true for `podAnnotations`, or the values' paths."""
    project: ObjectName | None = None
    """The AppProject. By default, `default`."""
    sync_policy: SyncPolicy | None = None
    """By default: sync automatically, self-heal, create the namespace, do not prune."""
    ignore_differences: list[IgnoredDifference] | None = None
    """Differences that Argo CD should not count as drift."""
    labels: Labels | None = None
    """Labels on the Applications, beside the cluster's."""
    annotations: Annotations | None = None
    """Annotations on the Applications."""
    release_name: ReleaseName | None = None
    """The Helm release. By default, the add-on's name."""
    application_name: ObjectName | None = None
    """The Application's name. By default, ADDON-CLUSTER."""
    preserve_resources_on_deletion: bool | None = None
    """Whether removing an Application leaves its workloads."""


class Override(Settings):
    """Changes for some of an add-on's clusters."""

    clusters: Patterns | None = None
    """Cluster names or globs."""
    select: SelectorData = None
    """A selector, in place of `clusters` or beside it."""
    version: Late | None = None
    """Short for `chart.version`."""


class Defaults(Settings):
    """Settings for every add-on."""

    select: SelectorData = None
    """The clusters that get the add-on. By default, every cluster of this fleet."""
    exclude: Patterns | None = None
    """Cluster names or globs to leave out."""
    depends_on: Patterns | None = None
    """Add-ons that must be ready on a cluster before this one is created or changed there."""
    rollout: RolloutSetting | None = None
    """Delivers a change in waves, and stops when one fails. False drops the one in `defaults`."""


class AddonSpec(Defaults):
    """A Helm chart on selected clusters."""

    overrides: list[Override] | None = None
    """Changes for some clusters, applied in order."""
    inline_sensitive: bool = False
    """Allows sensitive Helm values. Whoever can read the Application can read them."""
