"""The texts by which others refer to a resource, and a search for many of them at once."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

_KEYS = frozenset({"id", "arn", "name", "email", "self_link"})
_SHORTEST = 3
_SHORTEST_CERTAIN = 12

NAME = re.compile(r"[\w-]+")  # role/dns is not found in role/dns-v2
WORD = re.compile(r"[^\W_]+")


def identifiers(attributes: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Each text, at any depth, whose key is that of an identifier, as (key, text)."""
    waiting: list[Any] = [attributes]
    while waiting:
        node = waiting.pop()
        for key, item in node.items() if type(node) is dict else enumerate(node):
            if type(item) is dict or type(item) is list:
                waiting.append(item)
            elif key in _KEYS and type(item) is str and len(item) >= _SHORTEST:
                yield key, item


def may_be_chance(key: str, text: str) -> bool:
    return key == "name" or len(text) < _SHORTEST_CERTAIN


class Search:
    """Finds texts inside others, where they do not start or end in the middle of a ``unit``.

    Its cost does not grow with the number of texts that it looks for.
    """

    def __init__(self, wanted: Iterable[str], unit: re.Pattern[str] = NAME) -> None:
        self._unit = unit
        self._wanted = set(wanted)
        # By a text's last unit: how far the text reaches before and after the end of that unit.
        self._spans: dict[str, set[tuple[int, int]]] = {}
        for text in self._wanted:
            if last := unit.search(text[::-1]):
                span = len(text) - last.start(), last.start()
                self._spans.setdefault(last[0][::-1], set()).add(span)

    def found_in(self, text: str) -> Iterator[str]:
        for unit in self._unit.finditer(text):
            for before, after in self._spans.get(unit[0], ()):
                start, end = unit.end() - before, unit.end() + after
                part = text[start:end] if start >= 0 else ""
                if part in self._wanted and not (self._cuts(text, start) or self._cuts(text, end)):
                    yield part

    def _cuts(self, text: str, position: int) -> bool:
        is_inside = 0 < position < len(text)
        return is_inside and self._unit.fullmatch(text, position - 1, position + 1) is not None
