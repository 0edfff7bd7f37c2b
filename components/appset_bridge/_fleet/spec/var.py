"""The model of a declared var."""

from __future__ import annotations

from typing import Annotated, Any, Literal, TypeAlias

from pydantic import BeforeValidator, Field

from appset_bridge._core.marks import Value
from appset_bridge._core.validation import Model

TypeName: TypeAlias = Literal["string", "number", "integer", "boolean", "array", "object", "null"]


def _as_list(given: Value) -> Value:
    names = given if isinstance(given, list) else [given]
    return ["null" if name is None else name for name in names]  # YAML reads a bare null


_Types: TypeAlias = Annotated[
    list[TypeName],
    Field(min_length=1),
    BeforeValidator(_as_list, json_schema_input_type=TypeName | list[TypeName | None]),
]


class VarSpec(Model):
    """A value that each stack may set in its configuration, under `vars`."""

    type: _Types | None = None
    """One of JSON Schema's names for types, or a list of them. By default, any."""
    default: Any = None
    """For a stack that does not set it. A var with no default is required."""
    description: str | None = None
    """What the var is for."""

    @property
    def is_required(self) -> bool:
        return "default" not in self.model_fields_set


class Vars(Model):
    vars: dict[str, VarSpec] | None = None
    """Declares the vars that a stack may set: ${{ vars.NAME }}. Any other is then an error."""
