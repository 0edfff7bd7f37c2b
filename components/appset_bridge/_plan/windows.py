"""Hold a change while its wave's window, or a sync window of its AppProject, is closed."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from appset_bridge._argocd.sync_windows import sync_timetable, windows_of
from appset_bridge._core.marks import Manifest, first_unknown, masked, to_json
from appset_bridge._core.names import short_hash
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._core.windows import Timetable
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.entries.entry import Entry
from appset_bridge._fleet.kinds.sync_policy import is_automated
from appset_bridge._fleet.rollouts.policy import Wave
from appset_bridge._ledger.addon import AddonLedger, Proof
from appset_bridge._plan.deployed import Deployed
from appset_bridge._plan.hold_reasons import Why
from appset_bridge._plan.hub_entries import SetChange
from appset_bridge._rollout.wording import timestamp

_LIFTED_BY = "a run inside the window"


def projects_with_windows(bundle: Bundle, deployed: Deployed) -> dict[str, Manifest]:
    """The spec of each AppProject that has sync windows, as it is when add-ons are written."""
    manifests = {key: it.manifest for key, it in deployed.objects.items() if _is_project(key)}
    manifests |= {item.key: item.manifest for item in bundle.others if _is_project(item.key)}
    return {
        key.name: masked(spec)
        for key, manifest in manifests.items()
        if isinstance(spec := manifest.get("spec"), dict) and spec.get("syncWindows")
        if first_unknown(spec["syncWindows"]) is None
    }


def _is_project(key: ObjectKey) -> bool:
    return key.kind == "AppProject"


@dataclass(frozen=True, slots=True)
class ClusterWindows:
    """When an add-on may be changed on one cluster."""

    parts: Mapping[str, Timetable]  # by what a message calls each
    whole: Timetable


@dataclass(frozen=True)
class AddonWindows:
    """The windows of the clusters on which an add-on is to change."""

    by_cluster: Mapping[str, ClusterWindows]
    turns: Mapping[str, int]  # the index of each cluster's wave, or 0
    waves: Sequence[Wave]


def addon_windows(
    addon: str,
    gated: Mapping[str, Sequence[Entry]],
    bundle: Bundle,
    projects: Mapping[str, Manifest],
) -> AddonWindows | None:
    policy = bundle.rollout_policy
    waves = policy.rollouts[addon].waves if addon in policy.rollouts else ()
    turns = dict.fromkeys(gated, 0)
    turns |= {
        cluster: n for n, wave in enumerate(waves) for cluster in wave.clusters & gated.keys()
    }
    found = {}
    for cluster, entries in gated.items():
        parts, whole = {}, Timetable()
        if window := policy.windows.get(addon, {}).get(cluster):
            name = f"the window of wave {waves[turns[cluster]].name}"
            parts[name] = whole = Timetable(((window,),))
        for entry in (each for each in entries if each.project in projects):
            if own := _sync_windows(entry, projects[entry.project]):
                name = f"the sync window of AppProject {entry.project}"
                parts[name], whole = parts.get(name, Timetable()) & own, whole & own
        if parts:
            found[cluster] = ClusterWindows(parts, whole)
    return AddonWindows(found, turns, waves) if found else None


def _sync_windows(entry: Entry, project: Manifest) -> Timetable:
    cluster, namespace = entry.cluster if entry.by_name else entry.server, entry.namespace
    if not (isinstance(cluster, str) and isinstance(namespace, str)):
        return Timetable()
    is_manual = not is_automated(entry.settings.get("syncPolicy") or {})
    return sync_timetable(windows_of(project, entry.name, cluster, namespace), is_manual=is_manual)


@dataclass
class WindowCheck:
    """Asked for one add-on's clusters in the order of its waves, by a plan and again by a run."""

    windows: AddonWindows
    _waiting: dict[int, Why] = field(default_factory=dict)  # by wave: for those after it

    def closed(self, cluster: str, now: float, due_since: float | None = None) -> Why | None:
        """``due_since`` is from when on the cluster has waited for nothing but its window."""
        own = self.windows.by_cluster.get(cluster)
        if own is None or (opens := own.whole.opens_at(now)) == now:
            return None
        what = next(name for name, each in own.parts.items() if each.opens_at(now) != now)
        if opens is None:  # later waves do not wait for ever, but go by what this one has proven
            return Why(f"{what} is closed, with no opening in sight", "a change to the windows")
        reason = f"{what} is closed until {timestamp(math.ceil(opens))}"
        if self.windows.waves:
            turn = self.windows.turns[cluster]
            behind = f"it comes after wave {self.windows.waves[turn].name}, and {reason}"
            self._waiting.setdefault(turn, Why(behind, _LIFTED_BY))
        if due_since and (missed := own.whole.opens_anew(due_since)) and missed < now:
            reason += f", and the one at {timestamp(missed)} has passed unused"
        return Why(reason, _LIFTED_BY)

    def behind(self, cluster: str) -> Why | None:
        """Whether a closed window has kept the change from a cluster of an earlier wave."""
        turn = self.windows.turns.get(cluster, 0)
        return next((why for earlier, why in self._waiting.items() if earlier < turn), None)


def window_reasons(
    windows: AddonWindows,
    change: SetChange,
    ledger: AddonLedger,
    held: Mapping[str, Why],
    now: float,
) -> tuple[dict[str, Why], dict[str, Why]]:
    """The clusters whose window is closed, and the others that come after one of those."""
    check, due = WindowCheck(windows), _due_since(windows, change, ledger, held)
    closed, behind = dict[str, Why](), dict[str, Why]()
    for cluster in sorted(windows.turns.keys() - held.keys(), key=lambda c: (windows.turns[c], c)):
        if why := check.closed(cluster, now, due.get(windows.turns[cluster])):
            closed[cluster] = why
        elif why := check.behind(cluster):
            behind[cluster] = why
    return closed, behind


def wanted_digest(change: SetChange) -> str:
    specs = [masked(each.manifest["spec"]) for each in change.after.parts]
    return short_hash(to_json(specs), 12)


def _due_since(
    windows: AddonWindows, change: SetChange, ledger: AddonLedger, held: Mapping[str, Why]
) -> dict[int, float]:
    """By wave: since when the change has stood still. Waves that wait for another are left out."""
    if not (ledger.first_seen and ledger.first_seen.digest == wanted_digest(change)):
        return {}
    due = {0: ledger.first_seen.since}
    for turn, wave in enumerate(windows.waves):
        clusters = (wave.clusters & change.after.by_cluster.keys()) - held.keys()
        marks = [ledger.mark(it.name) for each in clusters for it in change.after.by_cluster[each]]
        due[turn] = max([due[turn], *(mark.since for mark in marks)])
        if not clusters.isdisjoint(change.written) or any(m.proof != Proof.PROVEN for m in marks):
            break
        due[turn + 1] = due[turn]
    return due
