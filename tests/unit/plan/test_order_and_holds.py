"""What a plan says about the order of a run and about what is held."""

import pytest

from appset_bridge._fleet.spec.fleet import FleetSpec
from appset_bridge._plan.comparison import compare
from appset_bridge._plan.deployed import deployed_from
from appset_bridge._plan.schedule.phases import Phase
from appset_bridge._project.project import Project
from appset_bridge._pulumi.components.spelling import spelt_as_in_files
from support.fleets import CHART, addon, cluster
from support.pages import blocks

CLUSTERS = [cluster("a", ring="canary"), *(cluster(name, ring="prod") for name in "bcde")]
WAVES = [
    {"name": "canary", "select": "ring=canary", "soak": "90s"},
    {"name": "prod", "batch": "50%", "maxFailures": 1},
]


def fleet(version="1.0.0", clusters=CLUSTERS, until=None, addons=("base", "mesh"), **keys):
    chart = CHART | {"version": version}
    every = {"base": addon(chart=chart), "mesh": addon(chart=chart, dependsOn=["base"])}
    return {
        "clusters": clusters,
        "defaults": {"rollout": {"waves": WAVES, "until": until}},
        "addons": {name: every[name] for name in addons},
        **keys,
    }


def section(text, title):
    return text[text.index(title) :].split("\n\n")[0].strip().split("\n")


def planned(workspace, before, after):
    return workspace.plan(before, after, "-o", "json").ok().json()


def changed(plan):
    return sorted(each["name"] for each in plan["applications"])


def test_text_json_and_markdown_show_the_order(workspace):
    steps = [
        "    wave canary: a; soak for 1m30s",
        "    wave prod: b, c, d, e, 2 at a time; go on past 1 failure",
        "    stop at a failure, or when a step is not ready after 10m",
    ]
    assert section(workspace.plan(fleet(), fleet("2.0.0")).ok().stdout, "Order") == [
        "Order for base:",
        *steps,
        "Order for mesh:",
        "    on each cluster, first wait for base",
        *steps,
    ]
    order = workspace.run("plan", "--base", "main", "-o", "json").json()["order"]
    assert [(each["addon"], each["dependsOn"]) for each in order] == [
        ("base", []),
        ("mesh", ["base"]),
    ]
    assert [wave["batches"] for wave in order[0]["waves"]] == [[["a"]], [["b", "c"], ["d", "e"]]]
    markdown = workspace.run("plan", "--base", "main", "-o", "markdown").stdout
    diagram = section(markdown, "```mermaid")
    assert '    step0_0["canary<br>a<br>soak 1m30s"]' in diagram
    assert {"    step1_0 --> step1_1", "  addon0 -->|ready on each cluster| addon1"} <= set(diagram)


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ('"]\n```<b>', "#34;#93; #96;#96;#96;#60;b#62;"),
        ("1. canary", "1#46; canary"),
        ("- rest", "- rest"),
        ("$$a", "#36;#8203;#36;#8203;a"),
        ("fa:fa-car", "fa#58;#8203;fa-car"),
        ("direction TB", "direction#8203; TB"),
    ],
)
def test_a_wave_name_stays_text_in_the_diagram(workspace, name, label):
    after = fleet("2.0.0")
    after["defaults"]["rollout"]["waves"] = [WAVES[0], {"name": name}]
    markdown = workspace.plan(fleet(), after, "-o", "markdown").ok().stdout
    assert f'["<div>{label}<br>4 clusters</div>"]' in markdown


def test_a_fleet_that_only_waits_gets_no_diagram(workspace):
    before = {"clusters": CLUSTERS, "wait": "2m", "addons": {"dns": addon()}}
    after = before | {"addons": {"dns": addon(values={"x": 1})}}
    markdown = workspace.plan(before, after, "-o", "markdown").ok().stdout
    assert "at once: a, b, c, d, e" in markdown
    assert "not ready after 2m" in markdown
    assert "mermaid" not in markdown


def test_until_holds_later_waves_but_not_a_new_cluster(workspace):
    after = fleet("2.0.0", [*CLUSTERS, cluster("new", ring="prod")], until="canary")
    plan = planned(workspace, fleet(), after)
    assert changed(plan) == ["base-a", "base-new", "mesh-a", "mesh-new"]
    assert [each["atOnce"] for each in plan["order"]] == [["new"], ["new"]]
    assert {(each["cluster"], each["reason"]) for each in plan["held"]} == {
        (name, "wave prod comes after until: canary") for name in "bcde"
    }


def test_an_addon_that_is_new_to_a_cluster_waits_for_its_wave(workspace):
    plan = planned(workspace, fleet(addons=["base"]), fleet(until="canary"))
    assert changed(plan) == ["mesh-a"]
    assert {each["action"] for each in plan["held"]} == {"create"}


def test_lifting_a_hold_counts_as_a_change(workspace):
    done = workspace.plan(fleet(until="canary"), fleet(until="prod"), "--detailed-exitcode")
    assert done.code == 2
    assert section(done.stdout, "No longer held")[1] == "    base on b, c, d, e"


def test_a_freeze_holds_a_change_and_what_depends_on_it(workspace):
    freeze = [{"clusters": ["c"], "addons": ["base"], "reason": "INC-42"}]
    text = workspace.plan(fleet(), fleet("2.0.0", freeze=freeze)).ok().stdout
    assert text.startswith("Applications: 8 to change, 2 unchanged, 2 held.")
    assert section(text, "Held")[1:] == [
        "    base-c: not changed (frozen: INC-42; lifted by removing it from freeze)",
        "    mesh-c: not changed (it depends on base, which is held; lifted by lifting the hold"
        " of base)",
    ]


def test_a_freeze_holds_a_removal_and_what_the_addon_depends_on(workspace):
    after = fleet(
        addons=[], allowDelete=["*"], freeze=[{"select": "ring=canary", "addons": "mesh"}]
    )
    plan = planned(workspace, fleet(), after)
    assert changed(plan) == [f"{name}-{on}" for name in ("base", "mesh") for on in "bcde"]
    assert [(each["application"], each["reason"]) for each in plan["held"]] == [
        ("base-a", "mesh is held, and depends on it"),
        ("mesh-a", "frozen"),
    ]
    assert {each["action"] for each in plan["applicationSets"]} == {"change"}
    assert plan["removalOrder"] == [["mesh"], ["base"]]


def test_a_freeze_holds_secrets_but_not_credentials(workspace):
    def with_secrets(token, **secrets):
        clusters = [each | {"config": {"bearerToken": token}} for each in CLUSTERS[:2]]
        addons = {"dns": addon(secrets={name: {"key": text} for name, text in secrets.items()})}
        return {"clusters": clusters, "addons": addons, "freeze": [{"clusters": "b"}]}

    after = with_secrets("new", rotated="2", added="1") | {"allowDelete": ["Secret/*"]}
    plan = planned(workspace, with_secrets("old", rotated="1", dropped="1"), after)
    assert [each["cluster"] for each in plan["clusterSecrets"]] == ["a", "b"]
    assert [each["cluster"] for each in plan["destinationSecrets"]] == ["a"] * 3


@pytest.mark.parametrize(
    ("clusters", "cause"),
    [
        (CLUSTERS[:-1], "would be removed"),
        ([*CLUSTERS[:-1], CLUSTERS[-1] | {"server": "https://moved.test"}], "a new address"),
    ],
)
def test_a_frozen_cluster_cannot_leave_or_move(workspace, clusters, cause):
    after = fleet(clusters=clusters, allowDelete=["*"], freeze=[{"select": "ring=prod"}])
    done = workspace.plan(fleet(), after)
    assert done.code == 3
    assert "error[frozen] at freeze[0]" in done.stdout
    assert cause in done.stdout


def test_a_frozen_canary_vouches_for_nothing(workspace):
    after = fleet("2.0.0", freeze=[{"clusters": "a"}])
    plan = planned(workspace, fleet(), after)
    reasons = {each["application"]: each["reason"] for each in plan["held"]}
    assert (changed(plan), reasons["base-b"]) == (
        [],
        "a change to version is not proven by wave canary",
    )
    plan = planned(workspace, fleet(), after | {"allowUnproven": ["base", "mesh"]})
    assert changed(plan) == [f"{name}-{on}" for name in ("base", "mesh") for on in "bcde"]


def test_a_frozen_canary_does_not_hold_what_only_later_waves_get(workspace):
    after = fleet(freeze=[{"clusters": "a"}])
    after["addons"]["base"]["overrides"] = [{"clusters": "b", "values": {"replicas": 3}}]
    assert changed(planned(workspace, fleet(), after)) == ["base-b"]


def test_an_addon_changes_or_drops_the_defaults(workspace):
    def versioned(version):
        chart = CHART | {"version": version}
        addons = {
            "cni": addon(chart=chart, rollout=False),
            "dns": addon(chart=chart, rollout={"timeout": "1m", "onFailure": "rollback"}),
            "free": addon(chart=chart, rollout=False, dependsOn=[]),
        }
        defaults = {"rollout": {"waves": WAVES}, "dependsOn": ["cni"]}
        return {"clusters": CLUSTERS, "defaults": defaults, "addons": addons}

    cni, dns = planned(workspace, versioned("1.0.0"), versioned("2.0.0"))["order"]
    assert (cni["addon"], cni["dependsOn"], cni["waves"]) == ("cni", [], [])
    assert (dns["dependsOn"], dns["timeoutSeconds"], dns["onFailure"]) == (["cni"], 60, "rollback")
    assert len(dns["waves"]) == 2


def test_every_instance_on_a_cluster_changes_in_one_step(workspace):
    def bundle(version):
        shop = addon(chart=CHART | {"version": version}, forEach={"x": 1, "y": 2})
        workspace.write(fleet() | {"addons": {"shop": shop}})
        return Project.open(workspace.directory, None).bundle()

    comparison = compare(deployed_from(bundle("1.0.0"), None), bundle("2.0.0"), None)
    order = comparison.delivery.orders["shop"]
    assert order.installations["a"].changed == ("shop-x-a", "shop-y-a")
    assert order.waves[1].batches == [["b", "c"], ["d", "e"]]
    phases = [stage.phase for stage in comparison.schedule().stages]
    assert phases[-3:] == [Phase.ROLLOUT, Phase.ROLLED_OUT_ADDONS, Phase.END]


def test_under_wait_an_entry_goes_only_when_the_rest_is_ready(workspace):
    def bundle(**keys):
        workspace.write({"clusters": CLUSTERS, "wait": True, "addons": {"dns": addon(**keys)}})
        return Project.open(workspace.directory, None).bundle()

    deployed = deployed_from(bundle(), None)
    assert not compare(deployed, bundle(values={"x": 1}), None).delivery.staged
    assert compare(deployed, bundle(values={"x": 1}, exclude="e"), None).delivery.staged == {"dns"}


def test_python_spellings_reach_the_waves():
    wave = {"name": "all", "max_failures": 1}
    given = {"depends_on": ["base"], "rollout": {"on_failure": "rollback", "waves": [wave]}}
    assert spelt_as_in_files({"addons": {"mesh": given}}, FleetSpec)["addons"]["mesh"] == {
        "dependsOn": ["base"],
        "rollout": {"onFailure": "rollback", "waves": [{"name": "all", "maxFailures": 1}]},
    }


def test_the_manual_shows_the_order_of_its_example(workspace):
    example = blocks("docs/rollouts.md", "yaml")[0]
    text = workspace.plan(example, example.replace("1.27.1", "1.28.0")).ok().stdout
    assert blocks("docs/rollouts.md", "text")[-1] in text
