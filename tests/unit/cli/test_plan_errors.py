"""Errors in the comment, and a base that does not build."""

import pytest

from support.fleets import CHART, addon, cluster
from support.plans import table_of

BROKEN = addon(values={"a": "${{ nope }}"})


def fleet(names=("eu", "us"), **addons):
    return {"clusters": [cluster(name) for name in names], "addons": addons}


@pytest.mark.parametrize(
    "value",
    [
        "${{ cluster.labels.nope }}",
        "${{ {'a': 1}[cluster.name] }}",
        "${{ {'a': 1}[cluster.server] }}",
    ],
)
def test_one_error_on_many_clusters_is_one_error_in_the_comment(workspace, value):
    names = [f"c{n}" for n in range(40)]
    after = fleet(names, dns=addon(values={"a": value}))
    done = workspace.plan(fleet(names, dns=addon()), after, "-o", "markdown")
    assert done.code == 1
    assert done.stdout.startswith("### Plan for stack `default`")
    assert done.stdout.count("error[") == done.stderr.count("error[") == 1
    assert "c0, c1, c10" in done.stdout
    assert "and 28 more" in done.stdout


def test_the_comment_says_that_strict_mode_fails(workspace):
    after = fleet(dns=addon(exclude=["ap"])) | {"strict": True}
    done = workspace.plan(fleet(dns=addon()), after, "-o", "markdown")
    assert done.code == 1
    assert "error[strict]" in done.stdout.split("<details>")[0]


@pytest.mark.parametrize(
    "broken",
    [BROKEN, addon(valuesFiles=["gone.yaml"]), addon(select="a b c"), addon(typo=1), "text"],
)
def test_the_repair_of_an_addon_passes_and_the_others_are_compared(workspace, broken):
    after = fleet(dns=addon(), mon={"chart": CHART | {"version": "2"}}) | {"strict": True}
    done = workspace.plan(fleet(dns=broken, mon=addon()) | {"strict": True}, after).ok()
    assert done.stdout.startswith("Applications: 2 to change, 0 unchanged.")
    assert "so these add-ons are not compared: dns." in done.stdout
    assert [row.split() for row in table_of(done.stdout)[1:]] == [["mon", "1.0.0", "->", "2", "2"]]


def test_a_repair_does_not_hide_a_deletion(workspace):
    done = workspace.plan(fleet(dns=BROKEN, mon=addon()), fleet(dns=addon()))
    assert done.code == 3
    assert "allowDelete: [mon-eu, mon-us]" in done.stdout


def test_a_repair_may_also_add_and_remove_clusters(workspace):
    after = fleet(["eu", "ap"], dns=addon(), mon=addon()) | {"allowDelete": ["*-us"]}
    done = workspace.plan(fleet(dns=BROKEN, mon=addon()), after).ok()
    assert done.stdout.startswith("Applications: 1 to delete, 1 to create, 1 unchanged.")


@pytest.mark.parametrize(
    "before",
    [
        pytest.param({"fleet.yaml": "addons: ["}, id="no YAML"),
        pytest.param(fleet(dns=addon()) | {"sources": {"s": {"terraform": "x"}}}, id="no state"),
        pytest.param({"clusters": [{"name": "eu"}], "addons": {"dns": addon()}}, id="a cluster"),
    ],
)
def test_a_base_of_which_nothing_builds_is_never_no_changes(workspace, before):
    done = workspace.plan(before, fleet(dns=addon()), "--strict", "--detailed-exitcode")
    assert done.code == 2
    assert done.stdout.startswith("Applications: 0 unchanged.\nIncomplete: main does not build (")
    assert "so nothing is compared" in done.stdout
