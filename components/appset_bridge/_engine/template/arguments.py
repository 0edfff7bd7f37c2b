"""Check a function's arguments as Go does, which converts nothing."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

from appset_bridge._engine.golang.values import NilMap, StringMap, type_name
from appset_bridge._engine.run import BYTES_PER_STEP, Rejected, SetEvaluation
from appset_bridge._engine.template.functions.maps import STRING_MAP_FIX

Slots: TypeAlias = list[Any]  # the value of each variable; $ is the first
Expression: TypeAlias = Callable[[Any, Slots], Any]  # of the dot and the slots

# Go tells a null that was just taken from a map or a list from a missing value: only the missing
# one has (missing) fields and passes for a map. Both leave a pipeline as None.
NULL: Any = object()

_GO_TYPES = {
    "str": "string",
    "float": "float64",
    "Map": "map[string]interface {}",
    "Moment": "time.Time",
    "Version": "*semver.Version",
}
_PYTHON_TYPES = {"str": str, "int": int, "bool": bool, "float": float, "Map": dict}


def checked(value: Any, kind: str, function: str) -> Any:
    wanted = _GO_TYPES.get(kind, kind)
    if value is None and kind == "Map":
        return NilMap()
    if value is None or value is NULL:
        fix = "give the parameter a value, or use default"
        raise Rejected(f"{function} needs a {wanted}, and the value is missing or null", fix)
    if type_name(value) != wanted:
        fix = {"str": "pass it through toString", "int": "pass it through int"}.get(kind, "")
        fix = STRING_MAP_FIX if kind == "Map" and type(value) is StringMap else fix
        raise Rejected(f"{function} needs a {wanted}, and got a {type_name(value)}", fix)
    return value


def typed(value: Expression, kind: str, function: str, run: SetEvaluation) -> Expression:
    """The expression as an argument of that kind."""
    expected = _PYTHON_TYPES.get(kind)

    def weighed(dot: Any, slots: Slots) -> Any:
        result = value(dot, slots)
        if type(result) is not str or len(result) > BYTES_PER_STEP:
            run.weigh(result)
        return result

    def exact(dot: Any, slots: Slots) -> Any:
        result = value(dot, slots)
        if type(result) is not expected:
            return checked(result, kind, function)
        if type(result) is str and len(result) > BYTES_PER_STEP:
            run.spend(len(result) // BYTES_PER_STEP // 4)
        return result

    return value if kind == "Any" else weighed if kind == "Deep" else exact
