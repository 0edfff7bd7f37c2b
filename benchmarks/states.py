"""Many states on S3 against one request after another, and a large state against json.loads."""

import contextlib
import json
import os
import socket
import socketserver
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.measure import Result, measure
from tools.s3_server import BUCKET, CREDENTIALS, s3_server

STATES = 200
LATENCY = 0.05
LARGE_BYTES = 100_000_000
ROUNDS = 3

# Each program prints the seconds of its work without its start-up, and how many things it found.
_OURS = """
import sys, time, pathlib
from appset_bridge._core.problems import Location, Problems
from appset_bridge._fleet.spec.source import SourceSpec
from appset_bridge._sources.load import Access, SourceRequest, load_sources
request = SourceRequest(SourceSpec(terraform=sys.argv[1]), Location("bench"), pathlib.Path())
started, problems = time.perf_counter(), Problems()
value = load_sources({"s": request}, Access(None), problems).get("s")
problems.check()
print(time.perf_counter() - started, len(value.value.get("outputs", value.value)))
"""
_ONE_BY_ONE = """
import json, sys, time
started = time.perf_counter()
import boto3
s3, bucket = boto3.client("s3"), sys.argv[1]
keys = [entry["Key"] for entry in s3.list_objects_v2(Bucket=bucket, Prefix="teams/")["Contents"]]
states = [json.loads(s3.get_object(Bucket=bucket, Key=key)["Body"].read()) for key in keys]
print(time.perf_counter() - started, len(states))
"""
_JSON_LOADS = """
import json, sys, time, pathlib
started = time.perf_counter()
outputs = json.loads(pathlib.Path(sys.argv[1]).read_bytes())["outputs"]
print(time.perf_counter() - started, len(outputs))
"""


def run() -> Iterator[Result]:
    with s3_server() as server, delayed(server.port) as port:
        for number in range(STATES):
            server.put(f"teams/{number}.tfstate", made_up_state(resources=20, outputs=5))
        env = os.environ | CREDENTIALS | {"AWS_ENDPOINT_URL_S3": f"http://127.0.0.1:{port}"}
        programs = ((_OURS, f"s3://{BUCKET}/teams/*.tfstate"), (_ONE_BY_ONE, BUCKET))
        rounds = [[_cost(*each, STATES, env)[0] for each in programs] for _ in range(ROUNDS)]
    ours, peer = map(min, zip(*rounds, strict=True))
    yield Result(f"{STATES} states on S3 at 50 ms, against one by one", ours, peer, "s", 1 / 4)

    count = LARGE_BYTES * 1000 // len(made_up_state(resources=1000, outputs=2))
    yield from _large("resources", made_up_state(resources=count, outputs=5), 5)
    count = LARGE_BYTES * 1000 // len(made_up_state(resources=1, outputs=1000))
    yield from _large("outputs", made_up_state(resources=1, outputs=count), count)


def _large(bulk: str, content: bytes, outputs: int) -> Iterator[Result]:
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(content)
        rounds = [
            (*_cost(_OURS, file.name, outputs), *_cost(_JSON_LOADS, file.name, outputs))
            for _ in range(ROUNDS)
        ]
    seconds, memory, peer_seconds, peer_memory = zip(*rounds, strict=True)
    work = f"a {len(content) / 1e6:.0f} MB state, mostly {bulk}, against json.loads"
    yield Result(f"Time for {work}", min(seconds), min(peer_seconds), "s", 1.5)
    yield Result(f"Memory for {work}", max(memory), max(peer_memory), "MiB", 1.5)


def _cost(
    program: str, argument: str, expected: int, env: dict[str, str] | None = None
) -> tuple[float, float]:
    cost = measure([sys.executable, "-c", program, argument], env=env)
    seconds, found = cost.stdout.split()
    if int(found) != expected:
        raise RuntimeError(f"found {found} in {argument}, not {expected}")
    return float(seconds), cost.peak_mib


def made_up_state(*, resources: int, outputs: int) -> bytes:
    """On one line, as OpenTofu writes it. Every resource has a sensitive attribute."""
    marked = [[{"type": "get_attr", "value": "password"}]]
    state = {
        "version": 4,
        "serial": 1,
        "lineage": "bench",
        "outputs": {
            "token": {"value": "token-0123456789", "type": "string", "sensitive": True},
            **{f"out_{n}": {"value": _attributes(n), "type": "dynamic"} for n in range(1, outputs)},
        },
        "resources": [
            {
                "mode": "managed",
                "type": "aws_db_instance",
                "name": f"db_{n}",
                "instances": [
                    {
                        "attributes": _attributes(n) | {"password": f"password-{n:08}"},
                        "sensitive_attributes": marked,
                    }
                ],
            }
            for n in range(resources)
        ],
    }
    return json.dumps(state, separators=(",", ":")).encode()


def _attributes(number: int) -> dict[str, Any]:
    return {
        "arn": f"arn:aws:rds:eu-west-1:012345678901:db:db-{number:08}",
        "tags": {f"tag-{tag}": f"value-{tag}-{number:08}" for tag in range(8)},
        "rules": [
            {"port": 5432 + rule, "open": False, "cidrs": [f"10.{rule}.0.0/16"], "note": None}
            for rule in range(6)
        ],
    }


@contextlib.contextmanager
def delayed(port: int) -> Iterator[int]:
    """A proxy that holds each request back, as a distant server would."""

    def copy(source: socket.socket, target: socket.socket, delay: float) -> None:
        with contextlib.suppress(OSError):
            while piece := source.recv(1 << 16):
                time.sleep(delay)
                target.sendall(piece)
            target.shutdown(socket.SHUT_WR)

    class Relay(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            with socket.create_connection(("127.0.0.1", port)) as upstream:
                self.request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=copy, args=(upstream, self.request, 0), daemon=True).start()
                copy(self.request, upstream, LATENCY)

    class Proxy(socketserver.ThreadingTCPServer):
        daemon_threads = True
        request_queue_size = 128

    with Proxy(("127.0.0.1", 0), Relay) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield proxy.server_address[1]
        finally:
            proxy.shutdown()
