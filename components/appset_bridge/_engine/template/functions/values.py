"""Sprig's defaults, conditions and reflection."""

from __future__ import annotations

from typing import Any

from appset_bridge._engine.golang.values import Object, deep_copy, deep_equal, type_name
from appset_bridge._engine.run import Rejected
from appset_bridge._engine.template.functions.table import Deep, Table

table = Table()


@table.add("default")
def _default(fallback: Any, *given: Any) -> Any:
    return given[0] if given and given[0] else fallback


@table.add("empty")
def _empty(value: Any) -> bool:
    return not value


@table.add("coalesce")
def _coalesce(*values: Any) -> Any:
    return next(filter(None, values), None)


@table.add("all")
def _all(*values: Any) -> bool:
    return all(values)


@table.add("any")
def _any(*values: Any) -> bool:
    return any(values)


@table.add("ternary")
def _ternary(if_true: Any, if_false: Any, condition: bool) -> Any:
    return if_true if condition else if_false


@table.add("fail")
def _fail(message: str) -> Any:
    raise Rejected(message, "give the template what its message asks for")


@table.add("deepCopy", "mustDeepCopy")
def _deep_copy(value: Deep) -> Any:
    if value is None:
        raise Rejected("the value is missing or null")
    return deep_copy(value)


@table.add("deepEqual")
def _deep_equal(left: Deep, right: Deep) -> bool:
    return deep_equal(left, right)


@table.add("typeOf")
def _type_of(value: Any) -> str:
    return type_name(value)


@table.add("typeIs")
def _type_is(name: str, value: Any) -> bool:
    return name == type_name(value)


@table.add("typeIsLike")
def _type_is_like(name: str, value: Any) -> bool:
    return type_name(value) in (name, "*" + name)


@table.add("kindOf")
def _kind_of(value: Any) -> str:
    if isinstance(value, (dict, list)):
        return "map" if isinstance(value, dict) else "slice"
    if isinstance(value, Object):
        return value.kind
    return "invalid" if value is None else type_name(value)


@table.add("kindIs")
def _kind_is(name: str, value: Any) -> bool:
    return name == _kind_of(value)
