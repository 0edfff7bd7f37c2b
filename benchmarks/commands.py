"""The offline commands as cold processes: `--help`, `apps` and `plan --base`."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median

from appset_bridge._core.marks import Manifest
from benchmarks.fleet import Shape, commit
from benchmarks.measure import PEER, Cost, Result, check_same, environment, measure, medians

COMMAND = str(Path(sys.executable).with_name("appset-bridge"))
BUDGET_MIB = 1024
_CHANGES: dict[str, Manifest] = {
    "in the fleet file": {"overridden": True},
    "in the state": {"rebuilt": True},
}


def run(clusters: int = 1000) -> Iterator[Result]:
    yield _help()
    large, small = Shape(clusters), Shape(clusters // 10)
    (apps, *plans), fewer = _costs(large), _costs(small)
    size = f"{large.clusters:,} clusters by {large.addons} add-ons"
    for name, ours, peer in (("apps", apps, fewer[0]), ("plan --base", plans[-1], fewer[-1])):
        work = f"`{name}`, {size}"
        yield Result(
            f"{work}; peer: {small.clusters} clusters", ours.seconds, peer.seconds, "s", 12
        )
        yield Result(f"{work}: peak memory; peer: 1 GiB", ours.peak_mib, BUDGET_MIB, "MiB", 1)
    yield from _against_the_peer(large, size) if PEER else ()
    for where, plan in zip(_CHANGES, plans, strict=True):
        work = f"`plan --base`, one of {large.clusters:,} clusters changed {where}; peer: `apps`"
        yield Result(work, plan.seconds, apps.seconds, "s", 1.5)


def _against_the_peer(shape: Shape, size: str) -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as name:
        commit(shape.write(Path(name)))
        directory = replace(shape, rebuilt=True).write(Path(name))
        for title, rest in (("apps", []), ("plan --base", ["HEAD", "-o", "json"])):
            side = partial(measure, [COMMAND, *title.split(), *rest], cwd=directory)
            ours, peer = medians(side, partial(side, env=environment(PEER)), rounds=3)
            listed = (
                [each["name"] for each in json.loads(it)["applications"]] if rest else it
                for it in (ours.stdout, peer.stdout)
            )
            check_same("the Applications", *listed)
            work = f"`{title}`, {size}; peer: the other checkout"
            yield Result(work, ours.seconds, peer.seconds, "s", 0.5)


def _help() -> Result:
    def milliseconds(*command: str, expected: str) -> float:
        started = time.perf_counter()
        done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60)
        check_same("what they print", [done.stdout[: len(expected)]], [expected])
        return (time.perf_counter() - started) * 1000

    runs = [
        (
            milliseconds(COMMAND, "--help", expected="usage: appset-bridge"),
            milliseconds(sys.executable, "-c", "pass", expected=""),
        )
        for _ in range(21)
    ]
    ours, peer = map(median, zip(*runs, strict=True))
    return Result("`--help`; peer: `python -c pass`", ours, peer, "ms", 5)


def _costs(shape: Shape) -> list[Cost]:
    """Of `apps`, then of a plan for each change."""
    with tempfile.TemporaryDirectory() as name:
        base = shape.write(Path(name, "base"))
        changed = [Path(name, str(number)) for number in range(len(_CHANGES))]
        for directory, change in zip(changed, _CHANGES.values(), strict=True):
            commit(shape.write(directory))
            replace(shape, **change).write(directory)
        plan = [COMMAND, "plan", "--base", "HEAD", "-o", "json"]
        apps, *plans = medians(
            partial(measure, [COMMAND, "apps"], cwd=base),
            *(partial(measure, plan, cwd=directory) for directory in changed),
            rounds=3,
        )
        before = _applications(base)
        listed = [line.split()[0] for line in apps.stdout.splitlines()[1:]]
        check_same("the Applications", (listed, len(listed)), ([*before], shape.applications))
        for directory, cost in zip(changed, plans, strict=True):
            after = _applications(directory)
            differing = [name for name in after if after[name] != before[name]]
            planned = [each["name"] for each in json.loads(cost.stdout)["applications"]]
            check_same("which Applications change", planned, differing)
    return [apps, *plans]


def _applications(directory: Path) -> dict[str, Manifest]:
    printed = measure([COMMAND, "apps", "-o", "json"], cwd=directory).stdout
    return {each["metadata"]["name"]: each for each in json.loads(printed)}
