"""Runs each benchmark module's ``run()``, and prints a Markdown table.

An argument is a benchmark's name. ``NAME=CLUSTERS`` sets the size of one that has a size.
APPSET_BRIDGE_PEER names another checkout, with which some of them then compare.
"""

import importlib
import inspect
import os
import platform
import sys
import time
import traceback
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import psutil

from benchmarks.measure import Result

Benchmark = Callable[[], Iterable[Result]]


def available() -> list[str]:
    modules = sorted(Path(__file__).parent.glob("[a-z]*.py"))
    return [module.stem for module in modules if "\ndef run(" in module.read_text()]


def chosen(argument: str) -> Benchmark:
    """Raises ``ValueError`` with the reason."""
    name, sized, size = argument.partition("=")
    if name not in available():
        raise ValueError(f"No benchmark {name}. There are: {', '.join(available())}.")
    run: Callable[..., Iterable[Result]] = importlib.import_module(f"benchmarks.{name}").run
    if not sized:
        return run
    if "clusters" not in inspect.signature(run).parameters:
        raise ValueError(f"The benchmark {name} has only one size.")
    if not size.isdecimal() or int(size) < 10:
        raise ValueError(f"Write a number of clusters from 10 up, as in {name}=100.")
    return partial(run, clusters=int(size))


def row(result: Result) -> str:
    ours, peer = (f"{_figure(amount)} {result.unit}" for amount in (result.ours, result.peer))
    verdict = "MISSED" if result.missed else "met"
    target = "" if result.target is None else f"{result.target:.3g}, {verdict}"
    return f"| {result.work} | {ours} | {peer} | {result.ratio:.3g} | {target} |"


def _figure(amount: float) -> str:
    return f"{amount:,.0f}" if amount >= 100 else f"{amount:.3g}"


def main(arguments: list[str]) -> int:
    try:
        benchmarks = {argument: chosen(argument) for argument in arguments or available()}
    except ValueError as error:
        print(error, file=sys.stderr)
        return 2
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    memory = f"{psutil.virtual_memory().total / 2**30:.0f} GiB"
    load = f"load average {psutil.getloadavg()[0]:.1f} at the start"
    print(f"{machine}, {memory}, Python {platform.python_version()}, {load}\n")
    print("| Work | Ours | Peer | Ratio | Target |\n|---|---|---|---|---|", flush=True)
    missed, durations = False, []
    for name, benchmark in benchmarks.items():
        started = time.monotonic()
        try:
            for result in benchmark():
                print(row(result), flush=True)
                missed |= result.missed
        except Exception:  # the others still run, since all of them take long
            traceback.print_exc()
            print(f"| `{name}` FAILED | | | | |", flush=True)
            missed = True
        durations.append(f"`{name}` {time.monotonic() - started:,.0f} s")
    print(f"\nThe benchmarks took: {', '.join(durations)}.")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
