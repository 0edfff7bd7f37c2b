"""`pulumi preview` and four kinds of `up`, with checkpoints and with every Application there.

With a peer, that checkout deploys the stack first, and ours takes it over.
"""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from appset_bridge._core import names
from appset_bridge._core.yaml_write import write_yaml
from appset_bridge._sandbox.manifests import ARGO, NAMESPACE
from benchmarks.fleet import Shape, cluster_name
from benchmarks.measure import PEER, Cost, Result, check_same
from benchmarks.stacks import Stack, deployed

_BUDGET_MIB = 1024
_MOST_WITH_A_PASSWORD = 200


def run(clusters: int = 1000) -> Iterator[Result]:
    shape, size = Shape(clusters), f"{clusters:,} clusters"
    with deployed(shape, PEER) as first:
        peer = (first.preview(), first.state_mib()) if PEER else None
        stack = replace(first, clone=None)
        proving = stack.up(checkpoints=not PEER)
        preview = stack.preview()
        if peer:
            against = f"{size}; peer: the other checkout"
            work = f"`pulumi preview`, {against}"
            yield Result(work, preview.seconds, peer[0].seconds, "s", 0.75)
            yield Result(f"Pulumi's state, {against}", stack.state_mib(), peer[1], "MiB", 0.5)
        work = f"`pulumi preview`: peak memory, {size}; peer: 1 GiB"
        yield Result(work, preview.peak_mib, _BUDGET_MIB, "MiB", 1)

        def row(work: str, cost: Cost, target: float | None) -> Result:
            work = f"{size}: {work}; peer: our own preview"
            return Result(work, cost.seconds, preview.seconds, "s", target)

        yield row("the one run that finds every Application ready", proving, None)
        shape = replace(shape, version="1.4.1")
        yield row("a version bump", _up(stack, shape, applicationsets=1), 1.4)
        shape = replace(shape, added=1)
        yield row("a new cluster", _up(stack, shape, applicationsets=shape.addons, secrets=1), 2)
        shape = replace(shape, relabelled=True)
        cost = _up(stack, shape, applicationsets=shape.addons, secrets=1)
        yield row("a relabelled cluster", cost, 2)
        users = min(clusters, _MOST_WITH_A_PASSWORD)
        yield row(
            f"a password in `secrets:` rotated on {users} of them",
            _rotation(stack, shape, users),
            3,
        )


def _up(stack: Stack, shape: Shape, **expected: int) -> Cost:
    """The run must write just so many sets and cluster Secrets."""
    shape.write(stack.directory)
    before = _versions(stack)
    cost = stack.up()
    written = Counter(plural for plural, _, _ in _versions(stack) - before)
    check_same("how many sets and Secrets are written", written, expected)
    return cost


def _versions(stack: Stack) -> set[tuple[str, str, str]]:
    kinds = (("v1", "secrets", names.SECRET_TYPE_LABEL), (ARGO, "applicationsets", ""))
    return {
        (plural, live["metadata"]["name"], live["metadata"]["resourceVersion"])
        for version, plural, selector in kinds
        for live in stack.hub.client.list(
            version, plural, NAMESPACE, selector=selector, metadata_only=True
        )
    }


def _rotation(stack: Stack, shape: Shape, count: int) -> Cost:
    """Each cluster is a namespace on the hub."""
    users = [cluster_name(number) for number in range(count)]
    addon = {
        "chart": {"repo": "https://charts.example.com", "name": "db", "version": "1.0.0"},
        "select": f"{names.CLUSTER_NAME_LABEL} in ({','.join(users)})",
        "namespace": "${{ cluster.name }}",
        "secrets": {"db": {"password": "${{ sources.db.outputs.password }}"}},
    }
    fragment = {"sources": {"db": {"terraform": "db.tfstate"}}, "addons": {"db": addon}}
    replace(shape, access=str(stack.hub.kubeconfig)).write(stack.directory)
    (stack.directory / "addons/db.yaml").write_text(write_yaml(fragment))

    def deploy(serial: int) -> tuple[Cost, dict[str, str]]:
        output = {"value": f"made-up-Password-{serial}", "type": "string", "sensitive": True}
        state = {"version": 4, "serial": serial, "lineage": "db", "outputs": {"password": output}}
        (stack.directory / "addons/db.tfstate").write_text(json.dumps(state))
        return stack.up(), {
            live["metadata"]["namespace"]: live["data"]["password"]
            for live in stack.hub.client.list("v1", "secrets", None)
            if live["metadata"]["name"] == "db"
        }

    (_, before), (cost, after) = deploy(1), deploy(2)
    rotated = [name for name in users if before[name] != after[name]]
    check_same("which clusters get the password", rotated, users)
    return cost
