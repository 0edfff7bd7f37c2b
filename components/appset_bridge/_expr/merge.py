"""Merge layers of values as Helm merges successive `-f` files."""

from appset_bridge._core.marks import (
    Sensitive,
    Unknown,
    Value,
    first_unknown,
    has_type,
    transformed,
)
from appset_bridge._expr.runtime import BROKEN

_MAY_BE_A_MAP = (dict, Sensitive, Unknown)


def merge_values(base: Value, layer: Value) -> Value:
    """Merge a layer over a base, where maps merge and anything else replaces.

    Null is kept, so that it still deletes a chart's default. A mark may stand for a whole map, so
    merging with one marks the whole result.
    """
    if type(base) is dict and type(layer) is dict:
        merged = {**base, **layer}
        for key, item in layer.items():
            if type(item) in _MAY_BE_A_MAP and key in base:
                merged[key] = merge_values(base[key], item)
        return merged
    if not (isinstance(base, _MAY_BE_A_MAP) and isinstance(layer, _MAY_BE_A_MAP)):
        return layer
    if base is BROKEN or layer is BROKEN:
        return BROKEN
    if not has_type(layer, dict | Unknown):
        return layer
    return transformed([layer, base], lambda pair: _merged_whole(*pair), keep_unknown=True)


def _merged_whole(over: Value, under: Value) -> Value:
    """An unknown in any part makes the whole result unknown."""
    if isinstance(over, Unknown) or isinstance(under, Unknown):
        return over if isinstance(over, Unknown) else under
    merged = merge_values(under, over)
    unknown = first_unknown(merged)
    return merged if unknown is None else unknown
