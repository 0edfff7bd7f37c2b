"""The JSON Schema of a fleet file, for editors."""

from __future__ import annotations

import json
from typing import Any, TypeAlias

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from appset_bridge._appsets.models.application_set import ApplicationSet
from appset_bridge._fleet.spec.fleet import FleetSpec

_ARGO_CD = "ArgoCD."

SCHEMA_FILE = "fleet.schema.json"
SET_DEFINITION = f"{_ARGO_CD}ApplicationSet"

_Schema: TypeAlias = dict[str, Any]

_OPENING = r"\$\{\{"
_TEXT = ["string", "number", "boolean"]  # a bare 1.10 or true is taken as it was typed
_NULL = {"type": "null"}
_NOTES = ("description", "default")
# These and their entries are gathered before anything is evaluated, so they must be written out.
_SECTIONS = ("sources", "clusters", "defaults", "addons", "projects", "repositories", "overrides")


def schema_text() -> str:
    return json.dumps(fleet_schema(), indent=1) + "\n"


def fleet_schema() -> _Schema:
    """The schema of a fleet file in JSON Schema draft 7, which editors support best."""
    ours, theirs = _definitions(FleetSpec, ""), _definitions(ApplicationSet, _ARGO_CD)
    definitions = {
        name: _model(schema, nullable=bool(schema.get("additionalProperties")))
        for name, schema in ours.items()
    }
    definitions |= {name: _model(schema, nullable=True) for name, schema in theirs.items()}
    root = definitions.pop("FleetSpec")
    del root["patternProperties"]
    for key in ("include", "allowDelete", "adopt"):
        root["properties"][key]["anyOf"].append(_NULL)
    sets = root["properties"]["applicationSets"]
    entries = {"anyOf": [{"type": "string"}, _ref(SET_DEFINITION), _ref("List")]}
    sets["anyOf"] = [{"type": "array", "items": entries}, _NULL]
    definitions["List"] = {
        "description": "ApplicationSets as `kubectl get -o yaml` prints them.",
        "type": "object",
        "required": ["kind", "items"],
        "properties": {
            "kind": {"const": "List"},
            "items": _widened({"type": "array", "items": _ref(SET_DEFINITION)}),
        },
    }
    definitions["Expression"] = {
        "description": "A Jinja2 expression. Alone in a scalar, it keeps its type.",
        "type": "string",
        "pattern": _OPENING,
    }
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "appset-bridge fleet file",
        **root,
        "definitions": definitions,
    }


def _definitions(model: type[BaseModel], prefix: str) -> dict[str, _Schema]:
    template = f"#/definitions/{prefix}{{model}}"
    _, found = models_json_schema([(model, "validation")], ref_template=template)
    return {prefix + name: schema for name, schema in found["$defs"].items()}


def _ref(name: str) -> _Schema:
    return {"$ref": f"#/definitions/{name}"}


def _model(schema: _Schema, *, nullable: bool) -> _Schema:
    """A model's schema with expressions allowed. With ``nullable``, optional fields may be null."""
    required = schema.get("required", ())
    properties = {
        key: _written_out(field)
        if key in _SECTIONS and not nullable
        else _widened(field, nullable=nullable and key not in required)
        for key, field in schema.get("properties", {}).items()
    }
    return _untitled(schema) | {"properties": properties, "patternProperties": {_OPENING: {}}}


def _written_out(schema: _Schema) -> _Schema:
    return {key: value for key, value in _untitled(schema).items() if key != "default"}


def _untitled(schema: _Schema) -> _Schema:
    return {key: value for key, value in schema.items() if key != "title"}


def _widened(schema: _Schema, *, nullable: bool = False) -> _Schema:
    """The schema of a value that may also be given as an expression."""
    notes = {key: schema[key] for key in _NOTES if schema.get(key) not in (None, "", [], {})}
    forms = [_form(each) for each in schema.get("anyOf", [schema])]
    if {} in forms:
        return notes
    if {"type": _TEXT} not in forms:
        forms.append(_ref("Expression"))
    if nullable and _NULL not in forms:
        forms.append(_NULL)
    return notes | (forms[0] if len(forms) == 1 else {"anyOf": forms})


def _form(schema: _Schema) -> _Schema:
    form = {key: value for key, value in _untitled(schema).items() if key not in _NOTES}
    if form.get("type") == "string" and not {"enum", "const"} & form.keys():
        form["type"] = _TEXT
    if form.get("type") in ("array", "object"):  # a selector's schema lists its own types
        for key in ("items", "additionalProperties", "propertyNames"):
            if isinstance(form.get(key), dict):
                form[key] = _widened(form[key])
    return form
