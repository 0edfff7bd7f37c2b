"""The simulation can fail: it finds each of these faults, which the product once had."""

from dataclasses import replace

import pytest

from appset_bridge._deploy import bookkeeping, ledger_writer
from appset_bridge._fleet.objects.record import Record
from appset_bridge._ledger.ledger import FleetLedger
from appset_bridge._plan import holds
from appset_bridge._plan.schedule.ledger_steps import LedgerSteps
from appset_bridge._pulumi.deploy import preflight
from simulation.judge import Broken
from simulation.machine import explore


def only_a_successful_run_is_guarded(patch):
    patch.setattr(Record, "joined_with", lambda _, earlier: earlier)


def clusters_stay_new_after_a_failed_run(patch):
    note = LedgerSteps.note_clusters

    def without_clusters(steps):
        step = note(steps)
        known = {"clusters": steps._ledger.fleet.clusters}
        return replace(step, fleet=step.fleet.model_copy(update=known))

    patch.setattr(LedgerSteps, "note_clusters", without_clusters)


def an_earlier_run_goes_on(patch):
    patch.setattr(ledger_writer, "_ours", lambda head, _: head)
    patch.setattr(ledger_writer, "fence", lambda *_: None)


def an_older_commit_deploys(patch):
    patch.setattr(preflight, "older_commit", lambda *_: ())


def clusters_are_new_on_a_rebuilt_hub(patch):
    first = holds.first_ledger
    patch.setattr(holds, "first_ledger", lambda *given: replace(first(*given), fleet=FleetLedger()))


def two_stacks_take_one_cluster(patch):
    patch.setattr(bookkeeping, "check_claims", lambda *_: None)


@pytest.mark.parametrize(
    ("plant", "moves", "law"),
    [
        (only_a_successful_run_is_guarded, ["bad_version", "good_version", "outdated_state"], 2),
        (clusters_stay_new_after_a_failed_run, ["bad_version", "add_addon"], 4),
        (an_earlier_run_goes_on, ["good_version", "second_run"], 3),
        (an_older_commit_deploys, ["good_version", "freeze_cluster", "old_commit"], 3),
        (clusters_are_new_on_a_rebuilt_hub, ["new_value", "toggle_until", "rebuild_hub"], 3),
        (two_stacks_take_one_cluster, ["good_version", "second_stack"], 1),
    ],
)
def test_a_planted_fault_is_found(monkeypatch, plant, moves, law):
    plant(monkeypatch)
    with pytest.raises(Broken) as found:
        for start in range(100):
            explore(sequences=5, steps=5, moves=moves, start=start, is_plain=True)
    assert found.value.law == law, found.value
