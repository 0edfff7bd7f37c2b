"""The package's Pulumi schema, from the components' signatures and the fleet file's models."""

from __future__ import annotations

import inspect
import typing
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from pydantic import BaseModel

from appset_bridge import __version__
from appset_bridge._core.names import type_token
from appset_bridge._fleet.spec.cluster import Access
from appset_bridge._pulumi.components.hub import Fleet
from appset_bridge._pulumi.package.surface import (
    COMPONENTS,
    FILE_INPUTS,
    FROM_STACK,
    Component,
    Property,
)

Schema: TypeAlias = dict[str, Any]

_ANY = {"$ref": "pulumi.json#/Any"}
_TEXT = {"type": "string"}
_SCALARS = {str: "string", bool: "boolean", int: "integer", float: "number"}
# Pulumi's registry files a package by its category/ and kind/ keywords.
_KEYWORDS = [
    *("pulumi", "argocd", "applicationset", "terraform", "gitops", "helm"),
    *("category/infrastructure", "kind/component"),
]


def package_schema() -> Schema:
    types = _Types()
    resources = {name: _resource(component, types) for name, component in COMPONENTS.items()}
    return {
        "name": "appset-bridge",
        "displayName": "Argo CD ApplicationSet Bridge",
        "version": __version__,
        "description": "Terraform state in, Argo CD cluster Secrets and ApplicationSets out.",
        "keywords": _KEYWORDS,
        "publisher": "appset-bridge",
        "license": "Apache-2.0",
        "resources": resources,
        "types": types.objects,
        "language": {
            language: {"respectSchemaVersion": True} for language in ("csharp", "go", "nodejs")
        },
    }


def _resource(component: Component, types: _Types) -> Schema:
    inputs = {key: _input(key, each, component, types) for key, each in component.arguments.items()}
    if component.cls is Fleet:
        inputs[FROM_STACK] = {"type": "boolean", "description": inspect.getdoc(Fleet.from_stack)}
        text = f"With {FROM_STACK}, values that the fleet file reads as inputs.NAME."
        inputs[FILE_INPUTS] = {"type": "object", "additionalProperties": _ANY, "description": text}
    return {
        "isComponent": True,
        "description": inspect.getdoc(component.cls),
        "inputProperties": inputs,
        "requiredInputs": [key for key, each in component.arguments.items() if each.required],
        "properties": {key: _hinted(each.annotation) for key, each in component.results.items()},
        "required": list(component.results),
    }


def _input(key: str, argument: Property, component: Component, types: _Types) -> Schema:
    if key == "hub":
        return types.of_model(Access) | {"description": "By default, the stack's own settings."}
    for model in component.models:
        if argument.name in model.model_fields:
            return types.of_field(model, key)
    return _hinted(argument.annotation)


def _hinted(annotation: Any) -> Schema:
    """The Pulumi type for a Python annotation. ``Input[T]`` and ``T | None`` count as T."""
    origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (list, Sequence):
        return {"type": "array", "items": _hinted(parts[0])}
    if origin in (dict, Mapping):
        return {"type": "object", "additionalProperties": _hinted(parts[1])}
    if parts:
        return _hinted(parts[0])
    if typing.is_typeddict(annotation):
        return {"type": "object", "additionalProperties": _ANY}
    return {"type": _SCALARS[annotation]} if annotation in _SCALARS else _ANY


class _Types:
    """Converts JSON Schema to Pulumi's. No nested field is required, as our errors are clearer."""

    def __init__(self) -> None:
        self.objects: dict[str, Schema] = {}
        self._definitions: dict[str, Schema] = {}
        self._models: dict[type[BaseModel], Schema] = {}

    def of_model(self, model: type[BaseModel]) -> Schema:
        self._definitions[model.__name__] = self._json_schema(model)
        return self._reference(model.__name__)

    def of_field(self, model: type[BaseModel], key: str) -> Schema:
        field = self._json_schema(model)["properties"][key]
        return _described(self._type(field), field)

    def _json_schema(self, model: type[BaseModel]) -> Schema:
        if model not in self._models:
            self._models[model] = model.model_json_schema()
            self._definitions |= self._models[model].get("$defs", {})
        return self._models[model]

    def _reference(self, name: str) -> Schema:
        if type_token(name) not in self.objects:
            definition = self._definitions[name]
            found = self.objects[type_token(name)] = _described({"type": "object"}, definition)
            found["properties"] = {
                # Any field may be a ${{ }} expression, which is text.
                key: _described(_one_of([self._type(field), _TEXT]), field)
                for key, field in definition["properties"].items()
            }
        return {"$ref": f"#/types/{type_token(name)}"}

    def _type(self, schema: Any) -> Schema:
        match schema:
            case {"$ref": str(reference)}:
                return self._reference(reference.rpartition("/")[2])
            case {"anyOf": list(choices)}:
                return _one_of(self._type(c) for c in choices if c.get("type") != "null")
            case {"type": "object", "title": str(name), "properties": _}:  # a model, spelt out
                self._definitions.setdefault(name, schema)
                return self._reference(name)
            case {"type": "array"}:
                return {"type": "array", "items": self._type(schema.get("items", True))}
            case {"type": "object"}:
                items = True if "properties" in schema else schema.get("additionalProperties", True)
                return {"type": "object", "additionalProperties": self._type(items)}
            case {"type": str(scalar)}:
                return {"type": scalar}
        return _ANY


def _one_of(choices: Iterable[Schema]) -> Schema:
    flat: list[Schema] = []
    for choice in choices:
        flat += [each for each in choice.get("oneOf", [choice]) if each not in flat]
    if _ANY in flat:
        return _ANY
    return flat[0] if len(flat) == 1 else {"oneOf": flat}


def _described(spec: Schema, source: Schema) -> Schema:
    return spec | {key: source[key] for key in ("description",) if key in source}
