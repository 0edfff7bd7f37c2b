"""Fill in a PromQL query, so that what stands between its quotes stays text."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from appset_bridge._core.marks import Value, first_unknown, transformed
from appset_bridge._core.problems import BadInput, Location, Problem
from appset_bridge._expr.template import Template, compile_parts
from appset_bridge._fleet.inputs import Scope

_HOLE = "\0"  # stands for an expression while the query is scanned
_TOKEN = re.compile(
    r"""#.*|(?P<regex>[=!]~\s*)?(?P<quote>["'`])"""
    r"""(?:(?<=`)[^`]*|(?:\\[\s\S]|(?!(?P=quote))[^\\])*)(?P=quote)?"""
)
_SPECIAL_IN_REGEX = re.compile(r"[\\.+*?()|\[\]{}^$]")
_NUMBER_OR_NAME = re.compile(r"[\w.:]+", re.ASCII)


class _Hole(NamedTuple):
    template: Template
    quote: str | None  # None outside a string, and # in a comment
    is_regex: bool

    @property
    def reads_cluster(self) -> bool:
        return "cluster" in self.template.names

    def filled(self, text: str) -> str | None:
        """None if the text cannot stand here."""
        if self.quote == "#":
            return ""
        if self.quote is None:  # a var may hold a part of the query, and a cluster may not
            return text if not self.reads_cluster or _NUMBER_OR_NAME.fullmatch(text) else None
        if self.is_regex and self.reads_cluster:  # a var may hold a pattern, such as 5..
            text = _SPECIAL_IN_REGEX.sub(r"\\\g<0>", text)
        if self.quote == "`":
            return None if "`" in text else text
        escaped = json.dumps(text, ensure_ascii=False)[1:-1]
        return escaped if self.quote == '"' else escaped.replace('\\"', '"').replace("'", "\\'")


class Query:
    def __init__(self, text: str, at: Location) -> None:
        """The expressions in ``text`` must compile."""
        self._at = at
        parts = compile_parts(text.replace(_HOLE, " "), at)
        outline = "".join(part if isinstance(part, str) else _HOLE for part in parts)
        tokens = list(_TOKEN.finditer(outline))
        self._parts: list[str | _Hole] = []
        position = 0
        for part in parts:
            if isinstance(part, str):
                self._parts.append(part)
            elif token := next((t for t in tokens if t.start() <= position < t.end()), None):
                self._parts.append(_Hole(part, token["quote"] or "#", bool(token["regex"])))
            else:
                self._parts.append(_Hole(part, None, False))
            position += len(part) if isinstance(part, str) else 1

    def evaluate(self, scope: Scope, problems: list[Problem]) -> Value:
        """Raises ``BadInput`` if a value cannot stand in its place."""
        values = [
            part if isinstance(part, str) else part.template.evaluate(scope, problems)
            for part in self._parts
        ]
        unknown = first_unknown(values)
        return transformed(values, self._joined) if unknown is None else unknown

    def _joined(self, texts: Sequence[str]) -> str:
        pieces = []
        for part, text in zip(self._parts, texts, strict=True):
            if (piece := text if isinstance(part, str) else part.filled(text)) is None:
                cause = "a value that is put into this query would be read as PromQL"
                fix = 'put its ${{ }} between double quotes, as in {cluster="${{ cluster.name }}"}'
                raise BadInput(Problem("value", self._at, cause, fix))
            pieces.append(piece)
        return "".join(pieces)
