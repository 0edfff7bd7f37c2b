"""Look at Applications before a run's first write, to prove the entries that no run waited for."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from appset_bridge._applications.readiness import Readiness, State, readiness
from appset_bridge._applications.resources import data_objects_of, left_over_in
from appset_bridge._core import names
from appset_bridge._core.marks import Manifest
from appset_bridge._deploy.objects import FEW
from appset_bridge._deploy.run import Run
from appset_bridge._fleet.entries.addon_set import AddonSet
from appset_bridge._ledger.addon import AddonLedger, Proof
from appset_bridge._ledger.fields import deploys_the_same
from appset_bridge._plan.hub_entries import SetChange


def observe(
    change: SetChange,
    ledger: AddonLedger,
    left_soaking: Collection[str],
    run: Run,
    *,
    is_awaited: bool,
) -> AddonLedger:
    """The ledger with the entries that are ready now as proven.

    It also tells the run which of the Applications that it may change are ailing or hold data.
    ``left_soaking`` are those whose soak this run does not watch. One that has failed is marked so.
    """
    on_hub, now = change.before, run.clock.now()
    open_proofs = (
        [Proof.WRITTEN] if is_awaited else [each for each in Proof if each != Proof.PROVEN]
    )
    unproven = [name for name in on_hub.entries if ledger.mark(name).proof in open_proofs]
    replaced = [
        new.name for old, new in change.pairs(change.changed) if not deploys_the_same(old, new)
    ]
    soaking = set(ledger.named(Proof.SOAKING)).intersection(left_soaking).difference(replaced)
    wanted = {*replaced, *unproven, *soaking}
    if len(replaced) <= FEW < len(unproven):  # a sample saves listing an add-on that runs nowhere
        sample = unproven[int(now) % 7 :: len(unproven) // 3]
        if not any(_is_ready(live, on_hub) for live in _applications(sample, on_hub, run)):
            wanted = {*replaced, *soaking}
    ready = set()
    for live in _applications(wanted, on_hub, run):
        name = live["metadata"]["name"]
        ready.update([name] * _is_ready(live, on_hub))
        if name in soaking and _readiness(live, on_hub).state is State.FAILED:
            run.failed_soaks.add(name)
            ledger = ledger.failed_in_its_soak(on_hub.entries[name], now)
        run.data[name], run.left_over[name] = data_objects_of(live), left_over_in(live)
    run.unready.update(set(replaced) - ready)
    proven = [name for name in unproven if name in ready]
    ledger = ledger.marked(proven, Proof.PROVEN, now)
    return ledger if is_awaited else ledger.vouched_for([on_hub.entries[name] for name in proven])


def _is_ready(live: Manifest, on_hub: AddonSet) -> bool:
    return bool(live.get("status")) and _readiness(live, on_hub).state is State.READY


def _readiness(live: Manifest, on_hub: AddonSet) -> Readiness:
    wanted = on_hub.entries[live["metadata"]["name"]].application(on_hub.namespace)
    ignored = on_hub.settings.get("ignoreApplicationDifferences") or ()
    return readiness(live, wanted, ignored=ignored)


def _applications(wanted: Collection[str], on_hub: AddonSet, run: Run) -> Iterator[Manifest]:
    selector = f"{names.FLEET_LABEL}={on_hub.fleet},{names.ADDON_LABEL}={on_hub.addon}"
    keys = [f"Application/{name}" for name in wanted]
    return (live for _, live in run.hub.get_many(keys, selector=selector))
