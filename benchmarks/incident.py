"""`stop`, `rollback` and `history` on a real API server, against a preview and an `up`.

No controller runs, so a rollback is timed until its entries are on the hub, and is then ended.
"""

import json
import os
import select
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from appset_bridge._deploy.commands.lookup import addon_names, addon_sets, find_ledger
from appset_bridge._deploy.ledger_store import LedgerStore
from appset_bridge._deploy.ledger_writer import LedgerWriter
from appset_bridge._deploy.objects import HubObjects
from appset_bridge._fleet.entries.addon_set import read_addon_set
from appset_bridge._ledger.addon import Proof
from appset_bridge._ledger.history import DAYS_KEPT, Day, HistoryRow, Outcome, day_part
from appset_bridge._project.commits import new_writer
from appset_bridge._sandbox.manifests import NAMESPACE
from benchmarks.fleet import PROJECT, STACK, Shape, cluster_name
from benchmarks.hub import quiet_hub
from benchmarks.measure import Result, check_same
from benchmarks.stacks import Stack
from tools.provider import ensure_provider

_RUNS_A_DAY = 10
_ALLOWED_MIB = 300
_LONGEST_WAIT = 600  # seconds


def run(clusters: int = 1000) -> Iterator[Result]:
    ensure_provider()
    shape = Shape(clusters)
    with quiet_hub() as hub, tempfile.TemporaryDirectory() as directory:
        stack = Stack(shape.write(Path(directory)), hub.api)
        stack.run("pulumi", "stack", "init", STACK)
        stack.up(checkpoints=False)
        hub.add_applications(shape)
        store = find_ledger(HubObjects(hub.api.client, NAMESPACE), PROJECT, STACK)
        _mark_proven(store)
        addon = min(addon_names(store))
        replace(shape, version="1.5.0").write(stack.directory)
        up = stack.up().seconds  # a revert would write the same sets
        preview = stack.preview().seconds

        rollback = _until_back(stack, store, addon, shape.version)
        stop = _until_stopped(stack)
        _fill_history(store, addon, clusters)
        history = stack.run("appset-bridge", "history", "-o", "json")
        rows = [row for row in json.loads(history.stdout) if row["by"] == "benchmark"]
        check_same("how many rows there are", len(rows), DAYS_KEPT * _RUNS_A_DAY)

    size = f"{clusters:,} clusters"
    yield Result(f"`stop` until it holds, {size}; peer: a preview", stop, preview, "s", target=0.1)
    work = f"`rollback` until the entries are back, {size}; peer: the change's `pulumi up`"
    yield Result(work, rollback, up, "s", target=0.25)
    work = f"`history -o json` of {len(rows)} runs, each on {size}"
    yield Result(f"{work}; peer: a preview", history.seconds, preview, "s", target=0.15)
    work = "That `history`: peak memory; peer: the limit"
    yield Result(work, history.peak_mib, _ALLOWED_MIB, "MiB", target=1)


def _mark_proven(store: LedgerStore) -> None:
    """Or the timed `up` would read every add-on's Applications, which a fleet does only once."""
    ledger = LedgerWriter(store, store.read(), new_writer(None))
    ledger.open()
    for name, own in ledger.ledger.addons.items():
        ledger.put_addon(name, own.marked(own.marks, Proof.PROVEN, ledger.writer.started))
    ledger.close()


def _start(stack: Stack, *arguments: str) -> subprocess.Popen[str]:
    return subprocess.Popen(
        ["appset-bridge", *arguments],
        cwd=stack.directory,
        env=os.environ | {"KUBECONFIG": str(stack.hub.kubeconfig)},
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    )


def _until_stopped(stack: Stack) -> float:
    """It says that the hold stands before it looks for versions to pin."""
    started = time.perf_counter()
    with _start(stack, "stop") as it:
        try:
            assert it.stdout
            if not select.select([it.stdout], [], [], _LONGEST_WAIT)[0]:
                raise RuntimeError("the stop has said nothing")
            seconds, said = time.perf_counter() - started, it.stdout.readline()
        finally:
            it.kill()
    check_same("that a run was under way", said.startswith("Ended run"), True)
    return seconds


def _until_back(stack: Stack, store: LedgerStore, addon: str, version: str) -> float:
    def generations() -> list[int]:
        return [it["metadata"]["generation"] for it in addon_sets(store, addon, metadata_only=True)]

    before, started = generations(), time.perf_counter()
    with _start(stack, "rollback", addon) as it:
        try:
            while any(now == then for now, then in zip(generations(), before, strict=True)):
                if it.poll() is not None or time.perf_counter() - started > _LONGEST_WAIT:
                    raise RuntimeError("the rollback has not written its sets")
                time.sleep(0.05)
            seconds = time.perf_counter() - started
        finally:
            it.kill()
    found = filter(None, (read_addon_set(each, ()) for each in addon_sets(store, addon)))
    versions = {entry.source["targetRevision"] for it in found for entry in it.entries.values()}
    check_same("the version", versions, {version})
    return seconds


def _fill_history(store: LedgerStore, addon: str, clusters: int) -> None:
    """Each run of the days before today has changed one add-on on every cluster."""
    ledger = LedgerWriter(store, store.read(), new_writer(None))
    ledger.open()
    every = tuple(map(cluster_name, range(clusters)))
    for day in range(1, DAYS_KEPT + 1):
        then = ledger.writer.started - day * 86_400
        rows = (
            HistoryRow(
                time=then,
                run=f"{day}-{number}",
                commit="0" * 40,
                by="benchmark",
                addon=addon,
                clusters=every,
                old_version=f"{day}.{number}.0",
                new_version=f"{day}.{number + 1}.0",
                outcome=Outcome.READY,
            )
            for number in range(_RUNS_A_DAY)
        )
        ledger.put(day_part(then), Day(rows=tuple(rows)))
    ledger.close()
