"""Match names and globs against many known names, in a time that does not grow with both."""

from __future__ import annotations

import fnmatch
import re
from bisect import bisect_left
from collections.abc import Collection, Iterator
from functools import cached_property

from appset_bridge._core.problems import suggestion
from appset_bridge._selectors.surprises import likely_meant

_MOST_SUGGESTIONS = 10  # each one is a pass over all the names


class KnownNames:
    def __init__(self, names: Collection[str], noun: str) -> None:
        self._names = names
        self.noun = noun
        self._suggestions: dict[str, str] = {}

    def matching(self, pattern: str) -> list[str]:
        if pattern in self._names:
            return [pattern]
        if (start := re.split(r"[*?\[]", pattern)[0]) == pattern:
            return []
        first, last = (bisect_left(self._sorted, each) for each in (start, f"{start}\U0010ffff"))
        return [name for name in self._sorted[first:last] if fnmatch.fnmatchcase(name, pattern)]

    def __bool__(self) -> bool:
        return bool(self._names)

    @cached_property
    def beginnings(self) -> KnownNames:
        """Each name up to each of its separators."""
        ends = ((name, each.start()) for name in self._names for each in re.finditer("[-_.]", name))
        return KnownNames({name[:end] for name, end in ends}, self.noun)

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self._names)

    def likely_meant(self, typed: str) -> str | None:
        near = {name for key in _near(typed) for name in self._by_near.get(key, ())}
        return likely_meant(typed, sorted(near))

    def fix_for(self, typed: str) -> str:
        """The fix for a name that matches nothing."""
        if typed not in self._suggestions and len(self._suggestions) < _MOST_SUGGESTIONS:
            self._suggestions[typed] = suggestion(typed, self._names, f"The {self.noun}s")
        if typed in self._suggestions:
            return self._suggestions[typed]
        meant = self.likely_meant(typed)
        return f'did you mean "{meant}"?' if meant else "correct it, or remove it"

    @cached_property
    def _by_near(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        for name in self._names:
            for key in _near(name):
                index.setdefault(key, []).append(name)
        return index


def _near(name: str) -> Iterator[str]:
    """A name's letters and digits, whole and less one letter. A typo shares one with its name."""
    text = "".join(filter(str.isalnum, name.lower()))
    yield text
    yield from (text[:n] + text[n + 1 :] for n, each in enumerate(text) if each.isalpha())
