"""An AppProject's sync windows, read and matched as Argo CD does it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from appset_bridge._argocd.globs import glob_matches
from appset_bridge._core.durations import SECOND, parse_duration
from appset_bridge._core.marks import Manifest
from appset_bridge._core.windows import Timetable, Window, is_schedule, is_time_zone


def windows_of(
    project_spec: Manifest, application: str, cluster: str, namespace: str
) -> Iterator[Manifest]:
    """The sync windows that apply to an Application.

    ``cluster`` is the server or the name, whichever the Application gives.
    """
    given = {"applications": application, "clusters": cluster, "namespaces": namespace}
    for window in project_spec.get("syncWindows") or ():
        matches = [
            any(glob_matches(str(pattern), text) for pattern in window[key])
            for key, text in given.items()
            if window.get(key) and isinstance(window[key], list)
        ]
        if matches and (all(matches) if window.get("andOperator") else any(matches)):
            yield window


def sync_timetable(windows: Iterable[Manifest], *, is_manual: bool) -> Timetable:
    """When an Application with these windows may sync. A malformed window is left out."""
    allowed, denied, has_binding_allow = [], [], False
    for each in windows:
        window, binds = read_window(each), not (is_manual and each.get("manualSync"))
        if window and each.get("kind") == "allow":
            allowed.append(window)
            has_binding_allow |= binds
        elif window and each.get("kind") == "deny" and binds:
            denied.append(window)
    return Timetable((tuple(allowed),) if has_binding_allow else (), tuple(denied))


def read_window(window: Manifest) -> Window | None:
    """None if its schedule or its duration is malformed."""
    return _window(*(str(window.get(key) or "") for key in ("schedule", "duration", "timeZone")))


@lru_cache(maxsize=1024)
def _window(schedule: str, duration: str, zone: str) -> Window | None:
    schedule, nanoseconds = _in_debian_cron(schedule), parse_duration(duration)
    if nanoseconds is None or not is_schedule(schedule):
        return None
    zone = zone if is_time_zone(zone) else "UTC"
    return Window(schedule, nanoseconds / SECOND, zone, uses_present_offset=True)


def _in_debian_cron(schedule: str) -> str:
    """In Argo CD's dialect ? is a star, the week ends with 6, and */2 does restrict the days."""
    match schedule.replace("?", "*").split():
        case [minute, hour, day, month, weekday]:
            day = re.sub(r"^\*/(?!1$)", "1-31/", day)
            weekday = re.sub(r"(?<![-\w])(\w+)/", r"\1-6/", re.sub(r"^\*/(?!1$)", "0/", weekday))
            return f"{minute} {hour} {day} {month} {weekday}"
    return schedule
