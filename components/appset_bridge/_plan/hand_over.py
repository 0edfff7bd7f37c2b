"""Work out what `handOver` releases, so that another stack can adopt a running cluster."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from appset_bridge._applications.application import Identity
from appset_bridge._core.marks import masked
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._core.problems import Problem, warning
from appset_bridge._plan.cluster_changes import cluster_name
from appset_bridge._plan.forecast import Forecast
from appset_bridge._plan.transition import Transition


@dataclass(frozen=True, slots=True)
class LeftApplication:
    set_name: str
    cluster: str


@dataclass(frozen=True)
class HandOver:
    applications: Mapping[str, LeftApplication] = field(default_factory=dict)  # by name
    secrets: Mapping[ObjectKey, str] = field(default_factory=dict)  # the cluster of each Secret
    labelled: Mapping[ObjectKey, str] = field(default_factory=dict)  # the same, if discovered
    destination_secrets: Sequence[str] = ()

    @property
    def clusters(self) -> set[str]:
        """The handed-over clusters for which this fleet still owns something on the hub."""
        named = {*self.secrets.values(), *self.labelled.values()}
        return named | {each.cluster for each in self.applications.values()}


def plan_hand_over(transition: Transition, forecast: Forecast) -> HandOver:
    """List the Secrets to release, and the Applications that our sets would otherwise delete."""
    clusters, deployed = transition.bundle.hand_over, transition.deployed
    if not clusters:
        return HandOver()
    servers = transition.old.servers
    cluster_at = {servers[name].rstrip("/"): name for name in clusters if name in servers}
    applications = {}
    for app in deployed.whole(forecast.gone.keys() & deployed.applications_metadata.keys()):
        cluster = cluster_at.get(masked(Identity.of(app.manifest, servers).server))
        maker = deployed.objects.get(app.set_key)
        if cluster and app.set_name and maker and maker.ours:
            applications[app.name] = LeftApplication(app.set_name, cluster)
    recorded = deployed.record.secrets if deployed.record else {}
    labelled = (
        [ObjectKey.of("Secret", name) for name in deployed.record.labelled]
        if deployed.record
        else []
    )
    found = {
        key: cluster_name(transition.before[key]) for key in labelled if key in deployed.objects
    }
    return HandOver(
        labelled={key: name for key, name in found.items() if name in clusters},
        applications=dict(sorted(applications.items())),
        secrets={key: cluster_name(transition.before[key]) for key in transition.handed_over},
        destination_secrets=[key for key in recorded if key.rsplit("/", 2)[0] in clusters],
    )


def unused_hand_overs(transition: Transition, hand_over: HandOver) -> Iterator[Problem]:
    bundle = transition.bundle
    used = hand_over.clusters | {key.rsplit("/", 2)[0] for key in hand_over.destination_secrets}
    for cluster, at in () if bundle.undecided_parts else bundle.hand_over.items():
        if cluster not in used:
            cause = f'the fleet has nothing of cluster "{cluster}" to hand over'
            fix = "check the name, or remove it if the cluster was handed over already"
            yield warning("unused-hand-over", at, cause, fix)
