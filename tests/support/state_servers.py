"""Servers that hold Terraform state, all on loopback."""

import base64
import http.server
import json
import os
import shutil
import signal
import ssl
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import urllib3

from appset_bridge._sandbox.conda import Package, building, cache_directory
from appset_bridge._sandbox.processes import Processes, free_port, listens
from support.hub import wait_for
from support.project import run
from tools.programs import PACKAGES

NODE = Package("nodejs", "22.22.3", ("node", "npm"))
AZURITE_VERSION = "3.37.0"
AZURE_ACCOUNT = "acme"
AZURE_KEY = base64.b64encode(b"CANARY-azure-key").decode()
CONSUL_TOKEN = "CANARY-consul-token"
POSTGRES_PASSWORD = "CANARY-pg-password"

# A copy would not do: conda writes the prefix into the programs.
_INSTALL_AGAIN = """
import asyncio, glob, os, rattler, sys
old, new, cache = sys.argv[1:]
records = [rattler.PrefixRecord.from_path(path) for path in glob.glob(f"{old}/conda-meta/*.json")]
asyncio.run(rattler.install(records, new, cache_dir=cache, show_progress=False))
os._exit(0)
"""


class Request(NamedTuple):
    method: str
    path: str
    headers: dict
    body: bytes


@dataclass
class Web:
    """``answers`` maps a path to a body, to (status, body, headers), or to a function of the
    request that gives one of those. A list is used up in order, and its last item stays.
    """

    url: str = ""
    answers: dict = field(default_factory=dict)
    requests: list = field(default_factory=list)

    def answer(self, request):
        self.requests.append(request)
        found = self.answers.get(request.path.partition("?")[0], self.answers.get("*", (404,)))
        if isinstance(found, list):
            found = found.pop(0) if len(found) > 1 else found[0]
        found = found(request) if callable(found) else found
        status, body, headers = (
            (*found, b"", {})[:3] if isinstance(found, tuple) else (200, found, {})
        )
        return status, body if isinstance(body, bytes) else json.dumps(body).encode(), headers or {}


@contextmanager
def web_server(pair=None, clients_of=None):
    """With a certificate ``pair`` it speaks TLS, and with ``clients_of`` it wants one in return."""
    web = Web()

    class Handler(http.server.BaseHTTPRequestHandler):
        def respond(self):
            body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
            headers = {name.lower(): value for name, value in self.headers.items()}
            status, content, extra = web.answer(Request(self.command, self.path, headers, body))
            with suppress(OSError):
                self.send_response(status)
                for name, value in ({"Content-Length": len(content)} | extra).items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(content)

        do_GET = do_POST = do_PUT = do_DELETE = do_HEAD = respond

        def log_message(self, *_):
            pass

    class Server(http.server.ThreadingHTTPServer):
        request_queue_size = 128

    with Server(("127.0.0.1", 0), Handler) as server:
        if pair:
            server.socket = _tls(pair, clients_of).wrap_socket(server.socket, server_side=True)
        web.url = f"http{'s' if pair else ''}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield web
        finally:
            server.shutdown()


def _tls(pair, clients_of):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(pair.certificate + pair.key)
        file.flush()
        context.load_cert_chain(file.name)
    if clients_of:
        context.verify_mode = ssl.CERT_REQUIRED
        context.load_verify_locations(cadata=clients_of.certificate)
    return context


@contextmanager
def _processes():
    processes = Processes(None)
    try:
        yield processes
    finally:
        processes.stop()


@contextmanager
def consul_server():
    """Yields HOST:PORT. Only ``CONSUL_TOKEN`` has access."""
    ports = {name: free_port() for name in ("http", "server", "serf_lan")}
    settings = {
        "ports": ports | {"dns": -1, "grpc": -1, "serf_wan": -1},
        "disable_update_check": True,
        "acl": {"enabled": True, "default_policy": "deny", "tokens": {"master": CONSUL_TOKEN}},
    }
    settings["acl"]["tokens"]["agent"] = CONSUL_TOKEN
    address = f"127.0.0.1:{ports['http']}"

    def has_a_node():
        url, headers = f"http://{address}/v1/health/state/passing", {"X-Consul-Token": CONSUL_TOKEN}
        return (
            listens(ports["http"])
            and b"serfHealth" in urllib3.request("GET", url, headers=headers).data
        )

    consul = PACKAGES["consul"].install() / "consul"
    with _processes() as processes:
        (processes.scratch / "consul.json").write_text(json.dumps(settings))
        flags = ("-dev", "-bind=127.0.0.1", "-client=127.0.0.1", "-config-file=consul.json")
        processes.start("consul", str(consul), "agent", *flags)
        processes.wait("consul", has_a_node)
        yield address


@contextmanager
def azurite_server():
    """Microsoft's emulator. Yields the blob endpoint of ``AZURE_ACCOUNT``."""
    node, folder = NODE.install(), cache_directory() / "programs" / f"azurite-{AZURITE_VERSION}"
    with building(folder) as needed:
        if needed:
            quiet = ("--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier")
            path = {"PATH": f"{node}{os.pathsep}{os.environ['PATH']}"}
            install = ("install", "--prefix", folder, *quiet, f"azurite@{AZURITE_VERSION}")
            run(node / "npm", *install, env=path).ok()
    port = free_port()
    with _processes() as processes:
        processes.start(
            "azurite",
            *(str(node / "node"), str(folder / "node_modules/.bin/azurite-blob")),
            *("--blobHost", "127.0.0.1", "--blobPort", str(port), "--inMemoryPersistence"),
            *("--disableTelemetry", "--skipApiVersionCheck", "--silent"),
            env={"AZURITE_ACCOUNTS": f"{AZURE_ACCOUNT}:{AZURE_KEY}"},
        )
        processes.wait("azurite", lambda: listens(port))
        yield f"http://127.0.0.1:{port}/{AZURE_ACCOUNT}"


@contextmanager
def postgres_server():
    """Yields the URL of a database, with its password."""
    programs, port = PACKAGES["postgresql"].install(), free_port()
    with tempfile.TemporaryDirectory(prefix="postgres-") as name:
        home = Path(name)
        options = {"cwd": home, "stdout": subprocess.DEVNULL}
        (home / "password").write_text(POSTGRES_PASSWORD)
        if os.geteuid() == 0:  # PostgreSQL refuses root, and no other user can enter root's cache
            packages = cache_directory() / "downloads" / "packages"
            run(sys.executable, "-c", _INSTALL_AGAIN, programs.parent, home / "own", packages).ok()
            shutil.chown(home, "nobody")
            programs, options["user"] = home / "own" / "bin", "nobody"
        setup = ("-Ddata", "-Upostgres", "-Ascram-sha-256", "--pwfile=password", "--no-sync")
        initdb = [programs / "initdb", *setup, "--no-locale", "-EUTF8"]
        subprocess.run(initdb, check=True, timeout=120, **options)
        command = [programs / "postgres", "-Ddata", "-F", "-h127.0.0.1", f"-p{port}", "-k", ""]
        with subprocess.Popen(command, **options) as server:
            try:
                probe = (programs / "pg_isready", "-h127.0.0.1", f"-p{port}")
                wait_for(lambda: subprocess.run(probe, timeout=60, **options).returncode == 0)
                yield f"postgres://postgres:{POSTGRES_PASSWORD}@127.0.0.1:{port}/postgres"
            finally:
                server.send_signal(signal.SIGQUIT)
