"""Record which values of a fleet's sources its expressions read, while they are evaluated."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from appset_bridge._core.marks import Unknown, Value
from appset_bridge._core.problems import Problem, Step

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


class Unread(NamedTuple):
    """What a source with `onUnreadable: hold` could not read."""

    failures: Sequence[Problem]
    covers: Callable[[str], bool]  # by a member's key, which is "" if the source has no members


class Sources(dict[str, Value]):
    """``sources`` in an expression's scope. ``usage`` grows with every look-up into it."""

    def __init__(self, values: Mapping[str, Value], globs: Collection[str] = ()) -> None:
        super().__init__(values)
        self.globs = frozenset(globs)  # the sources that are a map of members
        self.usage = Usage()
        self.unread: dict[str, Unread] = {}  # by source
        self.public: set[str] = set()  # the texts that a `nonsensitive` list or filter has named
        self.other_secrets: list[tuple[str, str]] = []  # of the stack and of logins, with origins
        # The collections that a variable holds, by id. Each is kept, so that its id stays its own.
        # An item of a loop has its holder's usage and its step, and gets its own only when read.
        self._held: dict[int, tuple[Value, Usage, Step | None]] = {}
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
        last, self._last = self._last, None
        if last and last[0] is value and type(value) in (dict, list):
            last[1].whole_reads -= 1
            self._held[id(value)] = (value, last[1], None)

    def is_unread(self, source: Step, member: Step = "") -> bool:
        unread = self.unread.get(str(source))
        return unread is not None and unread.covers(str(member) if source in self.globs else "")

    def forget_last_read(self) -> None:
        self._last = None

    def note_loop(self, value: Value) -> bool:
        """Like ``note_variable``, for each item of a loop over that result, or over some of it.

        False if ``value`` is anything else.
        """
        last, self._last = self._last, None
        if last is None or not {type(last[0]), type(value)} <= {dict, list}:
            return False
        whole, usage = last
        items = dict(whole if type(whole) is dict else enumerate(whole))
        if value is not whole and not _is_selection(value, items.values()):
            return False
        usage.whole_reads -= 1
        for step, item in items.items():
            if type(item) is dict or type(item) is list:
                self._held[id(item)] = (item, usage, step)
            else:
                usage.at(step)
        return True

    def member_key(self, value: Value) -> tuple[str, str] | None:
        """The source and the key of a member that a loop has taken."""
        _, holder, step = self._held.get(id(value), (None, None, None))
        found = (name for name in self.globs if holder and self.usage.below.get(name) is holder)
        return next(((name, str(step)) for name in found if step is not None), None)

    def _usage_of(self, value: Value) -> Usage | None:
        if not (held := self._held.get(id(value))):
            return None
        return held[1] if held[2] is None else held[1].at(held[2])


def _is_selection(value: Value, items: Iterable[Value]) -> bool:
    """Whether a collection holds only some of these very items, alone or in pairs with a key."""
    known = {id(item) for item in items if type(item) in (dict, list, Unknown)}

    def is_pair(item: Value) -> bool:
        is_two = type(item) is list and len(item) == 2
        return is_two and type(item[0]) is str and id(item[1]) in known

    chosen = value.values() if type(value) is dict else value
    return bool(known) and all(id(item) in known or is_pair(item) for item in chosen)


def sources_in(scope: Mapping[str, Value]) -> Sources | None:
    sources = scope.get("sources")
    return sources if type(sources) is Sources else None
