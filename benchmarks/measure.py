"""What every benchmark shares: its result, and the cost of a subprocess."""

import contextlib
import os
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

from tools.python import CLONE_VARIABLE

PEER = os.environ.get("APPSET_BRIDGE_PEER")  # another checkout to compare with, if any


@dataclass(frozen=True, slots=True)
class Result:
    """One piece of work, done by us and by a peer. Less is better."""

    work: str
    ours: float
    peer: float
    unit: str
    target: float | None = None  # the most that ours / peer may be

    @property
    def ratio(self) -> float:
        return self.ours / self.peer

    @property
    def missed(self) -> bool:
        return self.target is not None and self.ratio > self.target


@dataclass(frozen=True, slots=True)
class Cost:
    seconds: float
    peak_mib: float  # resident memory of the process and all its descendants, sampled
    stdout: str
    cpu_seconds: float = 0  # of the process and the descendants that it waited for


def measure(
    command: Sequence[str | Path],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    timeout: float = 1800,
    exit_codes: Sequence[int] = (0,),
) -> Cost:
    """Run a command to its end. One that fails is an error, since its cost would mean nothing."""
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        started, peak, cpu_before = time.perf_counter(), 0, _cpu_of_children()
        process = subprocess.Popen(
            command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr
        )
        try:
            while process.poll() is None and time.perf_counter() - started < timeout:
                peak = max(peak, _resident(_family(process.pid)))
                with contextlib.suppress(subprocess.TimeoutExpired):
                    # A sample costs milliseconds, which a long run would lose to it many times.
                    process.wait(min(0.05 + (time.perf_counter() - started) / 100, 0.25))
            seconds = time.perf_counter() - started
        finally:
            if process.poll() is None:
                for member in _family(process.pid):
                    with contextlib.suppress(psutil.Error):
                        member.kill()
        stdout.seek(0)
        stderr.seek(0)
        if process.wait() not in exit_codes:
            output = stdout.read()[-2000:] + stderr.read()[-2000:]
            raise RuntimeError(f"{command[0]} ended with {process.returncode}:\n{output}")
        return Cost(seconds, peak / 2**20, stdout.read(), _cpu_of_children() - cpu_before)


def environment(clone: str | None) -> dict[str, str]:
    """The variables with which a command runs another checkout's code. None: this one's."""
    return os.environ | ({CLONE_VARIABLE: clone} if clone else {})


def medians(*sides: Callable[[], Cost], rounds: int) -> list[Cost]:
    """Each side's median run. They take turns, so that a busy spell falls on all of them."""
    runs = [[side() for side in sides] for _ in range(rounds)]
    by_side = zip(*runs, strict=True)
    return [sorted(costs, key=lambda cost: cost.seconds)[rounds // 2] for costs in by_side]


def check_same(what: str, ours: object, peer: object) -> None:
    if ours != peer or not ours:
        raise RuntimeError(f"the two sides do not agree on {what}")


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _family(pid: int) -> list[psutil.Process]:
    try:
        parent = psutil.Process(pid)
        return [parent, *parent.children(recursive=True)]
    except psutil.Error:
        return []


def _resident(family: list[psutil.Process]) -> int:
    """Copies of one program share its mapped files, which Linux lets us count once."""
    private, mapped = 0, dict[str, int]()
    for process in family:
        with contextlib.suppress(psutil.Error):
            memory, name = process.memory_info(), process.name()
            shared = getattr(memory, "shared", 0)
            private += memory.rss - shared
            mapped[name] = max(mapped.get(name, 0), shared)
    return private + sum(mapped.values())
