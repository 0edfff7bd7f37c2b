"""Short sequences in which the simulation has found a fault. The judge watches each."""

import pytest

from simulation.judge import entries_on
from simulation.machine import play

FIRST_DEPLOY = (None, "up", {})
RECOVER = ("recover", None, {})
DNS = {"addon": "dns"}


def versions(team, addon="dns"):
    entries = entries_on(team.estate.hub, "dev")
    return {place[1]: entry["version"] for place, entry in entries.items() if place[0] == addon}


def test_a_new_name_carries_no_change_past_the_waves():
    team = play(FIRST_DEPLOY, ("rename_fleet", None, {}), ("bad_version", "up", DNS))
    assert "error[rename-with-change]" in team.runs[-1].text
    assert set(versions(team).values()) == {"1.0.0"}


def test_a_new_name_remakes_every_application_and_waits_for_it():
    slow = ("trouble", None, {"cluster": "c", "trouble": "slow"})
    team = play(FIRST_DEPLOY, slow, ("rename_fleet", "up", {}))
    assert team.runs[-1].outcome == "ok"
    assert "has not finished deleting" not in team.runs[-1].text
    assert versions(team) == dict.fromkeys("abc", "1.0.0")


@pytest.mark.parametrize("write", range(3, 12))
@pytest.mark.parametrize(("first", "second", "third"), [(1, 4, 2), (4, 2, 4), (1, 4, 4)])
def test_no_application_is_lost_after_a_killed_move_between_sets(first, second, third, write):
    team = play(
        ("split", "up", DNS | {"sets": first}),
        ("split", ("kill", write), DNS | {"sets": second}),
        ("split", "up", DNS | {"sets": third}),
    )
    assert [run.outcome for run in team.runs] == ["ok", "killed", "ok"]


def test_a_run_deletes_each_part_of_the_ledger_once():
    [run] = play(FIRST_DEPLOY).runs
    deletions = [each for each in run.writes if each.startswith("DELETE")]
    assert len(set(deletions)) == len(deletions) > 0


def test_a_failed_version_does_not_follow_a_canary_into_a_later_wave():
    team = play(
        ("add_or_remove_cluster", None, {"cluster": "d", "ring": "canary"}),
        ("toggle_rollback", "up", DNS),
        ("bad_version", "up", DNS),
        ("freeze_cluster", None, {"cluster": "a"}),
        ("relabel", "up", {"cluster": "d", "label": "ring"}),
    )
    assert team.runs[-1].outcome == "ok"
    assert versions(team) == dict.fromkeys("abcd", "1.0.0")


@pytest.mark.parametrize("write", range(8, 20, 2))
def test_a_killed_rename_can_be_taken_back(write):
    play(FIRST_DEPLOY, ("rename_fleet", ("kill", write), {}), ("rename_fleet", None, {}), RECOVER)


@pytest.mark.parametrize("request_number", range(36, 46))
def test_a_run_that_has_been_overtaken_writes_no_secret(request_number):
    moment = {"when": "while reading", "at": request_number, "cluster": "a"}
    play(("secret_keys", "up", DNS | {"keys": ("one",)}), ("second_run", None, moment))
