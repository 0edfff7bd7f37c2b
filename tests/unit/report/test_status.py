"""How `status` prints the versions and states of a fleet."""

from appset_bridge._applications.readiness import State
from appset_bridge._report.markdown import LIMIT
from appset_bridge._report.reasons import failure_blocks, reason_blocks
from appset_bridge._report.status import as_markdown, table
from appset_bridge._status.applications import Row
from support.fleets import addon, appset, cluster, selecting


def row(addon, cluster, state="ready", reason="", running="1.0", name=None):
    return Row(name or f"{addon}-{cluster}", addon, cluster, "1.0", running, State(state), reason)


def test_a_thousand_clusters_take_a_line_for_each_version_and_state():
    rows = [row("dns", f"c{n:03}") for n in range(1000)]
    rows += [row("web", f"c{n:03}") for n in range(6, 1000)]
    rows += [row("web", f"c00{n}", "failed", f"Pod c00{n}/web crashed", "0.9") for n in range(6)]
    assert table(rows, 120) == [
        ["ADDON", "RUNNING", "WANTED", "STATE", "CLUSTERS"],
        ["dns", "1.0", "1.0", "ready", "all 1,000"],
        ["web", "0.9", "1.0", "failed", "c000, c001, c002, c003 and 2 more"],
        ["web", "1.0", "1.0", "ready", "c006, c007, c008, c009 and 990 more"],
    ]
    [block] = reason_blocks(rows)
    assert block.head == "failed: web-c000, web-c001, web-c002, web-c003 and 2 more"
    assert block.body == ["    Pod <cluster>/web crashed"]


def test_a_cell_shows_the_worst_of_an_add_ons_instances():
    rows = [row("shop", "eu", name="a"), row("shop", "eu", "missing", "x", None, name="b")]
    assert table(rows, 80)[1] == ["shop", "none -> 1.0 MISSING (1 of 2)"]


def test_many_reasons_are_cut_and_users_text_stays_text():
    rows = [
        row(f"a{n}|`<b>", "eu", "failed", f"{n} ``` @someone \x1b[2J" + "x" * 900)
        for n in range(3000)
    ]
    assert reason_blocks(rows)[-1].head.startswith("… and the reasons of 2,970 more Applications")
    assert failure_blocks(rows)[-1].head.startswith("Failing: 2,995 more Applications")
    text = as_markdown(rows, "prod")
    assert len(text.encode()) < LIMIT
    assert "| `` a0\\|`<b> `` | `1.0 FAILED` |\n" in text
    assert "\n````text\n" in text
    assert "\x1b" not in text
    assert "left out to fit" in text


def test_a_multi_source_application_is_listed_by_its_chart_and_its_cluster(workspace):
    web = appset("web", selecting(env="prod"))
    spec = web["spec"]["template"]["spec"]
    values = {"repoURL": "https://git.test/values", "targetRevision": "main", "ref": "values"}
    spec["sources"] = [values, spec.pop("source")]
    workspace.write({"clusters": [cluster("eu", env="prod")], "applicationSets": [web]})
    listed = workspace.run("apps").ok().stdout.splitlines()[1]
    assert listed.split() == ["web-eu", "eu", "web", "web", "1.0.0"]
    workspace.write({"all.yaml": workspace.run("render").ok().stdout})
    listed = workspace.run("generate", "all.yaml", "-o", "text").ok().stdout.splitlines()[1]
    assert listed.split() == ["web-eu", "web", "default", "eu", "web", "web", "1.0.0"]


def test_the_incident_keys_reach_the_set_and_are_checked(workspace):
    rules = [{"jsonPointers": ["/spec/syncPolicy"]}]
    fleet = {"clusters": [cluster("eu")], "defaults": {"ignoreApplicationDifferences": rules}}
    addons = {"a": addon(preservedFields={"labels": ["x"]})}
    addons["b"] = addon(ignoreApplicationDifferences=[])
    plan = workspace.plan(
        fleet | {"addons": {"a": addon(), "b": addon()}}, fleet | {"addons": addons}
    )
    assert 'spec.preservedFields.labels[0]: (absent) -> "x"' in plan.ok().stdout
    rendered = workspace.run("render", "-o", "json").json()
    a, b = (each["spec"] for each in rendered if each["kind"] == "ApplicationSet")
    assert (a["ignoreApplicationDifferences"], a["preservedFields"]) == (rules, {"labels": ["x"]})
    assert "ignoreApplicationDifferences" not in b

    wrong = [{"jsonPointers": ["/syncPolicy"]}, {"name": "a-eu"}]
    workspace.write(fleet | {"addons": {"a": addon(ignoreApplicationDifferences=wrong)}})
    done = workspace.run("render")
    assert (done.code, done.stderr.count("error[ignored-field]")) == (1, 2)
