"""Planning a version bump with a freeze on every other cluster, against a tenth of the size."""

import json
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from appset_bridge._core.names import CLUSTER_NAME_LABEL
from appset_bridge._core.yaml_write import write_yaml
from benchmarks.commands import COMMAND
from benchmarks.fleet import Shape, addon_name, cluster_name, commit
from benchmarks.measure import Result, check_same, measure
from benchmarks.stacks import deployed

_LINEAR = 12
_ADDONS = 3


def run(clusters: int = 1500) -> Iterator[Result]:
    large, small = (dict(_plans(Shape(size, _ADDONS))) for size in (clusters, clusters // 10))
    for work, seconds in large.items():
        size = f"{clusters // 2:,} freezes on {clusters:,} clusters; peer: a tenth of both"
        yield Result(f"{work}, {size}", seconds, small[work], "s", _LINEAR)


def _plans(shape: Shape) -> Iterator[tuple[str, float]]:
    names = [cluster_name(number) for number in range(shape.clusters)]
    changing = sorted(f"{addon_name(0)}-{name}" for name in names[1::2])
    forms: dict[str, list[object]] = {
        "names": [{"clusters": [name]} for name in names[::2]],
        "selectors": [{"select": f"{CLUSTER_NAME_LABEL}={name}"} for name in names[::2]],
    }
    with deployed(shape) as stack, tempfile.TemporaryDirectory() as name:
        commit(shape.write(Path(name)))
        for form, freezes in forms.items():
            for directory in (Path(name), stack.directory):
                replace(shape, version="1.5.0").write(directory)
                (directory / "addons/freezes.yaml").write_text(write_yaml({"freeze": freezes}))
            plan = (COMMAND, "plan", "-o", "json")
            costs = {
                "--base": measure([*plan, "--base", "HEAD"], cwd=Path(name)),
                "--live": stack.run(*plan, "--live"),
            }
            for option, cost in costs.items():
                planned = sorted(each["name"] for each in json.loads(cost.stdout)["applications"])
                check_same("which Applications change", planned, changing)
                yield f"`plan {option}` with freezes by {form}", cost.seconds
