"""What the fleet gives one cluster: each add-on with its version and its wave, or why not."""

from __future__ import annotations

from dataclasses import dataclass

from appset_bridge._core.marks import Value
from appset_bridge._fleet.addons.addon import Addon
from appset_bridge._fleet.addons.layers import named_by
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.explain import ABSENT, Explained, Origin, Path
from appset_bridge._fleet.model import FleetCluster, Release
from appset_bridge._report.absence import Absence, absence_of


@dataclass(frozen=True, slots=True)
class Given:
    """One Application of the cluster."""

    addon: str
    release: Release
    version: Value
    origin: Origin  # of the version
    wave: str | None
    held: str | None  # why the fleet file keeps changes from it


def addons_of(bundle: Bundle, cluster: FleetCluster) -> tuple[list[Given], dict[str, Absence]]:
    """What the cluster gets, and by add-on why it does not get the others."""
    given, absent = [], {}
    for addon in bundle.addons.values():
        name = addon.written_name
        if cluster.name not in addon.by_cluster:
            absent[name] = absence_of(addon, cluster)
        for release in addon.by_cluster.get(cluster.name, ()):
            version = release.entry.source.get("targetRevision")
            origin = _version_origin(bundle, addon, release)
            given.append(Given(name, release, version, origin, *_turn(bundle, addon, cluster)))
    return given, absent


def _version_origin(bundle: Bundle, addon: Addon, release: Release) -> Origin:
    kind = release.options.kind
    places: list[Path] = [("version",), (kind, "version")] if kind else []
    if not kind and release.options.source:
        places = [("sources", 0, "targetRevision"), ("sources",)]
    at = addon.fragment.at if places else bundle.at.child("manifestsChart", "version")
    return Explained(addon, release).setting(*places) or Origin((), ABSENT, at)


def _turn(bundle: Bundle, addon: Addon, cluster: FleetCluster) -> tuple[str | None, str | None]:
    """The cluster's wave in the add-on's rollout, and what holds it."""
    policy = bundle.rollout_policy
    rollout = policy.rollouts.get(addon.name)
    wave = next((w for w in rollout.waves if cluster.name in w.clusters), None) if rollout else None
    held = None
    if rollout and wave in rollout.held_waves():
        held = f"the rollout goes only until {rollout.until}"
    for freeze in policy.freezes:
        if named_by(addon.name, freeze.addons) and cluster.name in freeze.clusters.members:
            held = f"frozen at {freeze.at}" + (f": {freeze.reason}" if freeze.reason else "")
    return wave.name if wave else None, held
