"""The models of an add-on, its overrides and the fleet's defaults."""

from __future__ import annotations

from typing import Annotated, Any, TypeAlias

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from appset_bridge._argocd.application import (
    IgnoredDifference,
    IgnoredFields,
    NamedValue,
    SyncPolicy,
)
from appset_bridge._core.marks import Sensitive, Value, has_type
from appset_bridge._core.validation import Deferred, Model, invalid
from appset_bridge._fleet.spec.external_secret import ExternalSecretSpec
from appset_bridge._fleet.spec.fields import (
    Annotations,
    Filled,
    Labels,
    Late,
    LateNamespace,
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
from appset_bridge._fleet.spec.kinds import (
    Chart,
    DirectorySource,
    FurtherSource,
    HelmOptions,
    KustomizeSource,
    OtherSpecFields,
)
from appset_bridge._fleet.spec.rollout import PromotionSpec, RolloutSetting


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
        has_type(entry.get(key), dict) for key in ("stringData", "data")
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


def _sync_option(text: str) -> str:
    name, _, value = text.partition("=")
    if not (name.isalnum() and value.isalnum()):
        fix = "write NAME=VALUE, such as ServerSideApply=true"
        raise invalid("sync-option", "Argo CD would ignore an option in this form", fix)
    return text


# Its items are checked once their files are read and their expressions are evaluated.
_Manifests: TypeAlias = Annotated[
    list[Any], WithJsonSchema({"type": "array", "items": {"type": ["string", "object", "null"]}})
]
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
    helm: HelmOptions | None = None
    """Argo CD's Helm options for the chart, such as skipCrds and parameters."""
    kustomize: Annotated[KustomizeSource, Deferred()] | None = None
    """A Kustomize directory, in place of a chart."""
    directory: Annotated[DirectorySource, Deferred()] | None = None
    """A directory of plain manifests, in place of a chart."""
    sources: list[Annotated[FurtherSource, Deferred()]] | None = None
    """Further sources, in Argo CD's own fields."""
    manifests: _Manifests | None = None
    """Kubernetes objects: files, globs, or the objects themselves."""
    external_secrets: dict[ObjectName, Annotated[ExternalSecretSpec, Deferred()] | None] | None = (
        None
    )
    """ExternalSecrets for each selected cluster, by name. Null drops one of an earlier layer."""
    namespace: LateNamespace | None = None
    """The namespace on each cluster. By default, the add-on's name."""
    values_files: list[_ValuesFile] | None = None
    """Helm values files, in order. They come before `values`."""
    values: Annotated[dict[str, Any], Opened] | None = None
    """Helm values. In ${{ }}, `values` is what the earlier layers gave."""
    values_repo: ValuesRepo | None = None
    """Leaves plain values files in Git, so that they take no room in the add-on's set."""
    secrets: dict[ObjectName, _Secret | None] | None = None
    """Secrets to put on each selected cluster, by name. Null drops one of an earlier layer."""
    restart_on_rotation: _RestartPaths | None = None
    """Restarts pods when `secrets` change: true for `podAnnotations`, or the values' paths."""
    project: ObjectName | None = None
    """The AppProject. By default, `default`."""
    sync_policy: Annotated[SyncPolicy, Deferred()] | None = None
    """By default: sync automatically, self-heal, create the namespace, do not prune."""
    sync_options: list[Annotated[str, AfterValidator(_sync_option)]] | None = None
    """Options to add to the sync policy, such as ServerSideApply=true."""
    ignore_differences: list[Annotated[IgnoredDifference, Deferred()]] | None = None
    """Differences that Argo CD should not count as drift."""
    info: list[Annotated[NamedValue, Deferred()]] | None = None
    """Notes that Argo CD shows with the Application."""
    revision_history_limit: Annotated[int, Field(ge=0)] | None = None
    """How many syncs Argo CD remembers. By default 10, or fewer where the values are large."""
    destination_namespace: bool | None = None
    """False leaves the namespace out of the destination, for objects that name their own."""
    destination_by_name: bool | None = None
    """Names the cluster in place of its server, as argocd-agent needs."""
    spec: Annotated[OtherSpecFields, Deferred()] | None = None
    """Any other field of the Application's spec."""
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
    """The version of the add-on's `chart`, `kustomize` or `directory`."""


class PreservedKeys(Model):
    labels: list[Filled] | None = None
    """The keys of labels."""
    annotations: list[Filled] | None = None
    """The keys of annotations."""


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
    promotion: PromotionSpec | None = None
    """Holds a new chart version or values file until another stack has proven it."""
    ignore_application_differences: list[IgnoredFields] | None = None
    """Fields of an Application that may be changed by hand. No deploy changes them either."""
    preserved_fields: PreservedKeys | None = None
    """Labels and annotations that others may put on an Application."""


class Renamed(Model):
    renamed_from: ObjectName | None = None
    """The name under which the add-on was first deployed, and which its Applications keep."""


class AddonSpec(Renamed, Defaults):
    """A chart, a Kustomize directory or other manifests on selected clusters."""

    for_each: Annotated[Any, WithJsonSchema({"type": ["object", "array", "string"]})] = None
    """A map or a list of names. Each cluster gets one instance for each, with ${{ each }}."""
    overrides: list[Override] | None = None
    """Changes for some clusters, applied in order."""
    sets: Annotated[int, Field(ge=1, le=256)] | None = None
    """Its number of ApplicationSets. By default, the least power of two that fits."""
    inline_sensitive: bool = False
    """Allows sensitive Helm values. Whoever can read the Application can read them."""
