"""The plugin `pulumi-resource-appset-bridge`."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import pulumi
from pulumi.provider import ConstructResult, Provider

from appset_bridge import __version__
from appset_bridge._core.problems import BadInput, Location, Problem, suggestion
from appset_bridge._pulumi.components.hub import Fleet
from appset_bridge._pulumi.package.schema import package_schema
from appset_bridge._pulumi.package.surface import COMPONENTS, FILE_INPUTS, FROM_STACK, Component
from appset_bridge._pulumi.provider.plugin import WIRE, serve
from appset_bridge._pulumi.runtime.outputs import Resolver
from appset_bridge._pulumi.runtime.program import refusing
from appset_bridge._pulumi.runtime.wire import from_wire


class Host(Provider):
    def __init__(self) -> None:
        self.version = __version__

    @cached_property
    def schema(self) -> str:  # type: ignore[override]
        return json.dumps(package_schema())

    def construct(
        self,
        name: str,
        resource_type: str,
        inputs: pulumi.Inputs,
        options: pulumi.ResourceOptions | None = None,
    ) -> ConstructResult:
        component = COMPONENTS[resource_type]
        given = from_wire(json.loads(str(inputs[WIRE])))
        given = {key: value for key, value in given.items() if value is not None}
        at = Location(f'{component.cls.__name__} "{name}"')
        with refusing():
            if faults := list(_faults(component, given, at)):
                raise BadInput(*faults)
            from_stack = _reads_file(given, at)
        arguments = {a.name: given[key] for key, a in component.arguments.items() if key in given}
        arguments |= {"inputs": given.get(FILE_INPUTS)} if from_stack else {}
        make = Fleet.from_stack if from_stack else component.cls
        made = make(name, **arguments, opts=options)
        state = {key: getattr(made, each.name) for key, each in component.results.items()}
        return ConstructResult(made.urn, state)


def _faults(component: Component, given: Mapping[str, Any], at: Location) -> Iterator[Problem]:
    if Path("PulumiPlugin.yaml").exists():
        cause = "Pulumi started the plugin in its own folder, away from the program's files"
        fix = "upgrade Pulumi, or install the package and put pulumi-resource-appset-bridge on PATH"
        yield Problem("directory", at, cause, fix)
    known = [*component.arguments, *([FROM_STACK, FILE_INPUTS] if component.cls is Fleet else [])]
    for key in given.keys() - known:
        fix = suggestion(key, known, "The keys here")
        yield Problem("unknown-key", at.child(key), f'there is no key "{key}" here', fix)
    for key, argument in component.arguments.items():
        if argument.required and key not in given:
            yield Problem("missing-key", at.child(key), f'"{key}" is required', "add it")


def _reads_file(given: Mapping[str, Any], at: Location) -> bool:
    here = at.child(FROM_STACK)
    from_stack = Resolver().resolve(given.get(FROM_STACK, False), here)
    if not isinstance(from_stack, bool):
        raise BadInput(Problem("type", here, "this must be true or false", "write it out"))
    if from_stack and (others := sorted(given.keys() - {FROM_STACK, FILE_INPUTS, "hub"})):
        cause = f"the fleet is read from its file, so {', '.join(others)} would be ignored"
        fix = f"move them to the file; or replace {FROM_STACK} with include: [FILE]"
        raise BadInput(Problem("conflict", here, cause, fix))
    if FILE_INPUTS in given and not from_stack:
        cause = f"{FILE_INPUTS} are for a fleet file, and would be ignored"
        raise BadInput(Problem("conflict", at.child(FILE_INPUTS), cause, f"add {FROM_STACK}: true"))
    return from_stack


def main() -> None:
    serve(Host(), sys.argv[1:])
