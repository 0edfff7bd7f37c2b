"""Turn the models of Argo CD's objects into the engine's shapes, as source code.

The engine could read the models itself, but importing them takes longer than `generate` does.
"""

import types
import typing
from typing import Any

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from appset_bridge._appsets.models import generators
from appset_bridge._appsets.models.application_set import SetSpec
from appset_bridge._argocd.application import NumberOrText

_HEAD = '''\
"""Argo CD's types, in the form in which the engine reads them."""

# Generated from the models by `./dev generate`. Do not edit it.

from appset_bridge._engine.shapes import (
    ANY_JSON, INT_OR_TEXT, JSON_MAP, Field, ListOf, MapOf, Struct, pointer, required,
)
'''
_ROOTS = (
    SetSpec,
    generators.ListGenerator,
    generators.ClusterGenerator,
    generators.GitGenerator,
    generators.DecisionGenerator,
    generators.MergeGenerator,
)
# Where Go's type is not what the field's type and default suggest. {} stands for its plain shape.
_EXCEPTIONS = {
    "SetSpec.templatePatch": "pointer({})",
    "SetSpec.syncPolicy": "{}",
    "SetSpec.strategy": "{}",
    "SetSpec.preservedFields": "{}",
    "Directory.jsonnet": "{}",
    "DrySource.path": "required({})",
    "DrySource.targetRevision": "required({})",
    "ToolParameter.name": "Field({}, keeps_empty=True, always_written=True)",
    "ListGenerator.elements": "ListOf(ANY_JSON)",
}


def fields_module() -> str:
    structs: dict[str, str] = {}  # each after those that it holds

    def shape(kind: Any) -> str:
        origin, arguments = typing.get_origin(kind), typing.get_args(kind)
        if kind == NumberOrText:
            return "INT_OR_TEXT"
        if kind is Any or kind is generators.Generator:  # schema.py says how generators nest
            return "ANY_JSON"
        if origin in (types.UnionType, typing.Union, typing.Annotated):
            return shape(arguments[0])
        if origin is list:
            return f"ListOf({shape(arguments[0])})"
        if origin is dict:
            return "JSON_MAP" if arguments[1] is Any else f"MapOf({shape(arguments[1])})"
        if origin is typing.Literal:
            return "str"
        if issubclass(kind, BaseModel) and kind.__name__ not in structs:
            kind.model_rebuild()
            fields = [field(kind.__name__, info) for info in kind.model_fields.values()]
            structs[kind.__name__] = f"Struct({', '.join(fields)})"
        return str(kind.__name__)

    def field(model: str, info: FieldInfo) -> str:
        usual = (
            "required({})"
            if info.is_required()
            else "pointer({})"
            if info.default is None
            else "{}"
        )
        kind = (
            typing.Annotated[info.annotation, *info.metadata] if info.metadata else info.annotation
        )
        return f"{info.alias}={_EXCEPTIONS.get(f'{model}.{info.alias}', usual).format(shape(kind))}"

    for root in _ROOTS:
        shape(root)
    return _HEAD + "".join(f"{name} = {struct}\n" for name, struct in structs.items())
