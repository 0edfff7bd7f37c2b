"""`plan --program`, beside the `pulumi preview` of the same deployed stack."""

import json
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.fleet import STACK, Shape
from benchmarks.hub import quiet_hub
from benchmarks.measure import Result, check_same, medians
from benchmarks.stacks import Stack
from tools.provider import ensure_provider


def run(clusters: int = 1000) -> Iterator[Result]:
    ensure_provider()
    shape = Shape(clusters)
    with quiet_hub() as hub, tempfile.TemporaryDirectory() as directory:
        stack = Stack(shape.write(Path(directory)), hub.api)
        stack.run("pulumi", "stack", "init", STACK)
        stack.up(checkpoints=False)
        hub.add_applications(shape)
        replace(shape, version="1.4.1").write(stack.directory)
        ours, peer = medians(
            lambda: stack.run("appset-bridge", "plan", "--program", "-o", "json"),
            lambda: stack.run("pulumi", "preview"),
            rounds=3 if clusters <= 250 else 1,
        )
        from_files = stack.run("appset-bridge", "plan", "--live", "-o", "json")
    changed = (json.loads(each.stdout)["applications"] for each in (ours, from_files))
    check_same("the changed Applications", *changed)
    work = f"`plan --program` of a version bump, {clusters:,} clusters; peer: `pulumi preview`"
    yield Result(work, ours.seconds, peer.seconds, "s", 1.3)
