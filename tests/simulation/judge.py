"""The seven laws, checked from what reaches the hub and the clusters.

The judge imports nothing of the product, and never reads the ledger. It knows what the operator
wrote, each write, how each workload really is, and what each run has said.
"""

import base64
import json
import re
from fnmatch import fnmatch

from simulation.app_controller import cluster_at
from simulation.fleet import OPEN_HOURS, SECRET
from simulation.memory import Memory
from simulation.set_controller import entries_in

OWNER = "appset-bridge/owner"
_IN_BASE64 = base64.b64encode(SECRET.encode()).decode()


class Broken(AssertionError):
    def __init__(self, law, what):
        super().__init__(f"law {law}: {what}")
        self.law = law


def require(is_kept, law, what):
    if not is_kept:
        raise Broken(law, what)


def runs(entry):
    """What an entry deploys."""
    data = entry["values"]["data"]
    values = {key: data.get(key) for key in ("colour", "endpoint", "password")}
    return {"version": entry["version"], **values}


def entries_on(hub, stack):
    """By (add-on, cluster): what the stack's sets deploy."""
    return {
        tuple(name.split("-")): runs(entry)
        for each in hub.list("applicationsets")
        if stack_of(each) == stack
        for name, entry in entries_in(each).items()
    }


def stack_of(manifest):
    owner = manifest["metadata"].get("annotations", {}).get(OWNER)
    return owner and owner.split("::")[0].removeprefix("urn:pulumi:")


class Judge:
    def __init__(self, stack):
        self.stack, self.memory = stack, Memory()
        self.estate = None
        self._entries = {}  # as of the last write
        self._released = set()  # the Applications that a run was allowed to remove

    def observe(self, server, key, old, new):
        """Judge one write."""
        run, (plural, _, name) = self.estate.actor, key
        if plural == "configmaps":
            require(not _has_secret(json.dumps(new)), 7, f"ConfigMap {name} holds a secret")
            if run != "hand" and (run.stack, run.command) == (self.stack, "up"):
                self.memory.started(run)
        if plural == "applications":
            self._application(name, old, new, by_hand=run == "hand")
        elif run in (None, "hand"):
            pass
        elif server.name == "hub" and old and stack_of(old) not in (None, run.stack):
            raise Broken(1, f"stack {run.stack} writes {name}, which is another stack's")
        elif run.stack != self.stack or run.command == "restore":
            pass
        elif run.command != "up" and plural == "applicationsets":
            self._set_by_command(run, entries_on(server, self.stack))
        elif server.name != "hub":
            self._secret(run, (name.removesuffix("-login"), server.name), old, new)
        elif plural == "applicationsets":
            self._set(run, entries_in(old), entries_in(new))
        elif name.startswith("cluster-") and new is None:
            self._cluster_removed(run, name.removeprefix("cluster-"))
        if plural == "applicationsets":
            self._entries = entries_on(server, self.stack)

    def forget_hub(self):
        self._entries = {}

    def _application(self, name, old, new, *, by_hand):
        place = tuple(name.split("-"))
        is_going = new is None or "deletionTimestamp" in new["metadata"]
        if is_going and "deletionTimestamp" not in old["metadata"]:
            is_ours = place[0] != "rival"
            require(by_hand or name in self._released or not is_ours, 1, f"{name} is deleted")
        elif not is_going and name in self.estate.apps.workloads:
            workload = self.estate.apps.workloads[name]
            if self.estate.apps.health(name, place[1]) == "Healthy":
                self.memory.was_healthy(place, {"version": workload.version, **workload.data})

    def _set(self, run, old, new):
        after = entries_on(self.estate.hub, self.stack)
        for name in old.keys() - new.keys():
            (self._released.add if _allows(run, name) else self._released.discard)(name)
            if (place := tuple(name.split("-"))) not in after:
                self._may_change(run, place, "is removed")
        for name, entry in new.items():
            place = tuple(name.split("-"))
            then, now = runs(old[name]) if name in old else self._entries.get(place), runs(entry)
            if then != now:
                self._entry(run, place, then, now)

    def _set_by_command(self, run, after):
        require(after.keys() == self._entries.keys(), 1, f"{run.command} adds or removes entries")
        for place, now in after.items():
            if (then := self._entries[place]) != now:
                is_back = run.command == "rollback" and now in self.memory.had.get(place, ())
                require(is_back, 4, f"{run.command} gives {place} {now}, which it never had")
                require(not self.memory.stays_frozen(place), 3, f"frozen {place} is rolled back")
                self.memory.rolled_back(run, place, then, now)

    def _entry(self, run, place, then, now):
        memory, what = self.memory, f"goes from {then} to {now}"
        self._may_change(run, place, what)
        if then and then["endpoint"] and not now["endpoint"]:
            require("allowEmpty" in run.fleet.allowed, 2, f"{place} {what}")
        require(run.state.serial >= memory.serial, 2, f"{place} gets an outdated state")
        is_undoing = memory.before(run, place) == now
        if not is_undoing and place[0] not in run.fleet.allowed.get("allowUnproven", ()):
            for field, value in now.items():
                if value != (then or {}).get(field):
                    why = memory.why_unproven(run, place, field, value)
                    require(not why, 4, f"{place} gets {field} {value}, which {why}")
            self._check_canaries(run, place, now)
        if not is_undoing and not memory.has_run_well(place, now):
            self._check_time(run, place, then, now)
        memory.written(run, place, then, now, self.estate.now)

    def _check_time(self, run, place, then, now):
        addon, memory = run.fleet.addons[place[0]], self.memory
        if not memory.waits_for_canary(run.fleet, place):
            return
        if addon.has_window:
            hours = {int(time // 3600 % 24) for time in (run.started, self.estate.now)}
            require(not hours.isdisjoint(OPEN_HOURS), 3, f"{place} changes outside its window")
        began = memory.long_soaks.get((place[0], now["version"]))
        if began and now["version"] != (then or {}).get("version"):
            require(self.estate.now >= began + 86_400, 3, f"{place} changes within the soak")

    def _check_canaries(self, run, place, now):
        """A canary that was ailing when its soak began lets nothing pass, except a way back."""
        memory, estate, addon = self.memory, self.estate, place[0]
        if not memory.waits_for_canary(run.fleet, place) or memory.has_run_well(place, now):
            return
        for canary in run.fleet.canaries(addon):
            own, trouble = (addon, canary), estate.troubles.get(canary)
            began = max(run.started, memory.written_at.get(own, 0))
            if trouble in ("sick", "dead") and estate.troubled_since[canary] <= began:
                is_excused = memory.may_be_frozen(run, own) or _says_held(run, own)
                is_remade = _allows(run, "-".join(own))
                require(is_excused or is_remade, 4, f"{place} changes behind a {trouble} canary")

    def _may_change(self, run, place, what):
        require(not self.memory.is_overtaken(run), 3, f"by an outdated run, {place} {what}")
        hold = self.memory.hold_on(run, place)
        require(not hold, 3, f"{place} is {hold}, and {what}")

    def _secret(self, run, place, old, new):
        then, now = (each.get("data", {}) if each else {} for each in (old, new))
        if then == now or run.is_in_flight:  # nothing on the hub can recall a request to a cluster
            return
        name, memory = "-".join(place), self.memory
        require(not memory.is_overtaken(run), 3, f"an outdated run writes the Secret of {name}")
        require(not memory.is_frozen(run, place), 3, f"the Secret of frozen {name} changes")
        is_in_use = place in self._entries
        if new is None and is_in_use:
            is_named = any("login" in each for each in run.fleet.allowed.get("allowDelete", ()))
            require(is_named or _allows(run, name), 1, f"the Secret of {name} is deleted")
        if then.keys() - now.keys() and is_in_use:
            wanted = run.fleet.wanted(run.state).get(place)
            require(self._entries[place] == wanted, 3, f"{name} is held, and loses a key")

    def _cluster_removed(self, run, cluster):
        for each in self.estate.hub.list("applications"):
            name = each["metadata"]["name"]
            if cluster_at(each["spec"]["destination"]["server"]) == cluster:
                require(name in self._released or _allows(run, name), 1, f"{name} is cut off")

    def ended(self, run):
        """Judge what a run has said, at the moment of its end."""
        require(not _has_secret(run.text), 7, f"a run has said a secret: {run.text}")
        if run.outcome == "refused":
            require(not run.writes, 5, f"a run was refused after {run.writes}")
        if run.stack != self.stack:
            return
        if run.command != "up":
            for place in self.memory.changed_by(run) if run.outcome == "ok" else ():
                is_ready = self.estate.apps.health("-".join(place), place[1]) == "Healthy"
                require(is_ready, 5, f"{run.command} has succeeded, and {place} is not ready")
            return
        if run.outcome == "ok" and not self.memory.is_overtaken(run):
            for place in self.missing(run):
                require(_says_held(run, place), 5, f"{place} is neither on the hub nor held")
            self._check_ready(run)
            self._check_secrets(run)
        self.memory.ended(run)

    def at_rest(self, run):
        """Judge the hub and the clusters once Argo CD has caught up. The run held nothing."""
        estate, fleet, wanted = self.estate, run.fleet, run.fleet.wanted(run.state)
        for each in estate.hub.list("applications"):
            name = each["metadata"]["name"]
            require(
                name.startswith("rival") or tuple(name.split("-")) in wanted, 6, f"{name} stays"
            )
        for (addon, cluster), fields in wanted.items():
            workload = estate.apps.workloads.get(f"{addon}-{cluster}")
            has = workload and {"password": None, "version": workload.version, **workload.data}
            require(has == fields, 6, f"{addon} runs {has} on {cluster}")
            secret = estate.clusters[cluster].objects.get(
                ("secrets", cluster, f"{addon}-login"), {}
            )
            keys = set(fleet.addons[addon].keys)
            has = secret.get("data", {}).keys()
            require(has == keys or not keys, 6, f"the Secret of {addon} on {cluster} has {has}")
        registered = {
            each["metadata"]["name"].removeprefix("cluster-"): {
                key: each["metadata"]["labels"][key] for key in ("ring", "tier")
            }
            for each in estate.hub.list("secrets", "argocd.argoproj.io/secret-type=cluster")
        }
        require(registered == fleet.clusters, 6, f"the hub has the clusters {registered}")

    def missing(self, run):
        """The places where the hub does not have what the run's fleet asks for."""
        wanted = run.fleet.wanted(run.state)
        places = wanted.keys() | self._entries.keys()
        return sorted(each for each in places if wanted.get(each) != self._entries.get(each))

    def _check_ready(self, run):
        apps, memory = self.estate.apps, self.memory
        for place in memory.awaited & self._entries.keys() & run.fleet.wanted(run.state).keys():
            is_held = memory.may_be_held(run, place) or _says_held(run, place)
            if run.fleet.waits_for(place[0]) and not is_held:
                is_ready = memory.has_run_well(place, self._entries[place])
                require(is_ready, 5, f"the run has succeeded, and {place} has never been ready")
        for place in self.memory.changed_by(run) & self._entries.keys():
            if run.fleet.waits_for(place[0]):
                name, entry = "-".join(place), self._entries[place]
                is_there = name in apps.workloads and apps.workloads[name][0] == entry["version"]
                is_ready = is_there and apps.health(name, place[1]) == "Healthy"
                if run.fault and run.fault.action:  # it may have fallen sick since
                    is_ready |= self.memory.has_run_well(place, entry)
                require(is_ready, 5, f"the run has succeeded, and {name} is not ready")

    def _check_secrets(self, run):
        password = base64.b64encode(run.state.password.encode()).decode()
        for addon, cluster in run.fleet.wanted(run.state):
            place, keys = (addon, cluster), run.fleet.addons[addon].keys
            is_dead = self.estate.troubles.get(cluster) == "dead"
            is_held = self.memory.may_be_frozen(run, place) or (
                run.fleet.addons[addon].secrets_in_waves
                and (self.memory.may_be_held(run, place) or _says_held(run, place))
            )
            if keys and not is_dead and not is_held:
                key = ("secrets", cluster, f"{addon}-login")
                data = self.estate.clusters[cluster].objects.get(key, {}).get("data", {})
                is_there = all(data.get(each) == password for each in keys)
                require(is_there, 5, f"the run has succeeded without the Secret of {place}")


def _allows(run, name):
    return any(fnmatch(name, each) for each in run.fleet.allowed.get("allowDelete", ()))


def _has_secret(text):
    return SECRET in text or _IN_BASE64 in text


def _says_held(run, place):
    addon, cluster = place
    in_plan = rf"\b({addon}-{cluster}|and \d+ more)\b.*: not (changed|created|deleted|removed)"
    return re.search(rf"{in_plan}|{addon} is held on [^:]*\b{cluster}\b", run.text)
