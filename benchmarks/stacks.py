"""Two Pulumi stacks on one hub: a fleet, and a bare program that registers the same objects.

The bare program computes nothing and reads nothing from the hub. It takes finished manifests from
a file and registers them by type token, which is quicker than the provider's SDK. Its objects go
to another namespace.
"""

import json
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from appset_bridge._core import names
from appset_bridge._core.marks import Manifest
from appset_bridge._sandbox.kubernetes import ApiServer
from appset_bridge._sandbox.manifests import ARGO, NAMESPACE
from benchmarks.fleet import STACK, Shape
from benchmarks.hub import quiet_hub
from benchmarks.measure import Cost, check_same, measure
from tools.provider import ensure_provider

_PEER_NAMESPACE = "bare"
_KINDS = (("v1", "secrets"), ("v1", "configmaps"), (ARGO, "applicationsets"))
_NO_CHECKPOINTS = {"PULUMI_EXPERIMENTAL": "true", "PULUMI_SKIP_CHECKPOINTS": "true"}
_BARE_PROGRAM = f"""
import json, pathlib, pulumi
from importlib.metadata import version

options = pulumi.ResourceOptions(version=version("pulumi_kubernetes"))
settings = {{"enableSecretMutable": "true", "enableConfigMapMutable": "true"}}
options.provider = pulumi.ProviderResource("kubernetes", "hub", settings, options)
for manifest in json.loads(pathlib.Path("objects.json").read_text()):
    manifest["metadata"]["namespace"] = "{_PEER_NAMESPACE}"
    if manifest["kind"] == "Secret":
        manifest["data"] = pulumi.Output.secret(manifest["data"])
    group = manifest["apiVersion"] if "/" in manifest["apiVersion"] else "core/v1"
    token = f"kubernetes:{{group}}:{{manifest['kind']}}"
    pulumi.CustomResource(token, manifest["metadata"]["name"], manifest, options)
"""


@dataclass(frozen=True)
class Stack:
    directory: Path
    hub: ApiServer

    def run(self, *command: str, checkpoints: bool = True) -> Cost:
        env = os.environ | {
            "KUBECONFIG": str(self.hub.kubeconfig),
            "PULUMI_BACKEND_URL": self.directory.as_uri(),
            "PULUMI_CREDENTIALS_PATH": str(self.directory / ".credentials"),
            "PULUMI_CONFIG_PASSPHRASE": "benchmark",
            "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION": "true",
            **({} if checkpoints else _NO_CHECKPOINTS),
        }
        return measure(command, cwd=self.directory, env=env)

    def preview(self) -> Cost:
        return self.run("pulumi", "preview", "--expect-no-changes")

    def up(self, *, checkpoints: bool = True) -> Cost:
        return self.run("pulumi", "up", "--yes", "--skip-preview", checkpoints=checkpoints)

    def state_mib(self) -> float:
        [state] = self.directory.glob(f".pulumi/stacks/*/{STACK}.json")
        return state.stat().st_size / 2**20


@dataclass(frozen=True)
class Pair:
    ours: Stack
    peer: Stack

    def up(self, shape: Shape, *, updates: int, checkpoints: bool = True) -> tuple[Cost, Cost]:
        """Deploy a fleet, then the objects that it gave with the bare program."""
        shape.write(self.ours.directory)
        ours = self.ours.up(checkpoints=checkpoints)
        objects = self.objects()
        (self.peer.directory / "objects.json").write_text(json.dumps(objects))
        peer = self.peer.up(checkpoints=checkpoints)
        check_same("the objects", objects, self.objects(_PEER_NAMESPACE))
        check_same("how many change", [_updated(ours), _updated(peer)], [updates, updates])
        return ours, peer

    def objects(self, namespace: str = NAMESPACE) -> list[Manifest]:
        """Those that a stack has written, without what the API server adds."""
        return [
            live | {"metadata": {key: given[key] for key in _WRITTEN if key in given}}
            for kind in _KINDS
            for live in self.ours.hub.client.list(*kind, namespace)
            if names.OWNER_ANNOTATION in (given := live["metadata"]).get("annotations", ())
        ]


_WRITTEN = ("name", "labels", "annotations")


def _updated(run: Cost) -> int:
    found = re.search(r"^ +~ (\d+) updated$", run.stdout, re.MULTILINE)
    return int(found[1]) if found else 0


@contextmanager
def deployed(shape: Shape) -> Iterator[Pair]:
    ensure_provider()
    with quiet_hub() as hub, tempfile.TemporaryDirectory() as directory:
        namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": _PEER_NAMESPACE}}
        hub.api.client.create(namespace, "namespaces")
        ours, peer = (Stack(Path(directory, side), hub.api) for side in ("ours", "peer"))
        shape.write(ours.directory)
        peer.directory.mkdir()
        (peer.directory / "Pulumi.yaml").write_text("name: bare\nruntime: python\n")
        (peer.directory / "__main__.py").write_text(_BARE_PROGRAM)
        for stack in (ours, peer):
            stack.run("pulumi", "stack", "init", STACK)
        pair = Pair(ours, peer)
        pair.up(shape, updates=0, checkpoints=False)
        hub.add_applications(shape)
        yield pair
