"""The comment for a change to every Application, and `plan` on long lists."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from appset_bridge._core.marks import Manifest
from appset_bridge._core.yaml_write import write_yaml
from benchmarks.commands import COMMAND
from benchmarks.fleet import Shape, addon_name, commit
from benchmarks.measure import Result, check_same, measure

_PLAN = [COMMAND, "plan", "--base", "HEAD"]
_CHART = {"repo": "https://charts.example.com", "name": "dns", "version": "1.0.0"}


def run(clusters: int = 1000) -> Iterator[Result]:
    yield _every_application(Shape(clusters))
    for what, rest in (("a project that lists each", _project), ("as many stale names", _stale)):
        many, few = (_seconds(size, rest) for size in (clusters * 3 // 2, clusters * 3 // 20))
        work = f"`plan --base`, {clusters * 3 // 2:,} clusters and {what}; peer: a tenth"
        yield Result(work, many, few, "s", 10)


def _every_application(shape: Shape) -> Result:
    with tempfile.TemporaryDirectory() as name:
        commit(directory := shape.write(Path(name)))
        for path in directory.glob("values/addon-*.yaml"):
            path.write_text(path.read_text().replace("interval: 30s", "interval: 10s"))
        comment, data = (measure([*_PLAN, "-o", o], cwd=directory) for o in ("markdown", "json"))
    rows = [line.split("`")[1] for line in comment.stdout.splitlines() if "30s -> 10s`|" in line]
    check_same("the rows", rows, [addon_name(number) for number in range(shape.addons)])
    work = f"the comment for a change to {shape.applications:,} Applications; peer: its JSON"
    return Result(work, comment.seconds, data.seconds, "s", 1.1)


def _project(names: list[str]) -> Manifest:
    destinations = [{"server": f"https://{name}.test", "namespace": "dns"} for name in names]
    project = {"sourceRepos": ["*"], "destinations": destinations}
    return {"projects": {"p": project}, "addons": {"dns": {"chart": _CHART, "project": "p"}}}


def _stale(names: list[str]) -> Manifest:
    return {"addons": {"dns": {"chart": _CHART, "exclude": [f"old-{name}" for name in names]}}}


def _seconds(size: int, rest: Callable[[list[str]], Manifest]) -> float:
    names = [f"cluster-{number}" for number in range(size)]
    clusters = [{"name": name, "server": f"https://{name}.test"} for name in names]
    with tempfile.TemporaryDirectory() as name:
        fleet, text = Path(name, "fleet.yaml"), write_yaml({"clusters": clusters, **rest(names)})
        fleet.write_text(text)
        commit(fleet.parent)
        fleet.write_text(text.replace("1.0.0", "1.0.1"))
        cost = measure(_PLAN, cwd=fleet.parent)
    check_same("the totals", cost.stdout.split(" to ")[0], f"Applications: {size:,}")
    return cost.seconds
