"""Read a Terraform state in a Pulumi program."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pulumi
from pulumi import Input, ResourceOptions

from appset_bridge._core.marks import Unknown, Value, first_sensitive, map_leaves
from appset_bridge._core.names import type_token
from appset_bridge._core.problems import BadInput, Location, Problem, Problems, suggestion
from appset_bridge._fleet.build import load_sources
from appset_bridge._fleet.inputs import Fragment
from appset_bridge._project.project import Project
from appset_bridge._pulumi.components.hub import ListOf, Map, given
from appset_bridge._pulumi.runtime.mocks import isolated_if_mocked
from appset_bridge._pulumi.runtime.outputs import Resolver, Verbatim, as_input, unknown_output
from appset_bridge._pulumi.runtime.program import claim_of, refusing, stack_config, warn


class TerraformState(pulumi.ComponentResource):
    """One state: a file, a working directory or a URL, as in a fleet's `sources`.

    It stores nothing, so only the values that the program passes on enter Pulumi's state.
    """

    outputs: Mapping[str, Any]
    """Plain dicts and lists to loop over, whose sensitive leaves are secret Outputs."""
    nonsensitive_outputs: Mapping[str, Any]
    """Those with no sensitive part. In other languages, one secret makes `outputs` secret."""

    def __init__(
        self,
        resource_name: str,
        address: Input[str],
        *,
        workspace: Input[str] | None = None,
        sensitive: ListOf[str] = None,
        nonsensitive: ListOf[str] = None,
        passphrase: Input[str] | None = None,
        backend: Map = None,
        opts: ResourceOptions | None = None,
    ) -> None:
        opts = opts or ResourceOptions()
        self._at = Location(f'TerraformState "{resource_name}"')
        fields = given(
            terraform=address,
            workspace=workspace,
            sensitive=sensitive,
            nonsensitive=nonsensitive,
            passphrase=passphrase,
            backend=backend,
        )
        with refusing():
            config, problems = stack_config(), Problems()
            claim = claim_of(type_token("TerraformState"), resource_name, opts)
            fragment = Fragment(Resolver(escape=True).resolve(fields, self._at), self._at)
            project = isolated_if_mocked(Project(Path.cwd(), config, claim, strict=True))
            sources, _ = load_sources({resource_name: fragment}, config.scope, project, problems)
            problems.check()
            self._state = sources[resource_name]
            outputs = self._part("outputs")
        warn(problems.warnings)
        super().__init__(type_token("TerraformState"), resource_name, None, opts)
        self.outputs = _for_program(outputs)
        if not isinstance(outputs, Unknown):
            outputs = {key: item for key, item in outputs.items() if first_sensitive(item) is None}
        self.nonsensitive_outputs = _for_program(outputs)
        self.register_outputs({})

    def output(self, name: str) -> pulumi.Output[Any]:
        """One output, which is secret if any part of it is. A misspelt name is an error."""
        return self._item("outputs", name)

    def resource(self, address: str) -> pulumi.Output[Any]:
        """The attributes of a resource, such as ``module.net.aws_subnet.a["x"]``."""
        return self._item("resources", address)

    def _part(self, key: str) -> Mapping[str, Value] | Unknown:
        if isinstance(self._state, Unknown):
            return self._state
        if set(self._state) != {"outputs", "resources"}:
            cause = "the address has a *, which gives several states"
            raise BadInput(Problem("glob", self._at, cause, "make one TerraformState for each"))
        part: Mapping[str, Value] | Unknown = self._state[key]
        return part

    def _item(self, key: str, name: str) -> pulumi.Output[Any]:
        with refusing():
            part = self._part(key)
            if isinstance(part, Unknown):
                return unknown_output()
            if name not in part:
                cause = f'the state has no {key.removesuffix("s")} "{name}"'
                fix = suggestion(name, part, f"Its {key}")
                raise BadInput(Problem(f"unknown-{key.removesuffix('s')}", self._at, cause, fix))
            return pulumi.Output.from_input(as_input(part[name]))


def _for_program(value: Value) -> Any:
    return map_leaves(
        as_input(value), lambda x: Verbatim(x) if isinstance(x, str) and "${{" in x else x
    )
