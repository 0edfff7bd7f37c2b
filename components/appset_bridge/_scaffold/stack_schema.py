"""Add one stack's names to the fleet file's JSON Schema, so that an editor can complete them."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping

from appset_bridge._core.marks import Manifest, Value
from appset_bridge._core.problems import Step, dotted
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._scaffold.schema import fleet_schema

_MOST_VALUES = 50  # a label with more is an identifier, which nobody picks from a list
_LABEL_MAPS = ("matchLabels", "notMatchLabels", "unMatchLabels", "ignoreLabels")
_SELECTORS = ("select", "discover")
_ADDON_LISTS = ("addons", "allowUnproven", "allowUnrendered")
_CLUSTER_LISTS = ("exclude", "clusters", "handOver")
_EXPRESSION = {"$ref": "#/definitions/Expression"}


def stack_schema(bundle: Bundle) -> Manifest:
    """The schema with the stack's names as examples. It holds no value of a var or a source.

    Only `dependsOn` is limited to them, since other stacks may have other clusters and labels.
    """
    schema: Manifest = json.loads(json.dumps(fleet_schema()))  # so that no part is shared
    addons, labels = [*bundle.addons, *bundle.renames.old_by_new], _labels(bundle)
    tests = [f"{key}={value}" for key, values in labels.items() for value in values]
    definitions = schema["definitions"]
    models = [schema, *(model for name, model in definitions.items() if "." not in name)]
    for key, field in (pair for model in models for pair in model.get("properties", {}).items()):
        if key == "dependsOn":
            name = {"anyOf": [{"enum": addons}] * bool(addons) + [_EXPRESSION]}
            field["anyOf"] = [name, {"type": "array", "items": name}, {"type": "null"}]
        elif key in _SELECTORS:
            field["examples"] = tests
            _add_labels(field, labels)
        elif key in _CLUSTER_LISTS + _ADDON_LISTS:
            _suggest(field, addons if key in _ADDON_LISTS else list(bundle.clusters))
    references = [f"${{{{ {_reference(path)} }}}}" for path in _paths(bundle, labels)]
    definitions["Expression"]["examples"] = references
    definitions["Vars"] = _vars(bundle)
    return schema


def _labels(bundle: Bundle) -> dict[str, list[str]]:
    found: dict[str, set[str]] = {}
    for cluster in bundle.clusters.values():
        for key, value in cluster.labels.items():
            found.setdefault(key, set()).update([value] if isinstance(value, str) else ())
    return {k: sorted(v) if len(v) <= _MOST_VALUES else [] for k, v in sorted(found.items())}


def _suggest(field: Manifest, names: list[str]) -> None:
    """Give examples to a list of names. The fleet's own `clusters` and `addons` are none."""
    for form in field.get("anyOf", [field]):
        text = form.get("items", form)
        if "string" in text.get("type", ()):
            text["examples"] = names


def _add_labels(node: Value, labels: Mapping[str, list[str]]) -> None:
    for child in node.values() if isinstance(node, dict) else node if type(node) is list else ():
        _add_labels(child, labels)
    properties = node.get("properties", {}) if isinstance(node, dict) else {}
    for field in (properties[key] for key in _LABEL_MAPS if key in properties):
        any_value = field["additionalProperties"]
        field["properties"] = {key: any_value | {"examples": v} for key, v in labels.items()}
    if "operator" in properties:
        properties["key"]["examples"] = list(labels)


def _paths(bundle: Bundle, labels: Iterable[str]) -> Iterator[tuple[Step, ...]]:
    for name in ("vars", "secrets"):
        yield from ((name, key) for key in _keys(bundle.scope[name]))
    yield from (("cluster", "labels", key) for key in labels)
    info = {key for each in bundle.clusters.values() for key in _keys(each.scope.get("info"))}
    yield from (("cluster", "info", key) for key in sorted(info))
    for name, source in bundle.scope["sources"].items():
        for part in (part for part in ("outputs", "data") if part in _keys(source)):
            yield from (("sources", name, part, key) for key in _keys(source[part]))


def _keys(value: Value) -> list[str]:
    return list(value) if isinstance(value, Mapping) else []


def _reference(path: tuple[Step, ...]) -> str:
    """A path as an expression has it, where a dash after a dot would be a minus."""
    steps = (f".{s}" if str(s).isidentifier() else f"[{json.dumps(s)}]" for s in path[1:])
    return dotted(path[:1]) + "".join(steps)


def _vars(bundle: Bundle) -> Manifest:
    """The schema of `vars` in a stack's file."""
    declared = bundle.settings.vars
    if declared is None:
        return {"type": "object", "properties": {key: {} for key in _keys(bundle.scope["vars"])}}
    secure = {"type": "object", "required": ["secure"]}
    properties = {
        name: ({"anyOf": [{"type": list(dict.fromkeys(spec.type))}, secure]} if spec.type else {})
        | ({"description": spec.description} if spec.description else {})
        for name, spec in declared.items()
    }
    return {
        "type": "object",
        "properties": properties,
        "required": [name for name, spec in declared.items() if spec.is_required],
        "additionalProperties": False,
    }
