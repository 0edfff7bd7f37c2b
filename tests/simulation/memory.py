"""What the judge remembers of earlier runs, and the holds that follow from it.

Where a run was cut short, the product may or may not have stored something. The judge then assumes
whichever forbids less.
"""


class Memory:
    def __init__(self):
        self.serial = 0  # of the newest state that has reached the hub
        self._commit = 0  # the newest that has
        self._known = set()  # the clusters that are not new
        self._caught = {}  # by freeze: the clusters that it surely holds
        self._ever_caught = {}  # and those that it may hold
        self._healthy = {}  # by (add-on, field, value): where it has run well
        self._failed = {}  # by (add-on, version): the clusters that may have it
        self._before = {}  # by run, and then by place: what the run found there

    def lose_ledger(self, fleet):
        self.serial, self._commit, self._caught, self._failed = 0, 0, {}, {}
        self._known &= fleet.clusters.keys()

    def started(self, run):
        """A run has begun to write, and may lift the holds that its fleet no longer has."""
        fleet = run.fleet
        self._caught = {it: own for it, own in self._caught.items() if it in fleet.freezes}
        for freeze in fleet.freezes:
            self._ever_caught.setdefault(freeze, set()).update(fleet.caught_by(freeze))
        wanted = {(place[0], it["version"]) for place, it in fleet.wanted(run.state).items()}
        self._failed = {key: own for key, own in self._failed.items() if key in wanted}
        for addon in fleet.allowed.get("allowUnproven", ()):
            self._failed = {key: own for key, own in self._failed.items() if key[0] != addon}

    def written(self, run, place, then):
        self._before.setdefault(run, {}).setdefault(place, then)
        self._reached_hub(run)

    def ended(self, run, bad_versions):
        """``bad_versions`` are those on the hub, by place."""
        if run.outcome == "ok" and not self.is_overtaken(run):
            self._reached_hub(run)
        if run.outcome == "ok" or self.changed_by(run):
            self._known |= run.fleet.clusters.keys()
        is_noticed = run.outcome == "failed" and run.fault is None
        for addon, cluster in self.changed_by(run) & bad_versions.keys() if is_noticed else ():
            version = bad_versions[addon, cluster]
            is_tried = run.fleet.addons[addon].has_waves and cluster in run.fleet.canaries(addon)
            then = self.before(run, (addon, cluster))
            if is_tried and then and then["version"] != version:
                self._failed[addon, version] = set(run.fleet.canaries(addon))
        self._before.pop(run, None)

    def _reached_hub(self, run):
        self.serial = max(self.serial, run.state.serial)
        self._commit = max(self._commit, run.commit)
        for freeze in run.fleet.freezes:
            self._caught.setdefault(freeze, set()).update(run.fleet.caught_by(freeze))

    def was_healthy(self, place, fields):
        for field, value in fields.items():
            self._healthy.setdefault((place[0], field, value), set()).add(place[1])

    def has_run_well(self, place, version):
        return place[1] in self._healthy.get((place[0], "version", version), ())

    def before(self, run, place):
        return self._before.get(run, {}).get(place)

    def changed_by(self, run):
        return set(self._before.get(run, ()))

    def is_overtaken(self, run):
        return run.commit < self._commit

    def is_frozen(self, run, place):
        return _is_caught(run.fleet, self._caught, place)

    def may_be_frozen(self, run, place):
        return _is_caught(run.fleet, self._ever_caught, place)

    def hold_on(self, run, place):
        if self.is_frozen(run, place):
            return "frozen"
        addon = run.fleet.addons.get(place[0])
        if addon and addon.until and self._waits_for_canary(run.fleet, place):
            return f"after until: {addon.until}"
        return None

    def why_unproven(self, run, place, field, value):
        """Why a place may not get a value yet, if it may not."""
        (addon, cluster), fleet = place, run.fleet
        if cluster not in self._failed.get((addon, value), [cluster]):
            return "has failed on the canary"
        if value is None or (addon, field, value) in self._healthy:
            return None
        wanted = fleet.wanted(run.state)
        if self._waits_for_canary(fleet, place) and any(
            wanted[addon, canary][field] == value for canary in fleet.canaries(addon)
        ):
            return "no canary has run well"
        return None

    def _waits_for_canary(self, fleet, place):
        addon, cluster = place
        is_later = cluster in fleet.selected(addon) and cluster not in fleet.canaries(addon)
        return fleet.addons[addon].has_waves and is_later and cluster in self._known


def _is_caught(fleet, caught, place):
    return any(
        freeze.addon in (None, place[0])
        and place[1] in fleet.caught_by(freeze).union(caught.get(freeze, ()))
        for freeze in fleet.freezes
    )
