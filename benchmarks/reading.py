"""The guard and `apps --live` on a hub with every Application, against one list request."""

import json
import sys
from collections.abc import Iterator

from benchmarks.fleet import Shape
from benchmarks.measure import Result, check_same
from benchmarks.stacks import Stack, deployed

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


def run(clusters: int = 1000) -> Iterator[Result]:
    shape = Shape(clusters)
    with deployed(shape) as stack:
        yield from _reading(shape, stack)


def _reading(shape: Shape, stack: Stack) -> Iterator[Result]:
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
