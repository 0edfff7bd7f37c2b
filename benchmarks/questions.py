"""`explain`, `uses` and `diff` as cold processes, against `apps`."""

import json
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from appset_bridge._core.yaml_write import write_yaml
from benchmarks.commands import COMMAND
from benchmarks.fleet import PROJECT, STACK, Shape
from benchmarks.measure import Result, check_same, measure, medians

# Every Application reads the var, and the other stack has other clusters of the same number.
_DEFAULTS = {"defaults": {"values": {"global": {"tier": "${{ vars.tier }}"}}}}
_OTHER = "staging"


def run(clusters: int = 1000) -> Iterator[Result]:
    shape = Shape(clusters)
    output = f"sources.eks.outputs.roles.{shape.changed_cluster}"
    commands = {
        "apps": ["apps", "-s", STACK],
        "`explain`": ["explain", "-s", STACK, shape.changed_cluster, "-o", "json"],
        "`uses` of a var that all read": ["uses", "-s", STACK, "vars.tier", "-o", "json"],
        "`uses` of one cluster's output": ["uses", "-s", STACK, output, "-o", "json"],
        "`diff` of two stacks": ["diff", _OTHER, STACK, "-o", "json"],
    }
    with tempfile.TemporaryDirectory() as name:
        directory = _write(shape, Path(name))
        runs = (partial(measure, [COMMAND, *words], cwd=directory) for words in commands.values())
        apps, *costs = medians(*runs, rounds=3)
    explained, of_var, of_output, diff = (json.loads(cost.stdout) for cost in costs)
    check_same("the add-ons", len(explained["addons"]), shape.addons)
    check_same("the var's uses", sum(len(use["clusters"]) for use in of_var), shape.applications)
    named = {name for use in of_output for name in use["clusters"]}
    check_same("the output's cluster", named, {shape.changed_cluster})
    tiers = [each for each in diff["differences"] if each["field"] == "values.global.tier"]
    check_same("the add-ons that differ", len(tiers), shape.addons)
    size = f"{shape.clusters:,} clusters by {shape.addons} add-ons"
    for work, cost, target in zip(list(commands)[1:], costs, (1, 2, 2, 3), strict=True):
        yield Result(f"{work}, {size}; peer: `apps`", cost.seconds, apps.seconds, "s", target)


def _write(shape: Shape, directory: Path) -> Path:
    shape.write(directory)
    state = (directory / "eks.tfstate").read_text()
    (directory / f"{STACK}.tfstate").write_text(state)
    (directory / f"{_OTHER}.tfstate").write_text(state.replace("-0", "-b0"))
    fleet = (directory / "fleet.yaml").read_text().replace("eks.tfstate", "${{ stack }}.tfstate")
    (directory / "fleet.yaml").write_text(fleet + write_yaml(_DEFAULTS))
    for stack in (STACK, _OTHER):
        config = {"config": {f"{PROJECT}:vars": {"tier": stack}}}
        (directory / f"Pulumi.{stack}.yaml").write_text(write_yaml(config))
    return directory
