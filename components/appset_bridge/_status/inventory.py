"""List the Applications that a fleet generates, each with its add-on and its cluster."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from appset_bridge._applications.application import App
from appset_bridge._core import names
from appset_bridge._core.marks import Manifest, masked
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._plan.prediction import Outcome


class Predicted(NamedTuple):
    app: App
    addon: str  # for a hand-written ApplicationSet, that set's name
    cluster: str


def cluster_names(bundle: Bundle) -> dict[str, str]:
    """The names of the fleet's clusters, by server."""
    clusters = bundle.clusters.values()
    known = {
        each.server.rstrip("/"): each.name for each in clusters if isinstance(each.server, str)
    }
    return {names.IN_CLUSTER_SERVER: "in-cluster"} | known


def cluster_of(application: Manifest, by_server: Mapping[str, str]) -> str:
    """The name of the cluster that an Application deploys to, or else that cluster's URL."""
    destination = masked((application.get("spec") or {}).get("destination") or {})
    server = destination.get("server", "")
    label = (application["metadata"].get("labels") or {}).get(names.CLUSTER_NAME_LABEL, server)
    return str(destination.get("name") or by_server.get(server.rstrip("/")) or masked(label))


def inventory(bundle: Bundle, outcomes: Mapping[str, Outcome]) -> Iterator[Predicted]:
    by_server = cluster_names(bundle)
    for set_name, outcome in outcomes.items():
        for app in outcome.apps.values():
            if app.release:
                yield Predicted(app, app.release.addon, app.release.cluster.name)
            else:
                yield Predicted(app, set_name, cluster_of(app.manifest, by_server))
