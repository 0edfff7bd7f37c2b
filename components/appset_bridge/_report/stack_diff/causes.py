"""Name the var, the output or the line that gives a field another value in another stack."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile

from appset_bridge._core.marks import Value, same
from appset_bridge._core.problems import Location, dotted
from appset_bridge._fleet.addons.values import Piece
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.explain import ABSENT, Explained, Origin, Path
from appset_bridge._report.stack_diff.fields import origin_of

_IDENTITY = ("cluster.name", "cluster.nameNormalized")


@dataclass(frozen=True, slots=True)
class Stack:
    name: str
    bundle: Bundle
    own_vars: Value  # without the defaults
    vars_at: Location

    def var_at(self, path: Path) -> Location:
        if path and isinstance(self.own_vars, dict) and path[0] not in self.own_vars:
            if path[0] in (self.bundle.settings.vars or ()):
                return self.bundle.at.child("vars", path[0], "default", *path[1:])
            return Location(f"not set in {self.name}")
        return self.vars_at.child(*path)


@dataclass(frozen=True, slots=True)
class Cause:
    """An input that differs, or with no name the lines that differ."""

    name: str | None
    places: tuple[Location | None, Location | None] = (None, None)  # one for each stack

    @property
    def is_cluster_name(self) -> bool:
        return self.name in _IDENTITY


class Causes:
    def __init__(self, stacks: tuple[Stack, Stack]) -> None:
        self._stacks = stacks

    def of_field(self, one: Explained, other: Explained, path: Path) -> list[Cause]:
        found = list(self.between(origin_of(one, path), origin_of(other, path)))
        if path[0] == "values" and not any(cause.name for cause in found):
            found += self._conditions(one, other, path[1:])
            found += self._missing_keys(one, other, path[1:])
        return found

    def _missing_keys(self, one: Explained, other: Explained, path: Path) -> Iterator[Cause]:
        """What differs in an expression whose map has the key in only one of the stacks."""
        places = [{piece.at: n for n, piece in enumerate(side.pieces)} for side in (one, other)]
        for piece in _givers((one, other), path):
            if piece.written is not None and all(piece.at in each for each in places):
                first, second = (each[piece.at] for each in places)
                yield from self.between(one.in_piece(first, path), other.in_piece(second, path))

    def _conditions(self, one: Explained, other: Explained, path: Path) -> Iterator[Cause]:
        """What differs in the conditions of a `.j2` file that gives the value in either stack."""
        givers = _givers((one, other), path)
        for j2 in {piece.j2.file: piece.j2 for piece in givers if piece.j2}.values():
            lines = (one.addon.context.inputs.text(j2.file) or "").split("\n")
            for number, line in enumerate(lines, 1):
                if "{%" in line:
                    reads = (
                        side.read_by(j2.references(number, side.scope)) for side in (one, other)
                    )
                    for pair in zip(*reads, strict=False):
                        yield from self.between(*pair)

    def between(self, one: Origin | None, other: Origin | None) -> Iterator[Cause]:
        one, other = (None if o and o.at and o.written is ABSENT else o for o in (one, other))
        if one is None or other is None or _line(one) != _line(other):
            if one or other:
                yield Cause(None, (one.at if one else None, other.at if other else None))
        elif one.at is None:
            yield from self._inputs(one, other)
        else:
            for pair in zip(one.reads, other.reads, strict=False):
                yield from self._reads(*pair)

    def _reads(self, one: Origin, other: Origin) -> Iterator[Cause]:
        if one.name[0] != "cluster" or other.name[0] != "cluster":
            yield from self.between(one, other)
        elif not same(one.value, other.value):
            yield Cause(dotted(_shared(one.name, other.name)), (one.at, other.at))
            is_name = dotted(one.name) in _IDENTITY
            yield from () if is_name else (c for c in self.between(one, other) if _is_var(c))

    def _inputs(self, one: Origin, other: Origin) -> Iterator[Cause]:
        if same(one.value, other.value):
            return
        name = dotted(_shared(one.name, other.name))
        if one.name[0] == other.name[0] == "vars":
            first, second = self._stacks
            yield Cause(name, (first.var_at(one.name[1:]), second.var_at(other.name[1:])))
        else:
            yield Cause(name or None)


def _givers(sides: Iterable[Explained], path: Path) -> list[Piece]:
    return [side.pieces[n] for side in sides if (n := side.giver(path)) is not None]


def _line(origin: Origin) -> tuple[str, int | None] | None:
    return (origin.at.file, origin.at.line) if origin.at else None


def _shared(one: Path, other: Path) -> Path:
    pairs = takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))
    return tuple(step for step, _ in pairs)


def _is_var(cause: Cause) -> bool:
    return bool(cause.name and cause.name.startswith("vars"))
