"""The places in a fleet's files that hold expressions."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

from appset_bridge._core.marks import Value
from appset_bridge._core.problems import Location
from appset_bridge._expr.j2 import J2
from appset_bridge._expr.template import compile_tree, has_expression
from appset_bridge._fleet.explain import Path
from appset_bridge._fleet.inputs import Fragment, Scope

References: TypeAlias = Callable[[Scope | None], list[Path]]


@dataclass(frozen=True, slots=True, eq=False)
class Site:
    """One text with expressions, or one line of a `.j2` file."""

    field: Path  # within its add-on, cluster or fleet file
    at: Location
    references: References  # without a scope, each path ends before a computed key
    is_statement: bool = False  # a condition or a loop of a `.j2` file, which gives no value itself


def sites_in(fragment: Fragment, field: Path = ()) -> Iterator[Site]:
    return _sites(fragment.data, fragment.at, field)


def _sites(data: Value, at: Location, field: Path) -> Iterator[Site]:
    if isinstance(data, str) and has_expression(data):
        yield Site(field, at, compile_tree(data, at).references)
    elif isinstance(data, dict | list):
        for step, item in data.items() if isinstance(data, dict) else enumerate(data):
            for part in (step, item):
                yield from _sites(part, at.child(step), (*field, step))


def lines_of(j2: J2, text: str) -> Iterator[Site]:
    for number, line in enumerate(text.split("\n"), 1):
        if j2.references(number):
            at = Location(j2.file, number)
            yield Site(("values",), at, partial(j2.references, number), "{%" in line)


def overlap(one: Path, other: Path) -> bool:
    """Whether one path is the other, or lies inside it."""
    return all(a == b or str(a) == str(b) for a, b in zip(one, other, strict=False))
