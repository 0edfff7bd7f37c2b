"""The model of one of an add-on's `externalSecrets`."""

from __future__ import annotations

from typing import Annotated, Any, Literal, TypeAlias

from pydantic import AfterValidator, BeforeValidator

from appset_bridge._core import names
from appset_bridge._core.marks import Value
from appset_bridge._core.open_model import Open
from appset_bridge._core.validation import invalid
from appset_bridge._fleet.spec.fields import Annotations, Filled, Labels, Namespace, SecretKey

_Conversion: TypeAlias = Literal["Default", "Unicode"]
_Decoding: TypeAlias = Literal["Auto", "Base64", "Base64URL", "None"]


class RemoteRef(Open):
    """A secret in the store."""

    key: Filled
    """Its name in the store."""
    property: Filled | None = None
    """One field of a secret that holds several."""
    version: Filled | None = None
    """Its version in the store."""
    conversion_strategy: _Conversion | None = None
    """How names that are no valid keys are converted."""
    decoding_strategy: _Decoding | None = None
    """How the value is decoded."""
    metadata_policy: Literal["None", "Fetch"] | None = None
    """Fetch reads the secret's tags in place of its value."""
    null_byte_policy: Literal["Ignore", "Fail"] | None = None
    """Whether a value may hold null bytes."""


class FoundSecrets(Open):
    """Every secret in the store that matches."""

    path: Filled | None = None
    """Where in the store to search."""
    name: dict[Literal["regexp"], Filled] | None = None
    """A regular expression for their names."""
    tags: dict[str, str] | None = None
    """The tags that they must have."""
    conversion_strategy: _Conversion | None = None
    """How names that are no valid keys are converted."""
    decoding_strategy: _Decoding | None = None
    """How the values are decoded."""


class DataFrom(Open):
    """Many keys at once."""

    extract: RemoteRef | None = None
    """Every field of one secret."""
    find: FoundSecrets | None = None
    """Every secret that matches."""
    rewrite: list[dict[str, Any]] | None = None
    """Renames the keys."""
    source_ref: dict[str, Any] | None = None
    """A generator, or another store."""


class SecretTarget(Open):
    """The Secret that the operator writes."""

    name: Filled | None = None
    """By default, the ExternalSecret's name."""
    creation_policy: Filled | None = None
    """Such as Owner, Orphan or Merge."""
    deletion_policy: Filled | None = None
    """What happens when the secret leaves the store."""
    immutable: bool | None = None
    """Makes the Secret immutable."""
    template: dict[str, Any] | None = None
    """Shapes the Secret. {{ }} in it is the operator's to fill."""


def _store(text: str) -> str:
    kind, _, name = text.partition("/")
    if kind not in ("SecretStore", "ClusterSecretStore") or names.object_name_fault(name):
        fix = "write ClusterSecretStore/NAME or SecretStore/NAME"
        raise invalid("store", "this does not give a store's kind and name", fix)
    return text


def _long_remote_ref(given: Value) -> Value:
    return given if isinstance(given, dict) else {"key": given}


def _long_data_from(given: Value) -> Value:
    is_long = isinstance(given, dict) and "key" not in given
    return given if is_long else {"extract": _long_remote_ref(given)}


def _as_list(given: Value) -> Value:
    return given if isinstance(given, list) else [given]


_RemoteRef: TypeAlias = Annotated[
    RemoteRef, BeforeValidator(_long_remote_ref, json_schema_input_type=str | RemoteRef)
]
_DataFrom: TypeAlias = Annotated[
    DataFrom, BeforeValidator(_long_data_from, json_schema_input_type=str | DataFrom)
]
_DataFromList: TypeAlias = Annotated[
    list[_DataFrom],
    BeforeValidator(_as_list, json_schema_input_type=str | DataFrom | list[str | DataFrom]),
]


class ExternalSecretSpec(Open):
    """A Secret that the External Secrets Operator fills on the cluster."""

    store: Annotated[str, AfterValidator(_store)] | None = None
    """ClusterSecretStore/NAME or SecretStore/NAME."""
    data: dict[SecretKey, _RemoteRef] | None = None
    """Each key of the Secret, with the secret in the store that fills it."""
    data_from: _DataFromList | None = None
    """Secrets in the store whose every field becomes a key."""
    refresh_interval: Filled | None = None
    """How often the operator reads the store. By default, every hour."""
    refresh_policy: Literal["CreatedOnce", "Periodic", "OnChange"] | None = None
    """When the operator reads the store."""
    target: SecretTarget | None = None
    """The Secret that the operator writes."""
    namespace: Namespace | None = None
    """By default, the add-on's namespace."""
    labels: Labels | None = None
    """Labels on the ExternalSecret."""
    annotations: Annotations | None = None
    """Annotations on the ExternalSecret."""

    @classmethod
    def moved_keys(cls) -> dict[str, str]:
        return {"secretStoreRef": "write store: KIND/NAME"}
