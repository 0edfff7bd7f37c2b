"""`import` of a hub whose clusters each have a token, beside storing the tokens one by one."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from appset_bridge._core.names import SECRET_TYPE_LABEL
from appset_bridge._sandbox.manifests import NAMESPACE
from benchmarks.hub import quiet_hub
from benchmarks.measure import Result, check_same
from benchmarks.stacks import Stack


def run(clusters: int = 50) -> Iterator[Result]:
    tokens = {f"c{number}": f"made-up-token-{number:04}" for number in range(clusters)}
    with quiet_hub() as hub, tempfile.TemporaryDirectory() as directory:
        for name, token in tokens.items():
            labels = {SECRET_TYPE_LABEL: "cluster"}
            config = json.dumps({"bearerToken": token})
            secret = {
                "apiVersion": "v1",
                "kind": "Secret",
                "metadata": {"name": name, "namespace": NAMESPACE, "labels": labels},
                "stringData": {"name": name, "server": f"https://{name}.test", "config": config},
            }
            hub.api.client.create(secret, "secrets")
        stack = Stack(Path(directory), hub.api)
        ours = stack.run("appset-bridge", "import")
        stored = json.loads(stack.run("pulumi", "config", "get", "secrets").stdout)
        check_same("the tokens", sorted(stored.values()), sorted(tokens.values()))
        command = ("pulumi", "config", "set", "--secret", "--path")
        each = sum(stack.run(*command, f"secrets.{k}", v).seconds for k, v in stored.items())
    work = f"`import` of {clusters:,} clusters; peer: that, plus Pulumi for each credential"
    yield Result(work, ours.seconds, ours.seconds + each, "s", 0.1)
