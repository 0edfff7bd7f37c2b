"""The deep merge behind the matrix and merge generators and Sprig's ``merge``."""

from __future__ import annotations

from typing import Any

from appset_bridge._engine.golang.values import NilMap, StringMap
from appset_bridge._engine.run import Panic


def merge_into(target: dict[str, Any], source: dict[str, Any], *, overwrite: bool) -> None:
    """Merge ``source`` into ``target`` in place. Afterwards the two may share inner maps."""
    if overwrite and type(source) is StringMap:
        target.update(source)
        return
    mismatched = type(target) is StringMap and type(source) is not StringMap
    for key, value in list(source.items()):
        held = target.get(key)
        if isinstance(value, dict) and isinstance(held, dict) and type(held) is not NilMap:
            merge_into(held, value, overwrite=overwrite)
            if held:
                continue
        replaces = overwrite or (value is not None and not held)
        if mismatched and (replaces or isinstance(value, list)):
            raise Panic(
                "a map of any type is merged over a map of strings, such as a list element's "
                "values over a cluster generator's",
                "give one of the two maps another name, or swap the two generators",
            )
        if replaces:
            target[key] = value
