"""Watch a `pulumi up` while it runs, disturb it, and see afterwards what reached the clusters."""

import os
import socket
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler

import psutil
import urllib3

from support.hub import wait_for
from support.plans import serving
from support.processes import descendants, is_alive
from support.project import Run

SECONDS = 400


class RunningUp:
    """`pulumi up` with its usual display, as a CI job has it, or a ``command`` that runs it."""

    def __init__(self, stack, env=None, command=None):
        self._stack, self.output = stack, ""
        flags = ("--yes", "--skip-preview", "--non-interactive", "--color=never")
        self._process = subprocess.Popen(
            command or ["pulumi", "up", "--stack", stack.name, *flags],
            cwd=stack.project.directory,
            env=os.environ | stack.project.env | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        self.pid, self._family = self._process.pid, {}
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._kill_all()

    def kill(self):
        """End it with all its processes, as when its machine goes away."""
        self._kill_all()
        self._stack.pulumi("cancel", "--yes")  # which releases the stack's lock

    def says(self, text):
        """Wait until it has printed this."""

        def has_spoken():
            return text in self.output or not self._reader.is_alive()

        wait_for(has_spoken, 150, explain=lambda: self.output, pause=0.05)
        assert text in self.output, self.output

    def finished(self):
        code = self._process.wait(SECONDS)
        self._reader.join(SECONDS)
        return Run(code, self.output, "")

    def end(self, signal):
        """Signal `pulumi` alone, and wait until the program has noticed and ended too."""
        self._note_family()
        programs = [each for each in self._family if "language-python-exec" in _command(each)]
        assert programs
        self._process.send_signal(signal)
        self._process.wait(SECONDS)
        wait_for(lambda: not any(map(is_alive, programs)))
        self.kill()

    def _kill_all(self):
        self._note_family()
        self._process.kill()
        for process in self._family:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self._process.wait(SECONDS)

    def _note_family(self):
        if self._process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                self._family |= descendants(self._process.pid)

    def _read(self):
        with self._process.stdout as lines:
            for line in lines:
                self.output += line


def _command(process):
    with suppress(psutil.Error):
        return " ".join(process.cmdline())
    return ""


class Workloads:
    """The order in which workloads changed. One API server stands behind all clusters."""

    def __init__(self, world):
        self._cluster = world.destination
        self._since = self._mark()

    def changes(self):
        """Since the last call, each as "ADDON-CLUSTER VERSION" or "ADDON-CLUSTER deleted"."""
        since, self._since, found = self._since, self._mark(), []
        for event in self._cluster.client.events("v1", "configmaps", None, since=since):
            metadata, data = event["object"]["metadata"], event["object"].get("data", {})
            if metadata["resourceVersion"] == self._since:
                return list(dict.fromkeys(found))
            is_deleted = event["type"] == "DELETED"
            if "version" in data and (is_deleted or "deletionTimestamp" not in metadata):
                what = "deleted" if is_deleted else data["version"]
                found.append(f"{metadata['name']}-{metadata['namespace']} {what}")
        raise AssertionError("the watch ended early")

    def _mark(self):
        data = {"random": os.urandom(8).hex()}
        self._cluster.apply({"kind": "ConfigMap", "metadata": {"name": "mark"}, "data": data})
        return self._cluster.get("ConfigMap", "mark")["metadata"]["resourceVersion"]


def versions(world, addon, clusters):
    """The major version that runs on each cluster, as one text such as "221". A dash is none."""
    return "".join(world.workload(addon, cluster).get("version", "-")[0] for cluster in clusters)


class FaultyHub:
    """A way to the hub that passes requests on, or answers ``fault``: a status, or "drop"."""

    def __init__(self, hub):
        self.hub, self.fault, self.watches = hub, None, []
        self.pool = urllib3.PoolManager(ssl_context=ssl.create_default_context(cadata=hub.ca))

    def fail(self, fault):
        self.fault = fault
        while self.watches:
            with suppress(OSError):
                self.watches.pop().shutdown(socket.SHUT_RDWR)

    @contextmanager
    def serving(self, directory):
        """Gives the environment of a user who reaches the hub this way."""
        with serving(type("Handler", (_Relay,), {"faulty": self})) as address:
            path = directory / "faulty.kubeconfig"
            text = self.hub.kubeconfig.read_text()
            path.write_text(text.replace(self.hub.server, f"http://{address}"))
            yield {"KUBECONFIG": str(path)}
            self.fail("drop")


class _Relay(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        faulty, self.close_connection = self.faulty, True
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))) or None
        if faulty.fault is None:
            if "watch=" in self.path:
                faulty.watches.append(self.connection)
            headers = {k: self.headers[k] for k in ("Accept", "Content-Type") if k in self.headers}
            headers["Authorization"] = f"Bearer {faulty.hub.token}"
            url = faulty.hub.server + self.path
            real = faulty.pool.request(
                self.command, url, body, headers=headers, preload_content=False
            )
            self._answer(real.status, real.headers["Content-Type"], real.stream())
        elif faulty.fault != "drop":
            self._answer(faulty.fault, "application/json", [b"{}"])

    do_PATCH = do_POST = do_PUT = do_DELETE = do_GET

    def _answer(self, status, kind, chunks):
        with suppress(OSError, urllib3.exceptions.HTTPError):
            self.send_response(status)
            self.send_header("Content-Type", kind)
            for header in ("Transfer-Encoding: chunked", "Retry-After: 0", "Connection: close"):
                self.send_header(*header.split(": "))
            self.end_headers()
            for chunk in chunks:
                self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
            self.wfile.write(b"0\r\n\r\n")

    def log_message(self, *arguments):
        pass
