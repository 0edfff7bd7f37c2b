"""Under `pin: true`, give later waves the revisions that the first wave proves in this run."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from appset_bridge._applications.revisions import Running, agreed, running_in
from appset_bridge._core.marks import Manifest
from appset_bridge._deploy.run import Run
from appset_bridge._fleet.entries.entry import Entry
from appset_bridge._fleet.entries.pins import Revisions, moving_versions, pinned, pins_of
from appset_bridge._plan.hub_entries import SetChange
from appset_bridge._rollout.addon_run import AddonRun
from appset_bridge._rollout.tracking import Progress


class FirstWave:
    def __init__(self, addon: AddonRun, change: SetChange, run: Run) -> None:
        self._addon, self._change, self._run = addon, change, run
        entries, first = change.after.entries, addon.order.leading
        self._leading = {name for name, each in entries.items() if each.cluster in first}
        self._wave = next((each for each in addon.waves if each.order.reached == first), None)
        self._running: dict[str, Running] = {}
        self._proven: Revisions = {}

    def take(self, applications: Mapping[str, Manifest | None]) -> None:
        """A revision that the wave syncs in its soak starts the soak anew."""
        for name in applications.keys() & self._change.after.entries.keys():
            earlier, live = self._running.pop(name, None), applications[name]
            if live and (found := running_in(live)):
                self._running[name] = found
                has_synced = earlier and earlier.synced_at != found.synced_at
                if has_synced and name in self._leading and self._wave and self._wave.is_soaking:
                    self._addon.soak_again(self._wave)

    def note(self) -> None:
        """Keep what the wave runs at the moment when it passes."""
        if self._wave and self._wave.passed and not self._proven:
            ready = (each for each in self._wave.due if each.progress is Progress.READY)
            names = (
                n
                for each in ready
                if each.installation.is_due
                for n in each.installation.applications
            )
            self._proven = agreed(self._running[n].revisions for n in names if n in self._running)

    def pin(self, applications: Iterable[str]) -> Iterator[Entry]:
        """Pin these entries, which are about to be written, and give those that this changes."""
        for name in applications:
            wanted = self._change.after.entries[name]
            entry = wanted if name in self._leading else pinned(wanted, self._proven)
            if entry is not wanted and not entry.same_as(self._change.before.entries.get(name)):
                self._run.pins[name] = self._proven
                yield entry

    def pin_the_rest(self) -> None:
        """Pin the new clusters of later waves, which waited for no wave, to what they run."""
        entries = self._change.after.entries
        followed = {each for name in self._leading for each in moving_versions(entries[name])}
        for name, running in self._running.items():
            if name not in self._leading and name not in self._run.pins:
                loose = followed - pins_of(entries[name]).keys()
                self._run.pins[name] = {k: it for k, it in running.revisions.items() if k in loose}
