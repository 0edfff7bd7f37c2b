"""Sprig's functions that wrap, shorten or squeeze text. They count bytes, not characters."""

from __future__ import annotations

from appset_bridge._engine.golang.values import from_bytes, to_bytes
from appset_bridge._engine.run import SetEvaluation, check_text_size
from appset_bridge._engine.template.functions.table import Table

table = Table()


@table.add("nospace")
def _no_space(text: str) -> str:
    """If Sprig drops any byte, each of the others becomes a character."""
    data = to_bytes(text)
    kept = data.translate(None, b" \t\n\v\f\r\x85\xa0")
    return text if kept == data else kept.decode("latin-1")


@table.add("abbrev")
def _abbreviate(width: int, text: str) -> str:
    return _abbreviate_both(0, width, text)


@table.add("abbrevboth")
def _abbreviate_both(start: int, width: int, text: str) -> str:
    data, room = to_bytes(text), width - len("...")
    if width < (7 if start > 0 else 4) or len(data) <= width:
        return text
    start = min(start, len(data) - room)
    if start <= 4:
        return f"{from_bytes(data[:room])}..."
    return f"...{_abbreviate(room, from_bytes(data[start:]))}"


def _lines(run: SetEvaluation, text: str, width: int, *, split_words: bool) -> list[str]:
    data, width, start, lines = to_bytes(text), max(width, 1), 0, []
    run.spend(len(data) // 4)
    while len(data) - start > width:
        if data.startswith(b" ", start):
            start += 1
            continue
        end = data.rfind(b" ", start, start + width + 1)
        if end < 0:
            end = start + width if split_words else data.find(b" ", start)
        if end < 0:
            break
        lines.append(data[start:end])
        start = end + data.startswith(b" ", end)
    return [from_bytes(line) for line in (*lines, data[start:])]


@table.add("wrap")
def _wrap(run: SetEvaluation, width: int, text: str) -> str:
    return "\n".join(_lines(run, text, width, split_words=False))


@table.add("wrapWith")
def _wrap_with(run: SetEvaluation, width: int, separator: str, text: str) -> str:
    lines = _lines(run, text, width, split_words=True)
    check_text_size(len(separator) * (len(lines) - 1))
    return (separator or "\n").join(lines)
