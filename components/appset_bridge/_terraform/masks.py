"""Put marks on the leaves that a mask covers.

A mask mirrors a value, as in Terraform's JSON: ``True`` covers a subtree, and what the mask leaves
out is unmarked.
"""

import gc
from collections.abc import Iterator
from typing import Any, TypeAlias

from appset_bridge._core.marks import Sensitive, Unknown, Value, revealed
from appset_bridge._core.problems import Step, dotted
from appset_bridge._terraform import faults

Mask: TypeAlias = Any

_MARKS = frozenset({Sensitive, Unknown})


def below(origin: str, *steps: Step) -> str:
    return origin + dotted(("_", *steps))[1:]


def children(value: Value) -> Iterator[tuple[Any, Value]]:
    if isinstance(value, dict):
        return iter(value.items())
    return enumerate(value if isinstance(value, list) else ())


def covers_any(mask: Mask) -> bool:
    return mask is True or any(covers_any(part) for _, part in children(mask) if part)


def marked(value: Value, origin: str, sensitive: Mask, unknown: Mask = False) -> Value:
    """The value with its marks. Where a mask does not fit the value, all of it is marked."""
    if isinstance(value, Sensitive):
        return marked(revealed(value, keep_unknown=True), origin, True)
    if not sensitive and not unknown:
        return value
    if unknown is True or (value is None and covers_any(unknown)):
        value = Unknown(origin)
    if not isinstance(value, dict | list):
        return Sensitive(value, origin) if covers_any(sensitive) else value

    pending = dict(children(unknown))
    items = dict(children(value))
    # A plan leaves an unknown attribute out of its object.
    items |= {step: None for step in pending if step not in items and covers_any(pending[step])}
    secret = dict(children(sensitive))
    # A mask may name an attribute that is absent, but not an element.
    strays = [s for s in secret.keys() - items if isinstance(value, list) or isinstance(s, int)]
    if sensitive is True or any(covers_any(secret[step]) for step in strays):
        secret = dict.fromkeys(items, True)
    for step in items.keys() & (secret.keys() | pending.keys()):
        items[step] = marked(items[step], below(origin, step), secret.get(step), pending.get(step))
    return items if isinstance(value, dict) else list(items.values())


def leaves(value: Value) -> list[Value]:
    """Every leaf, in no useful order."""
    found, waiting = [], [value]
    while waiting:
        item = waiting.pop()
        if type(item) is dict:
            waiting += item.values()
        elif type(item) is list:
            waiting += item
        else:
            found.append(item)
    return found


def levels(value: Value, *, has_marks: bool) -> Iterator[list[Value]]:
    """Yield a value's nodes one depth at a time, which is fast enough for a large state."""
    level = [value]
    while level:
        yield level
        if has_marks and not _MARKS.isdisjoint(map(type, level)):
            level = [node for node in level if type(node) not in _MARKS]
        level = gc.get_referents(*level)  # for JSON data, the children


def check_depth(values: dict[str, Value]) -> None:
    """Refuse plain values that are too deep to walk by recursion."""
    if any(depth > faults.MAX_DEPTH + 1 for depth, _ in enumerate(levels(values, has_marks=False))):
        raise faults.too_deep()
