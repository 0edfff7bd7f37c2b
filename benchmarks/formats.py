"""The peak memory of the wordiest formats, against the same command's plainest."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from appset_bridge._core.yaml_write import write_yaml
from benchmarks.commands import COMMAND
from benchmarks.fleet import Shape, addon_name, cluster_name
from benchmarks.measure import Result, check_same, measure

_GROUPS, _KEYS = 500, 20  # of the large values file


def run(clusters: int = 1000) -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as name:
        yield _applications(Shape(clusters), Path(name, "apps"))
        yield _values(Path(name, "values"))


def _applications(shape: Shape, directory: Path) -> Result:
    shape.write(directory)
    text, yaml = (measure([COMMAND, "apps", "-o", f], cwd=directory) for f in ("text", "yaml"))
    listed = len(text.stdout.splitlines()) - 1
    check_same("the Applications", yaml.stdout.count("\nkind: Application\n"), listed)
    work = f"`apps -o yaml`, {shape.applications:,} Applications: peak memory; peer: as text"
    return Result(work, yaml.peak_mib, text.peak_mib, "MiB", 1.3)


def _values(directory: Path) -> Result:
    Shape(1, addons=1).write(directory)
    values = {
        f"group{g}": {f"key{k}": f"text-{g}-{k}" for k in range(_KEYS)} for g in range(_GROUPS)
    }
    (directory / f"values/{addon_name(0)}.yaml").write_text(write_yaml(values))
    command = [COMMAND, "values", addon_name(0), cluster_name(0)]
    plain = measure([*command, "-o", "json"], cwd=directory)
    explained = measure([*command, "--explain"], cwd=directory)
    keys = sum(map(len, json.loads(plain.stdout).values()))
    check_same("the keys", explained.stdout.count("  # values/"), keys)
    work = f"`values --explain`, {keys:,} keys: peak memory; peer: `values -o json`"
    return Result(work, explained.peak_mib, plain.peak_mib, "MiB", 1.5)
