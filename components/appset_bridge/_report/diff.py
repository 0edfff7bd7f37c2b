"""Compare two marked values leaf by leaf. The result has no sensitive value, so it may be shown."""

from __future__ import annotations

import json
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cache
from itertools import zip_longest

from appset_bridge._core.copies import Secrets
from appset_bridge._core.literal_secrets import shows_secret, with_data_marked
from appset_bridge._core.marks import (
    NOT_COMPARED_TEXT,
    UNKNOWN_TEXT,
    JsonText,
    Sensitive,
    Unknown,
    Value,
    as_text,
    first_unknown,
    marks_in,
    revealed,
    same,
    to_json,
)
from appset_bridge._core.problems import BadInput, dotted
from appset_bridge._core.yaml_read import read_yaml
from appset_bridge._fleet.explain import ABSENT, Path, leaves
from appset_bridge._report.model import Action, Field

_HELM_VALUES = ("helm", "values")


def texts_in(value: Value) -> set[str]:
    """The sensitive texts of a value."""
    marks = (mark for _, mark in marks_in(value) if isinstance(mark, Sensitive))
    found = (leaf for mark in marks for _, leaf in leaves(revealed(mark, keep_unknown=True)))
    return {as_text(leaf).strip() for leaf in found if type(leaf) in (str, int, float)}


class Differ:
    """Masks each leaf that is sensitive on either side, shows a secret, or repeats one."""

    def __init__(self, secrets: Secrets | None = None) -> None:
        self.not_compared: set[str] = set()
        self._secrets = secrets or Secrets()
        self._is_secret = cache(lambda text: shows_secret(text) or self._secrets.found_in(text))

    def fields(self, before: Value, after: Value, secrets: Secrets | None = None) -> list[Field]:
        """The leaves that differ. ``secrets`` are more of them, for these two values alone."""
        return [hidden(f) if self._shows(f, secrets) else f for f in self._walk(before, after, ())]

    def _shows(self, field: Field, secrets: Secrets | None) -> bool:
        sides = (text.strip('"') for text in (field.before, field.after) if text)
        return any(self._is_secret(text) or (secrets and secrets.found_in(text)) for text in sides)

    def _walk(self, old: Value, new: Value, path: Path) -> Iterator[Field]:
        if old == new and same(old, new) and first_unknown(old) is None:
            return
        old, new = _opened(old, new, path)
        if isinstance(old, Sensitive | Unknown) or isinstance(new, Sensitive | Unknown):
            yield from self._leaf(old, new, path)
        elif _both(dict, old, new):
            old, new = ({} if side is ABSENT else side for side in (old, new))
            if path and "Secret" in (old.get("kind"), new.get("kind")):
                old, new = with_data_marked(old), with_data_marked(new)
            for key in sorted(old.keys() | new.keys()):
                one, other = old.get(key, ABSENT), new.get(key, ABSENT)
                if type(one) is not str or one != other:  # most leaves end here
                    yield from self._walk(one, other, (*path, key))
        elif _both(list, old, new):
            old, new = ([] if side is ABSENT else side for side in (old, new))
            yield from self._items(old, new, path)
        else:
            yield from self._leaf(old, new, path)

    def _items(self, old: list[Value], new: list[Value], path: Path) -> Iterator[Field]:
        """Diff two lists, aligning them so that one inserted or removed item is one change."""
        if len(old) == len(new):
            for index, pair in enumerate(zip(old, new, strict=True)):
                yield from self._walk(*pair, (*path, index))
            return
        old_keys, new_keys = ([repr(revealed(item)) for item in side] for side in (old, new))
        for _, i, i_end, j, j_end in SequenceMatcher(None, old_keys, new_keys).get_opcodes():
            for one, other in zip_longest(range(i, i_end), range(j, j_end)):
                yield from self._walk(
                    ABSENT if one is None else old[one],
                    ABSENT if other is None else new[other],
                    (*path, one if other is None else other),
                )

    def _leaf(self, old: Value, new: Value, path: Path) -> Iterator[Field]:
        marks = [[*_marks(side)] for side in (old, new)]
        sensitive = any(isinstance(mark, Sensitive) for side in marks for mark in side)
        pending = any(isinstance(mark, Unknown) and mark.pending for mark in marks[1])
        before, after = (None if side is ABSENT else to_json(revealed(side)) for side in (old, new))
        action = Action.CREATE if before is None else Action.DELETE
        if before is not None and after is not None:
            action = Action.CHANGE
            unread = [NOT_COMPARED_TEXT in text for text in (before, after)]
            whole = to_json(NOT_COMPARED_TEXT) in (before, after)
            if not pending and (whole or unread[0] != unread[1]):
                origins = {m.origin for side in marks for m in side if isinstance(m, Unknown)}
                self.not_compared |= origins or {dotted(path)}
                return
            if not pending and same(old, new):
                return
        if after == to_json(UNKNOWN_TEXT):
            after, pending = None, True
        field = Field(path, action, before, after, unknown=pending or UNKNOWN_TEXT in (after or ""))
        yield hidden(field) if sensitive else field


def hidden(field: Field) -> Field:
    return field._replace(before=None, after=None, sensitive=True)


def _marks(value: Value) -> Iterator[Sensitive | Unknown]:
    for _, mark in marks_in(value):
        yield mark
        if isinstance(mark, Sensitive):
            yield from _marks(revealed(mark, keep_unknown=True))


def _both(kind: type, old: Value, new: Value) -> bool:
    """Whether to descend into both values. An empty one that the other side lacks is a leaf."""
    if old is ABSENT or new is ABSENT:
        present = new if old is ABSENT else old
        return isinstance(present, kind) and bool(present)
    return isinstance(old, kind) and isinstance(new, kind)


def _opened(old: Value, new: Value, path: Path) -> tuple[Value, Value]:
    """Parse both sides if they are JSON or YAML text, unless that would hide their difference."""
    is_mended = type(old) is type(new) is JsonText and new.for_helm > old.for_helm
    if is_mended and same(old.value, new.value) and not same(old, new):
        return "of a length that Helm 4.2 drops", "padded with a space"
    if isinstance(old, JsonText) or isinstance(new, JsonText):
        return _parsed(old, _holds_yaml(path)), _parsed(new, _holds_yaml(path))
    text = old if isinstance(old, str) else new
    if not isinstance(text, str) or not (text[:1] in "{[" or _holds_yaml(path)):
        return old, new
    one, other = _parsed(old, _holds_yaml(path)), _parsed(new, _holds_yaml(path))
    is_data = all(side is ABSENT or isinstance(side, dict | list) for side in (one, other))
    return (one, other) if is_data and one != other else (old, new)


def _holds_yaml(path: Path) -> bool:
    return path[-2:] == _HELM_VALUES or str(path and path[-1]).endswith((".yaml", ".yml"))


def _parsed(value: Value, as_yaml: bool) -> Value:
    if isinstance(value, JsonText):
        return value.value
    if not isinstance(value, str):
        return value
    try:
        if as_yaml:
            [document] = read_yaml(value, "")
            data = document.data
        else:
            data = json.loads(value, parse_constant=str)
        to_json(data)  # refuses a number that overflowed
    except (BadInput, ValueError, RecursionError):
        return value
    return value if isinstance(data, str) else data
