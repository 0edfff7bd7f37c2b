"""The search for unmarked copies of secrets."""

from __future__ import annotations

import base64
import gc
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from operator import is_
from urllib.parse import quote

from appset_bridge._core.marks import JsonText, Sensitive, Value, to_json
from appset_bridge._core.secret_texts import is_ordinary_key, is_plain_word

_SHORTEST = 6  # a shorter text, such as "admin" or "true", is alike by chance
_SHORTEST_INSIDE = 8
_MOST_TRIED_IN_TURN = 100  # for more secrets, an index is quicker
_LONGEST_STRIDE = 12


class Secrets:
    """Secret texts with their origins. Each is also known in base64, and escaped for URLs and JSON.

    A short one, or a plain word, is found only as a whole text. A ``public`` text is no secret,
    and neither is what it contains, where it stands inside that text.
    """

    def __init__(
        self, secrets: Iterable[tuple[str, str]] = (), public: Collection[str] = ()
    ) -> None:
        self.origins: dict[str, str] = {}
        self._inside: list[str] = []
        self._public = public
        for text, origin in secrets:
            if len(text) >= _SHORTEST and text not in self.origins and text not in public:
                self._add(text, origin, len(text) >= _SHORTEST_INSIDE and not is_plain_word(text))

    @classmethod
    def in_use(cls, texts: Iterable[str]) -> Secrets:
        """The few secrets of one object, where even a short copy is no chance."""
        found = cls()
        for text in filter(None, texts):
            found._add(text, "", len(text) >= _SHORTEST)
        return found

    def _add(self, text: str, origin: str, is_found_inside: bool) -> None:
        forms = spellings(text)
        self.origins.update(dict.fromkeys(forms, origin))
        self._inside += forms if is_found_inside else ()

    def __bool__(self) -> bool:
        return bool(self.origins)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Secrets) and self.origins.keys() == other.origins.keys()

    def __hash__(self) -> int:
        return hash(frozenset(self.origins))

    def found_in(self, text: str) -> str | None:
        """A secret that the text is or contains."""
        secret = text if text in self.origins else next(self._contained(text), None)
        around = secret and next((p for p in self._public if secret in p and p in text), None)
        return self.found_in(text.replace(around, "\0")) if around else secret

    def among(self, texts: Iterable[str]) -> dict[str, str]:
        """For each of many texts that is or contains a secret, that secret's origin."""
        distinct = set(texts) if self else set()
        if self.origins.keys().isdisjoint(distinct) and not any(
            self._contained("\0".join(distinct))
        ):
            return {}
        return {text: self.origins[s] for text in distinct if (s := self.found_in(text))}

    def marked(self, value: Value) -> Value:
        """The value with a mark on each copy, or the very same value if it has none."""
        copies = self.among(plain_texts(value)) if self else {}

        def mark(node: Value, key: str) -> Value:
            if isinstance(node, JsonText):
                return JsonText(mark(node.value, key))
            if isinstance(node, dict):
                items = {name: mark(item, name) for name, item in node.items()}
                return node if all(map(is_, items.values(), node.values())) else items
            if isinstance(node, list):
                listed = [mark(item, key) for item in node]
                return node if all(map(is_, listed, node)) else listed
            if not (isinstance(node, str) and node in copies):
                return node
            by_chance = is_plain_word(node) and is_ordinary_key(key)
            return node if by_chance else Sensitive(node, copies[node])

        return mark(value, "") if copies else value

    def _contained(self, text: str) -> Iterator[str]:
        candidates: Iterable[str] = self._inside
        if len(self._inside) > _MOST_TRIED_IN_TURN:
            width, stride, index = self._index
            windows = [text[n : n + width] for n in range(0, len(text) - width + 1, stride)]
            candidates = sorted({s for window in index.keys() & windows for s in index[window]})
        return (secret for secret in candidates if secret in text)

    @cached_property
    def _index(self) -> tuple[int, int, dict[str, list[str]]]:
        """The secrets by windows from their middle, since many start and end alike.

        Each has as many adjacent windows as the stride, so a search that strides meets one of them.
        """
        shortest = min(map(len, self._inside))
        width = min(shortest, max(_SHORTEST_INSIDE, shortest * 2 // 3), 32)
        stride = min(shortest - width + 1, _LONGEST_STRIDE)
        index: dict[str, list[str]] = {}
        for secret in self._inside:
            first = (len(secret) - width - stride + 1) // 2
            for start in range(first, first + stride):
                index.setdefault(secret[start : start + width], []).append(secret)
        return width, stride, index


def spellings(text: str) -> list[str]:
    data = text.encode(errors="replace")
    forms = [text, base64.b64encode(data).decode()]
    if not text.replace("-", "").replace("_", "").isalnum():
        forms += [quote(data, safe=""), to_json(text)[1:-1]]
    return list(dict.fromkeys(forms))


def plain_nodes(value: Value) -> Iterator[tuple[set[str], list[dict[str, Value]]]]:
    """The unmarked texts and the maps of a value, one depth at a time.

    What several parts share is visited once, which is fast enough for all of a fleet's values.
    """
    level = [value]
    while level:
        texts = {node for node in level if type(node) is str}
        holders = {id(node): node for node in level if type(node) in _HOLDERS}.values()
        yield texts, [node for node in holders if type(node) is dict]
        level = gc.get_referents(*holders)  # for these types, the items


def plain_texts(value: Value) -> set[str]:
    return set[str]().union(*(texts for texts, _ in plain_nodes(value)))


_HOLDERS = frozenset({dict, list, tuple, JsonText})
