"""What users rely on may grow, and never shrink. surface.txt lists it, a promise a line.

Running this file as a script adds the new ones.
"""

import argparse
import inspect
import re
from pathlib import Path

import appset_bridge
from appset_bridge._cli import main
from appset_bridge._fleet.spec.fleet import FleetSpec
from appset_bridge._pulumi.package.schema import package_schema
from appset_bridge._pulumi.provider.kinds import KINDS

FILE = Path(__file__).with_name("surface.txt")
KEY = re.compile(r'(?m)^\w+ = "(\S*appset-bridge[./]\S*|argocd\S*/(?:cluster|secret)-\w+)"')


def python_names():
    for name in appset_bridge.__all__:
        cls = getattr(appset_bridge, name)
        methods = ("__init__", *(key for key in vars(cls) if not key.startswith("_")))
        functions = {m: getattr(cls, m) for m in methods} if inspect.isclass(cls) else {"": cls}
        for method, function in functions.items():
            parameters = inspect.signature(function).parameters.values()
            for place, each in enumerate(p for p in parameters if p.name != "self"):
                position = "" if each.kind is each.KEYWORD_ONLY else f" at {place}"
                needed = " required" if each.default is each.empty else ""
                yield f"python {name}{method and '.'}{method} {each.name}{position}{needed}"


def commands():
    parser = main.make_parser()
    [choices] = [a.choices for a in parser._actions if isinstance(a, argparse._SubParsersAction)]
    for command, each in {"appset-bridge": parser, **choices}.items():
        for action in each._actions:
            for flag in action.option_strings or [action.metavar or action.dest]:
                yield f"command {command} {flag}{' required' * action.required}"
                yield from (f"command {command} {flag} {choice}" for choice in action.choices or ())
    for name in ("BAD_INPUT", "CHANGES", "GUARD_STOPS", "NOT_READY"):
        yield f"exit {name} {getattr(main, name)}"


def file_keys(schema, definitions, path):
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]]
    for key, field in schema.get("properties", {}).items():
        yield f"file {path}{key}{' required' * (key in schema.get('required', ()))}"
        if not re.search(r"\b(anyOf|allOf|not)\.", f"{path}{key}."):  # selectors nest
            yield from file_keys(field, definitions, f"{path}{key}.")
    inner = [*schema.get("anyOf", ()), schema.get("items"), schema.get("additionalProperties")]
    for each in inner:
        yield from file_keys(each, definitions, path) if isinstance(each, dict) else ()


def types():
    yield from (f"type appset-bridge:index:{kind}" for kind in KINDS)
    for token, resource in package_schema()["resources"].items():
        yield from (f"type {token} takes {key}" for key in resource["inputProperties"])
        yield from (f"type {token} gives {key}" for key in resource["properties"])


def stored_keys():
    for file in Path(appset_bridge.__file__).parent.rglob("*.py"):
        yield from (f"key {key}" for key in KEY.findall(file.read_text()))


def surface():
    schema = FleetSpec.model_json_schema()
    keys = file_keys(schema, schema["$defs"], "")
    return {*python_names(), *commands(), *keys, *types(), *stored_keys()}


def promised():
    return set(FILE.read_text().splitlines())


def test_nothing_is_removed_or_made_required():
    now = surface()
    relaxed = {f"{line} required" for line in now}
    assert len(promised()) > 500
    assert sorted(promised() - now - relaxed) == []


def test_no_constructor_needs_a_new_argument():
    new = surface() - promised()
    old = {line.split()[1] for line in promised() if line.startswith("python ")}
    assert [line for line in new if line.endswith(" required") and line.split()[1] in old] == []


if __name__ == "__main__":
    FILE.write_text("".join(f"{line}\n" for line in sorted(promised() | surface())))
