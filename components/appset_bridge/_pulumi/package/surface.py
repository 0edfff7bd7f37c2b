"""The inputs and outputs of each component, read from its Python class."""

from __future__ import annotations

import inspect
import typing
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic import BaseModel
from pydantic.alias_generators import to_camel

from appset_bridge._core.names import type_token
from appset_bridge._fleet.spec.cluster import ClusterSpec, DiscoverSpec
from appset_bridge._fleet.spec.fleet import FleetSpec
from appset_bridge._fleet.spec.source import SourceSpec
from appset_bridge._pulumi.components.hub import ApplicationSet, Cluster, ClusterLabels, Fleet
from appset_bridge._pulumi.components.sensitive_values import NamedSecret, SensitiveValues
from appset_bridge._pulumi.components.terraform_state import TerraformState
from appset_bridge._pulumi.private_api import INPUT_TYPE_NAMES

FROM_STACK = "fromStack"  # stands for Fleet.from_stack(), since a package has only constructors
FILE_INPUTS = "inputs"  # its argument
_NOT_INPUTS = ("self", "resource_name", "opts")


@dataclass(frozen=True)
class Property:
    name: str  # in Python
    annotation: Any
    required: bool


@dataclass(frozen=True)
class Component:
    cls: Any
    models: tuple[type[BaseModel], ...]  # the first that has a field of its name describes it

    @cached_property
    def arguments(self) -> dict[str, Property]:
        hints = typing.get_type_hints(self.cls.__init__, localns=INPUT_TYPE_NAMES)
        return {
            to_camel(name): Property(name, hints[name], each.default is each.empty)
            for name, each in inspect.signature(self.cls.__init__).parameters.items()
            if name not in _NOT_INPUTS
        }

    @cached_property
    def results(self) -> dict[str, Property]:
        ours = (base for base in self.cls.__mro__ if base.__module__.startswith("appset_bridge"))
        return {
            to_camel(name): Property(name, annotation, True)
            for base in ours
            for name, annotation in inspect.get_annotations(base, eval_str=True).items()
        }


COMPONENTS = {
    type_token(each.cls.__name__): each
    for each in (
        Component(Fleet, (FleetSpec,)),
        Component(Cluster, (ClusterSpec, FleetSpec)),
        Component(ClusterLabels, (DiscoverSpec, FleetSpec)),
        Component(ApplicationSet, ()),
        Component(SensitiveValues, (NamedSecret,)),
        Component(TerraformState, (SourceSpec,)),
    )
}
