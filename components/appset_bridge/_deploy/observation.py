"""Look at Applications before a run's first write, to prove the entries that no run waited for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from appset_bridge._applications.readiness import Readiness, State, readiness
from appset_bridge._applications.resources import data_objects_of, left_over_in
from appset_bridge._core import names
from appset_bridge._core.marks import Manifest
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._deploy.objects import FEW
from appset_bridge._deploy.run import Run
from appset_bridge._fleet.entries.addon_set import AddonSet
from appset_bridge._ledger.addon import AddonLedger, Proof
from appset_bridge._ledger.fields import deploys_the_same
from appset_bridge._ledger.ledger import Ledger
from appset_bridge._plan.hub_entries import SetChange
from appset_bridge._plan.schedule.stages import Begin

# A list makes the API server pass over every Application, whatever its selector. Getting one by
# name costs as much as passing over this many.
_GET_COST = 5


def observe(step: Begin, ledger: Ledger, run: Run) -> dict[str, AddonLedger]:
    """Each add-on's ledger, with the entries that are ready now as proven.

    It also tells the run which of the Applications that it may change are ailing or hold data.
    """

    observations = run.hub.side_by_side(
        lambda change: _Observation(change, ledger.addon(change.addon), step, run), step.changes, 4
    )
    by_name = {name: each for each in observations for name in each.wanted}
    if len(by_name) > max(FEW, sum(len(each.on_hub.entries) for each in observations) // _GET_COST):
        found = _listed([each.on_hub for each in observations if each.wanted], run)
    else:
        found = run.hub.applications_by_name(sorted(by_name))
    for live in found:
        if observation := by_name.get(live["metadata"]["name"]):
            observation.take(live)
    return {each.on_hub.addon: each.concluded() for each in observations}


class _Observation:
    """One add-on's. An Application that has failed in a soak that no run watched is marked so."""

    def __init__(self, change: SetChange, ledger: AddonLedger, step: Begin, run: Run) -> None:
        self.on_hub, self._ledger, self._run = change.before, ledger, run
        self._now, self._is_awaited = run.clock.now(), change.addon in step.awaited
        open_proofs = {Proof.WRITTEN} if self._is_awaited else set(Proof) - {Proof.PROVEN}
        self._unproven = [n for n in self.on_hub.entries if ledger.mark(n).proof in open_proofs]
        pairs = change.pairs(change.changed)
        self._replaced = {new.name for old, new in pairs if not deploys_the_same(old, new)}
        self._soaking = (set(ledger.named(Proof.SOAKING)) & step.left_soaking) - self._replaced
        self._ready: set[str] = set()
        self.wanted = self._replaced | self._soaking
        if not (len(self._replaced) <= FEW < len(self._unproven)) or self._runs_somewhere():
            self.wanted.update(self._unproven)

    def _runs_somewhere(self) -> bool:
        """Judged by a sample, which saves listing an add-on that runs nowhere."""
        sample = self._unproven[int(self._now) % 7 :: len(self._unproven) // 3]
        found = self._run.hub.get_many([ObjectKey.of("Application", name) for name in sample])
        return any(_is_ready(live, self.on_hub) for _, live in found)

    def take(self, live: Manifest) -> None:
        name, run = live["metadata"]["name"], self._run
        if _is_ready(live, self.on_hub):
            self._ready.add(name)
        if name in self._soaking and _readiness(live, self.on_hub).state is State.FAILED:
            run.failed_soaks.add(name)
            self._ledger = self._ledger.failed_in_its_soak(self.on_hub.entries[name], self._now)
        run.data[name], run.left_over[name] = data_objects_of(live), left_over_in(live)

    def concluded(self) -> AddonLedger:
        self._run.unready.update(self._replaced - self._ready)
        proven = [name for name in self._unproven if name in self._ready]
        ledger = self._ledger.marked(proven, Proof.PROVEN, self._now)
        if self._is_awaited:
            return ledger
        return ledger.vouched_for([self.on_hub.entries[name] for name in proven])


def _is_ready(live: Manifest, on_hub: AddonSet) -> bool:
    return bool(live.get("status")) and _readiness(live, on_hub).state is State.READY


def _readiness(live: Manifest, on_hub: AddonSet) -> Readiness:
    wanted = on_hub.entries[live["metadata"]["name"]].application(on_hub.namespace)
    ignored = on_hub.settings.get("ignoreApplicationDifferences") or ()
    return readiness(live, wanted, ignored=ignored)


def _listed(sets: Sequence[AddonSet], run: Run) -> Iterator[Manifest]:
    addons = ",".join(each.addon for each in sets)
    selector = f"{names.FLEET_LABEL}={sets[0].fleet},{names.ADDON_LABEL} in ({addons})"
    return (live for _, live in run.hub.each("Application", selector=selector))
