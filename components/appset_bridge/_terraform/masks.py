"""Put marks on the leaves that a mask covers.

A mask mirrors a value, as in Terraform's JSON: ``True`` covers a subtree, and what the mask leaves
out is unmarked.
"""

from collections.abc import Iterator
from typing import Any, TypeAlias

from appset_bridge._core.marks import Sensitive, Unknown, Value
from appset_bridge._core.problems import Step, dotted
from appset_bridge._terraform import faults

Mask: TypeAlias = Any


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
        return marked(value.reveal(), origin, True)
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
    """Every leaf, in no useful order. Refuses a value that is too deep to walk by recursion."""
    found: list[Value] = []
    level = [value]
    for _ in range(faults.MAX_DEPTH + 1):
        deeper: list[Value] = []
        for item in level:
            if type(item) is dict:
                deeper += item.values()
            elif type(item) is list:
                deeper += item
            else:
                found.append(item)
        if not deeper:
            return found
        level = deeper
    raise faults.too_deep()
