"""Reach destination clusters, and wait only once for one that does not answer."""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from appset_bridge._kube.client import Client
from appset_bridge._kube.connection import KubeError

T = TypeVar("T")

ANSWER_SECONDS = 20  # after which a cluster counts as gone


class OutOfReach(KubeError):
    """The cluster seems to be down, deleted or rebuilt."""


class Destinations:
    def __init__(self, connect: Callable[[str], Client]) -> None:
        """``connect`` gives a client for a cluster's name, or raises ``KubeError``."""
        self._connect = connect
        self._clients: dict[str, Client] = {}
        self._silent: dict[str, OutOfReach] = {}

    def ask(self, cluster: str, request: Callable[[Client], T]) -> T:
        """Make requests of a cluster, within a time limit. Raises ``OutOfReach``."""
        if cluster not in self._silent:
            answer: Future[T] = Future()
            # A daemon thread, since a request cannot be cancelled and must not hold up the exit.
            threading.Thread(target=self._run, args=(cluster, request, answer), daemon=True).start()
            try:
                return answer.result(ANSWER_SECONDS)
            except TimeoutError:
                self._silent[cluster] = OutOfReach("the cluster did not answer in time")
            except KubeError as error:
                # A stored login cannot be renewed, and a gateway may outlive its cluster.
                if error.status not in (None, 401, 502, 503, 504):
                    raise
                self._silent[cluster] = OutOfReach(str(error), error.status)
        raise self._silent[cluster]

    def _run(self, cluster: str, request: Callable[[Client], T], answer: Future[T]) -> None:
        try:
            if cluster not in self._clients:
                self._clients[cluster] = self._connect(cluster)
            answer.set_result(request(self._clients[cluster]))
        except BaseException as error:
            answer.set_exception(error)
