"""The watch of Applications, behind a proxy that fails as a busy or restarting hub does."""

import json
import ssl
from contextlib import suppress
from http.server import BaseHTTPRequestHandler

import pytest
import urllib3

from appset_bridge._deploy.application_watch import ApplicationWatch
from appset_bridge._kube.client import Client, Connection, KubeError
from support.applications import application
from support.plans import serving

EXPIRED = {"type": "ERROR", "object": {"kind": "Status", "code": 410}}


class Proxy:
    """``faults`` are answered in turn: a status, "drop" or "expired". Others are passed on."""

    def __init__(self, hub):
        self.faults, self.lists, self._open = [], 0, []
        pool = urllib3.PoolManager(ssl_context=ssl.create_default_context(cadata=hub.ca))
        proxy = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"

            def do_GET(self):
                self.close_connection = True
                fault = proxy.faults.pop(0) if proxy.faults else None
                if fault == "expired":
                    self.answer(200, [json.dumps(EXPIRED).encode() + b"\n"])
                elif isinstance(fault, int):
                    self.answer(fault, [b"{}"])
                elif fault is None:
                    proxy.lists += "watch=1" not in self.path
                    proxy._open.append(self.connection)
                    login = {"Authorization": f"Bearer {hub.token}"}
                    real = pool.request(
                        "GET", hub.server + self.path, headers=login, preload_content=False
                    )
                    self.answer(real.status, real.stream())

            def answer(self, status, chunks):
                self.send_response(status)
                for header in ("Transfer-Encoding: chunked", "Retry-After: 0", "Connection: close"):
                    self.send_header(*header.split(": "))
                self.end_headers()
                with suppress(OSError):
                    for chunk in chunks:
                        self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
                    self.wfile.write(b"0\r\n\r\n")

            def log_message(self, *_):
                pass

        self.handler = Handler

    def cut(self, *faults):
        self.faults += faults
        while self._open:
            with suppress(OSError):
                self._open.pop().shutdown(2)


def test_it_misses_nothing_and_lists_again_only_when_it_must(hub):
    proxy, known, troubles = Proxy(hub), {}, set()

    def catches_up(**versions):
        def is_current():
            for name, live in watch.poll(0.05).items():
                known[name] = live and live["spec"]["source"]["targetRevision"]
            troubles.add(watch.trouble)
            return watch.is_current and not proxy.faults and known == versions

        hub.wait_for(is_current)

    hub.apply(application("a", "1"), application("b", "1"))
    with serving(proxy.handler) as address:
        kubeconfig = hub.kubeconfig.read_text().replace(hub.server, f"http://{address}")
        with ApplicationWatch(Client(Connection(kubeconfig)), "argocd") as watch:
            catches_up(a="1", b="1")

            proxy.cut(*[429] * 4, "drop", 403)
            hub.apply(application("a", "2"), application("c", "1"))
            hub.delete("Application", "b")
            catches_up(a="2", b=None, c="1")
            assert proxy.lists == 1
            assert any("429" in str(each) for each in troubles)

            proxy.cut("expired")
            hub.delete("Application", "c")
            catches_up(a="2", b=None, c=None)
            assert proxy.lists == 2


def test_a_user_who_may_not_watch_is_told_at_once(hub, tmp_path):
    rule = {"apiGroups": ["argoproj.io"], "resources": ["applications"], "verbs": ["list"]}
    client = Client(Connection(hub.account("lister", [rule], tmp_path)["KUBECONFIG"]))
    with ApplicationWatch(client, "argocd") as watch, pytest.raises(KubeError) as caught:
        hub.wait_for(lambda: watch.poll(0.1))
    assert caught.value.status == 403
