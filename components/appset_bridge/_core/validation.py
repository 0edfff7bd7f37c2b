"""Check data against a pydantic model, and turn what it finds into located problems."""

from __future__ import annotations

import typing
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    GetCoreSchemaHandler,
    GetJsonSchemaHandler,
    TypeAdapter,
    ValidationError,
)
from pydantic.alias_generators import to_camel
from pydantic_core import CoreSchema, ErrorDetails, PydanticCustomError, core_schema

from appset_bridge._core.lost_digits import typed_text
from appset_bridge._core.marks import Sensitive, Unknown, Value, kind_of
from appset_bridge._core.problems import BadInput, Location, Problem, Step, suggestion

M = TypeVar("M", bound=BaseModel)

_EXPECTED = {
    "string_type": "text",
    "int_type": "a whole number",
    "float_type": "a number",
    "bool_type": "true or false",
    "list_type": "a list",
    "dict_type": "a map",
    "model_type": "a map",
}
_VERSION_KEYS = ("version", "kubeVersion", "revision", "targetRevision")


class Model(BaseModel):
    """The base class of models for users' files, whose keys are camelCase."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        extra="forbid",
        frozen=True,
        strict=True,
        defer_build=True,
        hide_input_in_errors=True,
    )

    @classmethod
    def __get_pydantic_json_schema__(
        cls, core: CoreSchema, handler: GetJsonSchemaHandler
    ) -> dict[str, Any]:
        from appset_bridge._core.field_docs import field_docs

        schema = handler(core)
        properties = handler.resolve_ref_schema(schema)["properties"]
        for name, text in field_docs(cls).items():
            if info := cls.model_fields.get(name):
                properties[info.alias or name]["description"] = text
        return schema


class Deferred:
    """In ``Annotated``: build a large type's validator only when a file first uses the field."""

    def __get_pydantic_core_schema__(self, source: Any, _: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.no_info_plain_validator_function(
            lambda data: _adapter(source).validate_python(data, strict=True, by_name=False),
            metadata={"deferred": lambda: _adapter(source)},
        )

    def __get_pydantic_json_schema__(
        self, schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> dict[str, Any]:
        inner: Any = schema
        while "deferred" not in inner.get("metadata", {}):  # a later validator wraps ours
            inner = inner["schema"]
        return handler(inner["metadata"]["deferred"]().core_schema)


@cache
def _adapter(annotation: Any) -> TypeAdapter[Any]:
    adapter: TypeAdapter[Any] = TypeAdapter(annotation)
    adapter.rebuild()
    return adapter


class NotKnown(Exception):
    """Raised when the data is valid, but a field that decides what exists is not known yet."""

    def __init__(self, unknown: Unknown, at: Location, data: Value = None) -> None:
        super().__init__(unknown.origin)
        self.data = data  # all that was checked, with bare numbers as text where text is due
        self.unknown = unknown
        self.at = at


def keys_of(model: type[BaseModel]) -> list[str]:
    """A model's keys, as a file spells them."""
    return [info.alias or name for name, info in model.model_fields.items()]


def invalid(code: str, cause: str, fix: str) -> PydanticCustomError:
    """The error for a pydantic validator to raise, which becomes a ``Problem``."""
    return PydanticCustomError("ours", "{cause}", {"code": code, "cause": cause, "fix": fix})


def named(what: str, fault_of: Callable[[str], str | None]) -> AfterValidator:
    """A validator from one of the rules in ``names``."""

    def check(text: str) -> str:
        if fault := fault_of(text):
            raise invalid("name", f'the {what} "{text}" {fault}', f"choose another {what}")
        return text

    return AfterValidator(check)


def sensitive_problem(mark: Sensitive, at: Location, *, helm_values: bool = False) -> Problem:
    fix = "put it under an add-on's secrets:, or add | nonsensitive if it is no secret"
    if helm_values:
        fix += "; for a chart with no existingSecret, set inlineSensitive: true on the add-on"
    cause = f"this comes from {mark.origin}, which is sensitive, and would be stored in clear"
    return Problem("sensitive", at, cause, fix)


def validate(model: type[M], data: Value, at: Location, context: str | None = None) -> M:
    """Validate data against a model.

    Raises ``BadInput`` with every problem, or ``NotKnown`` if the only faults are unknown values. A
    number or boolean in a field that can only be text is taken as it was typed.
    """
    while True:
        try:
            return model.model_validate(data, by_name=False, context=context)
        except ValidationError as error:
            faults = error.errors(include_url=False)
        before = data
        for fault in faults:
            is_number = fault["type"] == "string_type" and isinstance(fault["input"], int | float)
            if is_number and not _is_rounded_version(fault, at):
                data = _as_typed(data, _written_path(data, fault), at)
        if data is not before:
            continue
        if real := [fault for fault in faults if not _only_unknown(fault)]:
            raise BadInput(*_problems(model, data, real, at))
        raise NotKnown(faults[0]["input"], at.child(*_written_path(data, faults[0])), data)


def _is_rounded_version(fault: ErrorDetails, at: Location) -> bool:
    """Whether a program gave a version as a float, where 1.1 may have been typed as 1.10."""
    is_version = any(key in _VERSION_KEYS for key in fault["loc"][-1:])
    return is_version and at.line is None and isinstance(fault["input"], float)


def _only_unknown(fault: ErrorDetails) -> bool:
    return isinstance(fault["input"], Unknown) and fault["type"] != "extra_forbidden"


def _written_path(data: Value, fault: ErrorDetails) -> tuple[Step, ...]:
    """The fault's path, less the steps that a validator added when it expanded a short form."""
    path: list[Step] = []
    for step in fault["loc"]:
        if step in data if isinstance(data, dict) else isinstance(data, list) and type(step) is int:
            data = data[step]
            path.append(step)
    return (*path, fault["loc"][-1]) if fault["type"] == "missing" else tuple(path)


def _as_typed(data: Value, path: tuple[Step, ...], at: Location) -> Value:
    """The data with one scalar turned to text, or the same object if the path leads to none."""
    if not path:
        if not isinstance(data, int | float):
            return data
        return typed_text(data, at)
    changed = _as_typed(data[path[0]], path[1:], at.child(path[0]))
    if changed is data[path[0]]:
        return data
    copy = data.copy()
    copy[path[0]] = changed
    return copy


def _problems(
    model: type[BaseModel], data: Value, faults: list[ErrorDetails], at: Location
) -> Iterator[Problem]:
    misspelt: set[tuple[Step, ...]] = set()
    for fault in sorted(faults, key=lambda fault: fault["type"] == "missing"):
        path, kind, given = fault["loc"], fault["type"], fault["input"]
        here = at.child(*_written_path(data, fault))
        context = fault.get("ctx", {})
        if kind == "ours":
            yield Problem(context["code"], here, context["cause"], context["fix"])
        elif kind == "extra_forbidden":
            keys = _keys_at(model, path[:-1])
            fix = suggestion(str(path[-1]), keys, "The keys here")
            misspelt.update((*path[:-1], key) for key in keys if f'"{key}"?' in fix)
            yield Problem("unknown-key", here, f'there is no key "{path[-1]}" here', fix)
        elif kind == "missing":
            if path not in misspelt:
                yield Problem("missing-key", here, f'"{path[-1]}" is required', "add it")
        elif isinstance(given, Sensitive):
            yield sensitive_problem(given, here)
        elif kind == "string_type" and _is_rounded_version(fault, at):
            cause = "a version must be text, since as a number 1.10 is the same as 1.1"
            yield Problem("type", here, cause, "put it in quotes")
        elif kind in _EXPECTED:
            cause = f"this must be {_EXPECTED[kind]}, but it is {kind_of(given)}"
            yield Problem("type", here, cause, f"give {_EXPECTED[kind]}")
        elif kind == "literal_error":
            yield Problem(
                "choice", here, "this is not one of the choices", f"use {context['expected']}"
            )
        else:
            rule = fault["msg"][0].lower() + fault["msg"][1:]
            yield Problem("value", here, f"this value is not allowed: {rule}", "correct it")


def _keys_at(annotation: Any, path: tuple[Step, ...]) -> list[str]:
    """The keys of the model that stands at a path."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        fields = {info.alias or name: info for name, info in annotation.model_fields.items()}
        if not path:
            return list(fields)
        info = fields.get(str(path[0])) or annotation.model_fields.get(str(path[0]))
        return _keys_at(info.annotation, path[1:]) if info else []
    inner = path[1:] if typing.get_origin(annotation) in (list, dict) else path
    return [key for part in typing.get_args(annotation) for key in _keys_at(part, inner)]
