"""Match names against a list of names and globs, such as `allowDelete`."""

from __future__ import annotations

from collections.abc import Iterable
from fnmatch import fnmatchcase


class NamePatterns:
    """A list of names and globs. Exact names are looked up, so a long list stays fast."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._all = dict.fromkeys(patterns)
        self._globs = [each for each in self._all if not set("*?[").isdisjoint(each)]

    def matching(self, name: str) -> list[str]:
        globs = [each for each in self._globs if each != name and fnmatchcase(name, each)]
        return [name, *globs] if name in self._all else globs

    def __contains__(self, name: str) -> bool:
        return bool(self.matching(name))


class ObjectPatterns(NamePatterns):
    """Patterns for Applications' names and for KIND/NAME. Only one with a slash matches those."""

    def matching(self, name: str) -> list[str]:
        return [each for each in super().matching(name) if "/" in each or "/" not in name]
