"""How many ApplicationSets the real controller renders again when one cluster's token changes."""

import re
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import urllib3

from appset_bridge._core.marks import Manifest
from appset_bridge._core.names import CLUSTER_NAME_LABEL
from appset_bridge._sandbox.manifests import ARGO, NAMESPACE
from appset_bridge._sandbox.sandbox import Sandbox
from benchmarks.fleet import STACK, Shape
from benchmarks.measure import Result, check_same
from benchmarks.stacks import Stack
from tools.provider import ensure_provider

_QUIET_SECONDS = 5


def run(clusters: int = 100) -> Iterator[Result]:
    ensure_provider()
    shape = Shape(clusters)
    with Sandbox() as sandbox, tempfile.TemporaryDirectory() as name:
        stack = Stack(shape.write(Path(name)), sandbox.hub)
        stack.run("pulumi", "stack", "init", STACK)
        stack.up(checkpoints=False)
        _settled(sandbox)
        made = sandbox.client.list(ARGO, "applications", NAMESPACE, metadata_only=True)
        check_same("how many Applications there are", sum(1 for _ in made), shape.applications)

        ours = _rendered_by(sandbox, stack, replace(shape, rotated=True))
        for number in range(shape.addons):
            sandbox.client.create(_peer_set(f"peer-{number}", shape), "applicationsets")
        peer = _rendered_by(sandbox, stack, shape)
    work = (
        f"Sets rendered again after one rotated token, {clusters:,} clusters by {shape.addons}"
        " add-ons; peer: as many sets with a cluster generator"
    )
    yield Result(work, ours, peer, "sets", 0)


def _rendered_by(sandbox: Sandbox, stack: Stack, shape: Shape) -> int:
    address = "v1", "secrets", NAMESPACE, f"cluster-{shape.changed_cluster}"
    before, old = _settled(sandbox), sandbox.client.get(*address) or {}
    shape.write(stack.directory)
    stack.up()
    new = sandbox.client.get(*address) or {}
    check_same("whether the token changed", new["data"] != old["data"], True)
    return _settled(sandbox) - before


def _settled(sandbox: Sandbox) -> int:
    """The controller's count of reconciles, once it has had nothing to do for a while."""
    deadline, count, since = time.monotonic() + 7200, -1, time.monotonic()
    while time.monotonic() - since < _QUIET_SECONDS:
        if time.monotonic() > deadline:
            raise RuntimeError("the controller does not come to rest")
        time.sleep(0.5)
        text = urllib3.request("GET", f"http://{sandbox.controller_metrics}/metrics").data.decode()
        done = _total(text, "controller_runtime_reconcile_total")
        if done != count or _total(text, "controller_runtime_active_workers"):
            count, since = done, time.monotonic()
    return count


def _total(metrics: str, name: str) -> int:
    return int(sum(map(float, re.findall(rf"^{name}{{.*}} (\S+)$", metrics, re.MULTILINE))))


def _peer_set(name: str, shape: Shape) -> Manifest:
    """It selects only the cluster that changes, which spares the benchmark its Applications."""
    selector = {"matchLabels": {CLUSTER_NAME_LABEL: shape.changed_cluster}}
    spec = {
        "project": "default",
        "source": {"repoURL": "https://git.example.com/apps", "path": name},
        "destination": {"server": "{{server}}", "namespace": name},
    }
    return {
        "apiVersion": ARGO,
        "kind": "ApplicationSet",
        "metadata": {"name": name, "namespace": NAMESPACE},
        "spec": {
            "generators": [{"clusters": {"selector": selector}}],
            "template": {"metadata": {"name": name}, "spec": spec},
        },
    }
