"""A scheduled `pulumi up` with nothing due, while a new version waits for its wave's window."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from appset_bridge._sandbox.kubernetes import ApiServer
from appset_bridge._sandbox.manifests import ARGO, NAMESPACE
from benchmarks.fleet import STACK, Shape
from benchmarks.hub import quiet_hub
from benchmarks.measure import Result, check_same, medians
from benchmarks.stacks import Stack
from tools.provider import ensure_provider

_CLOSED = "{schedule: '0 0 29 2 *', duration: 1m}"
_ROLLOUT = f"defaults: {{rollout: {{waves: [{{name: all, window: {_CLOSED}}}]}}}}\n"
_KINDS = (("v1", "secrets"), ("v1", "configmaps"), (ARGO, "applicationsets"), (ARGO, "appprojects"))


def run(clusters: int = 1000) -> Iterator[Result]:
    ensure_provider()
    shape = Shape(clusters)
    with quiet_hub() as hub, tempfile.TemporaryDirectory() as directory:
        stack = Stack(shape.write(Path(directory)), hub.api)
        stack.run("pulumi", "stack", "init", STACK)
        stack.up(checkpoints=False)
        hub.add_applications(shape)
        replace(shape, version="1.5.0").write(stack.directory)
        with (stack.directory / "fleet.yaml").open("a") as fleet:
            fleet.write(_ROLLOUT)
        said = stack.up(checkpoints=False).stdout  # which notes that every entry is ready
        check_same("whether the version is held", f"{clusters:,} held" in said, True)

        before = _versions(hub.api)
        idle, preview = medians(stack.up, stack.preview, rounds=3)
        check_same("what an idle run writes", _versions(hub.api), before)

    work = f"A scheduled `up` that writes nothing, {clusters:,} clusters; peer: a preview"
    yield Result(work, idle.seconds, preview.seconds, "s", target=1.2)


def _versions(hub: ApiServer) -> dict[tuple[str, str], str]:
    return {
        (plural, live["metadata"]["name"]): live["metadata"]["resourceVersion"]
        for version, plural in _KINDS
        for live in hub.client.list(version, plural, NAMESPACE, metadata_only=True)
    }
