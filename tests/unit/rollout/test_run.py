"""The state machine of a rollout, against a simulated Argo CD."""

import random
from dataclasses import dataclass, field

import pytest

from appset_bridge._applications.readiness import Readiness, State
from appset_bridge._fleet.rollouts.policy import AddonRollout, Amount, RolloutPolicy, Wave
from appset_bridge._ledger.addon import Proof
from appset_bridge._rollout.order import Installation, addon_orders
from appset_bridge._rollout.run import RolloutRun

TIMEOUT = 50
READY, PROGRESSING, FAILED = (Readiness(State(s), s) for s in ("ready", "progressing", "failed"))


@dataclass
class Simulation:
    """Every Application is ADDON/CLUSTER/N. One that is written is ready after its delay."""

    policy: RolloutPolicy
    pending: dict  # by Application: whether the hub lacks the wanted entry
    delays: dict = field(default_factory=dict)
    # By Application: its state at a number of seconds after its write, or None for as usual.
    fates: dict = field(default_factory=dict)
    unconfirmed: set = field(default_factory=set)
    created: set = field(default_factory=set)
    written_at: dict = field(default_factory=dict)
    restored: list = field(default_factory=list)
    now: int = 0

    def state(self, name):
        age = self.now - self.written_at.get(name, 0)
        if self.pending[name]:
            return READY  # of the old entry, which the run must never mistake for the new one
        fate = self.fates.get(name, lambda _: None)(age)
        is_syncing = name in self.written_at and age < self.delays.get(name, 2)
        return fate or (PROGRESSING if is_syncing else READY)

    def installations(self):
        names = {}
        for name in self.pending:
            addon, cluster, _ = name.split("/")
            names.setdefault(addon, {}).setdefault(cluster, []).append(name)
        return {
            addon: {
                cluster: Installation(
                    tuple(apps),
                    created=tuple(n for n in apps if self.pending[n] and n in self.created),
                    changed=tuple(n for n in apps if self.pending[n] and n not in self.created),
                    unconfirmed=not self.unconfirmed.isdisjoint(apps),
                )
                for cluster, apps in clusters.items()
            }
            for addon, clusters in names.items()
        }

    def run(self, *, killed_at=None, on_write=lambda name: None):
        run = RolloutRun(addon_orders(self.installations(), self.policy))
        while True:
            passed = waves_passed(run)
            for write in run.advance({n: self.state(n) for n in self.pending}, self.now):
                for name in write.applications:
                    assert self.pending[name] is not write.is_rollback
                    if write.is_rollback:
                        self.restored.append(name)
                    else:
                        on_write(name)
                        self.written_at[name] = self.now
                    self.pending[name] = write.is_rollback
                    self.unconfirmed.add(name)
            for tracker, proof, _ in (each for it in run.addons.values() for each in it.proofs()):
                if proof is Proof.PROVEN:
                    self.unconfirmed -= set(tracker.installation.applications)
            if run.is_finished or self.now == killed_at:
                return run
            self.now += passed == waves_passed(run)  # the next wave opens in the same second
            assert self.now < 5000, "the run does not end"


def waves_passed(run):
    return sum(wave.passed for addon in run.addons.values() for wave in addon.waves)


def simulation(waves=(), addons=("dns",), dependencies=None, clusters="abcde", **rollout):
    rollouts = {name: AddonRollout(waves, TIMEOUT, **rollout) for name in addons if waves}
    policy = RolloutPolicy(TIMEOUT, rollouts, dependencies or {})
    return Simulation(policy, {f"{a}/{c}/0": True for a in addons for c in clusters})


def waves(soak=0, failures=0):
    rest = Wave("prod", frozenset("bcde"), Amount(50, True), max_failures=Amount(failures))
    return [Wave("canary", frozenset("a"), soak=soak), rest]


def times(simulated, addon="dns"):
    found = simulated.written_at.items()
    return {name.split("/")[1]: at for name, at in found if name.startswith(addon)}


def test_each_batch_opens_as_soon_as_the_last_is_ready_and_has_soaked():
    simulated = simulation(waves(soak=10))
    assert simulated.run().has_succeeded
    assert times(simulated) == {"a": 0, "b": 12, "c": 12, "d": 14, "e": 14}
    assert (simulated.now, simulated.unconfirmed) == (16, set())


@pytest.mark.parametrize(
    ("fate", "ends_at", "timed_out"),
    [
        pytest.param(lambda age: FAILED, 6, False, id="fails, and gets a short grace"),
        pytest.param(lambda age: PROGRESSING, TIMEOUT, True, id="never ready"),
        pytest.param(lambda age: FAILED if age == 7 else None, 7, False, id="sick in its soak"),
        pytest.param(lambda age: PROGRESSING if age > 7 else None, 58, True, id="crashes in it"),
    ],
)
def test_a_bad_canary_stops_the_rollout(fate, ends_at, timed_out):
    simulated = simulation(waves(soak=10))
    simulated.fates["dns/a/0"] = fate
    run = simulated.run()
    assert (times(simulated), simulated.now) == ({"a": 0}, ends_at)
    assert [(f.application, f.timed_out) for f in run.failures("dns")] == [("dns/a/0", timed_out)]
    assert simulated.unconfirmed == {"dns/a/0"}


def test_the_health_of_the_replaced_version_is_forgiven_for_a_moment():
    simulated = simulation(waves())
    simulated.fates["dns/a/0"] = lambda age: FAILED if age < 4 else None
    assert simulated.run().has_succeeded


def test_a_canary_that_falls_sick_later_stops_the_batches_that_are_left():
    simulated = simulation(waves())
    simulated.fates["dns/a/0"] = lambda age: FAILED if age > 2 else None
    assert not simulated.run().has_succeeded
    assert set(times(simulated)) == set("abc")


@pytest.mark.parametrize(("sick", "reached"), [("b", "abcde"), ("bc", "abc")])
def test_max_failures_lets_the_rollout_go_on_but_not_succeed(sick, reached):
    simulated = simulation(waves(failures=1))
    simulated.fates = {f"dns/{cluster}/0": lambda age: FAILED for cluster in sick}
    assert not simulated.run().has_succeeded
    assert set(times(simulated)) == set(reached)


def test_a_rollback_takes_dependents_first_and_leaves_what_was_created():
    simulated = simulation(waves(), ("crds", "dns"), {"dns": ["crds"]}, rolls_back=True)
    simulated.created = {"crds/c/0"}
    simulated.fates["crds/b/0"] = lambda age: FAILED
    assert not simulated.run().has_succeeded
    assert simulated.restored == ["dns/a/0", "dns/c/0", "crds/a/0", "crds/b/0"]


def test_one_sick_cluster_holds_back_only_its_own_dependents():
    chain = {"operator": ["crds"], "pool": ["operator"]}
    simulated = simulation((), ("crds", "operator", "pool"), chain, "abc")
    simulated.fates["crds/a/0"] = lambda age: PROGRESSING
    simulated.delays["crds/b/0"] = 20
    run = simulated.run()
    assert times(simulated, "pool") == {"b": 22, "c": 4}
    assert [(f.application, f.waits_for) for f in run.failures("pool")] == [("pool/a/0", "crds")]


def test_a_dependent_does_not_sit_out_its_soak_behind_a_halted_dependency():
    simulated = simulation(waves(soak=1000), ("crds", "dns"), {"dns": ["crds"]})
    simulated.fates["crds/a/0"] = lambda age: FAILED if age > 10 else None
    assert not simulated.run().has_succeeded
    assert simulated.now == 11


def test_an_earlier_wave_must_be_ready_even_if_this_run_does_not_change_it():
    simulated = simulation(waves(soak=10))
    simulated.pending["dns/a/0"] = False
    simulated.fates["dns/a/0"] = lambda age: FAILED
    assert not simulated.run().has_succeeded
    assert times(simulated) == {}


def test_what_this_run_does_not_change_cannot_fail_it():
    simulated = simulation(waves())
    simulated.pending |= {f"dns/{cluster}/0": False for cluster in "bcde"}
    simulated.fates["dns/b/0"] = lambda age: FAILED
    assert simulated.run().has_succeeded


def random_simulation(chance):
    clusters, addons = "abcdefg"[: chance.randint(1, 7)], "pqrs"[: chance.randint(1, 4)]
    rollouts, dependencies = {}, {}
    for index, addon in enumerate(addons):
        if needs := [each for each in addons[:index] if chance.random() < 0.5]:
            dependencies[addon] = needs
        if chance.random() < 0.7:
            number = {cluster: chance.randrange(3) for cluster in clusters}
            in_order = [
                Wave(
                    str(n),
                    frozenset(cluster for cluster in clusters if number[cluster] == n),
                    Amount(chance.randint(1, 3)),
                    chance.choice([0, 0, 7]),
                    Amount(chance.randrange(2)),
                )
                for n in range(3)
            ]
            rollouts[addon] = AddonRollout(in_order, TIMEOUT, rolls_back=chance.random() < 0.3)
    names = [f"{a}/{c}/{n}" for a in addons for c in clusters for n in range(chance.randint(1, 2))]
    return Simulation(
        RolloutPolicy(TIMEOUT, rollouts, dependencies),
        {name: chance.random() < 0.8 for name in names},
        {name: chance.randint(1, 6) for name in names},
    )


def check_write(simulated, name):
    """What must hold at the moment of every write, in a first run or in one that resumes."""
    addon, cluster, _ = name.split("/")

    def has_arrived(addon, cluster, since=0):
        return all(
            not simulated.pending[each]
            and simulated.state(each) is READY
            and (
                each not in simulated.written_at
                or simulated.now >= simulated.written_at[each] + simulated.delays[each] + since
            )
            for each in simulated.pending
            if each.startswith(f"{addon}/{cluster}/")
        )

    assert all(has_arrived(each, cluster) for each in simulated.policy.dependencies.get(addon, ()))
    for wave in simulated.policy.rollouts.get(addon, AddonRollout()).waves:
        if cluster in wave.clusters:
            syncing = {
                each.split("/")[1]
                for each in simulated.written_at
                if each.startswith(addon) and simulated.state(each) is PROGRESSING
                if each not in simulated.fates
            }
            assert simulated.fates or len(syncing | {cluster}) <= wave.batch.number
            break
        lacking = sum(not has_arrived(addon, each, wave.soak) for each in wave.clusters)
        assert lacking <= (wave.max_failures.number if simulated.fates else 0)


@pytest.mark.parametrize("seed", range(200))
def test_the_order_holds_whatever_fails_and_wherever_a_run_is_killed(seed):
    chance = random.Random(seed)
    simulated = random_simulation(chance)
    sick = {name for name, is_pending in simulated.pending.items() if is_pending}
    sick = {name for name in sorted(sick) if seed % 2 and chance.random() < 0.1}
    simulated.fates = {
        name: chance.choice([lambda age: FAILED, lambda age: PROGRESSING]) for name in sorted(sick)
    }

    def checked(name):
        check_write(simulated, name)

    simulated.run(killed_at=chance.randrange(25), on_write=checked)
    assert simulated.run(on_write=checked).has_succeeded == (not sick)
    assert simulated.run(on_write=checked).has_succeeded == (not sick), "a repeat went green"

    simulated.fates = {}
    simulated.delays |= {n: simulated.now - simulated.written_at.get(n, 0) or 1 for n in sick}
    simulated.delays |= {n: 1 for n in sick if simulated.pending[n]}
    assert simulated.run().has_succeeded
    assert not any(simulated.pending.values())
    assert not simulated.unconfirmed
