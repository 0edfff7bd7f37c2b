"""Split the JSON of similar values into pieces, so that the text they share is stored once.

The values are walked side by side, and the result depends only on their content.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from graphlib import CycleError, TopologicalSorter
from itertools import compress, groupby, pairwise, repeat
from operator import attrgetter, is_
from typing import NamedTuple, TypeAlias, TypeGuard

from appset_bridge._core.helm_text import byte_length, fills_buffer
from appset_bridge._core.marks import (
    JsonText,
    Sensitive,
    Unknown,
    Value,
    has_type,
    measured,
    to_json,
    transformed,
)

Piece: TypeAlias = str | Sensitive | Unknown
Rows: TypeAlias = Sequence[int]

_PART_BYTES = 6  # about what it costs a row to hold one more part
_SHORTEST_AFFIX = 8  # a shorter common start or end of texts is not worth a piece


class Column(NamedTuple):
    """The next piece of text for some rows: either one text for all of them, or one for each."""

    rows: Rows
    text: str | list[Piece]


def columns_of(values: Sequence[Value], rows: Rows) -> Iterator[Column]:
    """The JSON of the values, as columns. Each value belongs to the row at the same position."""
    if all(map(is_, values, repeat(values[0]))):
        try:
            yield Column(rows, to_json(values[0]))
            return
        except TypeError:  # it holds a mark
            pass
    kinds = set(map(type, values))
    if kinds == {str}:
        yield from (Column(rows, text) for text in _text_columns(tuple(values)))
    elif kinds <= {str, int, float, bool, type(None)}:
        distinct = dict(zip(map(id, values), values, strict=True))  # 1 == True, so not by value
        texts: dict[int, Piece] = {key: to_json(value) for key, value in distinct.items()}
        yield _each(rows, list(map(texts.__getitem__, map(id, values))))
    elif len(kinds) > 1:
        for group in _grouped(type, values, rows):
            yield from columns_of(*group)
    elif kinds == {dict}:
        yield from (*unclosed_maps(values, rows), Column(rows, "}"))
    elif kinds == {list}:
        yield from _lists(values, rows)
    elif kinds == {JsonText}:
        for_helm = [each.for_helm for each in values]
        inner = json_columns([each.value for each in values], for_helm, rows)
        yield from (Column(rows, '"'), *rewritten(inner, _escaped), Column(rows, '"'))
    else:
        yield from _marks(values, rows)


def json_columns(values: Sequence[Value], for_helm: Sequence[bool], rows: Rows) -> Iterator[Column]:
    """The values' JSON as columns. Only a row whose text Helm would lose gets one of padding."""
    columns = list(columns_of(values, rows))
    yield from columns
    if any(for_helm):
        lengths = _byte_lengths(columns, rows)
        if lost := [row for row in compress(rows, for_helm) if fills_buffer(lengths[row])]:
            yield Column(lost, " ")


def _byte_lengths(columns: Iterable[Column], rows: Rows) -> dict[int, int]:
    """The length of each row's text, without joining that text."""
    lengths = dict.fromkeys(rows, 0)
    for own, alike in groupby(columns, attrgetter("rows")):
        common, varying = 0, list[Iterator[int]]()
        for _, text in alike:
            if isinstance(text, str):
                common += byte_length(text)
            elif _is_plain(text):
                varying.append(map(len if "".join(text).isascii() else byte_length, text))
            else:
                varying.append(iter([measured(mark, byte_length) for mark in text]))
        for row, *sizes in zip(own, *varying, strict=True):
            lengths[row] += common + sum(sizes)
    return lengths


def rewritten(columns: Iterable[Column], change: Callable[[str], str]) -> Iterator[Column]:
    """The columns with each piece of text changed."""
    for rows, text in columns:
        if isinstance(text, str):
            yield Column(rows, change(text))
        elif _is_plain(text):
            is_unchanged = change(joined := "".join(text)) == joined
            yield Column(rows, [*(text if is_unchanged else map(cache(change), text))])
        else:
            marks = (m if has_type(m, Unknown) else transformed(m, change) for m in text)
            yield Column(rows, list(marks))


def shared_and_parts(
    columns: Iterable[Column], count: int
) -> tuple[list[str], list[list[int | Piece]]]:
    """The shared texts, and for each row its parts: an index into those, or text of its own."""
    shared: dict[str, int] = {}
    parts: list[list[int | Piece]] = [[] for _ in range(count)]

    def part(text: Piece, uses: int) -> int | Piece:
        if isinstance(text, str) and uses > 1:
            return shared.setdefault(text, len(shared))
        return text

    def by_row(column: Column) -> Iterable[int | Piece]:
        rows, text = column
        if isinstance(text, str):
            return repeat(part(text, len(rows)))
        if not _is_plain(text) or len(set(text)) == len(text):
            return text
        return map({each: part(each, n) for each, n in Counter(text).items()}.__getitem__, text)

    for rows, alike in groupby(_joined(columns), attrgetter("rows")):
        for row, more in zip(rows, zip(*map(by_row, alike), strict=False), strict=False):
            parts[row] += more
    return list(shared), parts


def _each(rows: Rows, texts: list[Piece]) -> Column:
    is_common = isinstance(texts[0], str) and texts.count(texts[0]) == len(texts)
    return Column(rows, str(texts[0]) if is_common else texts)


def _escaped(text: str) -> str:
    return to_json(text)[1:-1]


def _grouped(
    key: Callable[[Value], object], values: Sequence[Value], rows: Rows
) -> Iterator[tuple[list[Value], Rows]]:
    groups: dict[object, list[int]] = {}
    for position, value in enumerate(values):
        groups.setdefault(key(value), []).append(position)
    for group in groups.values():
        yield [values[n] for n in group], [rows[n] for n in group]


@lru_cache(maxsize=64)  # every add-on has the clusters' names, servers and labels
def _text_columns(values: tuple[str, ...]) -> Sequence[str | list[Piece]]:
    distinct = set(values)
    if len(distinct) == 1:
        return [to_json(values[0])]
    start = _common_start(distinct)
    end = _common_start([each[len(start) :][::-1] for each in distinct])[::-1]
    middle = slice(len(start), -len(end) or None)
    middles: list[Piece] = [each[middle] for each in values] if start or end else list(values)
    [escaped] = rewritten([Column((), middles)], _escaped)
    return [f'"{_escaped(start)}', escaped.text, f'{_escaped(end)}"']


def _common_start(texts: Iterable[str]) -> str:
    first, last = min(texts), max(texts)
    pairs = enumerate(zip(first, last, strict=False))
    length = next((n for n, (one, other) in pairs if one != other), len(first))
    return first[:length] if length >= _SHORTEST_AFFIX else ""


def _marks(values: Sequence[Sensitive | Unknown], rows: Rows) -> Iterator[Column]:
    """Columns for sensitive or unknown leaves, which keep their marks and are never shared."""
    for row, mark in zip(rows, values, strict=True):
        quote = '"' if has_type(mark, str | JsonText | Unknown) else ""
        piece: Piece = mark if has_type(mark, Unknown) else transformed(mark, _unquoted_json)
        yield from (Column([row], quote), Column([row], [piece]), Column([row], quote))


def _unquoted_json(value: Value) -> str:
    text = to_json(value)
    return text[1:-1] if isinstance(value, str) else text


def unclosed_maps(values: Sequence[dict[str, Value]], rows: Rows) -> Iterator[Column]:
    """The JSON of maps as columns, without the closing brace."""
    orders = list(dict.fromkeys(map(tuple, values)))
    if len(orders) == 1:
        yield Column(rows, "{")
        items = zip(orders[0], zip(*map(dict.values, values), strict=True), strict=True)
        for position, (key, column) in enumerate(items):
            yield Column(rows, f"{',' * (position > 0)}{to_json(key)}:")
            yield from columns_of(column, rows)
        return
    if (keys := _one_order(orders)) is None:
        for alike in _grouped(tuple, values, rows):
            yield from unclosed_maps(*alike)
        return
    holders: dict[str, list[int]] = {key: [] for key in keys}
    for position, value in enumerate(values):
        for key in value:
            holders[key].append(position)
    firsts = [next(iter(value), None) for value in values]
    yield Column(rows, "{")
    for key, group in holders.items():
        own = rows if len(group) == len(rows) else [rows[n] for n in group]
        yield _each(own, ["" if firsts[n] == key else "," for n in group])
        yield Column(own, f"{to_json(key)}:")
        yield from columns_of([values[n][key] for n in group], own)


def _one_order(orders: Sequence[tuple[str, ...]]) -> list[str] | None:
    """An order of all the keys that keeps each map's own, if there is one."""
    sorter = TopologicalSorter[str]({key: () for order in orders for key in order})
    for earlier, later in dict.fromkeys(pair for order in orders for pair in pairwise(order)):
        sorter.add(later, earlier)
    try:
        return list(sorter.static_order())
    except CycleError:
        return None


def _lists(values: Sequence[list[Value]], rows: Rows) -> Iterator[Column]:
    yield Column(rows, "[")
    own = rows
    for index in range(max(map(len, values))):
        if any(len(value) == index for value in values):
            own = [row for row, value in zip(own, values, strict=True) if len(value) > index]
            values = [value for value in values if len(value) > index]
        yield Column(own, "," * (index > 0))
        yield from columns_of([value[index] for value in values], own)
    yield Column(rows, "]")


def _joined(columns: Iterable[Column]) -> Iterator[Column]:
    """Join adjacent columns that can be stored as one, such as the values of one override."""
    held: Column | None = None  # a column that differs by row, which the next may yet join
    rows: Rows = ()
    common: list[str] = []
    for column in columns:
        if not column.text:
            continue
        same_rows = column.rows is rows or column.rows == rows
        if same_rows and isinstance(column.text, str):
            common.append(column.text)
            continue
        between = "".join(common)
        if same_rows and held and (both := _in_step(held.text, between, column.text)):
            held, common = Column(rows, both), []
            continue
        yield from filter(None, (held, between and Column(rows, between)))
        rows = column.rows
        held, common = (None, [column.text]) if isinstance(column.text, str) else (column, [])
    yield from filter(None, (held, common and Column(rows, "".join(common))))


def _in_step(one: Sequence[Piece], between: str, other: Sequence[Piece]) -> list[Piece] | None:
    """Join two columns and the text between them, if they vary together and it saves space."""
    if not (_is_plain(one) and _is_plain(other)):
        return None
    variants = len(set(one))
    if variants * len(between) > 2 * _PART_BYTES * len(one) or variants != len(set(other)):
        return None
    pairs = list(zip(one, other, strict=True))
    if len(distinct := set(pairs)) != variants:
        return None
    texts = {pair: f"{pair[0]}{between}{pair[1]}" for pair in distinct}
    return [texts[pair] for pair in pairs]


def _is_plain(texts: Sequence[Piece]) -> TypeGuard[list[str]]:
    """Whether a column holds no mark. The first item tells, since a mark has its own column."""
    return isinstance(texts[0], str)
