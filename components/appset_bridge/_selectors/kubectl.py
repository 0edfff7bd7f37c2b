"""The string form of a selector, with the grammar of ``kubectl -l``."""

import re
from typing import NamedTuple

from appset_bridge._core.problems import BadInput, Location, Problem
from appset_bridge._selectors.dialect import Dialect, shortened
from appset_bridge._selectors.selector import LabelRule, NumberRule, whole_number

FORMS = "key=value, key!=value, key in (a,b), key notin (a,b), key and !key, joined by commas"

_SYMBOL = r"==|!=|[=!(),<>]"
_LETTER = r"[^=!(),<> \t\r\n]"
_TOKEN = re.compile(rf"({_SYMBOL})|{_LETTER}+")
_TOKEN_WITH_TEMPLATES = re.compile(rf"({_SYMBOL})|(?:\{{\{{[^{{}}]*\}}\}}|{_LETTER})+")
_OPERATORS = ("=", "==", "!=", "in", "notin", ">", "<")
_SHOWN = 40  # characters on each side of a fault


class _Token(NamedTuple):
    text: str  # empty at the end
    start: int
    is_word: bool


def parse_string(text: str, at: Location, dialect: Dialect) -> list[LabelRule | NumberRule]:
    return _KubectlParser(text, at, dialect).requirements()


class _KubectlParser:
    def __init__(self, text: str, at: Location, dialect: Dialect) -> None:
        self._text = text
        self._at = at
        self._dialect = dialect
        self._problems: list[Problem] = []
        pattern = _TOKEN_WITH_TEMPLATES if dialect.templates else _TOKEN
        tokens = [_Token(found[0], found.start(), not found[1]) for found in pattern.finditer(text)]
        self._ahead = [_Token("", len(text), False), *reversed(tokens)]

    def requirements(self) -> list[LabelRule | NumberRule]:
        found: list[LabelRule | NumberRule] = []
        while self._next.text:
            if found and not self._take(","):
                raise self._unexpected('"," or the end')
            found.append(self._requirement())
        if self._problems:
            raise BadInput(*self._problems)
        return found

    @property
    def _next(self) -> _Token:
        return self._ahead[-1]

    def _take(self, *choices: str) -> str | None:
        return self._ahead.pop().text if self._next.text in choices else None

    def _requirement(self) -> LabelRule | NumberRule:
        absent = self._take("!") is not None
        if not self._next.is_word:
            raise self._unexpected("a label key")
        key = self._next.text
        self._note(self._ahead.pop(), self._dialect.key_fault(key))
        if absent or self._next.text in ("", ","):
            return LabelRule(key, None, absent, self._dialect.is_template(key), self._at)
        operator = self._take(*_OPERATORS)
        if operator is None:
            raise self._unexpected("an operator (=, !=, in or notin)")
        if operator in "<>":
            return self._comparison(key, operator)
        values = self._list(key) if operator.endswith("in") else [self._value(key)]
        negated = operator in ("!=", "notin")
        templated = any(map(self._dialect.is_template, (key, *values)))
        return LabelRule(key, frozenset(values), negated, templated, self._at, negated)

    def _comparison(self, key: str, sign: str) -> NumberRule:
        bound = whole_number(self._next.text) if self._next.text.isdigit() else None
        if bound is None:
            raise self._unexpected("a whole number")
        self._ahead.pop()
        return NumberRule(key, sign, bound, at=self._at)

    def _list(self, key: str) -> list[str]:
        if not self._take("("):
            raise self._unexpected('"("')
        values = [self._value(key)]
        commas = 0
        while self._take(","):
            values.append(self._value(key))
            commas = 0 if values[-1] else commas + 1
        if commas and commas % 2 == 0:  # Kubernetes takes (a,) and (a,,,), but not (a,,)
            raise self._unexpected("a value")
        if not self._take(")"):
            raise self._unexpected('"," or ")"')
        return values

    def _value(self, key: str) -> str:
        """Parse a value. One that is left out is the empty text."""
        if not self._next.is_word:
            return ""
        token = self._ahead.pop()
        self._note(token, self._dialect.value_fault(key, token.text))
        return token.text

    def _note(self, token: _Token, fault: str | None) -> None:
        if fault is None:
            return
        first = max(0, token.start - _SHOWN)
        line = re.sub(r"\s", " ", self._text[first : token.start + _SHOWN])
        cause = f"at character {token.start + 1}, {fault}\n{line}\n{'^':>{token.start - first + 1}}"
        self._problems.append(Problem("selector", self._at, cause, f"the forms are {FORMS}"))

    def _unexpected(self, expected: str) -> BadInput:
        found = f'"{shortened(self._next.text)}"' if self._next.text else "the end"
        self._note(self._next, f"expected {expected}, but found {found}")
        return BadInput(*self._problems)
