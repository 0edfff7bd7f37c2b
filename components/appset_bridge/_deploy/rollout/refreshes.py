"""Ask Argo CD to refresh what a rollout waits for, when its status has stopped changing.

Without a refresh, Argo CD may take three minutes to look again. For that long it would report a new
CRD as "not established", or an error about a cluster that was only just registered.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice

from appset_bridge._applications.readiness import Readiness, State
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._deploy.objects import NOTES_MANAGER, HubObjects, set_error
from appset_bridge._kube.client import KubeError

_ANNOTATIONS = {
    "Application": {"argocd.argoproj.io/refresh": "normal"},
    "ApplicationSet": {"argocd.argoproj.io/application-set-refresh": "true"},
}
_AFTER_A_FAILURE, _OTHERWISE, _LONGEST_PAUSE = 1.0, 10.0, 60.0  # seconds
_MOST_IN_A_SECOND = 10


@dataclass(slots=True)
class _Pause:
    verdict: Readiness
    seconds: float
    ends: float


class Refreshes:
    def __init__(self, hub: HubObjects) -> None:
        self._hub = hub
        self._pauses: dict[ObjectKey, _Pause] = {}
        self._asked_at = 0.0

    def ask(self, unready: Mapping[ObjectKey, Readiness], now: float) -> dict[ObjectKey, str]:
        """Refresh the objects that are due, and return the errors of the sets among them.

        The pause between two refreshes of an object doubles each time, and is reset when its
        readiness changes.
        """
        pauses = {}
        for key, verdict in unready.items():
            pause = self._pauses.get(key)
            if pause is None or pause.verdict != verdict:
                seconds = _AFTER_A_FAILURE if verdict.state is State.FAILED else _OTHERWISE
                pause = _Pause(verdict, seconds, now + seconds)
            pauses[key] = pause
        self._pauses = pauses
        if now - self._asked_at < 1:
            return {}
        errors = {}
        for key in islice((k for k, each in pauses.items() if now >= each.ends), _MOST_IN_A_SECOND):
            self._asked_at, pause = now, pauses[key]
            pause.seconds = min(2 * pause.seconds, _LONGEST_PAUSE)
            pause.ends = now + pause.seconds
            if key.kind == "ApplicationSet":
                errors[key] = set_error(self._hub.get(key) or {})
            if errors.get(key) != "":  # a set that reports no error is only busy
                self._refresh(key)
        return errors

    def _refresh(self, key: ObjectKey) -> None:
        changes = {"metadata": {"annotations": _ANNOTATIONS[key.kind]}}
        try:
            self._hub.client.patch(*self._hub.address(key), changes, manager=NOTES_MANAGER)
        except KubeError as error:
            if error.status not in (403, 404):  # without the right, the wait is only longer
                raise
