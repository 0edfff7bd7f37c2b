"""Merge layers of values as Helm merges successive `-f` files."""

from appset_bridge._core.marks import (
    Sensitive,
    Unknown,
    Value,
    declassified,
    first_sensitive,
    first_unknown,
)
from appset_bridge._expr.runtime import BROKEN

_MAY_BE_A_MAP = (dict, Sensitive, Unknown)


def merge_values(base: Value, layer: Value) -> Value:
    """Maps merge and all else replaces. Null is kept, so that it still deletes a chart default.

    A mark may stand for a whole map, so merging with one marks the whole result.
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
    under, over = declassified(base), declassified(layer)
    if not isinstance(over, dict | Unknown):
        return layer
    if isinstance(over, Unknown) or isinstance(under, Unknown):
        content = over if isinstance(over, Unknown) else under
    else:
        content = merge_values(under, over)
        if (unknown := first_unknown(content)) is not None:
            content = unknown
    secret = first_sensitive([layer, base])
    return content if secret is None else Sensitive(content, secret.origin)
