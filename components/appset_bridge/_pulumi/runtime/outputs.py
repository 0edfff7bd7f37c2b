"""Convert between Pulumi's secret and unknown Outputs and our sensitive and unknown values."""

from __future__ import annotations

import inspect
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum, auto
from os import PathLike, fspath
from typing import Any

import pulumi

from appset_bridge._core.emptiness import Path, is_empty
from appset_bridge._core.marks import (
    JsonText,
    Sensitive,
    Unknown,
    Value,
    first_sensitive,
    first_unknown,
    map_leaves,
    revealed,
)
from appset_bridge._core.problems import BadInput, Location, Problem, dotted
from appset_bridge._pulumi.private_api import is_mocked, is_unknown, output_of, read_output, wait

_DEEPEST = 100


class _Origin(IntEnum):
    """Where a value stands. An inner Output can raise this, and never lower it."""

    PROGRAM = auto()
    OUTPUT = auto()
    SECRET = auto()


class Verbatim(str):
    """Text that was read as data, so a ${{ in it is no expression."""

    __slots__ = ()


@dataclass
class Resolver:
    """Waits for the Outputs in a component's arguments, and notes the resources behind them."""

    escape: bool = False  # whether the result will be searched for ${{ }}
    dependencies: set[pulumi.Resource] = field(default_factory=set)
    outputs: dict[Path, bool] = field(default_factory=dict)  # where each is, and if it is empty
    _problems: list[Problem] = field(default_factory=list, init=False)

    def resolve(self, value: Any, at: Location) -> Value:
        """The value with its Outputs resolved. Raises ``BadInput`` for parts that are not data."""
        resolved = wait(self._resolve(value, at, _Origin.PROGRAM))
        if self._problems:
            raise BadInput(*self._problems)
        return resolved

    async def _resolve(self, value: Any, at: Location, origin: _Origin) -> Value:
        if len(at.path) > _DEEPEST:
            cause = f"this holds itself, or is nested more than {_DEEPEST} deep"
            here = replace(at, path=at.path[:4])
            raise BadInput(Problem("too-deep", here, cause, "give a flatter value"))
        if isinstance(value, pulumi.Output) or inspect.isawaitable(value):
            resolved = await self._output(value, at, origin)
            self.outputs[at.path] = is_empty(resolved)
            return resolved
        if isinstance(value, Mapping):
            return await self._map(value, at, origin)
        if isinstance(value, list | tuple):
            return [await self._resolve(v, at.child(n), origin) for n, v in enumerate(value)]
        if is_unknown(value):
            leaf: Value = Unknown(f"the Output at {dotted(at.path)}")
        elif origin is _Origin.SECRET and isinstance(value, str):
            leaf = str.__str__(value)  # what is sensitive is never searched for expressions
        else:
            leaf = self._leaf(value, at, origin)
        secret = origin is _Origin.SECRET
        return Sensitive(leaf, f"the secret Output at {dotted(at.path)}") if secret else leaf

    async def _output(self, output: Any, at: Location, origin: _Origin) -> Value:
        if not isinstance(output, pulumi.Output):
            return await self._resolve(await output, at, max(origin, _Origin.OUTPUT))
        state = await read_output(output)
        self.dependencies |= state.resources
        own = _Origin.SECRET if state.is_secret else _Origin.OUTPUT
        return await self._resolve(state.content, at, max(origin, own))

    async def _map(self, value: Mapping[Any, Any], at: Location, origin: _Origin) -> Value:
        if not all(isinstance(key, str) for key in value):
            fix = "make each key a str; for keys from an Output, build the map inside .apply()"
            self._problems.append(Problem("type", at, "a key of this map is not text", fix))
            return {}
        # Pulumi sends a map's keys in another order on each run.
        keys = value if origin is _Origin.PROGRAM else sorted(value)
        return {
            self._leaf(key, at, origin): await self._resolve(value[key], at.child(key), origin)
            for key in keys
        }

    def _leaf(self, value: Any, at: Location, origin: _Origin) -> Value:
        is_data = origin is not _Origin.PROGRAM or isinstance(value, Verbatim)
        match value:
            case str():
                text = str.__str__(value)
                return text.replace("${{", "$${{") if self.escape and is_data else text
            case None | bool():
                return value
            case int():
                return int(value)
            case float() if math.isfinite(value):
                return whole(value) if is_data else value
            case PathLike():
                return self._leaf(fspath(value), at, origin)
            case float():
                what = "an infinite number or NaN"
            case pulumi.Resource():
                what = "a resource"
            case _:
                what = f"a value of type {type(value).__name__}"
        fix = "give text, a number, a boolean, a list, a map, or an Output of one"
        self._problems.append(Problem("type", at, f"{what} cannot be used here", fix))
        return None


def whole(number: float) -> int | float:
    """A whole number as an int, since Pulumi carries every number as a float."""
    return int(number) if number.is_integer() and abs(number) <= 2**53 else number


def as_input(value: Value) -> Any:
    """Marked data as a resource's input."""
    return map_leaves(value, _leaf_as_input)


def _leaf_as_input(leaf: Value) -> Any:
    if not isinstance(leaf, Sensitive | Unknown | JsonText):
        return leaf
    secret = first_sensitive(leaf) is not None
    if first_unknown(leaf) is not None:
        return unknown_output(secret=secret)
    return pulumi.Output.secret(revealed(leaf)) if secret else revealed(leaf)


def unknown_output(*, secret: bool = False) -> pulumi.Output[Any]:
    if not (pulumi.runtime.is_dry_run() or is_mocked()):  # it would be written as an empty value
        raise pulumi.RunError("a value is still unknown during the update, so it cannot be written")
    return output_of(pulumi.UNKNOWN, secret=secret)
