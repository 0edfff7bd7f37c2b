"""Show a progress bar, or a counter, on stderr during long work, if stderr is a terminal."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

_QUIET_SECONDS = 0.5
_REDRAW_SECONDS = 0.1
_BAR_WIDTH = 20
_CLEAR_LINE = "\r\x1b[K"


def _bar(share: float) -> str:
    return f"[{'#' * int(share * _BAR_WIDTH):{_BAR_WIDTH}}]"


def counting(items: Iterable[T], what: str, total: int | None = None) -> Iterator[T]:
    if not sys.stderr.isatty():
        yield from items
        return
    due, shown = time.monotonic() + _QUIET_SECONDS, False
    try:
        for done, item in enumerate(items):
            if time.monotonic() >= due:
                count = f"{done:,} of {total:,} {_bar(done / total)}" if total else f"{done:,}"
                print(f"{_CLEAR_LINE}{what}: {count}", end="", file=sys.stderr, flush=True)
                due, shown = time.monotonic() + _REDRAW_SECONDS, True
            yield item
    finally:
        if shown:
            print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)
