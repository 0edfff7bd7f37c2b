"""Guarding a Terraform plan of 20,000 resources, against `plan --base` on the same fleet.

The peer is this code. Set APPSET_BRIDGE_PEER to another checkout, to take `plan --base` from there.
"""

import json
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from hashlib import sha256
from pathlib import Path

from appset_bridge._core.marks import Manifest
from benchmarks.commands import COMMAND
from benchmarks.fleet import Shape, commit
from benchmarks.measure import PEER, Result, check_same, environment, measure, medians

_PER_CLUSTER = 20
_ONE_IN = 10  # of the resources is destroyed


def run(clusters: int = 1000) -> Iterator[Result]:
    shape = Shape(clusters)
    with tempfile.TemporaryDirectory() as name:
        ours, theirs = shape.write(Path(name, "ours")), shape.write(Path(name, "theirs"))
        state = json.loads((ours / "eks.tfstate").read_text())
        (ours / "next.json").write_text(json.dumps(_plan(state, shape.changed_cluster)))
        commit(theirs)
        replace(shape, rebuilt=True).write(theirs)
        guard = [COMMAND, "plan", "--tf-plan", "eks=next.json", "-o", "json"]
        plan = [COMMAND, "plan", "--base", "HEAD", "-o", "json"]
        guarded, planned = medians(
            partial(measure, guard, cwd=ours, exit_codes=(3,)),
            partial(measure, plan, cwd=theirs, env=environment(PEER)),
            rounds=3,
        )
    stops = sorted(each["code"] for each in json.loads(guarded.stdout)["stops"])
    check_same("the stops", stops, ["cluster-replaced", "destroyed-in-use"])
    size = f"{clusters * _PER_CLUSTER:,} resources against {shape.applications:,} Applications"
    work = f"`plan --tf-plan`, {size}; peer: `plan --base`"
    yield Result(work, guarded.seconds, planned.seconds, "s", 1.5)


def _plan(state: Manifest, changed: str) -> Manifest:
    """It replaces one cluster, destroys its role, and destroys many resources that nothing uses."""
    outputs, changes = state["outputs"], []
    clusters = outputs["clusters"]["value"]
    for name, cluster in clusters.items():
        eks = _attributes(name, 0) | {"endpoint": cluster["endpoint"]}
        role = _attributes(name, 1) | {"arn": outputs["roles"]["value"][name]}
        is_hit = name == changed
        changes.append(_change(name, "cluster", eks, ["delete", "create"] if is_hit else ["no-op"]))
        changes.append(_change(name, "role", role, ["delete" if is_hit else "no-op"]))
        for number in range(2, _PER_CLUSTER):
            action = "delete" if number % _ONE_IN == 2 else "no-op"
            changes.append(_change(name, f"other{number}", _attributes(name, number), [action]))

    def module(side: str) -> Manifest:
        resources = [
            {key: each[key] for key in ("mode", "type", "name", "index")} | {"values": values}
            for each in changes
            if (values := each["change"][side])
        ]
        return {"root_module": {"resources": resources}}

    after = {"after": clusters, "after_unknown": {changed: {"endpoint": True}}}
    return {
        "format_version": "1.2",
        "planned_values": module("after"),
        "prior_state": {"values": module("before") | {"outputs": outputs}},
        "resource_changes": changes,
        "output_changes": {"clusters": after},
    }


def _attributes(cluster: str, number: int) -> Manifest:
    noise = sha256(f"{cluster}/{number}".encode()).hexdigest()
    return {
        "id": f"res-{noise[:17]}",
        "arn": f"arn:aws:ec2:eu-west-1:123456789012:thing/res-{noise[:17]}",
        "name": f"{cluster}-thing-{number}",
        "description": noise,
        "tags": {"cluster": cluster, "team": "platform"},
        "rule": [{"port": 443, "cidr_blocks": ["10.0.0.0/8"]}],
    }


def _change(cluster: str, name: str, before: Manifest, actions: list[str]) -> Manifest:
    after = {"no-op": before, "create": {"name": before["name"]}}.get(actions[-1])
    change = {"actions": actions, "before": before, "after": after}
    return {"mode": "managed", "type": "thing", "name": name, "index": cluster, "change": change}
