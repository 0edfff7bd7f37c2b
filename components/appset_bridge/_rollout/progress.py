"""The progress messages that a rollout logs while it waits."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from appset_bridge._applications.readiness import State
from appset_bridge._core.problems import listed, printable
from appset_bridge._rollout.addon_run import AddonRun, WaveRun
from appset_bridge._rollout.run import RolloutRun
from appset_bridge._rollout.tracking import NOT_SEEN, Progress
from appset_bridge._rollout.wording import NAMES_IN_A_LINE, clusters_of, duration

_STATUS_SECONDS = 5
_HEARTBEAT_SECONDS = 60  # CI ends a job that stays silent for long
_LONGEST_REASON = 200


class LogLine(NamedTuple):
    text: str
    is_status: bool = False  # on a terminal, the next status takes its place


class ProgressLog:
    """A line for each step that an add-on takes, and in between what the run is waiting for."""

    def __init__(self, run: RolloutRun) -> None:
        self._run = run
        self._addons = [each for each in run.addons.values() if each.order.is_due]
        self._steps: dict[str, str] = {}
        self._status = ""
        self._status_at = self._line_at = 0.0

    def lines(self, now: float, since: float = 0) -> list[LogLine]:
        names: dict[str, list[str]] = {}
        for addon in self._addons:
            if (step := _step(addon)) and step != self._steps.get(addon.order.name):
                self._steps[addon.order.name] = step
                names.setdefault(step, []).append(addon.order.name)
        if names:
            self._line_at = now
            return [LogLine(printable(f"{listed(own)}: {step}")) for step, own in names.items()]
        if now - self._status_at < _STATUS_SECONDS or self._run.is_finished:
            return []
        self._status_at, earlier = now, self._status
        self._status = status = printable(self._waiting_for(now))
        if now - self._line_at >= _HEARTBEAT_SECONDS:
            self._line_at = now
            return [LogLine(f"after {duration(now - since)}: {status}")]
        return [LogLine(status, is_status=True)] if status != earlier else []

    def _waiting_for(self, now: float) -> str:
        unfinished = [each for each in self._addons if not each.is_finished]
        more = f" ({len(unfinished) - 1:,} more under way)" if len(unfinished) > 1 else ""
        addon = unfinished[0]  # a dependency comes before those that wait for it
        due = addon.restored or addon.due
        ready = sum(each.progress is Progress.READY for each in due)
        head = f"{addon.order.name}: {ready:,} of {clusters_of(addon.order, len(due))} ready"
        for tracker in (each for each in due if not each.is_settled):
            if not tracker.is_started:
                needed = listed(addon.order.depends_on)
                return f"{head}; {tracker.cluster} waits for {needed}{more}"
            for name in tracker.installation.applications:
                found = self._run.seen.get(name, NOT_SEEN)
                if found.state is not State.READY:
                    return f"{head}; {name}: {found.reason[:_LONGEST_REASON]}{more}"
        wave = addon.current_wave
        if wave and wave.soaked and wave.unverified:
            return f"{head}; verifying {_some(each.cluster for each in wave.unverified)}{more}"
        if wave and (wave.soaked or wave.soak_ends is None):
            return f"{head}; asking whether the clusters still answer{more}"
        left = wave.soak_ends - now if wave and wave.soak_ends else 0
        rounded = left if left < 60 else left // 60 * 60  # fewer lines in a CI log
        return f"{head}; {duration(max(rounded, 0))} of the soak left{more}"


def _step(addon: AddonRun) -> str | None:
    """None between two steps."""
    order, wave = addon.order, addon.current_wave
    if addon.restored:
        return f"rolling back on {_some(each.cluster for each in addon.restored)}"
    if addon.is_halted:
        return "stopped"
    if addon.pause:
        return "the rest is left to a later run"
    if addon.is_finished:
        failed = sum(each.has_failed for each in addon.due)
        ready = f"ready on {clusters_of(order, len(addon.due) - failed)}"
        return f"{ready}, and not on {failed:,}" if failed else ready
    if wave is None:
        after = f", after {listed(order.depends_on)}" if order.depends_on else ""
        return f"waiting for {_some(order.unordered)}{after}" if order.unordered else "waiting"
    has_begun = wave.opened or wave.order.checked
    return f"{place_of(addon, wave)}: {_in_wave(wave)}" if has_begun else None


def place_of(addon: AddonRun, wave: WaveRun) -> str:
    batches = len(wave.order.batches)
    batch = f", batch {wave.opened} of {batches}" if batches > 1 and wave.opened else ""
    return f"wave {wave.order.name}{batch}"


def _in_wave(wave: WaveRun) -> str:
    if wave.soaked and wave.order.checks.keys() - wave.repairs:
        return f"verifying {listed(wave.order.check_names)}"
    if wave.is_soaking and wave.order.soak:
        return f"soaking for {duration(wave.order.soak)}"
    if wave.opened:
        return f"updating {_some(wave.order.batches[wave.opened - 1])}"
    return f"checking {_some(wave.order.checked)}"


def _some(clusters: Iterable[str]) -> str:
    return listed(clusters, NAMES_IN_A_LINE)
