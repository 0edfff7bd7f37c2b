"""Short sequences in which the simulation has found a fault. The judge watches each."""

from simulation.judge import entries_on
from simulation.machine import play

FIRST_DEPLOY = (None, "up", {})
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
    assert versions(team) == dict.fromkeys("abc", "1.0.0")
