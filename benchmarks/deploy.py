"""`pulumi preview`, three kinds of `up` and the hub's readers, with every Application there."""

import json
import sys
from collections.abc import Iterator
from dataclasses import replace

from benchmarks.fleet import Shape
from benchmarks.measure import Result, check_same, medians
from benchmarks.stacks import Pair, Run, Stack, deployed

_BUDGET_MIB = 2048
_GUARD = """
import pathlib
from appset_bridge._deploy.comparing import compare_with_hub
from appset_bridge._guard.verdict import guard
from appset_bridge._project.project import Project

project = Project.open(pathlib.Path.cwd(), None, live=True)
bundle = project.bundle()
hub = project.view(bundle.namespace)
deployed = project.deployed(bundle).with_listing(hub.listing())
comparison = compare_with_hub(hub, deployed, bundle, project.git)
assert not guard(comparison).stops
print(*comparison.deployed.applications_metadata, sep="\\n")
"""
_ONE_REPLY = """
import json
from appset_bridge._kube.connection import Connection, resolve
from appset_bridge._kube.session import Session

path = "/apis/argoproj.io/v1alpha1/namespaces/argocd/applications"
reply = Session(*resolve(Connection())).send("GET", path, {}, None, False)
print(*(item["metadata"]["name"] for item in json.loads(reply.data)["items"]), sep="\\n")
"""


def run(clusters: int | None = None) -> Iterator[Result]:
    shapes = [Shape(clusters)] if clusters else [Shape(100), Shape(1000)]
    for shape in shapes:
        with deployed(shape) as pair:
            if shape is shapes[-1]:
                yield from reading(shape, pair.ours)
            yield from deploying(shape, pair)


def deploying(shape: Shape, pair: Pair) -> Iterator[Result]:
    rounds = 7 if shape.clusters <= 250 else 3
    size = f"{shape.clusters:,} clusters"
    bare = f"{size}; peer: a bare program"
    preview, peer = medians(pair.ours.preview, pair.peer.preview, rounds=rounds)
    yield Result(f"`pulumi preview`, {bare}", preview.seconds, peer.seconds, "s")
    work = f"`pulumi preview`: peak memory, {size}; peer: 2 GiB"
    yield Result(work, preview.peak_mib, _BUDGET_MIB, "MiB", 1)
    yield Result(f"Pulumi's state, {bare}", pair.ours.state_mib(), pair.peer.state_mib(), "MiB")

    shapes = [replace(shape, version=f"1.4.{n + 1}") for n in range(rounds)]
    bump = _median(pair, shapes, sets=1, secrets=0)
    work = "A version bump on every cluster, which writes one set and no Secret"
    yield Result(f"{work}, {bare}", bump.ours.seconds, bump.peer.seconds, "s")
    work = f"That version bump, {size}; peer: our own preview"
    yield Result(work, bump.ours.seconds, preview.seconds, "s", 2)
    work = f"That version bump: peak memory, {bare}"
    yield Result(work, bump.ours.peak_mib, bump.peer.peak_mib, "MiB")

    rotated = replace(shapes[-1], rotated=True)
    token = _median(pair, [rotated], sets=0, secrets=1)
    work = "One rotated token, which writes one Secret and no set"
    yield Result(f"{work}, {bare}", token.ours.seconds, token.peer.seconds, "s")

    new = _median(pair, [replace(rotated, added=1)], sets=shape.addons, secrets=1)
    work = "A new cluster, which writes its Secret and every set"
    yield Result(f"{work}, {bare}", new.ours.seconds, new.peer.seconds, "s")


def _median(pair: Pair, shapes: list[Shape], *, sets: int, secrets: int) -> Run:
    """Deploy each in turn, with checkpoints. Every run must write just so many objects."""
    runs = [pair.up(shape) for shape in shapes]
    for each in runs:
        written = [each.count("applicationsets"), each.count("secrets")]
        check_same("how many sets and Secrets are written", written, [sets, secrets])
    return sorted(runs, key=lambda each: each.ours.seconds)[len(runs) // 2]


def reading(shape: Shape, stack: Stack) -> Iterator[Result]:
    peer = stack.run(sys.executable, "-c", _ONE_REPLY)
    expected = sorted(peer.stdout.split())
    check_same("how many Applications there are", len(expected), shape.applications)
    guard = stack.run(sys.executable, "-c", _GUARD)
    check_same("the Applications", sorted(guard.stdout.split()), expected)
    live = stack.run("appset-bridge", "apps", "--live", "-o", "json")
    listed = sorted(each["metadata"]["name"] for each in json.loads(live.stdout))
    check_same("the Applications", listed, expected)

    size = f"{shape.applications:,} Applications; peer: one list request"
    for name, ours in (("The build and the guard", guard), ("`apps --live -o json`", live)):
        yield Result(f"{name}, {size}", ours.seconds, peer.seconds, "s")
        yield Result(f"{name}: peak memory, {size}", ours.peak_mib, peer.peak_mib, "MiB")
