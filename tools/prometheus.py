"""Run a real Prometheus on loopback, for the demo and the tests."""

import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import urllib3

from appset_bridge._sandbox.conda import SetupError

_SECONDS = 300  # its first start installs it


@contextmanager
def running_prometheus(directory: Path, config: str = "{}") -> Iterator[str]:
    """Gives its URL. It takes samples by remote write too."""
    with closed_port() as address:
        (directory / "prometheus.yml").write_text(config)
    flags = [f"--web.listen-address={address}", "--web.enable-remote-write-receiver"]
    log, deadline = directory / "prometheus.log", time.monotonic() + _SECONDS
    with (
        log.open("w") as output,
        subprocess.Popen(["prometheus", *flags], cwd=directory, stderr=output) as process,
    ):
        try:
            while not _is_ready(address):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise SetupError(f"Prometheus did not start:\n{log.read_text()}")
                time.sleep(0.1)
            yield f"http://{address}"
        finally:
            process.kill()


@contextmanager
def closed_port() -> Iterator[str]:
    """Gives HOST:PORT of a socket that takes no connection."""
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{own.getsockname()[1]}"


def _is_ready(address: str) -> bool:
    with suppress(urllib3.exceptions.HTTPError):
        return urllib3.request("GET", f"http://{address}/-/ready", timeout=5).status == 200
    return False
