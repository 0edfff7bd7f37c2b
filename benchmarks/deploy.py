"""`pulumi preview`, a one-cluster `up` and the readers of the hub, with every Application there."""

import json
import sys
from collections.abc import Iterator
from dataclasses import replace

from benchmarks.fleet import Shape
from benchmarks.measure import Result, check_same, medians
from benchmarks.stacks import Pair, Stack, deployed

_TARGET = 1.3
_GUARD = """
import pathlib
from appset_bridge._plan.comparison import compare
from appset_bridge._plan.guard.verdict import guard
from appset_bridge._project.project import Project

project = Project.open(pathlib.Path.cwd(), None, live=True)
bundle = project.bundle()
comparison = compare(project.deployed(bundle).listed(), bundle, project.git)
assert not guard(comparison).stops
print(*comparison.deployed.applications_metadata, sep="\\n")
"""
_ONE_REPLY = """
import json
from appset_bridge._hub.connection import Connection, resolve
from appset_bridge._hub.transport import Transport

path = "/apis/argoproj.io/v1alpha1/namespaces/argocd/applications"
reply = Transport(*resolve(Connection())).send("GET", path, {}, None, False)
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
    size = f"{shape.clusters:,} clusters; peer: a bare program"
    ours, peer = medians(pair.ours.preview, pair.peer.preview, rounds=rounds)
    yield Result(f"`pulumi preview`, {size}", ours.seconds, peer.seconds, "s", _TARGET)

    runs = [pair.up(replace(shape, overridden=n % 2 == 0), updates=1) for n in range(rounds)]
    ours, peer = sorted(runs, key=lambda run: run[0].seconds / run[1].seconds)[rounds // 2]
    work = "`pulumi up` of one cluster"
    yield Result(f"{work}, {size}", ours.seconds, peer.seconds, "s", _TARGET)
    yield Result(f"{work}: peak memory, {size}", ours.peak_mib, peer.peak_mib, "MiB")
    yield Result(f"Pulumi's state, {size}", pair.ours.state_mib(), pair.peer.state_mib(), "MiB")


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
