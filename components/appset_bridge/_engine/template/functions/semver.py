"""Sprig's versions and constraints, with the meaning that Masterminds/semver gives them."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from appset_bridge._engine.golang.values import Object, Uint64
from appset_bridge._engine.run import Rejected, SetEvaluation
from appset_bridge._engine.template.functions.table import Table
from appset_bridge._engine.versions import Behaviour

table = Table()

_LABELS = r"[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*"
_VERSION = (
    rf"v?([0-9]{{1,40}})(?:\.([0-9]{{1,40}}))?(?:\.([0-9]{{1,40}}))?"
    rf"(?:-({_LABELS}))?(?:\+({_LABELS}))?"
)
_PATTERN = rf"v?[0-9xX*]+(?:\.[0-9xX*]+){{0,2}}(?:-{_LABELS})?(?:\+{_LABELS})?"
_TERM = rf"(!=|>=|=>|<=|=<|~>|[=><~^]|)\s*+({_PATTERN})"
_LEADING_ZERO = r"(?<![-+.\w])v?(?:[0-9]+\.){0,2}0[0-9]"
_WILDCARDS = ("x", "X", "*")


class Version(Object):
    type_name = "*semver.Version"
    kind = "ptr"

    def __init__(self, text: str) -> None:
        found = re.fullmatch(_VERSION, text)
        if found is None or re.search(r"(^|\.)0[0-9]+(\.|$)", found[4] or ""):
            raise Rejected("the text is not a semantic version")
        self.numbers = tuple(int(part or 0) for part in found.groups()[:3])
        if max(self.numbers) >= 2**64:
            raise Rejected("a part of the version is too large")
        self.prerelease, self.build, self.original = found[4] or "", found[5] or "", text

    def __str__(self) -> str:
        suffixes = (mark + text for mark, text in (("-", self.prerelease), ("+", self.build)))
        return ".".join(map(str, self.numbers)) + "".join(s for s in suffixes if s[1:])

    @property
    def rank(self) -> tuple[Any, ...]:
        labels = self.prerelease.split(".") if self.prerelease else []
        ranks = [(0, len(label), label) if label.isdigit() else (1, 0, label) for label in labels]
        return self.numbers, not labels, ranks

    def _next(self, *numbers: int) -> Version:
        return Version("v" * self.original.startswith("v") + ".".join(map(str, numbers)))

    def Major(self) -> Uint64:
        return Uint64(self.numbers[0])

    def Minor(self) -> Uint64:
        return Uint64(self.numbers[1])

    def Patch(self) -> Uint64:
        return Uint64(self.numbers[2])

    def Prerelease(self) -> str:
        return self.prerelease

    def Metadata(self) -> str:
        return self.build

    def Original(self) -> str:
        return self.original

    def String(self) -> str:
        return str(self)

    def IncMajor(self) -> Version:
        return self._next(self.numbers[0] + 1, 0, 0)

    def IncMinor(self) -> Version:
        return self._next(self.numbers[0], self.numbers[1] + 1, 0)

    def IncPatch(self) -> Version:
        return self._next(*self.numbers[:2], self.numbers[2] + (not self.prerelease))

    def Compare(self, other: Version) -> int:
        return (self.rank > other.rank) - (self.rank < other.rank)

    def Equal(self, other: Version) -> bool:
        return self.rank == other.rank

    def LessThan(self, other: Version) -> bool:
        return self.rank < other.rank

    def LessThanEqual(self, other: Version) -> bool:
        return self.rank <= other.rank

    def GreaterThan(self, other: Version) -> bool:
        return self.rank > other.rank

    def GreaterThanEqual(self, other: Version) -> bool:
        return self.rank >= other.rank


class _Term(NamedTuple):
    operator: str
    bound: Version  # with zeros for the parts that are left out
    given: int  # how many of the three numbers are written

    @classmethod
    def parse(cls, operator: str, pattern: str) -> _Term:
        core, dash, prerelease = pattern.removeprefix("v").partition("+")[0].partition("-")
        parts = core.split(".")
        given = next((i for i, part in enumerate(parts) if part in _WILDCARDS), len(parts))
        bound = Version(".".join(parts[:given] or ["0"]) + dash + prerelease)
        return cls(
            {"=>": ">=", "=<": "<=", "~>": "~", "": "="}.get(operator, operator), bound, given
        )

    def admits(self, version: Version) -> bool:
        order, given = version.Compare(self.bound), self.given
        ours, theirs = self.bound.numbers, version.numbers
        match self.operator:
            case ">=":
                return order >= 0
            case "<":
                return order < 0
            case ">":
                return theirs[:given] > ours[:given] if given in (1, 2) else order > 0
            case "<=":
                width = 1 if given == 1 else 2
                return order <= 0 if given == 3 else theirs[:width] <= ours[:width]
            case "!=" if given in (1, 2):
                other_prerelease = given == 2 and version.prerelease != self.bound.prerelease
                return theirs[:given] != ours[:given] or other_prerelease
            case "!=":
                return order != 0
            case "=" if given == 3:
                return order == 0
            case "^":
                width = 1 if ours[0] or given == 1 else 2 if ours[1] or given == 2 else 3
            case _:
                width = given if given in (1, 2) else 2 if any(ours) else 0
        return order >= 0 and theirs[:width] == ours[:width]


def _alternatives(constraint: str) -> list[list[_Term]]:
    ranged = re.sub(rf"\s*({_PATTERN})\s+-\s+({_PATTERN})\s*", r">= \1, <= \2 ", constraint)
    groups = ranged.split("||")
    if not all(re.fullmatch(rf"\s*{_TERM}(?:(?:\s*,\s*|\s+){_TERM})*+\s*", g) for g in groups):
        raise Rejected("the text is not a version constraint")
    return [[_Term.parse(*term) for term in re.findall(_TERM, group)] for group in groups]


@table.add("semver")
def _semver(run: SetEvaluation, text: str) -> Version:
    _check_leading_zeros(run, text)
    return Version(text)


@table.add("semverCompare")
def _compare(run: SetEvaluation, constraint: str, text: str) -> bool:
    _check_leading_zeros(run, f"{constraint} {text}")
    return satisfies(constraint, text)


def _check_leading_zeros(run: SetEvaluation, text: str) -> None:
    if re.search(_LEADING_ZERO, text) and run.is_before(Behaviour.V3_2):
        raise Rejected("before Argo CD 3.2, no number in a version may start with 0")


def satisfies(constraint: str, text: str) -> bool:
    alternatives, version = _alternatives(constraint), Version(text)
    return any(
        (not version.prerelease or any(term.bound.prerelease for term in terms))
        and all(term.admits(version) for term in terms)
        for terms in alternatives
    )
