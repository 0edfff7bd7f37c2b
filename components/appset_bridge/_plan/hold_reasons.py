"""Why an add-on is held on a cluster: a freeze, a command, `until`, or a change left unproven."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from appset_bridge._core.problems import Location, listed
from appset_bridge._fleet.addons.layers import named_by
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.rollouts.policy import AddonRollout, Freeze
from appset_bridge._ledger.addon import AddonLedger
from appset_bridge._ledger.fields import FOLLOWED, digest_at, field_name, followed_digests
from appset_bridge._ledger.head import CommandHold
from appset_bridge._ledger.ledger import Ledger
from appset_bridge._ledger.trials import EntryChange, Trial
from appset_bridge._plan.hub_entries import SetChange


@dataclass(frozen=True, slots=True)
class Why:
    """What holds an add-on on a cluster."""

    reason: str
    lifted_by: str
    since: float | None = None
    # A freeze or a stop. It also holds the add-on's `secrets:`, and the fields of its set.
    is_whole: bool = False
    at: Location | None = None  # in the fleet file


def standing_reasons(
    change: SetChange,
    bundle: Bundle,
    ledger: Ledger,
    frozen: Mapping[str, Sequence[Freeze]],
    new_clusters: Collection[str],
) -> Iterator[tuple[str, Why]]:
    """The clusters on which any change to the add-on would be held."""
    head, policy = ledger.head, bundle.rollout_policy
    stop = head.stop_of(change.addon)
    rollback = head.rollbacks.get(change.addon)
    rollout = policy.rollouts.get(change.addon)
    held_waves = rollout.held_waves() if rollout else ()
    if not (policy.freezes or stop or rollback or held_waves or bundle.unread):
        return
    for cluster, entries in (change.before.by_cluster | change.after.by_cluster).items():
        freezes = frozen.get(cluster, ())
        if cluster not in bundle.clusters:  # its Applications still carry its labels
            labels = entries[0].labels
            freezes = [
                *freezes,
                *(f for f in policy.freezes if f.clusters.includes(cluster, labels)),
            ]
        freeze = next((each for each in freezes if named_by(change.addon, each.addons)), None)
        wave = next((each for each in held_waves if cluster in each.clusters), None)
        if freeze:
            reason = f"frozen: {freeze.reason}" if freeze.reason else "frozen"
            since = ledger.fleet.freezes[freeze.identity].since
            yield cluster, Why(reason, "removing it from freeze", since, True, freeze.at)
        elif bundle.unread.covers(change.addon, cluster):
            yield cluster, Why("a source cannot be read", "making it readable", is_whole=True)
        elif stop:
            yield cluster, stopped_by(stop)
        elif rollback and cluster in bundle.clusters:
            yield cluster, rolled_back_by(rollback)
        elif rollout and wave and not change.skips_waves(cluster, new_clusters):
            reason = f"wave {wave.name} comes after until: {rollout.until}"
            yield cluster, Why(reason, "a later until")


def stopped_by(hold: CommandHold) -> Why:
    return _by_command("stopped", hold, "`appset-bridge resume`", is_whole=True)


def rolled_back_by(hold: CommandHold) -> Why:
    lifted_by = "a fleet that no longer wants what was undone, or `appset-bridge resume`"
    return _by_command("rolled back", hold, lifted_by, is_whole=False)


def _by_command(what: str, hold: CommandHold, lifted_by: str, *, is_whole: bool) -> Why:
    reason = ": ".join(filter(None, (f"{what} by {hold.by}", hold.reason)))
    return Why(reason, lifted_by, hold.since, is_whole)


def wants_what_was_undone(change: SetChange, ledger: AddonLedger) -> bool:
    """Whether the fleet would bring back a value that `rollback` has taken away.

    What is held is pinned, so nothing shows whether a branch has left a revision that was undone.
    """
    followed = ledger.undone.get(FOLLOWED)
    if followed and any(followed & followed_digests(it) for it in change.after.entries.values()):
        return True
    return any(
        (value := digest_at(new, field)) in values and not (old and digest_at(old, field) == value)
        for old, new in change.pairs([*change.created, *change.changed])
        for field, values in ledger.undone.items()
    )


def unproven_reasons(
    change: SetChange,
    rollout: AddonRollout | None,
    ledger: AddonLedger,
    held: Collection[str],
    new_clusters: Collection[str],
) -> dict[str, Why]:
    """The clusters whose change no earlier wave has proven, nor will in this run.

    ``held`` are those that are held for another reason.
    """
    trials, found = dict(ledger.trials), dict[str, Why]()
    if not change.written or not (trials or held):
        return found
    pairs: dict[str, list[EntryChange]] = {}
    for pair in change.pairs([*change.created, *change.changed]):
        if pair[1].cluster not in held:
            pairs.setdefault(pair[1].cluster, []).append(pair)

    def judge(clusters: Collection[str], passed: Collection[str], *, is_new: bool = False) -> None:
        for cluster in pairs.keys() & clusters:
            why = held_by_trials(trials, ledger, pairs.pop(cluster), passed, is_new=is_new)
            found.update({cluster: why} if why else {})

    waves = list(rollout.with_earlier_clusters()) if rollout else []
    names = [wave.name for wave, _ in waves]
    for cluster in [each for each in pairs if change.skips_waves(each, new_clusters)]:
        judge([cluster], trials, is_new=True)
    for index, (wave, reached) in enumerate(waves):
        judge(wave.clusters, trials.keys() - names[index:])
        members = wave.clusters & change.after.by_cluster.keys()
        free = [c for c in members if c not in held and c not in found]
        proving = [
            entry
            for cluster in free
            for entry in change.after.by_cluster[cluster]
            if cluster in change.written or ledger.mark(entry.name).proof.must_be_awaited
        ]
        ledger = ledger.with_trials(trials).vouched_for(proving, wave.name)
        trials = dict(ledger.trials)
        if members and not free:  # it runs none of what is wanted, and so vouches for none
            names_there = [e.name for cluster in members for e in change.after.by_cluster[cluster]]
            trial = trials.get(wave.name) or Trial(since=0, clusters=reached)
            trials[wave.name] = trial.including(change.pairs(names_there))
    judge(list(pairs), trials)
    return found


def held_by_trials(
    trials: Mapping[str, Trial],
    ledger: AddonLedger,
    pairs: Sequence[EntryChange],
    earlier_waves: Collection[str],
    *,
    is_new: bool = False,
) -> Why | None:
    """Why one cluster's entries must wait. It is not itself in any of ``earlier_waves``."""
    for wave, trial in trials.items():
        for pair in pairs:
            fields = trial.blocking(pair, is_in_wave=wave not in earlier_waves, is_new=is_new)
            if fields and not ledger.goes_back(pair[1]):
                what = f"a change to {listed(sorted(map(field_name, fields)), 3)}"
                has_failed = any(trial.fields[field].failed for field in fields)
                reason = (
                    f"{what} {'has failed on' if has_failed else 'is not proven by'} wave {wave}"
                )
                lifted_by = f"wave {wave} proving it, a revert, or allowUnproven"
                return Why(reason, lifted_by, trial.since or None)
    return None


def hold_dependents(
    changes: Mapping[str, SetChange],
    reasons: Mapping[str, dict[str, Why]],
    addon: str,
    needed: Sequence[str],
    held_behind: dict[str, dict[str, str]],
) -> None:
    """Hold each change that depends on a held one, even through an add-on that does not change.

    ``held_behind`` collects the held dependency, by add-on and cluster. Dependencies come first.
    """
    behind = held_behind[addon] = {}
    for name in needed:
        behind |= held_behind.get(name, {})
        behind |= {cluster: name for cluster in reasons[name] if cluster in changes[name].written}
    for cluster in behind.keys() & changes[addon].written:
        reason = f"it depends on {behind[cluster]}, which is held"
        reasons[addon].setdefault(cluster, Why(reason, f"lifting the hold of {behind[cluster]}"))


def hold_dependencies(
    changes: Mapping[str, SetChange], reasons: Mapping[str, dict[str, Why]]
) -> None:
    """Hold the removal of an add-on from a cluster while a held add-on there depends on it."""
    by_set = {each.name: each for each in changes.values()}
    staying = [
        (change, cluster)
        for addon, change in changes.items()
        for cluster in reasons[addon]
        if cluster in change.before.by_cluster
    ]
    while staying:
        change, cluster = staying.pop()
        for needed in (by_set[name] for name in change.depended_on if name in by_set):
            leaves = cluster in needed.before.by_cluster and cluster not in needed.after.by_cluster
            if leaves and cluster not in reasons[needed.addon]:
                reason = f"{change.addon} is held, and depends on it"
                reasons[needed.addon][cluster] = Why(reason, f"lifting the hold of {change.addon}")
                staying.append((needed, cluster))
