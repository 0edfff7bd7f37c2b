"""Follow the hub's Applications: list them once, then watch."""

from __future__ import annotations

import queue
import threading
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple, Self

from appset_bridge._core.marks import Manifest
from appset_bridge._core.names import ARGO_API_VERSION
from appset_bridge._kube.client import PAGE_SIZE, Client, KubeError

_KIND = (ARGO_API_VERSION, "applications")
_FIRST_PAUSE, _LONGEST_PAUSE = 0.2, 5.0
_REFUSALS = (400, 401, 403, 404)
_EXPIRED = 410


class _WatchEvent(NamedTuple):
    name: str
    application: Manifest | None


@dataclass(frozen=True)
class _Connection:
    """Reports that the watch is open, or in ``trouble`` why it is not."""

    trouble: str | None = None


class ApplicationWatch:
    """A context manager that watches in its own thread, and passes changes to ``poll``.

    It stores only the Applications' names, so a large hub costs little memory. After a broken
    connection or a 429 it resumes from its last resourceVersion, and it lists again only when that
    version has expired.
    """

    def __init__(self, client: Client, namespace: str, selector: str = "") -> None:
        self._client, self._namespace, self._selector = client, namespace, selector
        self._queue: queue.Queue[_WatchEvent | _Connection | Exception] = queue.Queue(2 * PAGE_SIZE)
        self._closed = threading.Event()
        self._names: set[str] = set()
        # True once `poll` has handed over the whole list, for as long as the hub answers.
        self.is_current = False
        self.trouble: str | None = None  # why the hub does not answer

    def __enter__(self) -> Self:
        threading.Thread(target=self._run, daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._closed.set()

    def poll(self, seconds: float) -> dict[str, Manifest | None]:
        """Wait up to ``seconds`` for events, and return the Applications that changed, by name.

        The first calls return every Application. A deleted one is None. ``KubeError`` is raised
        only if the hub refuses the first list or the first watch.
        """
        changes: dict[str, Manifest | None] = {}
        with suppress(queue.Empty):
            for count in range(self._queue.maxsize):
                news = self._queue.get(timeout=0 if count else max(seconds, 0))
                if isinstance(news, Exception):
                    raise news
                if isinstance(news, _Connection):
                    self.is_current, self.trouble = news.trouble is None, news.trouble
                else:
                    changes[news.name] = news.application
        return changes

    def _run(self) -> None:
        try:
            self._follow()
        except Exception as error:  # for `poll` to raise, so that no caller waits for ever
            self._hand_over(error)

    def _follow(self) -> None:
        version, pause, has_watched = "", _FIRST_PAUSE, False
        while not self._closed.is_set():
            try:
                version = version or self._list()
                events = self._client.events(
                    *_KIND, self._namespace, since=version, selector=self._selector
                )
                has_watched = True
                self._hand_over(_Connection())
                for event in events:
                    if self._closed.is_set():
                        return
                    version, pause = event["object"]["metadata"]["resourceVersion"], _FIRST_PAUSE
                    if event["type"] != "BOOKMARK":
                        self._report(event["object"], is_gone=event["type"] == "DELETED")
                pause = _FIRST_PAUSE
            except KubeError as error:
                # An API server that is starting again refuses for a moment what it allowed before.
                if error.status in _REFUSALS and not has_watched:
                    raise
                if error.status == _EXPIRED:
                    version = ""
                self._hand_over(_Connection(str(error)))
            self._closed.wait(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)

    def _list(self) -> str:
        gone, version = set(self._names), ""
        for page in self._client.pages(*_KIND, self._namespace, selector=self._selector):
            version = page["metadata"]["resourceVersion"]
            for application in page.pop("items", None) or ():
                gone.discard(application["metadata"]["name"])
                self._report(application)
            if self._closed.is_set():
                break
        for name in gone:
            self._report({"metadata": {"name": name}}, is_gone=True)
        return version

    def _report(self, application: Manifest, *, is_gone: bool = False) -> None:
        name = application["metadata"]["name"]
        (self._names.discard if is_gone else self._names.add)(name)
        self._hand_over(_WatchEvent(name, None if is_gone else application))

    def _hand_over(self, news: _WatchEvent | _Connection | Exception) -> None:
        while not self._closed.is_set():
            with suppress(queue.Full):
                return self._queue.put(news, timeout=0.5)
        return None
