"""Let a preview finish, and show no false deletions, when unknown values hide what exists."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

import pulumi

from appset_bridge._core.marks import Unknown, first_unknown
from appset_bridge._core.problems import BadInput, dotted
from appset_bridge._deploy.normalize import owner_of, stored
from appset_bridge._deploy.reader import Claim
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.inputs import Fragment
from appset_bridge._fleet.model import UndecidedPart
from appset_bridge._fleet.objects.manifests import key_of
from appset_bridge._fleet.objects.record import Record, record_name
from appset_bridge._plan.deployed import Deployed
from appset_bridge._project.project import Project
from appset_bridge._pulumi.runtime.stacks import written_objects
from appset_bridge._sources.stacks import StackOutOfReach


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


def last_written(claim: Claim) -> tuple[Deployed, str]:
    """The component's objects and its record's name from Pulumi's state, for an unknown hub."""
    owners, objects = {claim.urn, *claim.former}, []
    with suppress(StackOutOfReach):
        stack = f"{pulumi.get_organization()}/{pulumi.get_project()}/{pulumi.get_stack()}"
        objects = [each for each in written_objects(stack) if owner_of(each) in owners]
    record = next((each for each in objects if each["kind"] == "ConfigMap"), None)
    name = record["metadata"]["name"] if record else record_name(claim.urn)
    by_key = {key_of(each): stored(each, owners, name) for each in objects if each is not record}
    return Deployed(by_key, {}, {}, Record.read(record) if record else None), name
