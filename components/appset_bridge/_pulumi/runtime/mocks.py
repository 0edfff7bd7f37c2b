"""Keep a program under `pulumi.runtime.set_mocks` away from every hub and backend."""

from __future__ import annotations

from dataclasses import replace

import pulumi

from appset_bridge._core.marks import Value
from appset_bridge._core.problems import Location
from appset_bridge._project.project import Project
from appset_bridge._pulumi.private_api import is_mocked
from appset_bridge._pulumi.runtime.outputs import Resolver
from appset_bridge._sources.stacks import StackOutOfReach


def isolated_if_mocked(project: Project) -> Project:
    if not is_mocked():
        return project
    return replace(project, isolated=True, live=False, strict=False, read_stack=_mocked_outputs)


def _mocked_outputs(name: str) -> dict[str, Value]:
    """A stack's outputs from a StackReference, which is what tests know how to mock."""
    outputs = Resolver().resolve(pulumi.StackReference(name).outputs, Location(f"stack {name}"))
    if not (isinstance(outputs, dict) and outputs):
        raise StackOutOfReach("the mocks give its StackReference no outputs")
    return outputs
