"""Put the product on a simulated estate, by replacing its sockets, threads, clock and Git."""

import sys
import threading
import time
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime
from functools import cache, partial
from types import SimpleNamespace

import pytest
from urllib3.exceptions import ProtocolError

from appset_bridge._deploy import destinations
from appset_bridge._deploy.clock import Clock
from appset_bridge._deploy.objects import HubObjects
from appset_bridge._guard.siblings import Pending
from appset_bridge._kube import client
from appset_bridge._kube.session import Session
from appset_bridge._net import retries
from appset_bridge._project import commits
from appset_bridge._pulumi.deploy import execution, preflight, state
from simulation.api_server import matches
from simulation.app_controller import cluster_at
from simulation.rest import answer

# The estate, the run that is executing, and its stack's state. A run within a run swaps them.
current = SimpleNamespace(estate=None, run=None, resources=None)


@contextmanager
def without_pulumi():
    with pytest.MonkeyPatch.context() as patch:
        _pulumi(patch)
        patch.setattr(commits, "git", _git)
        yield patch


@contextmanager
def wired():
    with without_pulumi() as patch:
        _network(patch)
        _one_thread(patch)
        _time(patch)
        yield


def _in_this_thread(simulated, real):
    """The threads of a sandbox that an earlier test has started must go on undisturbed."""
    own = threading.current_thread()
    return lambda *arguments: (simulated if threading.current_thread() is own else real)(*arguments)


def _network(patch):
    login = SimpleNamespace(headers=())
    simulated = login, SimpleNamespace(request=_request)
    patch.setattr(Session, "_logged_in", _in_this_thread(lambda _: simulated, Session._logged_in))
    patch.setattr(client, "resolve", cache(client.resolve))
    patch.setattr(HubObjects, "watch_applications", lambda _, selector: _Watch(selector))


def _request(method, url, *, body, headers, **_):
    estate, (host, _, path) = current.estate, url.partition(".test")
    if estate.troubles.get(name := cluster_at(host)) == "dead":
        raise ProtocolError("Connection aborted.", ConnectionResetError())
    server = estate.hub if name == "hub" else estate.clusters[name]
    send = partial(answer, server, method, path, headers, body)
    return current.run.request(estate, method, path, send)


class _Watch:
    """``ApplicationWatch`` without its thread. Waiting for news lets the time pass."""

    is_current, trouble = True, None

    def __init__(self, selector):
        self._selector, self._seen, self._pause = selector, {}, 0.5

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        pass

    def poll(self, seconds):
        current.estate.sleep(self._pause)
        seen, self._seen = self._seen, {}
        for (plural, _, name), live in current.estate.hub.objects.items():
            if plural == "applications" and matches(self._selector, live):
                self._seen[name] = live
        news = {name: live for name, live in self._seen.items() if live is not seen.get(name)}
        news |= dict.fromkeys(seen.keys() - self._seen.keys())
        self._pause = 0.5 if news else min(1.5 * self._pause, 30)
        return news


class _AtOnce(Executor):
    def __init__(self, *arguments, **options):
        pass

    def submit(self, work, /, *arguments, **options):
        future = Future()
        future.set_result(work(*arguments, **options))
        return future


def _one_thread(patch):
    for name, module in list(sys.modules.items()):
        is_ours = name.startswith("appset_bridge.")
        if is_ours and vars(module).get("ThreadPoolExecutor") is ThreadPoolExecutor:
            patch.setattr(module, "ThreadPoolExecutor", _AtOnce)

    def thread(target, args=(), daemon=True):
        return SimpleNamespace(start=partial(target, *args))

    patch.setattr(destinations, "threading", SimpleNamespace(Thread=thread))


def _time(patch):
    def now(zone):
        current.estate.now += 1  # no two runs start at the same moment
        return datetime.fromtimestamp(current.estate.now, zone)

    def sleep(seconds):
        current.estate.sleep(seconds)

    patch.setattr(Clock, "now", lambda _: current.estate.now)
    patch.setattr(Clock, "sleep", lambda _, seconds: sleep(max(seconds, 1)))
    patch.setattr(retries, "time", SimpleNamespace(sleep=_in_this_thread(sleep, time.sleep)))
    patch.setattr(commits, "datetime", SimpleNamespace(now=now))


def _pulumi(patch):
    def say(text):
        current.run.say(text)

    log, runtime = SimpleNamespace(info=say, warn=say), SimpleNamespace(is_dry_run=lambda: False)
    patch.setattr(preflight, "pulumi", SimpleNamespace(log=log, runtime=runtime))
    patch.setattr(preflight, "warn", lambda problems: [say(str(each)) for each in problems])
    patch.setattr(preflight, "siblings", lambda *_: SimpleNamespace(claims={}, pending=Pending()))
    patch.setattr(preflight, "gc", SimpleNamespace(freeze=lambda: None))
    patch.setattr(execution, "PulumiLog", lambda: current.run)
    patch.setattr(state, "_resources", lambda: list(current.resources.values()))


def _git(directory, command, *arguments):
    """A history with one branch, in which a commit's id and time are its number."""
    if command == "log":
        return f"{current.run.commit:040} {current.run.commit}".encode()
    if command == "merge-base":
        return b"" if int(arguments[-2]) <= int(arguments[-1]) else None
    return b""
