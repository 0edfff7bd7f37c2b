"""Finds, starts and stops the sandbox's servers."""

import contextlib
import fcntl
import importlib.util
import os
import random
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path

from appset_bridge._core.problems import listed
from appset_bridge._sandbox.conda import Package, SetupError, cache_directory, is_built

START_SECONDS = 180

# Leads the servers' process group and reads a pipe that only we hold. However we end, even by
# SIGKILL, the pipe closes and it clears up.
_KEEPER = """trap '' TERM HUP; read _; kill -TERM 0; sleep 1; rm -rf "$0"; kill -KILL 0"""
_FOREIGN_SETTINGS = ("ARGOCD_", "ETCD_", "KUBERNETES_", "REDIS_", "HELM_", "XDG_")
_given_ports: set[int] = set()


@cache
def _port_claims() -> int:
    """A file in which every sandbox locks one byte for each of its ports, until it ends."""
    cache_directory().mkdir(parents=True, exist_ok=True)
    return os.open(cache_directory() / "ports.lock", os.O_RDWR | os.O_CREAT, 0o600)


def free_port() -> int:
    """A port that no outgoing connection and no other sandbox takes before it is used."""
    try:
        claims = _port_claims()
    except OSError as error:
        cause = f"cannot write to {cache_directory()}: {error.strerror}"
        raise SetupError(f"{cause}. Name another folder in APPSET_BRIDGE_CACHE") from None
    while True:
        port = random.SystemRandom().randrange(10_000, 32_000)  # below the ephemeral range
        with socket.socket() as probe, contextlib.suppress(OSError):
            fcntl.lockf(claims, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, port)
            probe.bind(("127.0.0.1", port))
            if port not in _given_ports:
                _given_ports.add(port)
                return port


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def locate(packages: Iterable[Package]) -> list[Path]:
    """Folders to add to PATH for the programs that it lacks, installing them if we can."""
    lacking = [package for package in packages if not all(map(shutil.which, package.commands))]
    absent = [package for package in lacking if not is_built(package.prefix)]
    if absent and not importlib.util.find_spec("rattler"):
        commands = [name for it in absent for name in it.commands if not shutil.which(name)]
        raise SetupError(
            f"the sandbox needs {listed(commands)} on PATH. To have them installed from"
            " conda-forge, run: pip install 'pulumi-appset-bridge[sandbox]'"
        )
    return [package.install() for package in lacking]


class Processes:
    """One process group with one scratch folder, which end together."""

    def __init__(self, logs: Path | None) -> None:
        # Short and private, since it holds Unix sockets and keys.
        self.scratch = Path(tempfile.mkdtemp(prefix="sandbox-")).resolve()
        self.logs = logs or self.scratch
        self._servers: dict[str, subprocess.Popen[bytes]] = {}
        self._path = os.get_exec_path()
        self._keeper = subprocess.Popen(
            ["/bin/sh", "-c", _KEEPER, self.scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )

    def __contains__(self, name: str) -> bool:
        return name in self._servers

    def need(self, *packages: Package) -> None:
        self._path += map(str, locate(packages))

    def start(self, name: str, *command: str, env: Mapping[str, str] | None = None) -> None:
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(_FOREIGN_SETTINGS)}
        home = str(self.scratch)
        own = {"PATH": os.pathsep.join(self._path), "HOME": home, "TMPDIR": home}
        with self.log(name).open("wb") as log:
            try:
                self._servers[name] = subprocess.Popen(
                    command,
                    env=inherited | own | dict(env or {}),
                    cwd=self.scratch,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    process_group=self._keeper.pid,
                )
            except OSError as error:
                raise SetupError(f"cannot run {command[0]}: {error.strerror}") from None

    def log(self, name: str) -> Path:
        return self.logs / f"{name}.log"

    def check(self) -> None:
        for name, server in self._servers.items():
            if server.poll() is not None:
                raise self._failure(name, f"ended with {server.returncode}")

    def wait(self, name: str, is_ready: Callable[[], object]) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not is_ready():
            self.check()
            if time.monotonic() > deadline:
                raise self._failure(name, f"was not ready after {START_SECONDS} s")
            time.sleep(0.05)

    def stop(self) -> None:
        """Kill every process and delete the scratch folder. Nothing needs a graceful shutdown."""
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._keeper.pid, signal.SIGKILL)
        for process in (*self._servers.values(), self._keeper):
            process.communicate(timeout=60)
        shutil.rmtree(self.scratch, ignore_errors=True)

    def _failure(self, name: str, what: str) -> SetupError:
        lines = self.log(name).read_text(errors="replace").splitlines()[-15:]
        return SetupError("\n".join([f"the sandbox's {name} {what}. Its log ends:", *lines]))
