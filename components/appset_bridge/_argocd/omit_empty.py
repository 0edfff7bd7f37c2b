"""Leave out the fields that Argo CD leaves out, so that a prediction equals what it writes."""

from __future__ import annotations

from functools import cache

from pydantic import BaseModel

from appset_bridge._core.marks import Value
from appset_bridge._core.open_model import model_in


def omit_empty(model: type[BaseModel], data: Value) -> Value:
    """The data, or each item of a list, without the fields that hold Go's zero value."""
    if isinstance(data, list):
        return [omit_empty(model, item) for item in data]
    if not isinstance(data, dict):
        return data
    kept = {}
    for key, item in data.items():
        default, inner = _fields(model).get(key, (None, None))
        if item is not None and item != default:
            kept[key] = omit_empty(inner, item) if inner else item
    return kept


@cache
def _fields(model: type[BaseModel]) -> dict[str, tuple[Value, type[BaseModel] | None]]:
    return {
        info.alias or name: (info.default, model_in(info.annotation))
        for name, info in model.model_fields.items()
    }
