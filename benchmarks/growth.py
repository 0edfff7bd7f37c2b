"""Two long lists in a fleet file. Ten times the entries may take about ten times as long."""

import json
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from appset_bridge._core.marks import Manifest
from appset_bridge._core.names import CLUSTER_NAME_LABEL
from appset_bridge._core.yaml_write import write_yaml
from benchmarks.commands import COMMAND
from benchmarks.fleet import Shape, addon_name, cluster_name, commit
from benchmarks.measure import Cost, Result, check_same, measure, medians

_LINEAR = 12


def run() -> Iterator[Result]:
    work = "`plan --base` with 5,000 names in `allowDelete`; peer: 500"
    yield _tenfold(work, _allowed_removals, 100)
    work = "`apps` with a `select` override for each of 2,000 clusters; peer: 200"
    yield _tenfold(work, _overrides, 2000)


def _tenfold(work: str, prepare: Callable[[Path, int], Callable[[], Cost]], size: int) -> Result:
    with tempfile.TemporaryDirectory() as name:
        sides = (prepare(Path(name, str(clusters)), clusters) for clusters in (size, size // 10))
        large, small = medians(*sides, rounds=3)
    return Result(work, large.seconds, small.seconds, "s", _LINEAR)


def _allowed_removals(directory: Path, clusters: int) -> Callable[[], Cost]:
    """Every add-on leaves every cluster, and each Application is allowed to by its name."""
    shape = Shape(clusters)
    commit(shape.write(directory))
    addons = [addon_name(number) for number in range(shape.addons)]
    names = [f"{addon}-{cluster_name(number)}" for addon in addons for number in range(clusters)]
    for addon in addons:
        (directory / f"addons/{addon}.yaml").unlink()
    (directory / "addons/allowed.yaml").write_text(write_yaml({"allowDelete": names}))
    plan = partial(measure, [COMMAND, "plan", "--base", "HEAD", "-o", "json"], cwd=directory)
    removed = [each["name"] for each in json.loads(plan().stdout)["applications"]]
    check_same("which Applications go", sorted(removed), sorted(names))
    return plan


def _overrides(directory: Path, clusters: int) -> Callable[[], Cost]:
    Shape(clusters, addons=1).write(directory)
    versions = {cluster_name(number): f"2.0.{number}" for number in range(clusters)}
    addon: Manifest = {
        "chart": {"repo": "https://charts.example.com", "name": "chart", "version": "1.0.0"},
        "overrides": [
            {"select": f"{CLUSTER_NAME_LABEL}={name}", "version": version}
            for name, version in versions.items()
        ],
    }
    (directory / f"addons/{addon_name(0)}.yaml").write_text(write_yaml({"addons": {"a": addon}}))
    printed = measure([COMMAND, "apps", "-o", "json"], cwd=directory).stdout
    given = {
        each["metadata"]["labels"][CLUSTER_NAME_LABEL]: each["spec"]["source"]["targetRevision"]
        for each in json.loads(printed)
    }
    check_same("each cluster's version", given, versions)
    return partial(measure, [COMMAND, "apps"], cwd=directory)
