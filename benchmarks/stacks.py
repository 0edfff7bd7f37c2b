"""Two Pulumi stacks on one hub: a fleet, and a bare program that registers the same objects.

The bare program computes nothing and reads nothing from the hub. It takes finished manifests from
a file and registers them by type token, which is quicker than the provider's SDK. Its objects go
to another namespace.
"""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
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
class Run:
    """One change, deployed by both sides."""

    ours: Cost
    peer: Cost
    written: list[str]  # as PLURAL/NAME

    def count(self, plural: str) -> int:
        return sum(key.startswith(f"{plural}/") for key in self.written)


@dataclass(frozen=True)
class Pair:
    ours: Stack
    peer: Stack

    def up(self, shape: Shape, *, checkpoints: bool = True) -> Run:
        """Deploy a fleet, then the objects that it gave with the bare program."""
        shape.write(self.ours.directory)
        before = self._versions(NAMESPACE), self._versions(_PEER_NAMESPACE)
        ours = self.ours.up(checkpoints=checkpoints)
        objects = self.objects()
        (self.peer.directory / "objects.json").write_text(json.dumps(objects))
        peer = self.peer.up(checkpoints=checkpoints)
        check_same("the objects", objects, self.objects(_PEER_NAMESPACE))
        written = [
            sorted(key for key, _ in self._versions(namespace).items() - versions.items())
            for namespace, versions in zip((NAMESPACE, _PEER_NAMESPACE), before, strict=True)
        ]
        check_same("which objects are written", *written)
        return Run(ours, peer, written[0])

    def _versions(self, namespace: str) -> dict[str, str]:
        """The resourceVersion of each object, by its kind's plural and its name."""
        return {
            f"{plural}/{live['metadata']['name']}": live["metadata"]["resourceVersion"]
            for version, plural in _KINDS
            for live in self.ours.hub.client.list(version, plural, namespace, metadata_only=True)
        }

    def objects(self, namespace: str = NAMESPACE) -> list[Manifest]:
        """Those that a stack has written, without what the API server adds."""
        return [
            live | {"metadata": {key: given[key] for key in _WRITTEN if key in given}}
            for kind in _KINDS
            for live in self.ours.hub.client.list(*kind, namespace)
            if names.OWNER_ANNOTATION in (given := live["metadata"]).get("annotations", ())
        ]


_WRITTEN = ("name", "labels", "annotations")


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
        # The last cluster comes once the sets have their status, so that the states hold that too.
        pair.up(replace(shape, added=-1), checkpoints=False)
        hub.add_applications(shape)
        pair.up(shape, checkpoints=False)
        yield pair
