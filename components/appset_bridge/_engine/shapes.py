"""Describe Go structs, and read data into them as the API server and Go do.

A shape is ``str``, ``bool``, ``int``, one of the classes here, or a name below. Data that was
read is what Go would write back: known fields in their declared order, without empty ones.
"""

from __future__ import annotations

from typing import Any, NamedTuple, TypeAlias

from appset_bridge._core.marks import kind_of
from appset_bridge._core.problems import suggestion
from appset_bridge._engine.run import Halt, Path, Rejected

Shape: TypeAlias = Any

ANY_JSON = "any JSON"
JSON_MAP = "a map"
INT_OR_TEXT = "a whole number or text"
_WANTED = {str: "text", bool: "true or false", int: "a whole number"}


class ListOf(NamedTuple):
    item: Shape


class MapOf(NamedTuple):
    item: Shape


class Field(NamedTuple):
    shape: Shape
    keeps_empty: bool = False
    always_written: bool = False
    required: bool = False


def required(shape: Shape) -> Field:
    return Field(shape, keeps_empty=True, always_written=True, required=True)


def pointer(shape: Shape) -> Field:
    """A Go pointer field, which is written whenever it is given, even as ``false`` or ``{}``."""
    return Field(shape, keeps_empty=True)


class Struct:
    def __init__(self, **fields: Shape) -> None:
        self.fields = {name: f if isinstance(f, Field) else Field(f) for name, f in fields.items()}
        self.by_lower_case = {name.lower(): name for name in fields}

    def having(self, **fields: Shape) -> Struct:
        """The same, with these fields added or replaced."""
        return Struct(**{**self.fields, **fields})


def zero(shape: Shape) -> Any:
    if isinstance(shape, Struct):
        return {name: zero(f.shape) for name, f in shape.fields.items() if f.always_written}
    if isinstance(shape, (ListOf, MapOf)):
        return [] if isinstance(shape, ListOf) else {}
    return shape() if shape in _WANTED else 0 if shape is INT_OR_TEXT else None


class Reader:
    """Reads as Go's JSON decoder does, or with ``stored`` as the API server does.

    The API server insists on required fields and drops nulls. Go matches keys in any case.
    """

    def __init__(self, *, stored: bool = False) -> None:
        self._stored = stored
        self.errors: list[Rejected] = []
        self.unknown: list[Halt] = []

    def strictly(self, shape: Shape, data: Any, path: Path = ()) -> Any:
        value = self.read(shape, data, path)
        if self.errors:
            raise self.errors[0]
        return value

    def read(self, shape: Shape, data: Any, path: Path = ()) -> Any:
        if type(data) is shape or shape is ANY_JSON:
            return data
        if isinstance(data, dict):
            if isinstance(shape, Struct):
                return self._struct(shape, data, path)
            if isinstance(shape, MapOf):
                return {
                    key: item
                    if type(item) is shape.item
                    else self.read(shape.item, item, (*path, key))
                    for key, item in data.items()
                    if item is not None or not self._stored
                }
            if shape is JSON_MAP:
                return data
        if isinstance(data, list) and isinstance(shape, ListOf):
            return [self.read(shape.item, item, (*path, i)) for i, item in enumerate(data)]
        if shape is INT_OR_TEXT and type(data) in (int, str):
            return data
        if shape in (int, INT_OR_TEXT) and type(data) is float and data.is_integer():
            return int(data)
        if data is not None or self._stored:
            wanted = {Struct: JSON_MAP, MapOf: JSON_MAP, ListOf: "a list"}.get(type(shape))
            wanted = wanted or _WANTED.get(shape, shape)
            quoting = shape is str and not isinstance(data, list)
            fix = "put the value in quotes" if quoting else f"write {wanted}"
            self.errors.append(Rejected(f"this must be {wanted}, not {kind_of(data)}", fix, path))
        return zero(shape)

    def _struct(self, shape: Struct, data: dict[str, Any], path: Path) -> dict[str, Any]:
        if not data.keys() <= shape.fields.keys():
            data = self._known(shape, data, path)
        result = {}
        for name, field in shape.fields.items():
            if (item := data.get(name)) is not None:
                value = self.read(field.shape, item, (*path, name))
                if value or field.keeps_empty:
                    result[name] = value
            elif field.always_written:
                if field.required and self._stored:
                    self.errors.append(Rejected(f'"{name}" is missing', "add it", path))
                result[name] = zero(field.shape)
        return result

    def _known(self, shape: Struct, data: dict[str, Any], path: Path) -> dict[str, Any]:
        known = {key: item for key, item in data.items() if key in shape.fields}
        for key in sorted(data.keys() - known.keys()):
            name = None if self._stored else shape.by_lower_case.get(key.lower())
            if name is None:
                fix = suggestion(key, shape.fields, "The fields") if self._stored else "remove it"
                self.unknown.append(Halt("Argo CD ignores this field", fix, (*path, key)))
            elif isinstance(data[key], dict) and isinstance(known.get(name), dict):
                known[name] = data[key] | known[name]
            else:
                known.setdefault(name, data[key])
        return known
