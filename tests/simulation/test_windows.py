"""Waves' windows and sync windows, as the days pass."""

import pytest

from simulation.estate import DEFAULT_PROJECT
from simulation.gated_stacks import Stacks
from simulation.wiring import wired

OFFICE = {"schedule": "0 9 * * 1-4", "duration": "8h", "timeZone": "Europe/Berlin"}
NIGHTS = {"kind": "deny", "schedule": "0 22 * * *", "duration": "8h", "namespaces": ["d"]}
SATURDAY = "2030-01-12T10:00"


@pytest.fixture
def it():
    with wired():
        yield Stacks()


def waves(it, canary=None, prod=None, **keys):
    listed = [
        {"name": "canary", "clusters": ["c"], **(canary or {})},
        {"name": "prod", **(prod or {})},
    ]
    it.addon["rollout"] = {"waves": listed, "timeout": "30s", **keys}


def project(*windows):
    return {"shops": DEFAULT_PROJECT["spec"] | {"syncWindows": list(windows)}}


def test_a_wave_waits_for_its_window_and_says_when_one_has_passed_unused(it):
    waves(it, prod={"window": OFFICE})
    it.at(SATURDAY)
    it.up()
    assert it.versions() == "111"  # new clusters
    it.version = "2.0.0"
    it.up()
    said = it.held()
    assert "the window of wave prod is closed until 2030-01-14T08:00:00Z" in said
    assert "unused" not in said
    assert it.versions() == "211"

    it.at("2030-01-14T16:00")
    run = it.up()
    assert "15T08:00:00Z, and the one at 2030-01-14T08:00:00Z has passed unused" in run.text
    assert run.writes == []
    it.at("2030-01-15T08:00")
    it.up()
    assert it.versions() == "222"
    assert it.up().writes == []


def test_a_window_that_passes_in_a_soak_is_not_unused(it):
    waves(it, {"soak": "2d"}, {"window": OFFICE}, maxWait="1m")
    it.up()
    it.version = "2.0.0"
    it.up()
    it.at("2030-01-08T20:00")
    assert "unused" not in it.held()
    it.at("2030-01-09T20:00")
    assert "unused" not in it.held()
    it.at("2030-01-10T09:00")
    it.up()
    assert it.versions() == "222"


def test_a_batch_finishes_after_its_window_and_the_next_does_not_start(it):
    first = {"name": "first", "clusters": ["c", "d"], "batch": 1, "window": OFFICE}
    it.addon["rollout"] = {"waves": [first, {"name": "rest"}]}
    it.up()
    it.version = "2.0.0"
    it.estate.set_trouble("c", "slow")
    it.at("2030-01-07T15:59:52")
    said = it.up().text
    assert "held on d: the window of wave first is closed until 2030-01-08T08:00:00Z" in said
    assert "held on e: it comes after wave first" in said
    assert "it comes after wave first" in (said := it.held())
    assert "unused" not in said
    it.at("2030-01-08T20:00")
    assert "the one at 2030-01-08T08:00:00Z has passed unused" in it.held()
    assert it.versions() == "211"
    it.keys["allowUnproven"] = ["shop"]
    it.up()
    assert it.versions() == "212"


def test_each_cluster_may_have_its_own_zone(it):
    zone = "${{ 'Asia/Tokyo' if cluster.name == 'd' else 'Europe/Berlin' }}"
    waves(it, prod={"window": OFFICE | {"timeZone": zone}})
    it.up()
    it.version = "2.0.0"
    assert "closed until 2030-01-08T00:00:00Z" in it.held()
    assert it.versions() == "212"


def test_a_repair_and_a_new_cluster_pass_but_a_healthy_revert_waits(it):
    waves(it, prod={"window": OFFICE})
    it.up()
    it.version = "2.0.0"
    it.up()
    it.at(SATURDAY)
    it.version = "1.0.0"
    it.held()
    assert it.versions() == "122"
    it.estate.set_trouble("d", "sick")
    it.estate.settle()
    it.clusters["prod"] += "a"
    it.up(outcome="failed")  # it is sick with either
    assert it.versions() == "1121"


@pytest.mark.parametrize("has_waves", [False, True])
def test_a_sync_window_holds_only_what_it_matches(it, has_waves):
    if has_waves:
        waves(it)
    it.keys["projects"], it.addon["project"] = project(NIGHTS), "shops"
    it.up()
    it.version = "2.0.0"
    it.at("2030-01-07T23:00")
    assert "sync window of AppProject shops is closed until 2030-01-08T06:00:00Z" in it.held()
    assert it.versions() == "212"
    it.keys["projects"] = project()
    it.up()
    assert it.versions() == "222"


def test_the_sync_windows_of_a_project_that_is_not_the_fleets_count(it):
    spec = project(NIGHTS | {"clusters": ["https://e.*"]})["shops"]
    theirs = DEFAULT_PROJECT | {"metadata": {"name": "shops", "namespace": "argocd"}, "spec": spec}
    it.estate.hub.create(("appprojects", "argocd", "shops"), theirs, "argocd")
    it.addon["project"], it.keys = "shops", {}
    it.up()
    it.version = "2.0.0"
    it.at("2030-01-07T23:00")
    it.up()
    assert "closed until 2030-01-08T06:00:00Z" in it.held()
    assert it.versions() == "211"
    it.at("2030-01-08T06:00")
    it.up()
    assert it.versions() == "222"


@pytest.mark.parametrize(
    "hold",
    [
        pytest.param(lambda it: waves(it, until="canary"), id="until"),
        pytest.param(lambda it: waves(it, {"soak": "1d"}, maxWait="1m"), id="soak"),
        pytest.param(lambda it: waves(it, {"window": OFFICE}), id="the canary's window"),
        pytest.param(lambda it: it.keys.update(freeze=[{"clusters": ["e"]}]), id="freeze"),
        pytest.param(lambda it: it.keys.update(freeze=[{"clusters": ["c"]}]), id="unproven"),
        pytest.param(lambda it: it.addon.update(promotion={"from": "staging"}), id="promotion"),
    ],
)
def test_an_idle_run_writes_nothing_under_any_hold(it, hold):
    waves(it)
    it.up()
    it.addon, waves_of_prod = {}, it.addon
    it.up("staging")
    it.addon, it.version = waves_of_prod, "2.0.0"
    it.at(SATURDAY)
    hold(it)
    it.up()
    for _ in range(3):
        it.estate.sleep(3600)
        assert it.up().writes == []
    assert it.versions().endswith("1")
