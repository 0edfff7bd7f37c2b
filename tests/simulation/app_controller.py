"""A stand-in for the application controller: it syncs workloads, and reports their health."""

import base64
import json
from datetime import UTC, datetime
from typing import NamedTuple

from simulation.api_server import merged
from simulation.set_controller import key_of

REFRESH = "argocd.argoproj.io/refresh"
SLOW_SECONDS = 12


class Workload(NamedTuple):
    version: str
    data: dict
    since: float


def is_bad(version):
    """Whether a version of the chart is Degraded wherever it runs."""
    return version.endswith("-bad")


def cluster_at(server):
    return server.removeprefix("https://").removesuffix(".test")


class AppController:
    def __init__(self, estate):
        self._estate = estate
        self.workloads = {}  # by the name of the Application

    def health(self, name, cluster):
        """How a workload really is, whatever its Application says."""
        workload, trouble = self.workloads[name], self._estate.troubles.get(cluster)
        if trouble == "slow" and self._estate.now < workload.since + SLOW_SECONDS:
            return "Progressing"
        return "Degraded" if trouble == "sick" or is_bad(workload.version) else "Healthy"

    def reconcile(self):
        hub = self._estate.hub
        secrets = hub.list("secrets", "argocd.argoproj.io/secret-type=cluster")
        registered = {base64.b64decode(each["data"]["server"]).decode() for each in secrets}
        for live in hub.list("applications"):
            server = live["spec"]["destination"]["server"]
            hub.replace(key_of(live), self._next(live, cluster_at(server), server in registered))

    def _next(self, live, cluster, is_registered):
        name, spec = live["metadata"]["name"], live["spec"]
        is_dead = self._estate.troubles.get(cluster) == "dead"
        if "deletionTimestamp" in live["metadata"]:
            if is_dead and is_registered:
                return merged(live, {"status": {"conditions": _conditions("DeletionError")}})
            self.workloads.pop(name, None)
            return merged(live, {"metadata": {"finalizers": None}})
        status = live.get("status", {})
        compared = {"source": spec["source"], "destination": spec["destination"]}
        if live.get("operation", {}).get("sync", {}).get("dryRun"):
            state = self._operation(live, "Failed" if is_dead else "Succeeded")
            return merged(live, {"operation": None}) | {
                "status": status | {"operationState": state}
            }
        is_asked = REFRESH in live["metadata"].get("annotations", ()) or "operation" in live
        if not is_registered:
            status = status | {"conditions": _conditions("InvalidSpecError")}
        elif not is_dead:
            status = self._synced(live, cluster, compared)
        elif is_asked or status.get("sync", {}).get("comparedTo") != compared:
            # Until something makes it look, Argo CD goes on saying what it last saw.
            status = status | {
                "sync": {"status": "Unknown", "comparedTo": compared},
                "conditions": _conditions("ComparisonError", "UnknownError"),
            }
        if is_asked:
            live = merged(live, {"metadata": {"annotations": {REFRESH: None}}, "operation": None})
            status = status | {"reconciledAt": self._time()}
        return live | {"status": status}

    def _synced(self, live, cluster, compared):
        name, source = live["metadata"]["name"], live["spec"]["source"]
        version, status = source["targetRevision"], live.get("status", {})
        data = json.loads(source["helm"]["values"]).get("data", {})
        if differs := self.workloads.get(name, ())[:2] != (version, data):
            self.workloads[name] = Workload(version, data, self._estate.now)
        if differs or "operation" in live:
            operation = self._operation(live, "Succeeded")
            history = [{"source": source, "revision": version}]
            status = {"operationState": operation, "history": history, "reconciledAt": self._time()}
        health = {"status": self.health(name, cluster)}
        resource = {
            "version": "v1",
            "kind": "ConfigMap",
            "namespace": cluster,
            "name": source["helm"]["releaseName"],
            "status": "Synced",
            "health": health | {"message": f"it runs with {source['helm']['values']}"},
        }
        return status | {
            "sync": {"status": "Synced", "comparedTo": compared, "revision": version},
            "health": health,
            "resources": [resource],
            "conditions": [],
        }

    def _operation(self, live, phase):
        source = live["spec"]["source"]
        revision = {"revision": source["targetRevision"]}
        return {
            "phase": phase,
            "message": "the cluster cannot be reached" if phase == "Failed" else "it is synced",
            "operation": live.get("operation", {"sync": revision}),
            "syncResult": {"source": source, **revision},
            "startedAt": self._time(),
            "finishedAt": self._time(),
        }

    def _time(self):
        return f"{datetime.fromtimestamp(self._estate.now, UTC):%Y-%m-%dT%H:%M:%SZ}"


def _conditions(*types):
    return [{"type": each, "message": "the cluster cannot be reached"} for each in types]
