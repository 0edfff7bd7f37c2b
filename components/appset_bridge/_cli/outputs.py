"""``appset-bridge outputs``: a source's outputs and their types, with sensitive values masked."""

import argparse
from collections.abc import Mapping
from typing import Any

from appset_bridge._cli.common import open_project
from appset_bridge._cli.output import print_json, print_problems, print_table
from appset_bridge._core.copies import Secrets
from appset_bridge._core.literal_secrets import concealed
from appset_bridge._core.marks import (
    SENSITIVE_TEXT,
    Sensitive,
    Unknown,
    Value,
    content_type,
    first_sensitive,
    masked,
    to_json,
)
from appset_bridge._terraform.masks import leaves

_IMPLIED_TYPES = {str: "string", int: "number", float: "number", bool: "bool"}
_IMPLIED_TYPES |= {list: "tuple", dict: "object"}


def run(args: argparse.Namespace) -> int:
    project = open_project(args)
    source = project.load_source(args.source)
    print_problems(project.notes)
    secrets = project.secrets()
    members = source.value if source.is_glob else {"": source.value}
    types = source.types if source.is_glob else {"": source.types}
    states = {key: _entries(each, types.get(key, {}), secrets) for key, each in members.items()}
    if args.output == "json":
        print_json(states if source.is_glob else states[""])
        return 0
    rows = [
        (key, name, _type_text(entry["type"]), _value_text(entry))
        for key, entries in states.items()
        for name, entry in entries.items()
    ]
    first = 0 if source.is_glob else 1
    print_table(("STATE", "NAME", "TYPE", "VALUE")[first:], [row[first:] for row in rows])
    return 0


def _entries(
    source: Value, types: Mapping[str, Any], secrets: Secrets
) -> dict[str, dict[str, Value]]:
    """The outputs as `terraform output -json` has them. An unreadable source has one, named "*"."""
    values = source.get("outputs", source.get("data")) if isinstance(source, dict) else source
    named = concealed(secrets.marked(values if isinstance(values, dict) else {"*": values}))
    return {name: _entry(named[name], types.get(name)) for name in sorted(named)}


def _entry(value: Value, declared: Any) -> dict[str, Value]:
    sensitive = first_sensitive(value) is not None
    wholly = sensitive and all(isinstance(leaf, Sensitive) for leaf in leaves(value))
    return {
        "sensitive": sensitive,
        "type": declared or _IMPLIED_TYPES.get(content_type(value), "dynamic"),
        "value": Sensitive(None, "") if wholly else value,
    }


def _value_text(entry: Mapping[str, Value]) -> str:
    value = entry["value"]
    if isinstance(value, Sensitive):
        return SENSITIVE_TEXT
    return value.text if isinstance(value, Unknown) else to_json(masked(value))


def _type_text(kind: Any) -> str:
    """A type in HCL's syntax, without the members of objects and tuples, which the value shows."""
    match kind:
        case ["list" | "set" | "map" as collection, element]:
            return f"{collection}({_type_text(element)})"
        case [str(name), *_] | str(name):
            return name
    return "dynamic"
