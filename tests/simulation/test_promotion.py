"""What one stack's proofs let into another."""

import pytest

from appset_bridge._project.project import Project
from simulation.gated_stacks import HOUR, Stacks
from simulation.run import Fault
from simulation.wiring import wired

NOT_PROVEN = "stack staging has not proven version 2.0.0 of workload"


@pytest.fixture
def it():
    """Both stacks run version 1, with one values file in common and one each of their own."""
    with wired():
        stacks = Stacks()
        stacks.addon["valuesFiles"] = ["${{ addon.name }}.yaml", "${{ stack }}.yaml"]
        stacks.files = {f"{name}.yaml": {"data": {name: 1}} for name in ("shop", "staging", "prod")}
        stacks.own["prod"]["promotion"] = {"from": "staging"}
        stacks.up("staging")
        stacks.up()
        yield stacks


def edit(it, name, value=2):
    it.files[f"{name}.yaml"] = {"data": {name: value}}


def test_a_version_waits_until_every_wave_of_the_other_stack_has_proven_it(it):
    rollout = {"waves": [{"name": "one", "clusters": ["a"]}, {"name": "two"}]}
    it.version, it.own["staging"]["rollout"] = "2.0.0", rollout | {"until": "one"}
    assert NOT_PROVEN in it.held()
    it.up("staging")
    assert NOT_PROVEN in it.held()
    it.own["staging"]["rollout"] = rollout
    it.up("staging")
    it.up()
    assert it.versions() == "222"
    assert it.up().writes == it.up("staging").writes == []


def test_a_frozen_cluster_need_not_prove_it_but_some_cluster_must(it):
    it.version, it.keys["freeze"] = "2.0.0", [{"clusters": ["a", "b"]}]
    it.up("staging")
    assert NOT_PROVEN in it.held()
    it.keys["freeze"] = [{"clusters": ["a"]}]
    it.up("staging")
    it.up()
    assert it.versions() == "222"


def test_only_files_that_both_read_are_promoted(it):
    edit(it, "prod")
    it.own["prod"]["values"] = {"data": {"inline": 1}}
    it.up()
    assert it.data() == {"shop": 1, "prod": 2, "inline": 1}
    edit(it, "shop")
    assert "stack staging has not proven this content of shop.yaml" in it.held()
    it.up("staging")
    edit(it, "shop", 3)
    assert "this content of shop.yaml" in it.held()
    edit(it, "shop")
    it.up()
    assert it.data()["shop"] == 2


def test_a_file_that_is_new_to_both_and_its_deletion_are_promoted(it):
    it.addon["valuesFiles"].append({"path": "new.yaml", "optional": True})
    edit(it, "new")
    for is_there in (True, False):
        assert "this content of new.yaml" in it.held()
        it.up("staging")
        it.up()
        assert ("new" in it.data()) is is_there
        it.files.pop("new.yaml", None)


def test_each_has_its_own_clock_and_an_earlier_proof_still_counts(it):
    it.version, it.own["prod"]["promotion"]["provenFor"] = "2.0.0", "1d"
    it.up("staging")
    assert "must stay proven in stack staging until 2030-01-08T10:0" in it.held()
    it.estate.sleep(20 * HOUR)
    edit(it, "shop")
    it.up("staging")
    it.version = "3.0.0"
    it.up("staging")
    it.estate.sleep(5 * HOUR)
    it.version = "2.0.0"
    assert "this content of shop.yaml must stay proven" in it.held()
    edit(it, "shop", 1)
    it.up()
    assert it.versions() == "222"


def test_an_edit_that_changes_nothing_there_has_its_clock_too(it):
    it.own["prod"]["promotion"]["provenFor"] = "1h"
    it.own["staging"]["values"] = {"data": {"shop": 0}}
    it.up("staging")
    it.estate.sleep(2 * HOUR)
    edit(it, "shop")
    it.held("staging")
    assert "shop.yaml must stay proven" in it.held()
    it.estate.sleep(HOUR)
    it.up()
    assert it.data()["shop"] == 2


def test_a_stack_that_does_not_wait_proves_with_its_next_run(it):
    it.version, it.keys = "2.0.0", {}
    it.up("staging")
    assert NOT_PROVEN in it.held()
    it.version = "3.0.0"
    it.up("staging")
    assert "has not proven version 3.0.0" in it.held()
    it.version = "2.0.0"
    it.up()
    assert it.versions() == "222"


@pytest.mark.parametrize("write", range(8))
def test_a_killed_run_proves_nothing_that_never_ran(it, write):
    it.keys = {}
    edit(it, "shop")
    it.up("staging", None, Fault("kill", write))
    has_run = it.data("a")["shop"] == 2
    edit(it, "shop", 3)
    it.up("staging")
    edit(it, "shop")
    it.up()
    assert it.data()["shop"] == (2 if has_run else 1)


def test_a_failure_that_no_run_has_seen_holds_it(it):
    it.version = "2.0.0"
    it.up("staging")
    it.estate.set_trouble("b", "sick")
    it.estate.settle()
    assert "version 2.0.0 of workload has failed in stack staging, on shop-b" in it.held()


def test_the_failure_of_another_edit_takes_back_only_that(it):
    it.version = "2.0.0"
    it.up("staging")
    edit(it, "shop")
    it.estate.set_trouble("b", "sick")
    it.up("staging", "failed")
    assert "this content of shop.yaml has failed" in it.held()
    edit(it, "shop", 1)
    it.up()
    assert it.versions() == "222"


def test_going_back_takes_the_proof_back_until_it_is_proven_anew(it):
    for it.version in ("2.0.0", "1.0.0"):
        it.up("staging")
    it.version = "2.0.0"
    assert NOT_PROVEN in it.held()
    it.up("staging")
    it.up()
    assert it.versions() == "222"


def test_a_halt_that_rolls_back_leaves_what_was_proven_before(it):
    it.version = "2.0.0"
    it.own["staging"]["rollout"] = {"onFailure": "rollback", "timeout": "30s"}
    it.up("staging")
    it.version = "3.0.0-bad"
    it.up("staging", "failed")
    assert "has not proven version 3.0.0-bad" in it.held()
    it.version = "2.0.0"
    it.up()
    assert it.versions() == "222"


def test_a_hotfix_holds_no_later_change_and_a_repair_passes(it):
    it.version, it.keys["allowUnproven"] = "2.0.0", ["shop"]
    assert f"allowUnproven lets shop go on: {NOT_PROVEN}" in it.up().text
    del it.keys["allowUnproven"]
    edit(it, "prod")
    it.up()
    assert (it.versions(), it.data()["prod"]) == ("222", 2)

    it.version, it.keys["allowUnproven"] = "3.0.0-bad", ["shop"]
    it.up(outcome="failed")
    del it.keys["allowUnproven"]
    it.version = "2.0.0"
    it.up()
    assert it.versions() == "222"


def test_another_repository_is_promoted_unless_each_stack_has_its_own(it):
    def chart(repo):
        return {"chart": {"repo": f"https://{repo}.test", "name": "workload", "version": "1.0.0"}}

    it.addon |= chart("fork")
    assert "has not proven the new repository of workload" in it.held()
    it.keys["allowUnproven"] = ["shop"]
    it.own["prod"] |= chart("mirror")
    it.up()
    del it.keys["allowUnproven"]
    it.own["prod"] |= chart("other-mirror")
    assert "proven" not in it.up().text


def test_an_addon_that_the_other_stack_lacks_is_held_unless_it_opts_out(it):
    it.addons["prod"], it.addon["valuesFiles"] = ["shop", "audit"], []
    assert "stack staging has not deployed audit" in it.held()
    it.keys["defaults"] = {"promotion": {"from": "staging"}}
    it.own["prod"]["promotion"] = {"from": None}
    it.up()
    assert "audit-c" in it.estate.apps.workloads


def test_a_lost_ledger_or_a_hub_out_of_reach_holds_with_a_warning(it, monkeypatch):
    monkeypatch.setattr(Project, "_stacks", lambda _: ["staging", "prod", "qa"])
    it.version, it.own["prod"]["promotion"] = "2.0.0", {"from": "qa"}
    assert "warning[promotion]" in (said := it.held())
    assert "stack qa has no ledger on this hub" in said
    it.own["prod"]["promotion"] = {"from": "staging", "context": "elsewhere"}
    assert "stack staging cannot be read" in it.held()
    assert it.versions() == "111"


@pytest.mark.parametrize(
    ("stack", "source", "error"),
    [
        ("prod", "stagign", 'stack "stagign" has no file'),
        ("prod", "prod", "would wait for itself"),
        ("staging", "prod", "for ever: staging -> prod -> staging"),
    ],
)
def test_a_wrong_stack_is_refused_before_any_write(it, stack, source, error):
    it.own[stack]["promotion"] = {"from": source}
    run = it.up(stack, "refused")
    assert error in run.text
    assert run.writes == []
