"""Write appset_bridge/inputs.py: a TypedDict for each model that a component's arguments hold."""

import inspect
import json
import keyword
import textwrap
import typing
from collections.abc import Iterable, Iterator
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union

from pydantic import BaseModel, WithJsonSchema
from pydantic_core import PydanticUndefined

from appset_bridge._appsets.models.application_set import ApplicationSet
from appset_bridge._core.field_docs import field_docs
from appset_bridge._core.marks import Sensitive, Unknown
from appset_bridge._fleet.spec.fleet import FleetSpec
from appset_bridge._selectors.schema import SELECTOR_SCHEMA

_SUFFIX = "ArgsDict"
_SELECTOR = f"Selector{_SUFFIX}"
_WIDTH = 88
_JSON_TYPES = {
    "string": "str",
    "integer": "int",
    "number": "float",
    "boolean": "bool",
    "null": "None",
}
_HEAD = '''\
"""The types of the components' nested arguments. A key may be in snake_case or in camelCase."""

# Generated from the fleet file's models by `./dev generate`. Do not edit it.

from __future__ import annotations

from collections.abc import Awaitable, Mapping, Sequence
from typing import Any, Literal, Required, TypeAlias, TypedDict

from pulumi import Input, Output

# Input[T] names T three times. Around each nested TypedDict that multiplies, and mypy then takes
# minutes to word one error. So an Output of a whole nested value is checked only when it runs.
_Nested: TypeAlias = Mapping[str, Any] | Sequence[Any] | None
NestedOutput: TypeAlias = Output[_Nested] | Awaitable[_Nested]


def expression(text: str) -> Any:
    """Lets a `${{ }}` expression stand where the type is not text. It returns the text as it is."""
    return text
'''


def inputs_module() -> str:
    module = _Module()
    for info in FleetSpec.model_fields.values():
        module.choices(info.annotation, info.metadata)
    module.name_of(ApplicationSet)
    return "\n\n".join([_HEAD, _selector(), *(text for _, text in sorted(module.classes.items()))])


class _Module:
    def __init__(self) -> None:
        self.classes: dict[str, str] = {}
        self._names: dict[type[BaseModel], str] = {}

    def name_of(self, model: type[BaseModel]) -> str:
        if model not in self._names:
            package = model.__module__.rpartition(".")[2].title().replace("_", "")
            is_ours = model.__module__.startswith(FleetSpec.__module__.rpartition(".")[0])
            stem = model.__name__.removesuffix("Spec" * is_ours)
            stems = (stem, package + stem)
            free = (stem + _SUFFIX for stem in stems)
            name = self._names[model] = next(n for n in free if n not in self._names.values())
            self.classes[name] = "\n".join(self._lines(model, name)) + "\n"
        return self._names[model]

    def _lines(self, model: type[BaseModel], class_name: str) -> Iterator[str]:
        yield f"class {class_name}(TypedDict, total=False):"
        summary = model.__doc__ or f"The fields of {model.__name__}."
        yield _docstring(inspect.cleandoc(summary).partition("\n\n")[0]) + "\n"
        model.model_rebuild()  # which resolves the names of models that are defined later
        docs = field_docs(model)
        for name, info in model.model_fields.items():
            hint = _input(self.choices(info.annotation, info.metadata))
            key = info.alias or name
            spellings = [each for each in dict.fromkeys([name, key]) if not keyword.iskeyword(each)]
            if info.is_required() and len(spellings) == 1:  # a TypedDict cannot require one of two
                hint = f"Required[{hint}]"
            for spelling in spellings:
                yield f"    {spelling}: {hint}"
                yield _docstring(docs.get(name) or f"Argo CD's `{key}`.")

    def choices(self, annotation: Any, metadata: Iterable[Any] = ()) -> list[str]:
        """The types that a user may write for an annotation, with its short forms."""
        for each in reversed(list(metadata)):
            if isinstance(each, WithJsonSchema) and each.json_schema:
                return _from_json(each.json_schema)
            written = getattr(each, "json_schema_input_type", PydanticUndefined)
            if written is not PydanticUndefined:
                return self.choices(written)
        origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
        if origin is Annotated:
            return self.choices(parts[0], parts[1:])
        if origin in (Union, UnionType):
            marks = (Sensitive, Unknown)  # these come from Outputs
            return [each for part in parts if part not in marks for each in self.choices(part)]
        if origin is Literal:
            return [f"Literal[{', '.join(map(repr, parts))}]"]
        if origin is list:
            return [f"Sequence[{_input(self.choices(parts[0]))}]"]
        if origin is dict:
            return [f"Mapping[str, {_input(self.choices(parts[1]))}]"]
        if isinstance(annotation, type) and issubclass(annotation, BaseModel):
            return [self.name_of(annotation)]
        return [{Sensitive: "str", NoneType: "None"}.get(annotation) or annotation.__name__]


def _from_json(schema: Any) -> list[str]:
    if schema == SELECTOR_SCHEMA:
        return ["str", _SELECTOR, "None"]
    if "anyOf" in schema:
        return [each for choice in schema["anyOf"] for each in _from_json(choice)]
    kinds = schema.get("type", [])
    items = _input(_from_json(schema["items"])) if "items" in schema else "Any"
    hints = _JSON_TYPES | {"array": f"Sequence[{items}]", "object": "Mapping[str, Any]"}
    listed = [kinds] if isinstance(kinds, str) else kinds
    return [hints[kind] for kind in listed] or ["Any"]


def _selector() -> str:
    """The TypedDict of a selector, in the functional syntax because one key is `not`.

    Selectors have only Kubernetes' spelling of their keys.
    """
    fields = (
        f"{json.dumps(key)}: {_input(_from_json(schema))},"
        for key, schema in SELECTOR_SCHEMA["properties"].items()
    )
    definition = f'{_SELECTOR} = TypedDict("{_SELECTOR}", {{{"".join(fields)}}}, total=False)'
    return f'{definition}\n"""A label selector whose parts must all hold."""\n'


def _input(choices: list[str]) -> str:
    ordered = sorted(dict.fromkeys(choices), key="None".__eq__)
    if "Any" in choices:
        return "Any"
    if any(_SUFFIX in choice for choice in choices):
        return " | ".join(["NestedOutput", *ordered])
    return f"Input[{' | '.join(ordered)}]"


def _docstring(text: str) -> str:
    lines = textwrap.wrap(text.replace("\\", "\\\\"), _WIDTH)
    return '    """' + "\n    ".join(lines) + " " * text.endswith('"') + '"""'
