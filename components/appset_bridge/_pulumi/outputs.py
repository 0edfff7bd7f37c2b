"""Between Pulumi's Outputs and our marks: secret is sensitive, and unknown is unknown."""

from __future__ import annotations

import asyncio
import inspect
from collections.abc import Awaitable, Mapping
from dataclasses import dataclass, field
from os import PathLike, fspath
from typing import Any, TypeVar

import pulumi
from pulumi.output import UNKNOWN
from pulumi.output import Unknown as UnknownOutput
from pulumi.runtime.sync_await import _sync_await

from appset_bridge._core.marks import (
    JsonText,
    Sensitive,
    Unknown,
    Value,
    first_sensitive,
    first_unknown,
    map_leaves,
    mark_sensitive,
    revealed,
)
from appset_bridge._core.problems import BadInput, Location, Problem, dotted

T = TypeVar("T")


class Verbatim(str):
    """Text that was read as data, so a ${{ in it is no expression."""

    __slots__ = ()


def wait(awaitable: Awaitable[T]) -> T:
    """Block as Pulumi's own invokes do, so that a component can refuse before it registers."""
    return _sync_await(awaitable)


@dataclass
class Resolver:
    """Waits for the Outputs in a component's arguments, and notes the resources behind them."""

    escape: bool = False  # whether the result will be searched for ${{ }}
    dependencies: set[pulumi.Resource] = field(default_factory=set)

    def resolve(self, value: Any, at: Location) -> Value:
        return wait(self._resolve(value, at, verbatim=False))

    async def _resolve(self, value: Any, at: Location, *, verbatim: bool) -> Value:
        if isinstance(value, pulumi.Output):
            return await self._output(value, at)
        if isinstance(value, str):
            literal = self.escape and (verbatim or isinstance(value, Verbatim))
            return str.replace(value, "${{", "$${{") if literal else str.__str__(value)
        if isinstance(value, float) and verbatim and value.is_integer() and abs(value) <= 2**53:
            return int(value)  # Pulumi carries every number as a float
        if value is None or isinstance(value, int | float):
            return value
        if isinstance(value, UnknownOutput):
            return Unknown(f"the Output at {dotted(at.path)}")
        if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
            return {
                await self._resolve(key, at, verbatim=verbatim): await self._resolve(
                    item, at.child(key), verbatim=verbatim
                )
                for key, item in value.items()
            }
        if isinstance(value, list | tuple):
            return [
                await self._resolve(v, at.child(n), verbatim=verbatim) for n, v in enumerate(value)
            ]
        if isinstance(value, PathLike):
            return fspath(value)
        if inspect.isawaitable(value):
            return await self._resolve(await value, at, verbatim=True)
        cause = f"a {type(value).__name__} cannot be used here"
        fix = "give text, a number, a boolean, a list, a map with text keys, or an Output of one"
        raise BadInput(Problem("type", at, cause, fix))

    async def _output(self, output: pulumi.Output[Any], at: Location) -> Value:
        self.dependencies |= await output.resources()
        content = await output.future(with_unknowns=True)
        secret = await output.is_secret()
        # What is sensitive is never searched for expressions, so it needs no escape.
        resolver = Resolver(dependencies=self.dependencies) if secret else self
        value = await resolver._resolve(content, at, verbatim=True)
        if not await output.is_known() and first_unknown(value) is None:
            value = await self._resolve(UNKNOWN, at, verbatim=True)
        return mark_sensitive(value, f"the secret Output at {dotted(at.path)}") if secret else value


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
    if not pulumi.runtime.is_dry_run():  # Pulumi would write it as an empty value
        raise pulumi.RunError("a value is still unknown during the update, so it cannot be written")

    def done(result: T) -> asyncio.Future[T]:
        future: asyncio.Future[T] = asyncio.get_event_loop().create_future()
        future.set_result(result)
        return future

    return pulumi.Output(set(), done(UNKNOWN), done(False), done(secret))
