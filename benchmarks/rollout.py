"""A version that `pulumi up` rolls out in two waves and ten batches, on a real API server.

A thread stands in for Argo CD's two controllers, which could not sync to so many clusters here.
It gives each changed entry its Application, and reports that as synced and healthy. Another
answers the dry runs with which the run asks whether a cluster is alive.
"""

import math
import re
import ssl
import statistics
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import urllib3

from appset_bridge._applications.operations import is_probe
from appset_bridge._core.marks import Manifest, revealed
from appset_bridge._fleet.entries.addon_set import read_addon_set
from appset_bridge._kube.connection import KubeError
from appset_bridge._sandbox.kubernetes import ApiServer
from appset_bridge._sandbox.manifests import ARGO, NAMESPACE
from benchmarks.fleet import Shape
from benchmarks.hub import NOON, synced
from benchmarks.measure import Result, check_same
from benchmarks.stacks import deployed

_ROLLOUT = """
defaults:
  rollout:
    waves: [{name: dev, select: env=dev, batch: 40%, soak: 1s}, {name: rest, batch: 15%}]
"""
_ALLOWED_SECONDS = 2.0
# The guard lists the Applications at most twice, and the wait once before it watches.
_ALLOWED_LISTINGS = 3
_LISTS = re.compile(
    r'^apiserver_request_total{.*resource="applications".*verb="LIST".*} (\d+)', re.M
)


def run(clusters: int = 1000) -> Iterator[Result]:
    shape = Shape(clusters, addons=1)
    bumped = replace(shape, version="1.5.0")
    with deployed(shape) as stack:
        hub = stack.hub
        with (bumped.write(stack.directory) / "fleet.yaml").open("a") as fleet:
            fleet.write(_ROLLOUT)

        argocd, before = _StandIn(hub, bumped), _list_requests(hub)
        argocd.start()
        minutes = math.ceil(stack.up().seconds / 60)
        during = _list_requests(hub) - before
        check_same("how many Applications change", len(argocd.updated), clusters)
        for _ in hub.client.list(ARGO, "applications", NAMESPACE):
            pass
        listing = _list_requests(hub) - before - during

    for figure, seconds in (("median", statistics.median), ("longest", max)):
        work = f"From a ready batch to the next of {clusters:,} clusters, {figure}; peer: the limit"
        yield Result(work, seconds(argocd.delays), _ALLOWED_SECONDS, "s", target=1)
    work = "Requests that list Applications in that whole run; peer: one listing"
    yield Result(work, during, listing, "requests", target=_ALLOWED_LISTINGS)
    check_same("how many clusters are probed", len(argocd.probes), math.ceil(clusters / 4))
    work = "The most probes of one cluster in that run; peer: one for each minute begun"
    yield Result(work, max(argocd.probes.values()), minutes, "requests", target=1)


class _StandIn(threading.Thread):
    def __init__(self, hub: ApiServer, wanted: Shape) -> None:
        super().__init__(daemon=True)
        self._client, self._wanted = hub.client, wanted
        self._ready_at: float | None = None
        self.updated: set[str] = set()
        self.delays: list[float] = []
        self.probes = Counter[str]()

    def _answer_probes(self) -> None:
        with suppress(KubeError, urllib3.exceptions.HTTPError):  # the hub has stopped
            while True:
                for event in self._client.events(ARGO, "applications", NAMESPACE):
                    if is_probe(operation := event["object"].get("operation")):
                        self._answer(event["object"]["metadata"]["name"], operation)

    def _answer(self, name: str, operation: Manifest) -> None:
        self.probes[name] += 1
        self._ready_at = time.perf_counter()  # the next wave waits for the last answer
        state = {"operation": operation, "phase": "Succeeded", "startedAt": NOON}
        changes = {"operation": None, "status": {"operationState": state | {"finishedAt": NOON}}}
        self._client.patch(ARGO, "applications", NAMESPACE, name, changes)

    def run(self) -> None:
        threading.Thread(target=self._answer_probes, daemon=True).start()
        while len(self.updated) < self._wanted.clusters:
            for event in self._client.events(ARGO, "applicationsets", NAMESPACE):
                if event["type"] != "BOOKMARK":
                    self._reconcile(event["object"], time.perf_counter())
                if len(self.updated) == self._wanted.clusters:
                    return

    def _reconcile(self, application_set: Manifest, written_at: float) -> None:
        found = read_addon_set(application_set, ())
        assert found
        batch = [
            entry
            for name, entry in found.entries.items()
            if entry.source["targetRevision"] == self._wanted.version and name not in self.updated
        ]
        if batch and self._ready_at:
            self.delays.append(written_at - self._ready_at)
        for entry in batch:
            application = synced(revealed(entry.application(NAMESPACE)), found.name)
            self.updated.add(entry.name)
            self._ready_at = time.perf_counter()
            changes = {key: application[key] for key in ("spec", "status")}
            self._client.patch(ARGO, "applications", NAMESPACE, entry.name, changes)


def _list_requests(hub: ApiServer) -> int:
    pool = urllib3.PoolManager(ssl_context=ssl.create_default_context(cadata=hub.ca))
    login = {"Authorization": f"Bearer {hub.token}"}
    metrics = pool.request("GET", f"{hub.server}/metrics", headers=login, timeout=60)
    return sum(map(int, _LISTS.findall(metrics.data.decode())))
