"""Argo CD's `helm.parameters`, which Helm applies after every layer of values."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from appset_bridge._core.marks import Manifest, Unknown, Value, same
from appset_bridge._core.problems import Location, Problem, Step, dotted, warning
from appset_bridge._fleet.addons.values import Computed

_Path = tuple[Step, ...]

_STEP = re.compile(r"\[([0-9]{1,4})\]|((?:\\.|[^.\[\\])+)")
_INTEGER = re.compile("0|[-+][0-9]{1,18}|[1-9][0-9]{0,17}")
_WORDS = {"true": True, "false": False, "null": None}
_ABSENT = object()


def parameters_of(source: Manifest | None) -> dict[_Path, Value]:
    """The value that each of a source's parameters gives, by its path in the Helm values."""
    helm = (source or {}).get("helm") or {}
    found: dict[_Path, Value] = {}
    # Helm applies --set, then --set-string, then --set-file.
    for each in sorted(_named(helm.get("parameters")), key=_is_forced):
        found[_path(each["name"])] = _value(each.get("value", ""), _is_forced(each))
    for each in _named(helm.get("fileParameters")):
        found[_path(each["name"])] = Unknown("a file of helm.fileParameters", pending=False)
    return {path: value for path, value in found.items() if path}


def with_parameters(values: Value, source: Manifest | None) -> Value:
    """The values that the chart gets."""
    for path, value in parameters_of(source).items():
        values = _put(values, path, value)
    return values


def overruled_values(computed: Computed, source: Manifest | None) -> Iterator[Problem]:
    """Warn of each value that a parameter replaces with another."""
    for path, value in parameters_of(source).items():
        given = _get(computed.values, path)
        if given is _ABSENT or same(given, value):
            continue
        givers = (each for each in computed.pieces[::-1] if _get(each.data, path) is not _ABSENT)
        at: Location = next(givers, computed.pieces[-1]).at.child(*path)
        cause = f"the add-on's helm parameter {dotted(path)} overrules this value"
        yield warning("overruled-value", at, cause, "keep the value or the parameter, not both")


def _named(given: Value) -> list[Manifest]:
    items = given if isinstance(given, list) else ()
    return [each for each in items if isinstance(each, dict) and type(each.get("name")) is str]


def _is_forced(parameter: Manifest) -> bool:
    return parameter.get("forceString") is True


@lru_cache(maxsize=1024)
def _path(name: str) -> _Path:
    steps = _STEP.findall(name)
    return tuple(int(index) if index else re.sub(r"\\(.)", r"\1", key) for index, key in steps)


def _value(text: Value, is_forced: bool) -> Value:
    if not isinstance(text, str):
        return text
    if text.startswith("{") and text.endswith("}"):
        return [_scalar(item, is_forced) for item in re.split(r"(?<!\\),", text[1:-1])]
    return _scalar(text, is_forced)


def _scalar(written: str, is_forced: bool) -> Value:
    text = re.sub(r"\\(.)", r"\1", written)
    if is_forced:
        return text
    return int(text) if _INTEGER.fullmatch(text) else _WORDS.get(text.lower(), text)


def _get(values: Value, path: _Path) -> Value:
    for step in path:
        if isinstance(step, int):
            values = values[step] if isinstance(values, list) and step < len(values) else _ABSENT
        else:
            values = values.get(step, _ABSENT) if isinstance(values, dict) else _ABSENT
    return values


def _put(values: Value, path: _Path, value: Value) -> Value:
    if not path:
        return value
    step, rest = path[0], path[1:]
    if not isinstance(values, dict | list | str | int | float | None):  # a mark hides its shape
        return values
    if isinstance(step, str):
        entries = values if isinstance(values, dict) else {}
        return entries | {step: _put(entries.get(step), rest, value)}
    items = list(values) if isinstance(values, list) else []
    items += [None] * (step + 1 - len(items))
    items[step] = _put(items[step], rest, value)
    return items
