"""Explain why a value changed, by finding where its old and new origins differ."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from appset_bridge._core.marks import Value, same
from appset_bridge._core.problems import dotted
from appset_bridge._fleet.explain import ABSENT, Explained, Origin, Path, lookup, source_part

NOT_SET = "the fleet does not set it"
_MOST_CAUSES = 3


def joined(causes: Iterable[str]) -> str:
    every = [cause for cause in dict.fromkeys(causes) if cause]
    more = [f"and {len(every) - _MOST_CAUSES:,} more"] if len(every) > _MOST_CAUSES else []
    return "; ".join(every[:_MOST_CAUSES] + more)


def set_by(origin: Origin | None) -> str:
    """Say where a value is set. This is used against the hub, which records no old origin."""
    if origin is None:
        return NOT_SET
    ends = joined(_named(end.name) for end in origin.ends())
    return f"set at {origin.at}" + (f", from {ends}" if ends else "")


def between(old: Origin | None, new: Origin | None) -> str:
    """Say how two origins differ, or return an empty string if they do not."""
    return joined(_differences(old, new))


def _differences(old: Origin | None, new: Origin | None) -> Iterator[str]:
    if new is None or (new.at and new.written is ABSENT):
        if old and old.written is not ABSENT:
            yield f"{old.at} was removed"
    elif new.at is None:
        if old and not same(old.value, new.value):
            yield _changed(new.name + _narrowed(old.value, new.value))
    elif old is None or old.written is ABSENT:
        yield f"{new.at} was added"
    elif not same(old.written, new.written):
        yield f"{new.at} changed"
    elif len(old.reads) == len(new.reads):
        for pair in zip(old.reads, new.reads, strict=True):
            yield from _differences(*pair)
    else:
        olds, news = ({read.name: read for read in side.reads} for side in (old, new))
        for name in olds | news:
            yield from _differences(olds.get(name), news.get(name))


def _narrowed(old: Value, new: Value) -> Path:
    """The path to the only part that differs between two values."""
    if isinstance(old, dict) and isinstance(new, dict):
        keys = [key for key in old | new if old.get(key, ABSENT) != new.get(key, ABSENT)]
        if len(keys) == 1:
            return (keys[0], *_narrowed(old.get(keys[0]), new.get(keys[0])))
    return ()


def _named(name: Path) -> str:
    part = source_part(name)
    return f'{part[0]} of source "{part[1]}"' if part else dotted(name)


def _changed(name: Path) -> str:
    if part := source_part(name):
        return f'{part[0]} changed in source "{part[1]}"'
    where = " in the stack's config" if name[0] in ("vars", "secrets") else ""
    return f"{dotted(name)} changed{where}"


def of_value(old: Explained, new: Explained, path: Path) -> str:
    """Explain a changed Helm value, by comparing the layer that sets it on both sides."""
    was, now = old.giver(path), new.giver(path)
    if now is not None:
        twin = _twin(new, now, old)
        if twin is None:
            return f"{new.in_piece(now, path).at} now applies"
        if was is None or twin >= was:
            return _in_pieces(old, twin, new, now, path)
    if was is None:
        return ""
    twin = _twin(old, was, new)
    if twin is None:
        return f"{old.in_piece(was, path).at} no longer applies"
    return _in_pieces(old, was, new, twin, path)


def _twin(side: Explained, index: int, other: Explained) -> int | None:
    at = side.pieces[index].at
    places = ((piece.at.file, piece.at.path) for piece in other.pieces)
    return next((n for n, place in enumerate(places) if place == (at.file, at.path)), None)


def _in_pieces(old: Explained, was: int, new: Explained, now: int, path: Path) -> str:
    before, after = old.in_piece(was, path), new.in_piece(now, path)
    if new.pieces[now].j2:
        files = [e.in_piece(n, path, whole_file=True) for e, n in ((old, was), (new, now))]
        same_file = files[0].written == files[1].written
        if before.written != after.written and same_file:  # a condition chose another line
            return between(*files)
        if lookup(new.pieces[now].data, path) is ABSENT and not same_file:
            return f"{before.at} was removed"
        return between(before, after) or between(*files)
    return between(before, after) or f"{after.at} gives another value"
