"""Let a preview finish, and show no false deletions, when unknown values hide what exists."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from appset_bridge._core.marks import Unknown
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.inputs import Fragment
from appset_bridge._fleet.model import UndecidedPart
from appset_bridge._project.project import Project
from appset_bridge._project.unknown_settings import despite_unknown_settings


def previewed_bundle(project: Project, root: Fragment | None, *, alone: bool) -> Bundle:
    """Build a preview's bundle. If a fleet-wide setting is unknown, all its content is unknown."""
    build = partial(project.bundle, alone=alone)
    bundle = despite_unknown_settings(build, root or project.fleet_file())
    if isinstance(hub := project.config.hub, Unknown):
        return replace(
            bundle,
            undecided_parts=[
                *bundle.undecided_parts,
                UndecidedPart(bundle.at, hub, "what the hub loses"),
            ],
        )
    return bundle
