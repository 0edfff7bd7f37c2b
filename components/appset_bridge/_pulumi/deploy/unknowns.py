"""Let a preview finish, and show no false deletions, when unknown values hide what exists."""

from __future__ import annotations

from dataclasses import replace

from appset_bridge._core.marks import Unknown, first_unknown
from appset_bridge._core.problems import BadInput, dotted
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.inputs import Fragment
from appset_bridge._fleet.model import UndecidedPart
from appset_bridge._project.project import Project


def previewed_bundle(project: Project, root: Fragment | None, *, alone: bool) -> Bundle:
    """Build a preview's bundle. If a fleet-wide setting is unknown, all its content is unknown."""
    try:
        bundle = project.bundle(root, alone=alone)
    except BadInput as error:
        if any(problem.code != "not-known" for problem in error.problems):
            raise
        root = (root or project.fleet_file()).only("name", "namespace", "allowDestroy")
        if first_unknown(root.data.get("allowDestroy")) is not None:
            root = root.without("allowDestroy")
        unknown = Unknown(f"the value at {dotted(error.problems[0].at.path)}")
        bundle = project.bundle(replace(root, data=root.data | {"clusters": unknown}), alone=alone)
    if isinstance(hub := project.config.hub, Unknown):
        return replace(
            bundle,
            undecided_parts=[
                *bundle.undecided_parts,
                UndecidedPart(bundle.at, hub, "what the hub loses"),
            ],
        )
    return bundle
