"""The state of one ApplicationSet's evaluation: its limits, and the errors that end it early."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias, TypeVar

from appset_bridge._core.problems import Step
from appset_bridge._engine.missing_parameters import Gaps
from appset_bridge._engine.versions import NEWEST, Behaviour

Path: TypeAlias = tuple[Step, ...]
Row: TypeAlias = dict[str, Any]
T = TypeVar("T")

MAX_ROWS = 200_000
MAX_TEXT = 16 * 1024 * 1024
MAX_STEPS = 2_000_000
STEPS_PER_ROW = 200  # added for each row, so that a large fleet is not refused for its size
BYTES_PER_STEP = 128


class Halt(Exception):
    """Ends the evaluation. The innermost code that knows the field and the row adds them."""

    def __init__(self, cause: str, fix: str = "", path: Path = ()) -> None:
        super().__init__(cause)
        self.cause = cause
        self.fix = fix
        self.path = path
        self.cluster: str | None = None

    def locate(self, path: Path, row: Row | None = None) -> None:
        self.path = self.path or path
        if row and "server" in row and isinstance(row.get("name"), str):
            self.cluster = self.cluster or row["name"]


class Rejected(Halt):
    """Argo CD would report an error."""


class MissingKey(Rejected):
    """A Go template reads a key or a field that is not there."""


class Panic(Rejected):
    """The controller would crash on this set, and report nothing."""


class Unpredictable(Halt):
    """The result depends on something that is not available offline, or is not modelled."""


class OverLimit(Unpredictable):
    def __init__(self, what: str) -> None:
        super().__init__(what, "make the set smaller, or split it into several")


def check_text_size(size: int) -> None:
    if size > MAX_TEXT:
        raise OverLimit(f"a template makes text over the limit of {MAX_TEXT >> 20} MiB")


def check_row_count(count: int) -> None:
    if count > MAX_ROWS:
        raise OverLimit(f"the generators make rows over the limit of {MAX_ROWS:,}")


class SetEvaluation:
    """The budget of one evaluation, and its choices where Go's map order is random.

    A set that meets such a choice is evaluated again with other ``shuffle`` values. If every
    result is the same, the order did not matter.
    """

    SHUFFLES = 3

    def __init__(self, shuffle: int = 0, behaviour: Behaviour = NEWEST) -> None:
        self._shuffle = shuffle
        self._behaviour = behaviour
        self.versions_differ_at: Path | None = None
        self.steps_left = MAX_STEPS
        self.doubt: Unpredictable | None = None
        self.warnings: dict[tuple[str, Path], Halt] = {}
        self.gaps = Gaps()

    def is_before(self, change: Behaviour, path: Path = ("spec", "template")) -> bool:
        """Whether Argo CD is older than a change. Once this is asked, each version is evaluated."""
        self.versions_differ_at = self.versions_differ_at or path
        return bool(self._behaviour.value < change.value)

    def ordered(self, items: Iterable[T]) -> list[T]:
        """The items in this run's stand-in for Go's map order: as given, reversed, or rotated."""
        given = list(items)
        if self._shuffle == 0:
            return given
        return given[::-1] if self._shuffle == 1 else given[1:] + given[:1]

    def arbitrary(self, items: Iterable[T], what: str, fix: str, path: Path = ()) -> list[T]:
        chosen = self.ordered(items)
        if len(chosen) > 1:
            self.depends_on(what, fix, path)
        return chosen

    def depends_on(self, what: str, fix: str, path: Path = ()) -> None:
        if self.doubt is None:
            cause = f"the result depends on {what}, which Argo CD leaves to chance"
            self.doubt = Unpredictable(cause, fix, path)

    def warn(self, cause: str, fix: str, path: Path) -> None:
        self.warnings.setdefault((cause, path), Halt(cause, fix, path))

    def spend(self, steps: int) -> None:
        self.steps_left -= steps
        if self.steps_left < 0:
            raise OverLimit(f"the set needs work over the limit of {MAX_STEPS:,} steps")

    def joined(self, parts: Sequence[str]) -> str:
        if (size := sum(map(len, parts))) > BYTES_PER_STEP:
            check_text_size(size)
            self.spend(size // BYTES_PER_STEP)
        return "".join(parts)

    def weigh(self, value: Any) -> None:
        """Charge the budget for walking a value, which may be cyclic or repeat one part often."""
        pending = [value]
        for item in pending:
            if type(item) is str:
                self.steps_left -= len(item) // BYTES_PER_STEP
            elif isinstance(item, (dict, list)):
                self.spend(len(item) // 4 + 1)
                pending += item.values() if isinstance(item, dict) else item
        self.spend(0)
