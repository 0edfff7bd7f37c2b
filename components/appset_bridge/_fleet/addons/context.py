"""What all the add-ons of a fleet share while it is built."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from appset_bridge._core import names
from appset_bridge._core.marks import (
    Manifest,
)
from appset_bridge._core.problems import Problems
from appset_bridge._fleet.addons.manifests import (
    ManifestFiles,
)
from appset_bridge._fleet.addons.selection import ClusterFinder
from appset_bridge._fleet.addons.values import ValuesFiles
from appset_bridge._fleet.entries.entry import Texts, copied_labels
from appset_bridge._fleet.inputs import Fragment, Inputs, Scope
from appset_bridge._fleet.model import (
    FleetCluster,
    Release,
    ReleaseKey,
    UndecidedPart,
)
from appset_bridge._fleet.renames import Renames
from appset_bridge._fleet.spec.fleet import FleetSettings


@dataclass(frozen=True)
class BuildContext:
    fleet: str
    settings: FleetSettings
    defaults: Fragment | None
    clusters: Mapping[str, FleetCluster]
    scope: Scope
    inputs: Inputs
    files: ValuesFiles
    problems: Problems
    undecided_parts: list[UndecidedPart]
    manifests_chart: Manifest | None = None  # where `manifestsChart` is, as a source
    renames: Renames = field(default_factory=Renames)
    clusters_vary: bool = False  # another stack may get other clusters from the same files
    # By add-on, the releases of a plan's base.
    earlier: Mapping[str, Mapping[ReleaseKey, Release]] = field(default_factory=dict)
    tolerates_sensitive_values: bool = False  # for a revision that is only compared with

    @cached_property
    def finder(self) -> ClusterFinder:
        return ClusterFinder(self.clusters, self.problems, vary=self.clusters_vary)

    @cached_property
    def manifest_files(self) -> ManifestFiles:
        return ManifestFiles(self.inputs)

    @cached_property
    def application_labels(self) -> dict[str, Texts]:
        """By cluster, the labels that all its Applications get."""
        fleet = {names.FLEET_LABEL: self.fleet}
        return {name: copied_labels(each.labels) | fleet for name, each in self.clusters.items()}
