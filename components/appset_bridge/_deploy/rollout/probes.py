"""Ask whether clusters answer, with a dry run of one Application on each.

Argo CD goes on calling the Applications of a dead cluster Healthy and Synced.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from appset_bridge._applications import operations
from appset_bridge._core.marks import Manifest
from appset_bridge._core.problems import listed
from appset_bridge._deploy.rollout.application_patches import (
    END_OF_OPERATION,
    MOST_IN_A_STEP,
    NO_LAST_OPERATION,
    Patched,
    patch_as_seen,
    starting,
)
from appset_bridge._deploy.run import Run
from appset_bridge._rollout.answers import FRESH_SECONDS, Answer, Question

_LONGEST_DRY_RUN, _LONGEST_QUEUE, _BEFORE_A_SECOND_TRY = 30.0, 300.0, 3.0  # seconds
_BLOCKED = "blocked by sync window"  # in Argo CD's message


class _Seen(NamedTuple):
    resource_version: str
    probe: Manifest | None  # None if it may not be touched
    is_busy: bool
    finished: str | None  # when its last operation ended


@dataclass
class _Probe:
    application: str
    id: str
    deadline: float
    is_running: bool = False


class Probes:
    def __init__(
        self, run: Run, clusters: Mapping[str, str], masked: Callable[[str, str], str]
    ) -> None:
        """``clusters`` is by Application. ``masked`` hides an Application's secrets in a text."""
        self._run, self._clusters, self._masked = run, clusters, masked
        self.answers: dict[str, Answer] = {}
        self._seen: dict[str, _Seen] = {}
        self._sent: dict[str, _Probe] = {}  # this and the next two are by cluster
        self._sent_at: dict[str, float] = {}
        self._second_try_at: dict[str, float] = {}
        self._tidying: dict[str, Manifest] = {}  # by Application
        self._unshown: dict[str, list[str]] = {}  # clusters, by why they cannot be asked

    def take(self, applications: Mapping[str, Manifest | None], now: float) -> None:
        for name, live in applications.items():
            earlier, cluster = self._seen.pop(name, None), self._clusters.get(name)
            self._tidying.pop(name, None)
            if live is None or cluster is None or not live.get("status"):
                continue
            state, is_busy = operations.last_operation(live), operations.is_busy(live)
            probe = operations.probe(live) if operations.may_be_touched(live) else None
            version, finished = live["metadata"]["resourceVersion"], state.get("finishedAt")
            self._seen[name] = _Seen(version, probe, is_busy, finished)
            if operations.is_probe(state.get("operation")):
                self._take_probe(name, cluster, state, now)
                if not is_busy and state.get("phase") in operations.FAILED_PHASES:
                    self._tidying[name] = NO_LAST_OPERATION  # or Argo CD would not heal it
            elif state.get("phase") == "Succeeded" and earlier and earlier.finished != finished:
                self._sent.pop(cluster, None)
                self._answer(cluster, None, now)

    def ask(self, questions: Mapping[str, Question], now: float) -> None:
        """Probe those of these clusters that are due. ``questions`` is by cluster."""
        for cluster, sent in list(self._sent.items()):
            if now >= sent.deadline:
                del self._sent[cluster]
                self.answers[cluster] = Answer(now, "a dry run of a sync did not end")
                self._tidying |= {sent.application: END_OF_OPERATION} if sent.is_running else {}
        tidying, self._tidying = self._tidying, {}
        self._patch({name: changes for name, changes in tidying.items() if name in self._seen})
        chosen: dict[str, Manifest] = {}
        for cluster, question in questions.items():
            if len(chosen) < MOST_IN_A_STEP and self._is_due(cluster, question, now):
                chosen |= self._chosen(cluster, question, now)
        for name, result in self._patch(chosen).items():
            cluster = self._clusters[name]
            if result is Patched.FORBIDDEN:
                for each in questions:
                    self._cannot_ask(each, "that needs the right to patch Applications")
            elif result is Patched.DONE:
                self._sent[cluster] = _Probe(name, str(now), now + _LONGEST_QUEUE)
                self._sent_at[cluster] = now
        while self._unshown:
            why, clusters = self._unshown.popitem()
            self._run.log.warn(f"could not ask whether {listed(clusters)} still answers: {why}")

    def _take_probe(self, name: str, cluster: str, state: Manifest, now: float) -> None:
        sent = self._sent.get(cluster)
        if not sent or (name, _info(sent.id)) != (sent.application, state["operation"].get("info")):
            return
        message = str(state.get("message", ""))
        if _BLOCKED in message:
            del self._sent[cluster]
            self._tidying[name] = END_OF_OPERATION
            self._cannot_ask(cluster, "a sync window of the project is closed")
        elif state.get("phase") not in operations.ACTIVE_PHASES:
            del self._sent[cluster]
            has_failed = state.get("phase") in operations.FAILED_PHASES
            trouble = self._masked(name, message) or "a dry run of a sync failed"
            self._answer(cluster, trouble if has_failed else None, now)
        elif not sent.is_running:
            sent.is_running, sent.deadline = True, now + _LONGEST_DRY_RUN

    def _answer(self, cluster: str, trouble: str | None, now: float) -> None:
        """One failure may be chance, so it takes a second."""
        was_second_try = self._second_try_at.pop(cluster, None) is not None
        known = self.answers.get(cluster)
        if trouble is not None and not (was_second_try or (known and known.trouble)):
            self._second_try_at[cluster] = now + _BEFORE_A_SECOND_TRY
        elif not known or known.at < now:
            self.answers[cluster] = Answer(now, trouble)

    def _is_due(self, cluster: str, question: Question, now: float) -> bool:
        if cluster in self._sent:
            return False
        if cluster in self._second_try_at:
            return now >= self._second_try_at[cluster]
        known = self.answers.get(cluster)
        if known is None or known.at < question.since:
            return True
        sent_at = self._sent_at.get(cluster, known.at)
        return known.at != math.inf and now - min(sent_at, known.at) >= FRESH_SECONDS

    def _chosen(self, cluster: str, question: Question, now: float) -> dict[str, Manifest]:
        seen = {name: self._seen[name] for name in question.applications if name in self._seen}
        if seen and not any(each.probe for each in seen.values()):
            self._cannot_ask(cluster, "its Applications are paused or synced by hand")
        for name, each in seen.items():
            if each.probe and not each.is_busy:
                return {name: starting(each.probe | {"info": _info(str(now))})}
        return {}

    def _cannot_ask(self, cluster: str, why: str) -> None:
        if (known := self.answers.get(cluster)) is None or known.at != math.inf:
            self._unshown.setdefault(why, []).append(cluster)
        self.answers[cluster] = Answer(math.inf)

    def _patch(self, changes: Mapping[str, Manifest]) -> dict[str, Patched]:
        def send(name: str) -> Patched:
            seen = self._seen[name]
            result = patch_as_seen(self._run.hub, name, seen.resource_version, changes[name])
            self._seen[name] = seen._replace(is_busy=True)  # until the watch brings news
            return result

        return dict(zip(changes, self._run.hub.side_by_side(send, changes), strict=True))


def _info(probe_id: str) -> list[Manifest]:
    return [{"name": "Does the cluster answer?", "value": probe_id}]
