"""Turn the output of a `.j2` template into data.

Only the template's own text is parsed as YAML. Each value is a placeholder in that text and is
filled in afterwards, so no value can change the YAML's structure.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import NamedTuple

from appset_bridge._core.marks import Sensitive, Value
from appset_bridge._core.problems import BadInput, Layout, Location, Problem, Step
from appset_bridge._core.yaml_read import Document, read_yaml
from appset_bridge._expr.failures import Failure, check_text
from appset_bridge._expr.filters import FILTERS
from appset_bridge._expr.runtime import (
    BROKEN,
    EvaluationState,
    Missing,
    apply,
    build_map,
    concatenate,
)
from appset_bridge._expr.values_file import only_document

# Unicode keeps these two for a program's own use.
_PLACEHOLDER = re.compile("\ufdd0([0-9]{1,7})\ufdd1")


class LiteralText(NamedTuple):
    """The template's own text: one line, or a part of one."""

    text: str
    line: int


class Slot(NamedTuple):
    """A substituted value."""

    value: Value
    line: int
    indent: int | None = None  # the column that `| indent` would give its later lines
    dumped: bool = False  # it is `toyaml | indent`, which in Helm would make structure


@dataclass(frozen=True, slots=True)
class Fragment:
    """A macro's or a block's output. It stays template text until something computes on it."""

    pieces: list[LiteralText | Slot]

    def text(self, run: EvaluationState) -> Value:
        run.charge(len(self.pieces))
        parts = [
            p.text if isinstance(p, LiteralText) else _indented(run, p, 0) for p in self.pieces
        ]
        return concatenate(run, parts)

    def indented(self, width: int, first: bool) -> Fragment:
        pieces: list[LiteralText | Slot] = []
        starts_line = first
        for piece in self.pieces:
            if starts_line and piece[0] != "\n":
                pieces.append(LiteralText(" " * width, piece.line))
            starts_line = isinstance(piece, LiteralText) and piece.text.endswith("\n")
            if isinstance(piece, Slot) and piece.indent is not None:
                piece = piece._replace(indent=piece.indent + width)
            pieces.append(piece)
        return Fragment(pieces)

    def trimmed(self, run: EvaluationState) -> Fragment:
        pieces = self.pieces[:]
        for strip in (str.rstrip, str.lstrip):
            while pieces and isinstance(last := pieces[-1], LiteralText):
                pieces.pop()
                if text := strip(last.text):
                    pieces.append(LiteralText(text, last.line))
                    break
            else:
                if pieces and type(pieces[-1][0]) in (str, Sensitive):
                    edge = apply(run, "trim", partial(_if_text, strip), pieces[-1][0])
                    pieces[-1] = Slot(edge, *pieces[-1][1:])
            pieces.reverse()
        return Fragment(pieces)


def _if_text(change: Callable[[str], str], value: Value) -> Value:
    return change(value) if isinstance(value, str) else value


def source_lines(text: str, line: int) -> list[LiteralText]:
    return [LiteralText(part, line + n) for n, part in enumerate(re.findall(r".*\n|.+", text))]


def _indented(run: EvaluationState, slot: Slot, margin: int) -> Value:
    if slot.indent is None or slot.indent <= margin:
        return slot.value
    return FILTERS["indent"](run, slot.value, slot.indent - margin)


@lru_cache(maxsize=64)
def _parse(text: str, file: str) -> Document:
    """Parse a template's output. Clusters that differ only in their values give the same text."""
    return only_document(read_yaml(text, file), file)


class Filler:
    """Parses a template's output, and puts the values in."""

    def __init__(self, run: EvaluationState, pieces: list[LiteralText | Slot], file: str) -> None:
        self._run, self._file = run, file
        self._slots: list[Slot] = []
        self._margins: list[int] = []  # for each slot, the indentation of its line
        self._lines: list[int] = []  # for each line of output, the template's line
        self._problems: list[Problem] = []
        texts, margin, line = [], 0, None
        for piece in pieces:
            text = (
                piece.text if isinstance(piece, LiteralText) else f"\ufdd0{len(self._slots)}\ufdd1"
            )
            texts.append(text)
            if line is None:
                margin += len(text) - len(text.lstrip(" "))
                line = piece.line if text.strip(" ") else None
            if isinstance(piece, Slot):
                self._slots.append(piece)
                self._margins.append(margin)
            elif text.endswith("\n"):
                self._lines.append(line or piece.line)
                margin, line = 0, None
        self._lines.append(line or (pieces[-1].line if pieces else 1))
        check_text(sum(map(len, texts)))
        self._text = "".join(texts)

    def document(self) -> Document:
        try:
            parsed = _parse(self._text, self._file)
        except BadInput as error:
            raise BadInput(*map(self._relocated, error.problems)) from None
        data, layout = self._fill(parsed.data, parsed.at.layout or Layout(1))
        if self._problems:
            raise BadInput(*self._problems)
        return Document(data, Location(self._file, layout.line, (), layout))

    def _line(self, output_line: int) -> int:
        return self._lines[min(output_line, len(self._lines)) - 1]

    def _relocated(self, problem: Problem) -> Problem:
        line = self._line(problem.at.line or 1)
        for slot in self._slots:
            if slot.dumped and slot.line in (line, self._line(max((problem.at.line or 1) - 1, 1))):
                return _not_structure().problem(Location(self._file, slot.line))
        return replace(problem, at=Location(self._file, line))

    def _fill(self, data: Value, layout: Layout) -> tuple[Value, Layout]:
        self._run.charge(1)
        line, written = self._line(layout.line), layout.children or {}
        if isinstance(data, str):
            return self._scalar(data, layout.style), Layout(line, style=layout.style)
        if isinstance(data, list):
            items = [self._fill(item, written[index]) for index, item in enumerate(data)]
            places: dict[Step, Layout] = {index: place for index, (_, place) in enumerate(items)}
            return [item for item, _ in items], Layout(line, places)
        if not isinstance(data, dict):
            return data, Layout(line, typed=layout.typed)
        entries = [(self._scalar(k, '"'), *self._fill(v, written[k])) for k, v in data.items()]
        filled = build_map(self._run, [(key, item) for key, item, _ in entries])
        places = {key: place for key, _, place in entries} if type(filled) is dict else {}
        return filled, Layout(line, places)

    def _scalar(self, text: str, style: str) -> Value:
        if text.isascii():  # a placeholder is not
            return text
        found = [m for m in _PLACEHOLDER.finditer(text) if int(m[1]) < len(self._slots)]
        if not found:
            return text
        parts: list[Value] = []
        done = 0
        for match in found:
            slot = self._slots[int(match[1])]
            try:
                if not style and slot.dumped:
                    raise _not_structure()
                if not style and match[0] == text:
                    blank = type(slot.value) is Missing  # a sensitive `if` with no `else`
                    return Sensitive(None, slot.value.origin) if blank else slot.value
                parts += [text[done : match.start()], self._spoken(match, style)]
            except Failure as failure:
                self._problems.append(failure.problem(Location(self._file, slot.line)))
                return BROKEN
            done = match.end()
        return concatenate(self._run, [*parts, text[done:]])

    def _spoken(self, match: re.Match[str], style: str) -> Value:
        index = int(match[1])
        slot = self._slots[index]
        if slot.indent is None or style not in ("|", ">"):
            return concatenate(self._run, [slot.value])
        # YAML takes a block's own indentation off every line, so only the rest is in the value.
        line = match.string[match.string.rfind("\n", 0, match.start()) + 1 : match.start()]
        return _indented(self._run, slot, self._margins[index] - len(line) + len(line.lstrip(" ")))


def _not_structure() -> Failure:
    cause = "toyaml | indent gives text, and a substituted value never becomes YAML structure"
    fix = "write key: {{ x }}, which keeps the map or list; for YAML as text, open a block with |"
    return Failure("j2-structure", cause, fix)
