"""Build a previewed fleet even if one of its fleet-wide settings is not known yet."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from appset_bridge._core.marks import Unknown, first_unknown
from appset_bridge._core.problems import BadInput, dotted
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.inputs import Fragment


def despite_unknown_settings(build: Callable[[Fragment], Bundle], root: Fragment) -> Bundle:
    """The fleet's bundle. If such a setting is unknown, so is all that the fleet holds."""
    try:
        return build(root)
    except BadInput as error:
        if any(problem.code != "not-known" for problem in error.problems):
            raise
        root = root.only("name", "namespace", "allowDestroy")
        if first_unknown(root.data.get("allowDestroy")) is not None:
            root = root.without("allowDestroy")
        unknown = Unknown(f"the value at {dotted(error.problems[0].at.path)}")
        return build(replace(root, data=root.data | {"clusters": unknown}))
