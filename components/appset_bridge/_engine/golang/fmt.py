"""Values as Go prints them by default."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from appset_bridge._engine.golang.strconv import shortest_float


def show(value: Any) -> str:
    """The ``%v`` form."""
    if isinstance(value, str):
        return value
    if value is None:
        return "<nil>"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return shortest_float(value)
    if isinstance(value, list):
        return f"[{' '.join(map(show, value))}]"
    if isinstance(value, dict):
        return f"map[{' '.join([f'{key}:{show(value[key])}' for key in sorted(value)])}]"
    return str(value)


def sprint(values: Sequence[Any]) -> str:
    """Go's Sprint, which puts a space between two values only when neither is a string."""
    parts = []
    for position, value in enumerate(values):
        if position and not isinstance(value, str) and not isinstance(values[position - 1], str):
            parts.append(" ")
        parts.append(show(value))
    return "".join(parts)
