"""The syntax tree of a Go template."""

from __future__ import annotations

from typing import NamedTuple, TypeAlias


class Constant(NamedTuple):
    value: str | bool | None


class Number(NamedTuple):
    """A number literal in each form that it can take, since its use decides its type."""

    natural: int | float | None  # None: too large for an int
    integer: int | None
    real: float


class Dot(NamedTuple):
    pass


class Variable(NamedTuple):
    name: str


class Identifier(NamedTuple):
    name: str


class Fields(NamedTuple):
    receiver: Operand
    names: tuple[str, ...]


class Pipeline(NamedTuple):
    commands: tuple[tuple[Operand, ...], ...]
    variables: tuple[str, ...] = ()
    assigns: bool = False  # = rather than :=


class Control(NamedTuple):
    keyword: str  # if, with or range
    pipeline: Pipeline
    body: Body
    otherwise: Body
    size: int  # characters of source, as a measure of work


class Jump(NamedTuple):
    keyword: str  # break or continue


class Include(NamedTuple):
    name: str
    pipeline: Pipeline | None


Operand: TypeAlias = Constant | Number | Dot | Variable | Identifier | Fields | Pipeline
Statement: TypeAlias = str | Pipeline | Control | Jump | Include
Body: TypeAlias = tuple[Statement, ...]
