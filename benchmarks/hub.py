"""A real API server that holds a fleet's Applications, and no controller that takes the CPU."""

import base64
import json
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import urllib3

from appset_bridge._core.marks import Manifest, revealed
from appset_bridge._kube.client import KubeError
from appset_bridge._plan.prediction import predict
from appset_bridge._project.project import Project
from appset_bridge._sandbox import conda, manifests
from appset_bridge._sandbox.kubernetes import ApiServer, start_etcd
from appset_bridge._sandbox.manifests import ARGO, CONTROLLER, NAMESPACE
from appset_bridge._sandbox.processes import Processes
from benchmarks.fleet import STACK, Shape

_OWNER_UID = "00000000-0000-0000-0000-000000000000"  # no garbage collector looks it up
_WORKLOADS = ("ServiceAccount", "ConfigMap", "Role", "RoleBinding", "Service", "Deployment")
NOON = "2026-01-01T12:00:00Z"
# A current etcd tells the API server on demand that its cache is fresh enough to serve a list's
# pages. The sandbox's old one only does so on a timer, and pages from etcd cost ten times as much.
_FRESH_CACHE = "--experimental-watch-progress-notify-interval=1s"
_BATCH = 100  # etcd takes 128 writes in a transaction
# A check that falls in the middle of a batch would turn the cache off for minutes.
_NO_CACHE_CHECK = "--feature-gates=DetectCacheInconsistency=false"


@dataclass(frozen=True)
class QuietHub:
    api: ApiServer
    etcd: str

    def add_applications(self, shape: Shape) -> None:
        """What the controllers would make of a fleet, and the status that they give its sets."""
        places = [
            (each["metadata"]["namespace"], each["metadata"]["name"])
            for each in self.api.client.list(ARGO, "applicationsets", None, metadata_only=True)
        ]
        for set_name, applications in _applications(shape):
            _store(applications, self.api, self.etcd)
            status = {"status": {"resources": [_as_listed(each) for each in applications]}}
            for place in (each for each in places if each[1] == set_name):
                self.api.client.patch(ARGO, "applicationsets", *place, status, subresource="status")
        # The first measurement must not pay for the API server catching up.
        for _ in self.api.client.list(ARGO, "applications", NAMESPACE, metadata_only=True):
            pass


@contextmanager
def quiet_hub() -> Iterator[QuietHub]:
    processes = Processes(None)
    try:
        processes.need(conda.ETCD, conda.KUBERNETES)
        etcd = start_etcd(processes, _FRESH_CACHE)
        hub = ApiServer(processes, "hub", etcd, _NO_CACHE_CHECK)
        for definition in manifests.definitions(None):
            hub.client.create(definition, manifests.plural(definition))
        processes.wait("hub", lambda: _serves_argo(hub))
        for manifest in manifests.installation(sync=False):
            hub.client.create(manifest, manifests.plural(manifest))
        yield QuietHub(hub, etcd)
    finally:
        processes.stop()


def _store(applications: list[Manifest], hub: ApiServer, etcd: str) -> None:
    """Straight into etcd, which is quicker. They copy what the API server adds to one."""
    made = hub.client.create(applications[0], "applications", manager=CONTROLLER, dry_run=True)

    def put(application: Manifest) -> Manifest:
        metadata = made["metadata"] | application["metadata"] | {"uid": str(uuid.uuid4())}
        key = f"/hub/argoproj.io/applications/{NAMESPACE}/{metadata['name']}"
        pair = {"key": key, "value": json.dumps(application | {"metadata": metadata})}
        return {"request_put": {k: base64.b64encode(v.encode()).decode() for k, v in pair.items()}}

    for start in range(0, len(applications), _BATCH):
        writes = [put(each) for each in applications[start : start + _BATCH]]
        answer = urllib3.request("POST", f"{etcd}/v3/kv/txn", json={"success": writes}, timeout=120)
        if answer.status != 200:
            raise RuntimeError(f"etcd answered {answer.status}: {answer.data[:200]!r}")


def _serves_argo(hub: ApiServer) -> bool:
    try:
        for plural in ("applications", "applicationsets", "appprojects"):
            list(hub.client.list(ARGO, plural, NAMESPACE))
    except KubeError:
        return False
    return True


def _applications(shape: Shape) -> Iterator[tuple[str, list[Manifest]]]:
    """Each set's name and Applications."""
    with tempfile.TemporaryDirectory() as directory:
        bundle = Project.open(shape.write(Path(directory)), STACK).bundle()
    for set_name, outcome in predict(bundle, None).items():
        yield set_name, [synced(revealed(app.manifest), set_name) for app in outcome.apps.values()]


def _as_listed(application: Manifest) -> Manifest:
    """As its set's status shows it."""
    group, version = ARGO.split("/")
    named = {key: application["metadata"][key] for key in ("name", "namespace")}
    state = {"status": "Synced", "health": application["status"]["health"]}
    return {"group": group, "version": version, "kind": "Application", **named, **state}


def synced(application: Manifest, set_name: str) -> Manifest:
    """As it stands after one sync of a small chart: the status repeats the source three times."""
    metadata, spec = application["metadata"], application["spec"]
    source, destination = spec["source"], spec["destination"]
    owner = {"apiVersion": ARGO, "kind": "ApplicationSet", "name": set_name, "uid": _OWNER_UID}
    place = {"version": "v1", "name": source["chart"], "namespace": destination["namespace"]}
    resources = [{"kind": kind, **place, "status": "Synced"} for kind in _WORKLOADS]
    deployment = {"revision": source["targetRevision"], "source": source}
    status = {
        "health": {"status": "Healthy", "lastTransitionTime": NOON},
        "sync": {"status": "Synced", "comparedTo": {"source": source, "destination": destination}},
        "history": [{"id": 0, "deployedAt": NOON, **deployment}],
        "operationState": {
            "phase": "Succeeded",
            "startedAt": NOON,
            "finishedAt": NOON,
            "syncResult": {"resources": resources, **deployment},
        },
        "reconciledAt": NOON,
        "resources": resources,
    }
    references = [owner | {"controller": True, "blockOwnerDeletion": True}]
    return application | {"metadata": metadata | {"ownerReferences": references}, "status": status}
