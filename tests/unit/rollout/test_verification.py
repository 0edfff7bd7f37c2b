"""How the findings of checks steer a rollout, and which times a metric is sampled at."""

import math
import random

import pytest

from appset_bridge._applications.readiness import Readiness, State
from appset_bridge._fleet.rollouts.checks import CommandCheck, MetricCheck
from appset_bridge._fleet.rollouts.policy import AddonRollout, Amount, RolloutPolicy, Wave
from appset_bridge._ledger.addon import Proof
from appset_bridge._rollout.order import Installation, addon_orders
from appset_bridge._rollout.outcome import failure_text
from appset_bridge._rollout.run import RolloutRun
from appset_bridge._rollout.samples import Sampling
from appset_bridge._rollout.verification import Finding

PASSED, FAULT, TROUBLE = Finding(), Finding(fault="too many"), Finding(trouble="it is down")
CHECKS = dict.fromkeys("abc", (CommandCheck("smoke", ["true"], 5),))
NOW = 1000


class Rollout:
    """Clusters a and b are the canary, and c follows. Whatever is not ``sick`` is ready."""

    def __init__(self, failures=0, rolls_back=False, **installations):
        waves = [
            Wave("canary", frozenset("ab"), soak=10, max_failures=Amount(failures), checks=CHECKS),
            Wave("prod", frozenset("c"), checks=CHECKS),
        ]
        policy = RolloutPolicy(50, {"dns": AddonRollout(waves, 50, rolls_back)})
        own = {name: Installation((name,), changed=(name,)) for name in "abc"} | installations
        self.findings, self.written, self.now = {}, [], NOW
        orders = addon_orders({"dns": own}, policy)
        self.run = RolloutRun(orders, findings=lambda subject: self.findings.get(subject.cluster))

    def wait(self, seconds, lag=0, sick="", **findings):
        self.findings |= findings
        seen = {n: Readiness(State.FAILED if n in sick else State.READY, "") for n in "abc"}
        for _ in range(seconds):
            for write in self.run.advance(seen, self.now, lag=lag):
                self.written += [f"-{n}" if write.is_rollback else n for n in write.applications]
            self.now += 1
        return self

    @property
    def proofs(self):
        return {each.cluster: proof for each, proof, _ in self.run.addons["dns"].proofs()}

    @property
    def soaks(self):
        return {it.cluster: (it.since, soak.until) for it, soak in self.run.soaks().items()}


def test_a_wave_waits_for_every_check_and_so_does_the_last():
    rollout = Rollout().wait(30, a=PASSED)
    assert (rollout.written, rollout.soaks) == (["a", "b"], {"b": (NOW + 1, NOW + 11)})
    assert set(rollout.proofs.values()) == {Proof.SOAKING}
    rollout.wait(30, b=PASSED)
    assert (rollout.proofs["c"], rollout.run.is_finished) == (Proof.SOAKING, False)
    assert rollout.wait(2, c=PASSED).run.has_succeeded
    assert set(rollout.proofs.values()) == {Proof.PROVEN}


def test_a_fault_stops_the_soak_at_once_and_rolls_back_without_checks():
    rollout = Rollout(rolls_back=True).wait(4, a=FAULT)
    assert rollout.written == ["a", "b", "-a", "-b"]
    assert (rollout.run.is_finished, rollout.soaks) == (True, {})
    assert "a failed: too many" in failure_text(rollout.run)


def test_a_fault_counts_against_max_failures():
    rollout = Rollout(failures=1).wait(30, a=FAULT, b=PASSED, c=PASSED)
    assert rollout.proofs == {"a": Proof.FAILED, "b": Proof.PROVEN, "c": Proof.PROVEN}
    assert Rollout(failures=1).wait(30, a=FAULT, b=FAULT).written == ["a", "b"]


def test_a_cluster_that_gets_well_after_its_wave_is_not_proven_unchecked():
    rollout = Rollout(failures=1).wait(30, sick="a", b=PASSED).wait(3, c=PASSED)
    assert rollout.proofs == {"b": Proof.PROVEN, "c": Proof.PROVEN}


def test_trouble_fails_the_run_and_not_the_change():
    rollout = Rollout(rolls_back=True).wait(30, a=TROUBLE, b=PASSED)
    assert (rollout.run.is_finished, rollout.run.has_succeeded) == (True, False)
    assert (rollout.written, set(rollout.proofs.values())) == (["a", "b"], {Proof.SOAKING})
    assert "on a, it is down" in failure_text(rollout.run)


def test_a_later_run_judges_from_the_start_of_the_soak():
    soaking = {n: Installation((n,), unconfirmed=True, soaking_since=400) for n in "ab"}
    assert Rollout(**soaking).wait(3).soaks["a"] == (400, 410)


def test_an_outage_of_the_hub_is_judged_too():
    assert Rollout().wait(5, lag=2).wait(20, lag=100).soaks["a"] == (NOW + 3, NOW + 111)


def test_a_soak_that_starts_again_is_verified_again():
    rollout = Rollout().wait(30, a=PASSED)
    addon = rollout.run.addons["dns"]
    addon.soak_again(addon.waves[0])
    assert rollout.wait(1).soaks == dict.fromkeys("ab", (NOW + 30, None))


def test_a_repair_passes_the_checks():
    back = {n: Installation((n,), changed=(n,), unconfirmed=True, goes_back=True) for n in "abc"}
    assert Rollout(**back).wait(9).run.has_succeeded


@pytest.mark.parametrize("seed", range(30))
def test_samples_cover_the_soak_once_however_often_it_is_looked_at(seed):
    chance = random.Random(seed)
    interval, since = chance.choice([1, 2.5, 60]), chance.uniform(1e9, 2e9)
    until = since + chance.choice([0, 0.3, 59, 600, 30_000])
    sampling = Sampling(MetricCheck("", None, "", {}, -math.inf, 1, interval), since)
    looks = [(None, chance.uniform(since, until)) for _ in range(chance.randrange(4))]
    spans = [span for look in (*sorted(looks), (until, until)) for span in sampling.spans(*look)]
    times = [(each.start + n * each.step) / 1000 for each in spans for n in range(each.points)]
    assert max(each.points for each in spans) < 11_000
    assert (times, times[-1]) == (sorted(set(times)), pytest.approx(until, abs=0.001))
    assert max(b - a for a, b in zip([since, *times], times, strict=False)) <= interval * 1.501
