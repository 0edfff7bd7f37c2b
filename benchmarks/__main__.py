"""Runs each benchmark module's ``run()``, and prints a Markdown table."""

import importlib
import os
import platform
import sys
from pathlib import Path

from benchmarks.measure import Result


def available() -> list[str]:
    modules = sorted(Path(__file__).parent.glob("[a-z]*.py"))
    return [module.stem for module in modules if "\ndef run(" in module.read_text()]


def row(result: Result) -> str:
    ours, peer = (f"{amount:,.2f} {result.unit}" for amount in (result.ours, result.peer))
    verdict = "MISSED" if result.missed else "met"
    target = "" if result.target is None else f"{result.target:.3g}, {verdict}"
    return f"| {result.work} | {ours} | {peer} | {result.ratio:.3g} | {target} |"


def main(names: list[str]) -> int:
    known = available()
    if unknown := [name for name in names if name not in known]:
        print(f"No benchmark {unknown[0]}. There are: {', '.join(known)}.", file=sys.stderr)
        return 2
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    print(f"{machine}, Python {platform.python_version()}\n")
    print("| Work | Ours | Peer | Ratio | Target |\n|---|---|---|---|---|", flush=True)
    missed = False
    for name in names or known:
        for result in importlib.import_module(f"benchmarks.{name}").run():
            print(row(result), flush=True)
            missed |= result.missed
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
