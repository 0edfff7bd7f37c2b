"""`onUnreadable: hold`: what reads a member that could not be read stays as the hub has it.

Such a member is unknown, and so is all that is computed from it. That tells what reads it.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from appset_bridge._core.marks import Unknown, Value, as_unknown, marks_in
from appset_bridge._core.problems import Problem, Problems, arranged, dotted
from appset_bridge._expr.usage import Sources
from appset_bridge._fleet.clusters.common import cluster_scope
from appset_bridge._fleet.inputs import Fragment, LastDeploy
from appset_bridge._fleet.model import FleetCluster, Release, UndecidedPart
from appset_bridge._fleet.objects.manifests import HubObject
from appset_bridge._fleet.rollouts.policy import RolloutPolicy

if TYPE_CHECKING:
    from appset_bridge._fleet.addons.addon import Addon


@dataclass(frozen=True, slots=True)
class UnreadHolds:
    """What a fleet holds back because a source could not be read."""

    failures: Sequence[Problem] = ()
    clusters: Collection[str] = ()
    releases: Collection[tuple[str, str]] = ()  # each an add-on and a cluster

    def __bool__(self) -> bool:
        return bool(self.failures)

    @property
    def summary(self) -> str:
        """Why the run fails at its end."""
        ending = "What reads that stays as the hub has it. The rest was deployed."
        return "\n".join([*map(str, arranged(self.failures)), ending])

    def covers(self, addon: str, cluster: str) -> bool:
        return cluster in self.clusters or (addon, cluster) in self.releases


def is_out_of_reach(value: Value) -> bool:
    """Whether a value holds an unknown that no later part of this run will learn."""
    unknowns = (as_unknown(mark) for _, mark in marks_in(value))
    return any(each is not None and not each.pending for each in unknowns)


def add_unlisted_members(sources: Sources, last: LastDeploy) -> None:
    """Where a listing has failed, the last deploy tells which members there are."""
    for name in sources.unread.keys() & sources.globs:
        keys = [key for key in last.members.get(name, ()) if sources.is_unread(name, key)]
        unknowns = {key: Unknown(dotted(("sources", name, key)), pending=False) for key in keys}
        sources[name] = dict(sorted((unknowns | sources[name]).items()))


def kept_clusters(last: LastDeploy, fragments: Mapping[str | None, Fragment]) -> list[FleetCluster]:
    """The hub's clusters of these names. None stands for any name."""
    found = []
    for manifest, digest in last.objects.values():
        data = manifest.get("stringData") or {}
        if not (
            isinstance(name := data.get("name"), str) and "server" in data and "config" in data
        ):
            continue
        if fragment := fragments.get(name) or fragments.get(None):
            labels, annotations = (manifest["metadata"][k] for k in ("labels", "annotations"))
            scope = cluster_scope(
                name, data["server"], data.get("project", ""), labels, annotations
            )
            unknown = Unknown(f"what the fleet says of cluster {name}", pending=False)
            found.append(
                FleetCluster(
                    name=name,
                    server=data["server"],
                    secret_name=manifest["metadata"]["name"],
                    labels=labels,
                    own_labels=labels,
                    annotations=annotations,
                    config=data["config"].value,
                    data={k: v for k, v in data.items() if k not in ("name", "server", "config")},
                    access=None,
                    discovered=False,
                    preserve=None,
                    scope=scope | {"info": unknown, "kubeVersion": unknown},
                    fragment=fragment,
                    kept_digest=digest,
                )
            )
    return found


def kept_objects(objects: Sequence[HubObject], last: LastDeploy | None) -> list[HubObject]:
    """The objects, with the hub's in place of each that is unknown in part."""
    kept = []
    for item in objects:
        if last is None or not is_out_of_reach(item.manifest):
            kept.append(item)
        elif stored := last.objects.get(item.key):
            kept.append(replace(item, manifest=stored.manifest, kept_digest=stored.digest))
    return kept


def unread_holds(
    sources: Sources,
    clusters: Mapping[str, FleetCluster],
    addons: Mapping[str, Addon],
    policy: RolloutPolicy,
    undecided_parts: list[UndecidedPart],
    problems: Problems,
) -> UnreadHolds:
    """Find what is held, and take that out of ``undecided_parts``."""
    failures = [each for unread in sources.unread.values() for each in unread.failures]
    releases = {
        (addon.name, release.cluster.name)
        for addon in addons.values()
        for release in addon.releases.values()
        if is_out_of_reach(_content(release))
    }
    by_set = {addon.set_name: addon.name for addon in addons.values()}
    others = []
    for part in undecided_parts:
        if part.cluster and part.application_set in by_set:
            releases.update(_with_later_waves(by_set[part.application_set], part.cluster, policy))
        else:
            others.append(part)
    undecided_parts[:] = others
    stuck = [part.at for part in others if not part.unknown.pending]
    stuck += [
        c.fragment.at for c in clusters.values() if is_out_of_reach([c.labels, c.annotations])
    ]
    for at in stuck:
        cause = "this depends on what cannot be read, and cannot be held apart from the rest"
        problems.add(Problem("not-known", at, cause, "make the source readable"))
    problems.extend(failures if problems.errors else ())  # they may be the cause
    kept = {name for name, cluster in clusters.items() if cluster.kept_digest is not None}
    return UnreadHolds(failures, kept, releases)


def _content(release: Release) -> list[Value]:
    secrets = [[s.namespace, s.data, s.labels, s.annotations] for s in release.secrets]
    return [release.entry.application(""), secrets]


def _with_later_waves(addon: str, cluster: str, policy: RolloutPolicy) -> Iterator[tuple[str, str]]:
    """A cluster whose entries cannot be made vouches for no change, so later waves wait too."""
    yield addon, cluster
    rollout, is_behind = policy.rollouts.get(addon), False
    for wave in rollout.waves if rollout else ():
        yield from ((addon, later) for later in wave.clusters if is_behind)
        is_behind = is_behind or cluster in wave.clusters
