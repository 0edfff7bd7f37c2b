"""YAML as Argo CD's library reads and writes it, by way of JSON."""

from __future__ import annotations

import re
from functools import cmp_to_key
from typing import Any

import yaml

from appset_bridge._core.problems import BadInput
from appset_bridge._core.yaml_read import read_yaml
from appset_bridge._core.yaml_scalars import resolve
from appset_bridge._core.yaml_write import Style, scalar, write_yaml
from appset_bridge._engine.golang.json_text import from_json, to_json
from appset_bridge._engine.golang.strconv import shortest_float
from appset_bridge._engine.golang.values import valid_text
from appset_bridge._engine.run import OverLimit, Rejected, Unpredictable

_PREAMBLE = r"(?:[ \t]*(?:#.*)?\r?\n|%.*\n)*+(?:---(?=\s))?"
_DOCUMENT_MARKER = r"(?m)^(?:---|\.\.\.)(?=\s|\Z)"
_BASE_60 = r"[-+]?[0-9][0-9_]*(:[0-5]?[0-9])+(\.[0-9_]*)?"
_CLOCK = r"([01]?[0-9]|2[0-3]):[0-5]?[0-9]:[0-5]?[0-9]([.,][0-9]+)?"
_TIMESTAMP = (
    r"([0-9]{4})-([0-9]{1,2})-([0-9]{1,2})"
    rf"([Tt]{_CLOCK}(Z|[-+][0-9]{{2}}:[0-9]{{2}})| +{_CLOCK})?"
)


def from_yaml(text: str) -> Any:
    """The first document as plain data. What follows it is never read, so it may be broken."""
    if valid_text(text) != text:
        raise Rejected("the text is not UTF-8")
    text = text.removeprefix("\ufeff")
    if "---" in text or "..." in text:
        preamble = re.match(_PREAMBLE, text)
        marker = re.compile(_DOCUMENT_MARKER).search(text, preamble.end() if preamble else 0)
        text = text[: marker.start()] if marker else text
    try:
        documents = read_yaml(text, "")
    except BadInput as error:
        problem = error.problems[0]
        if problem.code in ("too-large", "too-deep"):
            raise OverLimit(problem.cause) from None
        raise Rejected(f"on line {problem.at.line} of the text, {problem.cause}") from None
    return documents[0].data if documents else None


def to_yaml(value: Any) -> str:
    """Go's emitter is a port of libyaml, so the same choices give the same folding and quoting."""
    text = to_json(value)
    if re.search("[\x7f-\x84\x86-\x9f\ufffe\uffff]", text):
        raise Rejected("the text holds a control character")
    if re.search(r'\x85|\\u202[89]|"\ufeff', text):
        raise Unpredictable("YAML of text with a Unicode line break or a BOM is not modelled")
    style = Style(
        _text, _scalar, lambda data: sorted(data, key=cmp_to_key(_compare_keys)), width=80
    )
    text = write_yaml(from_json(text, integers=True), style=style)
    return text[:-4] if text.endswith("\n...\n") else text


def _text(text: str) -> yaml.ScalarEvent:
    return scalar(text, "|" if "\n" in text else '"' if _reads_as_other_type(text) else None)


def _scalar(value: Any) -> yaml.ScalarEvent:
    is_float = isinstance(value, float) or not -(2**63) <= (value or 0) < 2**64
    return scalar(shortest_float(float(value)) if is_float else to_json(value))


def _reads_as_other_type(text: str) -> bool:
    if not isinstance(resolve(text), str):
        return True
    if text[0] not in "+-0123456789":
        return False
    if stamp := re.fullmatch(_TIMESTAMP, text):
        year, month, day = map(int, stamp.groups()[:3])
        leap = year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
        last_day = 28 + leap if month == 2 else 30 if month in (4, 6, 9, 11) else 31
        return 1 <= month <= 12 and 1 <= day <= last_day
    return bool(re.fullmatch(_BASE_60, text))


def _compare_keys(left: str, right: str) -> int:
    """At the first difference, letters come last and runs of digits compare as numbers."""
    at = next((i for i, (a, b) in enumerate(zip(left, right, strict=False)) if a != b), None)
    if at is None:
        return len(left) - len(right)
    a, b = left[at], right[at]
    if a.isalpha() or b.isalpha():
        return -1 if (a.isalpha(), a) < (b.isalpha(), b) else 1
    before = left[len(left[:at].rstrip("0123456789")) : at]
    lead = "1" if "0" in (a, b) and before.strip("0") else "0"

    def rank(key: str) -> tuple[int, int, str]:
        digits = key[at : len(key) - len(key[at:].lstrip("0123456789"))]
        return int(lead + digits[:100]), len(digits), key[at]

    return -1 if rank(left) < rank(right) else 1
