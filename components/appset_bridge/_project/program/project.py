"""A project whose fleet and configuration are those that its program gave."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from appset_bridge._core.marks import Unknown
from appset_bridge._core.problems import BadInput, Location, Problem, listed, suggestion
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.inputs import Fragment
from appset_bridge._kube.connection import Connection
from appset_bridge._project.program.channel import Declared
from appset_bridge._project.program.preview import AT, declared_components
from appset_bridge._project.project import Project
from appset_bridge._project.stack_config import ProjectFiles
from appset_bridge._project.unknown_settings import despite_unknown_settings
from appset_bridge._sources.files import Disk


@dataclass(kw_only=True)
class ProgramProject(Project):
    declared: Declared
    unseen: Sequence[str] = ()  # a sentence on the other components, unless one was asked for

    @classmethod
    def preview(
        cls, directory: Path, stack: str | None, fleet: str | None, *, live: bool, version: str
    ) -> ProgramProject:
        files = ProjectFiles(directory, Disk())
        if not files.document:
            cause, fix = "there is no Pulumi.yaml here", "run this in the project's directory"
            raise BadInput(Problem("missing-file", AT, cause, fix))
        stack = stack or os.environ.get("PULUMI_STACK") or files.selected()
        components = declared_components(directory, stack or files.choose_stack(None), version)
        chosen, unseen = _chosen(components, fleet), []
        if fleet is None and (others := [str(c.at) for c in components if c is not chosen]):
            unseen = [f"the program also declares {listed(others)}; --fleet NAME picks one"]
        return cls(
            files.program_directory,
            chosen.config,
            chosen.claim,
            root=directory,
            live=live,
            declared=chosen,
            unseen=unseen,
        )

    def has_fleet(self) -> bool:
        return self.declared.fleet is not None or super().has_fleet()

    def fleet_file(self) -> Fragment:
        return self.declared.fleet or super().fleet_file()

    def bundle(
        self, root: Fragment | None = None, *, alone: bool = False, earlier: Bundle | None = None
    ) -> Bundle:
        build = partial(super().bundle, alone=alone or self.declared.alone, earlier=earlier)
        return despite_unknown_settings(build, root or self.fleet_file())

    def connection(self) -> Connection:
        if isinstance(self.config.hub, Unknown):
            cause = "the hub is made or changed in this run, so its login is not known yet"
            fix = "deploy the hub first; `apps --program` and `pulumi preview` work without it"
            raise BadInput(Problem("hub", self.declared.at.child("hub"), cause, fix))
        return super().connection()


def _chosen(components: Sequence[Declared], asked: str | None) -> Declared:
    """The component that is asked for. By default the only fleet, or else the only component."""
    if not components:
        cause = "the preview declared no Fleet, Cluster, ClusterLabels or ApplicationSet"
        fix = (
            "declare one outside .apply(), and give the program the same version of appset-bridge "
            "as the command"
        )
        raise BadInput(Problem("program", AT, cause, fix))
    names = [each.name for each in components]
    labels = [c.name if names.count(c.name) == 1 else c.claim.urn for c in components]
    if asked is None:
        found = [each for each in components if not each.alone] or components
        if len(found) == 1:
            return found[0]
        fix = f"add --fleet NAME, with one of {listed(labels)}"
        raise BadInput(Problem("usage", AT, "the program declares several components", fix))
    if asked not in labels:
        cause = f'no single component of the program has the name "{asked}"'
        fix = suggestion(asked, labels, "The components")
        raise BadInput(Problem("usage", Location("--fleet"), cause, fix))
    return components[labels.index(asked)]
