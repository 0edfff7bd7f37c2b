"""Replace sensitive Helm values, so that no other program is ever given one."""

from __future__ import annotations

from itertools import zip_longest

from appset_bridge._core.copies import Secrets
from appset_bridge._core.marks import (
    Unknown,
    Value,
    as_text,
    content_type,
    first_sensitive,
    first_unknown,
    has_type,
    map_leaves,
    masked,
    same,
    transformed,
)
from appset_bridge._fleet.explain import ABSENT
from appset_bridge._guard.objects.placeholders import NUMBER_STAND_INS, STAND_INS

__all__ = ["NUMBER_STAND_INS", "STAND_INS", "stood_in"]


def stood_in(old: Value, new: Value, secrets: Secrets, gains: bool) -> tuple[Value, Value]:
    """The old and the new values, with a stand-in for each sensitive one.

    The stand-ins differ where the real values do, so a checksum of a rotated secret changes too.
    ``gains`` says that only the new side has sensitive marks.
    """
    kinds = {type(side) for side in (old, new) if side is not ABSENT}
    empty: Value = {} if dict in kinds else []
    one, other = (empty if side is ABSENT else side for side in (old, new))
    if kinds == {dict}:
        pairs = {
            key: stood_in(one.get(key, ABSENT), other.get(key, ABSENT), secrets, gains)
            for key in one | other
        }
        return {key: pairs[key][0] for key in one}, {key: pairs[key][1] for key in other}
    if kinds == {list}:
        items = [stood_in(*p, secrets, gains) for p in zip_longest(one, other, fillvalue=ABSENT)]
        return [p[0] for p in items[: len(one)]], [p[1] for p in items[: len(other)]]
    texts = ["" if side is ABSENT else transformed(side, as_text) for side in (old, new)]
    unknown = first_unknown(new)
    unread = unknown is not None and not unknown.pending and old is not ABSENT
    if (
        first_sensitive([old, new]) is not None
        or any(secrets.found_in(text) for text in texts)
        or (gains and new is ABSENT and isinstance(old, str))
    ):
        if unread:
            return (_stand_in(old, 0),) * 2
        return _stand_in(old, 0), _stand_in(new, int(not same(texts[0], texts[1])))
    one, other = (side if side is ABSENT else masked(side) for side in (old, new))
    return one, one if unread else other


def _stand_in(value: Value, side: int) -> Value:
    def one(leaf: Value) -> Value:
        if has_type(leaf, dict | list):  # sensitive as a whole, so its shape is secret too
            return content_type(leaf)()
        if has_type(leaf, bool | None):
            return True if has_type(leaf, bool) else None
        return STAND_INS[side] if has_type(leaf, str | Unknown) else NUMBER_STAND_INS[side]

    return value if value is ABSENT else map_leaves(value, one)
