"""`renamedFrom`."""

import re

import pytest

from appset_bridge._project.project import Project
from support.two_stacks import with_addons

BODY = {"values": {"name": "${{ addon.name }}", "x": "${{ vars.x }}"}, "secrets": {"s": {"k": "v"}}}
RENAMED = {"new": BODY | {"renamedFrom": "old"}}


def fleet(addons, **more):
    return with_addons(addons, {"a": {"x": 1}}, **more)


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"forEach": ["p", "q"], "namespace": "${{ addon.name }}-${{ each.key }}"},
        {"applicationName": "${{ cluster.name }}-${{ addon.name }}"},
    ],
)
def test_a_rename_changes_no_object(workspace, keys):
    before = fleet({"old": BODY | keys, "user": {"dependsOn": ["old"]}})
    after = fleet({"new": RENAMED["new"] | keys, "user": {"dependsOn": ["new"]}})
    workspace.write(before)
    rendered = workspace.run("render").ok().stdout
    assert workspace.plan(before, after, "--detailed-exitcode", "--strict").code == 0
    assert workspace.run("render").ok().stdout == rendered


@pytest.mark.parametrize(
    "after",
    [
        pytest.param({"new": BODY}, id="the key is removed"),
        pytest.param({"new": BODY | {"renamedFrom": "odl"}}, id="misspelt"),
        pytest.param({"newer": BODY | {"renamedFrom": "new"}}, id="not the first name"),
        pytest.param(
            {"new": BODY | {"applicationName": "old-${{ cluster.name }}", "releaseName": "old"}},
            id="the same Applications in another set",
        ),
    ],
)
def test_the_guard_stops_what_would_lose_the_applications(workspace, after):
    done = workspace.plan(fleet(RENAMED), fleet(after))
    assert done.code == 3
    assert "old-one" in done.stdout


@pytest.mark.parametrize("named", ["old", "new", "ne*", "ol*"])
def test_a_freeze_holds_by_either_name(workspace, named):
    bumped = {"new": RENAMED["new"] | {"values": {"x": 2}}}
    before = fleet({"old": BODY}, freeze=[{"addons": ["old"]}])
    done = workspace.plan(before, fleet(bumped, freeze=[{"addons": [named]}]), "-o", "json").ok()
    assert done.json()["applications"] == []
    assert "frozen" in done.stdout
    assert "no-match" not in done.output
    assert "is lifted" not in workspace.run("plan", "--base", "main").stdout


def test_a_values_file_that_is_renamed_too_is_not_dropped_in_silence(workspace):
    files = {"valuesFiles": [{"path": "${{ addon.name }}.yaml", "optional": True}]}
    before = fleet({"old": {}}, defaults=files) | {"old.yaml": {"host": "db"}}
    after = fleet({"new": {"renamedFrom": "old"}}, defaults=files)
    done = workspace.plan(before, after | {"old.yaml": None, "new.yaml": {"host": "db"}})
    assert done.code == 1
    assert 'rename the file to "old.yaml"' in done.output
    workspace.write({"new.yaml": None, "old.yaml": {"host": "db"}})
    assert workspace.run("plan", "--base", "main", "--detailed-exitcode").code == 0


def test_the_commands_take_either_name(cli, tmp_path):
    files = with_addons(RENAMED, {"a": {"x": 1}, "b": {"x": 2}}, allowUnproven=["new"])
    for name in ("old", "new"):
        done = cli(files, "values", "-s", "a", name, "one", "-o", "json")
        assert done.ok().json() == {"name": "old", "x": 1}
        [found] = cli({}, "diff", "a", "b", name, "-o", "json").ok().json()["differences"]
        assert found["addon"] == "new"
    [given] = cli({}, "explain", "-s", "a", "one", "-o", "json").ok().json()["addons"]
    assert (given["addon"], given["application"]) == ("new", "old-one")
    assert cli({}, "uses", "-s", "a", "vars.x", "-o", "json").ok().json()[0]["addon"] == "new"
    bundle = Project.open(tmp_path, "a").bundle()
    assert list(bundle.addons) == list(bundle.allow_unproven) == ["old"]


@pytest.mark.parametrize(
    ("addons", "code"),
    [
        pytest.param(RENAMED | {"old": {}}, "duplicate", id="the old one is still there"),
        pytest.param(RENAMED | {"other": {"renamedFrom": "old"}}, "duplicate", id="twice"),
        pytest.param(
            {"a": {"renamedFrom": "b"}, "b": {"renamedFrom": "a"}}, "duplicate", id="swap"
        ),
        pytest.param({"new": {"renamedFrom": ["old"]}}, "type", id="a list"),
        pytest.param({"New One": {"renamedFrom": "old"}}, "name", id="the new name"),
        pytest.param({"new": {"renamedFrom": "${{ sources.x }}"}}, "unknown-name", id="a source"),
    ],
)
def test_mistakes(cli, addons, code):
    done = cli(fleet(addons), "apps")
    assert (done.code, set(re.findall(r"error\[(\S+)\]", done.stderr))) == (1, {code})
