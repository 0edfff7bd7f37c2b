"""Let a Python program write the fleet file's keys in snake_case at any depth."""

from __future__ import annotations

import typing
from typing import Any

from pydantic import BaseModel

from appset_bridge._core.marks import Value
from appset_bridge._fleet.spec.fleet import FleetSpec


def spelt_as_in_files(data: Value, annotation: Any) -> Value:
    """Convert a model's snake_case keys to the fleet file's camelCase.

    The keys of Helm values, labels and manifests are the user's, and do not change.
    """
    if not isinstance(data, dict | list):
        return data
    origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return _fields(data, annotation) if isinstance(data, dict) else data
    if origin is list and isinstance(data, list):
        return [spelt_as_in_files(item, parts[0]) for item in data]
    if origin is dict and isinstance(data, dict):
        return {key: spelt_as_in_files(item, parts[1]) for key, item in data.items()}
    for part in () if origin in (list, dict) else parts:  # of a union, or of Annotated
        data = spelt_as_in_files(data, part)
    return data


def fleet_as_in_files(fleet: Value) -> Value:
    """Convert the keys of a whole fleet, including those of its inline ApplicationSets."""
    fleet = spelt_as_in_files(fleet, FleetSpec)
    for key in ("applicationSets", "externalApplicationSets"):
        if fleet and key in fleet:
            from appset_bridge._appsets.models.application_set import ApplicationSet

            fleet = fleet | {key: spelt_as_in_files(fleet[key], list[ApplicationSet])}
    return fleet


def _fields(data: dict[str, Value], model: type[BaseModel]) -> dict[str, Value]:
    if not model.__pydantic_fields_complete__:  # it names a model that is defined after it
        model.model_rebuild()
    for name, info in model.model_fields.items():
        key = info.alias or name
        if name in data and key not in data:
            data = {key if given == name else given: item for given, item in data.items()}
        if key in data:
            data = data | {key: spelt_as_in_files(data[key], info.annotation)}
    return data
