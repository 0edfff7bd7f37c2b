"""Problems with a user's input: where each one is, its cause and its fix."""

from __future__ import annotations

import difflib
import json
import re
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

from appset_bridge._core.url_logins import without_logins

Step: TypeAlias = str | int

_SIMPLE_KEY = re.compile(r"[A-Za-z_][\w-]*")
_MOST_LISTED = 12
_MOST_ALIKE = 3
_PARTICULARS = re.compile(r'"[^"]*"|\S*\d\S*')


def dotted(path: Iterable[Step]) -> str:
    """Write a path as users would: ``addons.dns.values["a.b"][0]``."""
    text = ""
    for step in path:
        if isinstance(step, str) and _SIMPLE_KEY.fullmatch(step):
            text += f".{step}" if text else step
        else:
            text += f"[{json.dumps(step, ensure_ascii=False)}]"
    return text


@dataclass(slots=True)
class Layout:
    """How one YAML node was written."""

    line: int
    children: dict[Step, Layout] | None = None
    typed: str | None = None  # the text of a bare scalar that was read as a number or boolean
    style: str = ""  # what opens a scalar that is not bare: a quote, | or >
    warnings: tuple[Problem, ...] = ()  # of a manifest: how its text may mislead
    # Of a component's arguments: the paths that Outputs gave, each with whether it is empty.
    outputs: Mapping[tuple[Step, ...], bool] | None = None


@dataclass(frozen=True, slots=True)
class Location:
    """A field in a file. An input with no file has its component's name as ``file``."""

    file: str
    line: int | None = None
    path: tuple[Step, ...] = ()
    layout: Layout | None = field(default=None, compare=False, repr=False)

    def child(self, *steps: Step) -> Location:
        """Go down to a field. One that the file does not hold gets its parent's line."""
        layout, line = self.layout, self.line
        for step in steps:
            layout = layout.children.get(step) if layout and layout.children else None
            if layout:
                line = layout.line
        return Location(self.file, line, self.path + steps, layout)

    @property
    def warnings(self) -> tuple[Problem, ...]:
        """The warnings that the YAML reader raised for the manifest at this location."""
        return self.layout.warnings if self.layout else ()

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


@dataclass(frozen=True, slots=True)
class Problem:
    """One error or warning. Its texts never quote a value that may be sensitive."""

    code: str
    at: Location
    cause: str
    fix: str
    severity: Literal["error", "warning"] = "error"
    clusters: tuple[str, ...] = ()
    subject: str | None = None  # KIND/NAME of the object concerned, for code that needs to know

    def __post_init__(self) -> None:
        for name in ("cause", "fix"):  # any URL that they quote may hold a login
            object.__setattr__(self, name, without_logins(getattr(self, name)))

    def __str__(self) -> str:
        where = f" at {dotted(self.at.path)}" if self.at.path else ""
        noun = "cluster" if len(self.clusters) == 1 else "clusters"
        affected = f" ({noun} {listed(self.clusters)})" if self.clusters else ""
        cause, fix = (text.replace("\n", "\n         ") for text in (self.cause, self.fix))
        return (
            f"{self.at}: {self.severity}[{self.code}]{where}\n"
            f"  cause: {cause}{affected}\n"
            f"  fix:   {fix}"
        )


def warning(code: str, at: Location, cause: str, fix: str) -> Problem:
    return Problem(code, at, cause, fix, "warning")


def arranged(problems: Iterable[Problem]) -> list[Problem]:
    """Sort by position, and fold a problem that several clusters share into one."""
    shared: dict[Problem, dict[str, None]] = {}
    for problem in problems:
        clusters = shared.setdefault(replace(problem, clusters=()), {})
        clusters.update(dict.fromkeys(problem.clusters))
    folded = [replace(problem, clusters=tuple(sorted(names))) for problem, names in shared.items()]
    return sorted(folded, key=lambda problem: (problem.at.file, problem.at.line or 0))


def summarized(problems: Iterable[Problem]) -> list[Problem]:
    """Fold the problems of many clusters that differ only in the names and numbers they quote."""
    groups: dict[Hashable, list[Problem]] = {}
    for index, each in enumerate(problems):
        key: Hashable = index
        if each.clusters:
            wording = _PARTICULARS.sub("", each.cause.replace(each.clusters[0], ""))
            key = (each.code, each.at, each.severity, wording)
        groups.setdefault(key, []).append(each)
    found = []
    for group in groups.values():
        first, clusters = group[0], sorted({name for each in group for name in each.clusters})
        if min(len(group), len(clusters)) <= _MOST_ALIKE:
            found += group
        else:
            cause = f"on {first.clusters[0]}, and likewise on the others: {first.cause}"
            found.append(replace(first, cause=cause, clusters=tuple(clusters)))
    return found


class BadInput(Exception):
    """Every error found in one pass over the input."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        problems = summarized(arranged(self.problems))
        errors = sum(problem.severity == "error" for problem in problems)
        return "\n".join([*map(str, problems), f"{counted(errors, 'error')}. Nothing was changed."])


class Problems:
    """Collects errors and warnings, so that one run can report all of them."""

    def __init__(self) -> None:
        self.errors: list[Problem] = []
        self.warnings: list[Problem] = []

    def add(self, *problems: Problem) -> None:
        self.extend(problems)

    def extend(self, problems: Iterable[Problem]) -> None:
        for problem in problems:
            (self.errors if problem.severity == "error" else self.warnings).append(problem)

    @contextmanager
    def caught(self, cluster: str | None = None) -> Iterator[None]:
        """Record a block's ``BadInput`` and carry on after the block."""
        try:
            yield
        except BadInput as error:
            clusters = () if cluster is None else (cluster,)
            self.extend(replace(p, clusters=p.clusters or clusters) for p in error.problems)

    def check(self) -> None:
        if self.errors:
            raise BadInput(*self.errors)


def printable(text: str) -> str:
    """Escape unprintable characters, which could move the cursor, add a line or reverse text."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Iterable[str], most: int = _MOST_LISTED) -> str:
    every = list(names)
    more = f" and {len(every) - most:,} more" if len(every) > most else ""
    return ", ".join(every[:most]) + more


def suggestion(typed: str, choices: Iterable[str], what: str = "The choices") -> str:
    """The fix for a misspelt name: the nearest choice, then all of them."""
    names = sorted(choices)
    if not names:
        return f"{what} are none; add it, or remove the reference"
    by_lower = {name.lower(): name for name in names}
    near = difflib.get_close_matches(typed.lower(), by_lower, n=1)
    guess = f'did you mean "{by_lower[near[0]]}"? ' if near else ""
    return f"{guess}{what} are {listed(names, 30)}."
