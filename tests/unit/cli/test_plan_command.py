"""What `plan` compares, what it prints around the changes, and its exit codes."""

import json
import sys

import pytest

from support.fleets import addon, appset, cluster, state
from support.plans import changes_of, commit, git

PROJECT = {"Pulumi.yaml": "name: demo\nruntime: python\n"}
ONE_SET = " ApplicationSets: 1 to change."


def fleet(*names, **fields):
    clusters = [cluster(name) for name in names or ["eu"]]
    return {"clusters": clusters, "addons": {"dns": addon(**fields)}}


@pytest.mark.parametrize(
    ("after", "plain", "detailed", "headline"),
    [
        pytest.param(fleet("eu", "us"), 0, 0, "No changes. Applications: 2 unchanged.", id="none"),
        pytest.param(
            fleet("eu", "us", "ap"),
            0,
            2,
            "Applications: 1 to create, 2 unchanged. Cluster Secrets: 1 to create." + ONE_SET,
            id="a change",
        ),
        pytest.param(
            fleet("eu"),
            3,
            3,
            "Applications: 1 to delete, 1 unchanged. Cluster Secrets: 1 to delete." + ONE_SET,
            id="the guard stops",
        ),
        pytest.param(
            fleet("eu") | {"allowDelete": ["dns-*"]},
            0,
            2,
            "Applications: 1 to delete, 1 unchanged. Cluster Secrets: 1 to delete."
            + ONE_SET
            + " Safety rules: 1 to change.",
            id="an allowed deletion",
        ),
        pytest.param(fleet("eu") | {"typo": 1}, 1, 1, "", id="bad input"),
    ],
)
def test_exit_codes(workspace, after, plain, detailed, headline):
    done = workspace.plan(fleet("eu", "us"), after)
    assert (done.code, done.stdout.split("\n")[0]) == (plain, headline)
    assert workspace.run("plan", "--base", "main", "--detailed-exitcode").code == detailed


def test_it_needs_something_to_compare_with(workspace):
    workspace.write(fleet())
    done = workspace.run("plan")
    assert done.code == 1
    assert "--base REF" in done.stderr


def test_it_works_below_the_root_in_a_git_hook(workspace, monkeypatch):
    workspace.write(fleet())
    commit(workspace.directory.parent)
    workspace.write(fleet(values={"a": 1}))
    monkeypatch.setenv("GIT_DIR", ".git")
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/index")
    assert "a: (absent) -> 1" in workspace.run("plan", "--base", "main").ok().stdout


def test_the_working_tree_and_the_index_stay_as_they_are(workspace):
    def snapshot():
        paths = (path for path in workspace.directory.rglob("*") if path.is_file())
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in paths}

    workspace.write(fleet())
    commit(workspace.directory)
    workspace.write(fleet(values={"a": 1}))
    git(workspace.directory, "add", ".")
    workspace.write(fleet(values={"a": 2}))
    before = snapshot()
    assert "a: (absent) -> 2" in workspace.run("plan", "--base", "main").ok().stdout
    assert snapshot() == before


@pytest.mark.parametrize(
    "before",
    [
        pytest.param({"README": ""}, id="no project"),
        pytest.param(PROJECT | {"Pulumi.dev.yaml": ""}, id="no fleet file"),
        pytest.param(PROJECT | {"fleet.yaml": fleet(values={"a": "${{ vars.a }}"})}, id="no stack"),
    ],
)
def test_a_base_without_the_stack_is_an_empty_fleet(workspace, before):
    after = PROJECT | {"Pulumi.dev.yaml": "config: {demo:vars: {a: 1}}", "fleet.yaml": fleet()}
    assert workspace.plan(before, after).ok().stdout.split("\n")[0] == (
        "Applications: 1 to create, 0 unchanged. Cluster Secrets: 1 to create. "
        "ApplicationSets: 1 to create."
    )


def test_a_fault_on_both_sides_is_reported_as_the_working_trees(workspace):
    done = workspace.plan(fleet(values={"a": "${{ nope }}"}), {})
    assert done.code == 1
    assert "--base" not in done.stderr


def test_another_namespace_for_argo_cd_stops(workspace):
    done = workspace.plan(fleet(), fleet() | {"namespace": "other"}, "--detailed-exitcode")
    assert done.code == 3
    assert 'in namespace "argocd", and a move would delete them' in done.stdout


def test_a_set_that_is_not_predicted_is_never_no_changes(workspace):
    files = fleet() | {
        "applicationSets": [appset("p", {"plugin": {"configMapRef": {"name": "x"}}})]
    }
    done = workspace.plan(files, {}, "--detailed-exitcode").ok()
    assert done.stdout.startswith(
        "Applications: 1 unchanged.\nIncomplete: ApplicationSet p is not predicted ("
    )


def test_a_secret_that_cannot_be_decrypted_is_not_compared(workspace):
    def stack(text):
        return {"Pulumi.dev.yaml": {"config": {"demo:secrets": {"key": {"secure": text}}}}}

    uses = fleet(
        inlineSensitive=True,
        values={"key": "${{ secrets.key }}"},
        secrets={"s": {"key": "${{ secrets.key }}"}},
        restartOnRotation=True,
    )
    before = PROJECT | stack("v1:eA==:eA==") | {"fleet.yaml": uses}
    done = workspace.plan(before, stack("v1:eA==:eA=="), "--detailed-exitcode").ok()
    assert done.stdout.startswith(
        "No changes in what was compared. Applications: 1 unchanged.\nNot compared: secrets.key"
    )


def test_a_git_generator_sees_the_files_of_the_pull_request(workspace):
    url = "https://git.test/infra.git"
    generator = {"git": {"repoURL": url, "revision": "live", "directories": [{"path": "apps/*"}]}}
    destination = {"server": "https://eu.test", "namespace": "x"}
    sets = [appset("dirs", generator, app="{{ .path.basename }}", destination=destination)]
    workspace.write({"fleet.yaml": fleet() | {"applicationSets": sets}, "apps/one/a.yaml": ""})
    commit(workspace.directory)
    git(workspace.directory, "remote", "add", "origin", url)
    git(workspace.directory, "branch", "live")
    workspace.write({"apps/two/a.yaml": ""})
    assert changes_of(workspace.run("plan", "--base", "live").ok().stdout) == [
        "+ Application two: the files that its Git generator reads changed"
    ]


def test_one_change_on_eighty_clusters_is_printed_once(workspace):
    names = [f"c{number}" for number in range(80)]
    before = fleet(*names, values={"host": "${{ cluster.name }}.a.test"})
    own = [{"clusters": ["c7"], "values": {"x": 1}}]
    after = fleet(*names, values={"host": "${{ cluster.name }}.b.test"}, overrides=own)
    lines = changes_of(workspace.plan(before, after).ok().stdout)
    assert [line.partition(": fleet.yaml")[0] for line in lines] == [
        "~ 80 Applications (dns-c0, dns-c1, dns-c10, dns-c11 and 76 more)",
        '    spec.source.helm.values.host: "<cluster>.a.test" -> "<cluster>.b.test"',
        "~ Application dns-c7",
        "    spec.source.helm.values.x: (absent) -> 1",
    ]


def test_every_deleted_name_is_printed(workspace):
    names = [f"c{number}" for number in range(80)]
    done = workspace.plan(fleet(*names), fleet(*names) | {"addons": {}})
    head, *rest = changes_of(done.stdout)
    assert head.startswith("- 80 Applications: DELETED with their workloads; add-on dns is removed")
    assert set("".join(rest[:-1]).replace(",", "").split()) == {f"dns-{name}" for name in names}


SECRET, OPEN = "${{ sources.s.outputs.key }}", "${{ sources.s.outputs.key | nonsensitive }}"


@pytest.mark.parametrize("swapped", [False, True], ids=["on", "off"])
@pytest.mark.parametrize(
    ("plain", "marked"),
    [
        pytest.param({"key": "CANARY-old"}, {"key": SECRET}, id="one path"),
        pytest.param({"key": OPEN}, {"key": SECRET}, id="one value"),
        pytest.param({"key": {"a": ["CANARY-old"]}}, {"key": SECRET}, id="a map and a leaf"),
        pytest.param({"auth": "key=CANARY-old"}, {"auth": {"key": SECRET}}, id="text and a map"),
        pytest.param({"url": f"db://{OPEN}@h"}, {"key": SECRET}, id="another key"),
        pytest.param({"args": ["a", OPEN, "b"]}, {"args": [SECRET]}, id="a shifted list"),
    ],
)
def test_what_is_sensitive_on_one_side_is_masked_on_both(workspace, plain, marked, swapped):
    source = {"sources": {"s": {"terraform": "s.tfstate"}}}
    sides = [fleet(values=plain) | source, fleet(values=marked, inlineSensitive=True) | source]
    workspace.write({"s.tfstate": state(key="CANARY-key", sensitive=["key"])})
    done = workspace.plan(*(reversed(sides) if swapped else sides)).ok()
    assert f"inlineSensitive is turned {'off' if swapped else 'on'}" in done.stdout
    for output in ("text", "json", "markdown"):
        assert "CANARY" not in workspace.run("plan", "--base", "main", "-o", output).ok().output


def test_a_value_that_moves_into_a_secret_is_masked(workspace):
    after = fleet(values={"existingSecret": "db"}, secrets={"db": {"key": "CANARY-key"}})
    text = workspace.plan(fleet(values={"url": "db://CANARY-key@h"}), after).ok().stdout
    assert "values.url: (sensitive, removed)" in text
    assert 'values.existingSecret: (absent) -> "db"' in text


def test_json_is_alone_on_stdout(workspace):
    done = workspace.plan(fleet("eu", "us", values={"a": 1}), fleet(values={"a": "1"}), "-ojson")
    plan = json.loads(done.stdout)
    assert done.code == 3
    assert "allowDelete: [dns-us]" in done.stderr
    assert [stop["code"] for stop in plan["stops"]] == ["removal"]
    changed, deleted = plan["applications"]
    assert (deleted["action"], deleted["allowed"]) == ("delete", False)
    assert [(f["path"], f["before"], f["after"]) for f in changed["fields"]] == [
        ("spec.source.helm.values.a", 1, "1")
    ]


@pytest.mark.parametrize(
    ("terminal", "no_color", "coloured"),
    [
        pytest.param(True, "", True, id="a terminal"),
        pytest.param(True, "1", False, id="NO_COLOR"),
        pytest.param(False, "", False, id="a pipe"),
    ],
)
def test_colour(workspace, monkeypatch, terminal, no_color, coloured):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
    monkeypatch.setenv("NO_COLOR", no_color)
    monkeypatch.setenv("TERM", "xterm")
    done = workspace.plan(fleet(), fleet(values={"\x1b[2J": "\x1b[2J\u202e"})).ok()
    assert ("\x1b[33m~ Application" in done.stdout) is coloured
    assert '["\\u001b[2J"]: (absent) -> "\\u001b[2J\\u202e"' in done.stdout
