"""Makes one API server look like several clusters, since Argo CD tells clusters apart by URL."""

import socket
import threading
from contextlib import suppress
from urllib.parse import urlsplit

from appset_bridge._sandbox.processes import free_port


class Forwarder:
    """A loopback port that passes TCP on to a server, between ``start`` and ``stop``."""

    def __init__(self, server: str) -> None:
        self._target = ("127.0.0.1", urlsplit(server).port or 443)
        self._port = free_port()
        self._sockets: list[socket.socket] = []
        self.server = f"https://127.0.0.1:{self._port}"
        self.start()

    def start(self) -> None:
        if not self._sockets:
            self._sockets.append(listener := socket.create_server(("127.0.0.1", self._port)))
            threading.Thread(target=self._accept, args=[listener], daemon=True).start()

    def stop(self) -> None:
        sockets, self._sockets = self._sockets, []
        _close(*sockets)

    def _accept(self, listener: socket.socket) -> None:
        with suppress(OSError):
            while True:
                ends = listener.accept()[0], socket.create_connection(self._target)
                self._sockets += ends
                for pair in (ends, ends[::-1]):
                    pair[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=_pass_on, args=pair, daemon=True).start()


def _pass_on(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
    _close(source, sink)


def _close(*sockets: socket.socket) -> None:
    for each in sockets:
        with suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)
        each.close()
