"""Normalize an ApplicationSet to the form that is written to the hub, with the same meaning."""

import functools
import types
import typing
from typing import Any

from pydantic import BaseModel

from appset_bridge._appsets.models.application_set import ApplicationSet
from appset_bridge._appsets.models.base import COMPILED
from appset_bridge._core.lost_digits import typed_text
from appset_bridge._core.marks import Manifest, Value
from appset_bridge._core.open_model import Open, similar_key
from appset_bridge._core.problems import Location, Problems, warning

_SERVER_METADATA = frozenset(
    {
        "creationTimestamp",
        "deletionGracePeriodSeconds",
        "deletionTimestamp",
        "generation",
        "managedFields",
        "ownerReferences",
        "resourceVersion",
        "selfLink",
        "uid",
    }
)
# The controller removes its refresh annotation, so applying one would show as drift for ever.
_PASSING_ANNOTATIONS = frozenset(
    {
        "kubectl.kubernetes.io/last-applied-configuration",
        "argocd.argoproj.io/application-set-refresh",
    }
)


def conformed(manifest: Manifest, at: Location, namespace: str, problems: Problems) -> Manifest:
    """The manifest without server-set fields and nulls, and with text where a field takes text."""
    result = _without(manifest, frozenset({"status"}))
    if isinstance(result.get("metadata"), dict):
        metadata = result["metadata"] = _without(result["metadata"], _SERVER_METADATA)
        if metadata.get("namespace") in (None, ""):
            metadata["namespace"] = namespace
        if isinstance(metadata.get("annotations"), dict):
            metadata["annotations"] = _without(metadata["annotations"], _PASSING_ANNOTATIONS)
    return _fields(ApplicationSet, result, at, problems)


def as_typed(data: Value, at: Location) -> Value:
    """The data with each number and boolean as the text that was typed."""
    if isinstance(data, dict):
        return {key: as_typed(item, at.child(key)) for key, item in data.items()}
    if isinstance(data, list):
        return [as_typed(item, at.child(index)) for index, item in enumerate(data)]
    if isinstance(data, int | float):
        return typed_text(data, at)
    return data


def conform_free_form(data: Value, at: Location, problems: Problems) -> Value:
    """Free-form data as Pulumi delivers it, with a warning for each entry that is lost."""
    return _conformed(Any, data, at, problems)


def _without(data: Manifest, keys: frozenset[str]) -> Manifest:
    return {key: value for key, value in data.items() if key not in keys}


@functools.cache
def _field_types(model: type[BaseModel]) -> dict[str, Any]:
    model.model_rebuild()
    return {
        info.alias or name: COMPILED if COMPILED in info.metadata else _required(info.annotation)
        for name, info in model.model_fields.items()
    }


def _required(annotation: Any) -> Any:
    """X, for ``X | None``."""
    optional = typing.get_origin(annotation) in (types.UnionType, typing.Union)
    return typing.get_args(annotation)[0] if optional else annotation


def _conformed(kind: Any, data: Value, at: Location, problems: Problems) -> Value:
    if kind is COMPILED:
        return data
    if not isinstance(data, dict | list):
        return as_typed(data, at) if kind is str else data
    if isinstance(data, dict) and isinstance(kind, type) and issubclass(kind, BaseModel):
        return _fields(kind, data, at, problems)
    inner = typing.get_args(kind)[-1] if typing.get_origin(kind) is type(data) else Any
    if isinstance(data, list):
        return [_conformed(inner, item, at.child(i), problems) for i, item in enumerate(data)]
    for key in [key for key, item in data.items() if item is None]:
        _warn_of_null(at.child(key), problems)
    return {
        key: _conformed(inner, item, at.child(key), problems)
        for key, item in data.items()
        if item is not None
    }


def _fields(model: type[BaseModel], data: Manifest, at: Location, problems: Problems) -> Manifest:
    """Normalize a model's fields. Null ones are dropped, since Argo CD reads them as absent."""
    known = _field_types(model)
    result = {}
    for key, item in data.items():
        if key not in known and issubclass(model, Open):
            _warn_of_near_miss(str(key), known, at.child(key), problems)
        if item is not None or (key == "select" and key in known):
            result[key] = _conformed(known.get(key, Any), item, at.child(key), problems)
    return result


def _warn_of_near_miss(key: str, known: dict[str, Any], at: Location, problems: Problems) -> None:
    if near := similar_key(key, known):
        cause = f'"{key}" is passed on as it is, but is no field that Argo CD 3.4 has here'
        problems.add(warning("unknown-key", at, cause, f'did you mean "{near}"?'))


def _warn_of_null(at: Location, problems: Problems) -> None:
    cause, fix = "this null is left out, because Pulumi drops it", "give a value, or remove the key"
    if "valuesObject" in at.path:
        cause = "Argo CD drops a null in valuesObject, so the chart's default stays"
        fix = "to remove a default, write the values as text under helm.values"
    problems.add(warning("null-dropped", at, cause, fix))
