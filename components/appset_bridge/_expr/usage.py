"""Record which values of a fleet's sources its expressions read, while they are evaluated."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping

from appset_bridge._core.marks import Value
from appset_bridge._core.problems import Step

# No value of a source is reached through these names, so their look-ups are not followed.
OTHER_NAMES = frozenset(
    {"cluster", "addon", "values", "vars", "secrets", "inputs", "stack", "project"}
)


class Usage:
    """One place in the sources that an expression has read or looked into."""

    __slots__ = ("below", "whole_reads")

    def __init__(self) -> None:
        self.below: dict[Step, Usage] = {}
        self.whole_reads = 0  # how often a look-up ended here, which uses all that lies below

    def at(self, step: Step) -> Usage:
        found = self.below.get(step)
        if found is None:
            found = self.below[step] = Usage()
        return found


class Sources(dict[str, Value]):
    """``sources`` in an expression's scope. ``usage`` grows with every look-up into it."""

    def __init__(self, values: Mapping[str, Value], globs: Collection[str] = ()) -> None:
        super().__init__(values)
        self.globs = frozenset(globs)  # the sources that are a map of states
        self.usage = Usage()
        self.public: set[str] = set()  # the texts that a `nonsensitive` list or filter has named
        self.other_secrets: list[tuple[str, str]] = []  # of the stack and of logins, with origins
        # The collections that a variable holds, by id. Each is kept, so that its id stays its own.
        self._held: dict[int, tuple[Value, Usage]] = {}
        self._last: tuple[Value, Usage] | None = None

    def note(self, value: Value, keys: Iterable[Value], *, whole: bool = True) -> None:
        """Follow a look-up that starts at ``value``, which may or may not be part of a source."""
        usage = self.usage if value is self else self._usage_of(value)
        for key in keys:
            if type(key) is not str and type(key) is not int:
                break  # a sensitive key must not be recorded, so the whole collection counts
            if type(value) is dict or isinstance(value, Mapping):
                key = str(key)
                value = value.get(key)
            elif type(value) is list and type(key) is int and -len(value) <= key < len(value):
                key %= len(value)
                value = value[key]
            else:
                break
            usage = usage.at(key) if usage else self._usage_of(value)
        if usage:
            usage.whole_reads += whole
            self._last = (value, usage) if whole else None

    def note_variable(self, value: Value) -> None:
        """Record that a variable took the last look-up's result, so only its reads count."""
        if usage := self._take_back(value):
            self._held[id(value)] = (value, usage)

    def note_loop(self, value: Value) -> bool:
        """Like ``note_variable``, for each item of a loop.

        False if ``value`` is not that result.
        """
        if not (usage := self._take_back(value)):
            return False
        for step, item in value.items() if type(value) is dict else enumerate(value):
            below = usage.at(step)
            if type(item) is dict or type(item) is list:
                self._held[id(item)] = (item, below)
        return True

    def _usage_of(self, value: Value) -> Usage | None:
        held = self._held.get(id(value))
        return held[1] if held else None

    def _take_back(self, value: Value) -> Usage | None:
        last, self._last = self._last, None
        if last is None or last[0] is not value or type(value) not in (dict, list):
            return None
        last[1].whole_reads -= 1
        return last[1]


def sources_in(scope: Mapping[str, Value]) -> Sources | None:
    sources = scope.get("sources")
    return sources if type(sources) is Sources else None
