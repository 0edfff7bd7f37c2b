"""What the judge remembers of earlier runs, and the holds that follow from it.

Where a run was cut short, the product may or may not have stored something. The judge then assumes
whichever forbids less.
"""

from dataclasses import dataclass, field

from simulation.app_controller import is_bad


@dataclass
class Trial:
    """A bad version that a run has given to a canary."""

    run: object
    clusters: set = field(default_factory=set)  # the canaries of that time

    @property
    def has_failed(self):
        return self.run.outcome == "failed" and self.run.fault is None


class Memory:
    def __init__(self):
        self.serial = 0  # of the newest state that has reached the hub
        self.awaited = set()  # the places whose entry was written by a run that waits
        self.written_at = {}  # by place
        self.long_soaks = {}  # by (add-on, version): when the first canary got it
        self.had = {}  # by place: each entry that it has had
        self.stopped = set()  # add-ons, or None for all
        self.may_be_rolled_back = set()  # add-ons
        self._undone = set()  # by `rollback`, as (place, field, value)
        self._commit = 0  # the newest that has
        self._known = set()  # the clusters that are not new
        self._caught = {}  # by freeze: the clusters that it surely holds
        self._ever_caught = {}  # and those that it may hold
        self._tried = set()  # the places that have been written as canaries
        self._healthy = {}  # by (add-on, field, value): where it has run well
        self._trials = {}  # by (add-on, version)
        self._before = {}  # by run, and then by place: what the run found there

    def resume(self):
        self.stopped, self.may_be_rolled_back, self._undone = set(), set(), set()

    def lose_ledger(self, fleet):
        self.resume()
        self.long_soaks = {}
        self.serial, self._commit, self._caught, self._trials = 0, 0, {}, {}
        self.awaited = set()
        self._known &= fleet.clusters.keys()

    def started(self, run):
        """A run has begun to write, and may lift the holds that its fleet no longer has."""
        fleet = run.fleet
        self._caught = {it: own for it, own in self._caught.items() if it in fleet.freezes}
        for freeze in fleet.freezes:
            self._ever_caught.setdefault(freeze, set()).update(fleet.caught_by(freeze))
        wanted = {(place[0], it["version"]) for place, it in fleet.wanted(run.state).items()}
        fields = fleet.wanted(run.state)
        self._undone = {
            (place, key, value)
            for place, key, value in self._undone
            if place in fields and fields[place][key] == value
        }
        overruled = fleet.allowed.get("allowUnproven", ())
        self.long_soaks = {
            (name, version): time
            for (name, version), time in self.long_soaks.items()
            if (name, version) in wanted and name not in overruled
            if fleet.addons[name].has_waves and fleet.addons[name].soaks_a_day
        }
        self._trials = {
            key: own
            for key, own in self._trials.items()
            if key in wanted and key[0] not in overruled
        }

    def written(self, run, place, then, now, time):
        (addon, cluster), fleet, version = place, run.fleet, now["version"]
        self._before.setdefault(run, {}).setdefault(place, then)
        self.written_at[place] = time
        (self.awaited.add if fleet.waits_for(addon) else self.awaited.discard)(place)
        is_trial = fleet.addons[addon].has_waves and cluster in fleet.canaries(addon)
        self._tried.update([place] * (is_trial and then is not None))
        is_new = version != (then or {}).get("version") and self.before(run, place) != now
        if is_trial and is_new and is_bad(version) and cluster in self._known:
            trial = self._trials.setdefault((addon, version), Trial(run))
            trial.clusters.update(fleet.canaries(addon))
        had = (it for (name, _), own in self.had.items() if name == addon for it in own)
        is_unseen = all(each["version"] != version for each in had)
        if is_trial and then and is_unseen and fleet.addons[addon].soaks_a_day:
            self.long_soaks[addon, version] = time
        self.had.setdefault(place, []).append(now)
        self._reached_hub(run)

    def rolled_back(self, run, place, then, now):
        self._before.setdefault(run, {}).setdefault(place, then)
        self._undone |= {(place, key, then[key]) for key in then if then[key] != now[key]}

    def ended(self, run):
        if run.outcome == "ok" and not self.is_overtaken(run):
            self._reached_hub(run)
        if run.outcome == "ok" or self.changed_by(run):
            self._known |= run.fleet.clusters.keys()
        self._before.pop(run, None)

    def _reached_hub(self, run):
        self.serial = max(self.serial, run.state.serial)
        self._commit = max(self._commit, run.commit)
        for freeze in run.fleet.freezes:
            self._caught.setdefault(freeze, set()).update(run.fleet.caught_by(freeze))

    def was_healthy(self, place, fields):
        for key, value in fields.items():
            self._healthy.setdefault((place[0], key, value), set()).add(place[1])

    def has_run_well(self, place, fields):
        addon, cluster = place
        given = ((key, value) for key, value in fields.items() if value is not None)
        return all(cluster in self._healthy.get((addon, *each), ()) for each in given)

    def before(self, run, place):
        return self._before.get(run, {}).get(place)

    def changed_by(self, run):
        return set(self._before.get(run, ()))

    def is_overtaken(self, run):
        return run.commit < self._commit

    def is_frozen(self, run, place):
        """A stop counts as a freeze."""
        return bool(self.stopped & {None, place[0]}) or _is_caught(run.fleet, self._caught, place)

    def stays_frozen(self, place):
        """Whether the last fleet that was deployed has frozen it."""
        caught = self._caught.items()
        return any(freeze.addon in (None, place[0]) and place[1] in own for freeze, own in caught)

    def may_be_frozen(self, run, place):
        return self.is_frozen(run, place) or _is_caught(run.fleet, self._ever_caught, place)

    def may_be_held(self, run, place):
        if place[0] in self.may_be_rolled_back:
            return True
        is_later = place[1] not in run.fleet.canaries(place[0])
        addon = run.fleet.addons[place[0]]
        is_gated = addon.until or addon.has_window or addon.soaks_a_day
        return self.may_be_frozen(run, place) or (is_later and is_gated)

    def hold_on(self, run, place):
        if self.is_frozen(run, place):
            return "frozen or stopped"
        if place[1] in run.fleet.clusters and any(each[0][0] == place[0] for each in self._undone):
            return "rolled back"
        addon = run.fleet.addons.get(place[0])
        if addon and addon.until and self.waits_for_canary(run.fleet, place):
            return f"after until: {addon.until}"
        return None

    def why_unproven(self, run, place, key, value):
        """Why a place may not get a value yet, if it may not."""
        (addon, cluster), fleet = place, run.fleet
        if (trial := self._trials.get((addon, value))) and cluster not in trial.clusters:
            if trial.has_failed:
                return "has failed on the canary"
            may_try = fleet.addons[addon].has_waves and cluster in fleet.canaries(addon)
            if cluster in self._known and not may_try:
                return "the canary has got and not proven"
        # A canary that has been relabelled may still try the fix for what it has got.
        if value is None or (addon, key, value) in self._healthy or place in self._tried:
            return None
        wanted = fleet.wanted(run.state)
        if self.waits_for_canary(fleet, place) and any(
            wanted[addon, canary][key] == value for canary in fleet.canaries(addon)
        ):
            return "no canary has run well"
        return None

    def waits_for_canary(self, fleet, place):
        addon, cluster = place
        is_later = cluster in fleet.selected(addon) and cluster not in fleet.canaries(addon)
        return fleet.addons[addon].has_waves and is_later and cluster in self._known


def _is_caught(fleet, caught, place):
    return any(
        freeze.addon in (None, place[0])
        and place[1] in fleet.caught_by(freeze).union(caught.get(freeze, ()))
        for freeze in fleet.freezes
    )
