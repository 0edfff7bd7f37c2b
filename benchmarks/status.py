"""`status` on a hub that holds every Application of the fleet, against `apps --live`."""

import json
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from appset_bridge._deploy.repair import as_sent
from appset_bridge._kube.client import Client
from appset_bridge._project.project import Project
from appset_bridge._sandbox.manifests import plural
from benchmarks.fleet import STACK, Shape
from benchmarks.hub import quiet_hub
from benchmarks.measure import Result, check_same, medians
from benchmarks.stacks import Stack

_TIME_TARGET = 1.5
_BUDGET_MIB = 300


def run(clusters: int = 1000) -> Iterator[Result]:
    shape = Shape(clusters)
    with quiet_hub() as hub, tempfile.TemporaryDirectory() as directory:
        stack = Stack(shape.write(Path(directory)), hub.api)
        _deploy(stack.directory, hub.api.client)
        hub.add_applications(shape)
        command = partial(stack.run, "appset-bridge")
        status, apps = medians(
            lambda: command("status", "-o", "json"),
            lambda: command("apps", "--live", "-o", "json"),
            rounds=3,
        )
    ready = [row["application"] for row in json.loads(status.stdout) if row["state"] == "ready"]
    listed = [each["metadata"]["name"] for each in json.loads(apps.stdout)]
    check_same("the Applications", sorted(ready), sorted(listed))
    work = f"`status`, {shape.applications:,} Applications"
    yield Result(f"{work}; peer: `apps --live`", status.seconds, apps.seconds, "s", _TIME_TARGET)
    yield Result(f"{work}: peak memory; peer: 300 MiB", status.peak_mib, _BUDGET_MIB, "MiB", 1)


def _deploy(directory: Path, client: Client) -> None:
    """Without Pulumi, which would take longer than the measurement."""
    bundle = Project.open(directory, STACK).bundle()
    for item in bundle.objects.values():
        client.create(as_sent(item.owned_by(bundle.owner)), plural(item.manifest))
