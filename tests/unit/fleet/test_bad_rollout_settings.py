"""Mistakes in `wait`, `dependsOn`, `rollout` and `freeze` are found before anything is written."""

import pytest

from appset_bridge._fleet.spec.rollout import seconds_in
from support.fleets import addon, cluster

CLUSTERS = [cluster("a", ring="canary"), cluster("b", ring="prod"), cluster("c", ring="prod")]
CANARY = {"name": "canary", "select": "ring=canary"}


def rolling(**rollout):
    return {"addons": {"dns": addon(rollout=rollout)}}


def wave(**fields):
    return rolling(waves=[{"name": "all", **fields}])


def depending(**graph):
    return {"addons": {name: addon(dependsOn=needs) for name, needs in graph.items()}}


ERRORS = {
    "cycle": (depending(x=["y"], y=["z"], z=["x"]), "[cycle]", "x -> y -> z -> x"),
    "depends on itself": (depending(x=["x"]), "[cycle] at addons.x.dependsOn", "x -> x"),
    "unknown add-on": (depending(x=["bsae"], base=[]), "[unknown-addon]", 'mean "base"?'),
    "dependency lacks a cluster": (
        {"addons": {"x": addon(dependsOn="y"), "y": addon(select="ring=canary")}},
        "[missing-dependency] at addons.x.dependsOn",
        "(clusters b, c)",
    ),
    "cluster in no wave": (rolling(waves=[CANARY]), "[no-wave]", "(clusters b, c)"),
    "unknown until": (
        rolling(waves=[CANARY, {"name": "prod"}], until="canry"),
        "[unknown-wave] at addons.dns.rollout.until",
        'mean "canary"?',
    ),
    "same name": (rolling(waves=[CANARY, {"name": "canary"}]), "[duplicate]", "waves[1].name"),
    "the rest first": (rolling(waves=[{"name": "prod"}, CANARY]), "[wave-order]", "put it last"),
    "null selector": (wave(select="${{ none }}"), "[type]", "stand for every cluster"),
    "bad selector": (wave(select="a in"), "[selector]", "waves[0].select"),
    "no unit": (wave(soak=10), "[duration]", "such as 90s"),
    "negative soak": (wave(soak="-1m"), "[duration]", "waves[0].soak"),
    "empty batch": (wave(batch=0), "[amount]", "from 1 up"),
    "over a hundred": (wave(maxFailures="150%"), "[amount]", "from 0 up"),
    "no time": (rolling(timeout="0s"), "[duration]", "rollout.timeout"),
    "unknown choice": (rolling(onFailure="undo"), "[choice]", "'halt' or 'rollback'"),
    "misspelt key": (wave(sook="1m"), "[unknown-key]", 'mean "soak"?'),
    "rollout: true": ({"addons": {"x": addon(rollout=True)}}, "[type]", "must be a map"),
    "in an override": (
        {"addons": {"x": addon(overrides=[{"clusters": ["a"], "rollout": {}}])}},
        "[unknown-key]",
        "overrides[0].rollout",
    ),
    "wait": ({"wait": "soon"}, "[duration] at wait", "such as 90s"),
    "freeze is no list": ({"freeze": {"clusters": ["a"]}}, "[type] at freeze", "a list"),
    "freeze of null": ({"freeze": [{"clusters": "${{ none }}"}]}, "[type]", "freeze[0].clusters"),
}


@pytest.mark.parametrize(("fleet", "code", "detail"), ERRORS.values(), ids=ERRORS)
def test_one_mistake_gives_one_error(workspace, fleet, code, detail):
    workspace.write({"clusters": CLUSTERS, **fleet})
    done = workspace.run("apps")
    assert done.code == 1
    assert f"error{code}" in done.stderr
    assert detail in done.stderr
    assert "1 error." in done.stderr


def test_every_cycle_is_reported_in_one_run(workspace):
    workspace.write({"clusters": CLUSTERS, **depending(p=["q"], q=["p"], x=["y"], y=["x"])})
    assert workspace.run("apps").stderr.count("error[cycle]") == 2


def test_a_freeze_that_matches_nothing_is_a_warning(workspace):
    freeze = [{"clusters": ["d"], "addons": ["dsn"]}]
    workspace.write({"clusters": CLUSTERS, "addons": {"dns": addon()}, "freeze": freeze})
    warnings = workspace.run("apps").ok().stderr
    assert '"d" matches no cluster' in warnings
    assert '"dsn" matches no add-on' in warnings


NAMED = [cluster("prod-eu", ring="canary"), cluster("prod-us", ring="stable")]
TYPOS = {
    "cluster": ({"clusters": ["prod-ue"]}, "prod-eu"),
    "one of several clusters": ({"clusters": ["prod-us", "prod_eu"]}, "prod-eu"),
    "glob": ({"clusters": ["prdo-*"]}, "prod-*"),
    "key": ({"select": "rnig=canary"}, "ring"),
    "value": ({"select": "ring in (stable, canry)"}, "ring=canary"),
    "negated value": ({"select": "ring!=stabel"}, "ring=stable"),
}


@pytest.mark.parametrize(("choice", "meant"), TYPOS.values(), ids=TYPOS)
@pytest.mark.parametrize("place", ["freeze", "wave"])
def test_an_evident_typo_stops_unless_it_is_overruled(workspace, place, choice, meant):
    waves = [{"name": "first", **choice}, {"name": "rest"}]
    keys = rolling(waves=waves) if place == "wave" else rolling() | {"freeze": [choice]}
    workspace.write({"clusters": NAMED, **keys})
    done = workspace.run("apps")
    assert (done.code, "error[no-match]" in done.stderr) == (1, True)
    assert f'write "{meant}"' in done.stderr
    workspace.write({"clusters": NAMED, "ignoreWarnings": ["no-match"], **keys})
    workspace.run("apps").ok()


@pytest.mark.parametrize(
    "choice",
    [{"clusters": ["prod-ap", "dev-*", "prod-eu2"]}, {"select": "ring=edge"}, {"clusters": []}],
)
def test_a_name_that_may_be_another_stacks_is_a_warning(workspace, choice):
    workspace.write({"clusters": NAMED, "freeze": [choice], **rolling()})
    assert "warning[" in workspace.run("apps").ok().stderr


def test_a_misspelt_addon_stops_where_the_freeze_has_clusters(workspace):
    workspace.write({"clusters": NAMED, "freeze": [{"addons": ["dsn"]}], **rolling()})
    assert 'write "dns"' in workspace.run("apps").stderr


def test_a_name_that_another_stack_has_is_no_typo(workspace):
    named = {"name": "${{ 'prd-eu' if stack == 'prod' else 'pre-eu' }}", "server": "https://a.test"}
    freeze = [{"clusters": ["prd-eu"]}, {"clusters": ["pre-ue"]}]
    workspace.write({"clusters": [named], "freeze": freeze[:1], **rolling()})
    for stack in ("dev", "prod"):
        (workspace.directory / f"Pulumi.{stack}.yaml").write_text("config: {}\n")
    workspace.run("apps", "-s", "dev").ok()
    workspace.write({"clusters": [named], "freeze": freeze, **rolling()})
    assert workspace.run("apps", "-s", "dev").stderr.count("error[no-match]") == 1


def test_an_addon_that_the_first_wave_lacks_gets_a_warning(workspace):
    defaults = {"rollout": {"waves": [CANARY, {"name": "rest"}]}}
    addons = {"dns": addon(), "shop": addon(select="ring=prod")}
    workspace.write({"clusters": CLUSTERS, "defaults": defaults, "addons": addons})
    assert "no cluster of wave canary has shop," in workspace.run("apps").ok().stderr


def test_addons_that_all_depend_on_each_other_give_few_errors(workspace):
    names = [f"a{n}" for n in range(200)]
    graph = {name: [each for each in names if each != name] for name in names}
    workspace.write({"clusters": CLUSTERS, **depending(**graph)})
    assert workspace.run("apps").stderr.count("error[cycle]") == 5


@pytest.mark.parametrize(("text", "hours"), [("1d", 24), ("2d12h", 60), ("0.5d", 12), ("90m", 1.5)])
def test_days_are_a_unit(text, hours):
    assert seconds_in(text) == hours * 3600
