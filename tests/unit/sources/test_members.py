"""A source's members: `forEach`, stars, what is left out, and which of them the fleet uses."""

import threading

import pytest

from appset_bridge._core.marks import Unknown
from appset_bridge._sources import states, terragrunt
from support.fleets import addon
from support.states import instance, load, raw_state, resource, write

DESTROYED = raw_state({})
HALF_APPLIED = raw_state({"vpc": "vpc-1"})
CUT_OFF = raw_state()[:40]


def eks(name, **more):
    return raw_state({"endpoint": f"https://{name}.example.com", "note": "x"} | more)


def estate(cluster=None, source=None, **keys):
    """Two accounts with three clusters. An entry of ``keys`` with a slash is a file."""
    files = {f"{key}.tfstate": eks(key.replace("/", "-")) for key in ("a/eu", "a/us", "b/eu")}
    eks_source = {"forEach": ["a", "b"], "terraform": "${{ each.key }}/*.tfstate"}
    entry = {
        "forEach": "${{ sources.eks }}",
        "name": "${{ each.key | replace('/', '-') }}",
        "server": "${{ each.value.outputs.endpoint }}",
    }
    fleet = {
        "sources": {"eks": eks_source | (source or {})},
        "clusters": [entry | (cluster or {})],
        "addons": {"dns": addon()},
        "externalApplicationSets": [],
    }
    files |= {key: keys.pop(key) for key in list(keys) if "/" in key}
    return files | {"fleet.yaml": fleet | keys}


def clusters_of(workspace, files):
    workspace.write(files)
    done = workspace.run("clusters", "-o", "json").ok()
    return [each["name"] for each in done.json()], done.stderr


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (DESTROYED, "destroyed, or never applied"),
        (b"", "empty"),
        (HALF_APPLIED, "without endpoint"),
    ],
)
def test_a_member_that_is_not_there_is_left_out_and_named(workspace, content, why):
    files = estate(source={"requires": ["endpoint"]}, **{"b/new.tfstate": content})
    names, said = clusters_of(workspace, files)
    assert names == ["a-eu", "a-us", "b-eu"]
    assert f"b/new: {why}" in said


@pytest.mark.parametrize(
    "change",
    [
        {"a/us.tfstate": DESTROYED},
        {"a/us.tfstate": None},
        {"a/us.tfstate": HALF_APPLIED, "source": {"requires": ["endpoint"]}},
        {"source": {"exclude": ["a/us"]}},
        {"source": {"forEach": ["b"]}},
    ],
    ids=["destroyed", "deleted", "half applied", "excluded", "its account dropped"],
)
@pytest.mark.parametrize(
    "server", ["${{ each.value.outputs.endpoint }}", "https://x/${{ each.key }}"]
)
def test_leaving_a_member_out_never_removes_its_cluster(workspace, change, server):
    after = estate({"server": server}, allowDelete=["*"], **change)
    done = workspace.plan(estate({"server": server}), after)
    assert (done.code, "error[lost-state]" in done.output) == (3, True), done.output


FILTERS = {
    "where": {"where": "${{ each.key != 'a/us' }}"},
    "where on an output": {"where": "${{ 'a-us' not in each.value.outputs.endpoint }}"},
    "filtered": {"forEach": "${{ dict(sources.eks | items | rejectattr('0', 'eq', 'a/us')) }}"},
}


@pytest.mark.parametrize("retiring", FILTERS.values(), ids=FILTERS)
def test_a_retired_member_may_be_destroyed_and_an_unread_output_emptied(workspace, retiring):
    assert workspace.plan(estate(), estate(retiring, allowDelete=["*-a-us"])).ok()
    changes = {"a/us.tfstate": DESTROYED, "a/eu.tfstate": eks("a-eu", note="")}
    workspace.plan(estate(retiring), estate(retiring, **changes)).ok()


@pytest.mark.parametrize("retiring", FILTERS.values(), ids=FILTERS)
def test_what_a_kept_member_gives_is_still_guarded(workspace, retiring):
    entry = retiring | {"info": {"note": "${{ each.value.outputs.note }}"}}
    done = workspace.plan(estate(entry), estate(entry, **{"a/eu.tfstate": eks("a-eu", note="")}))
    assert 'sources.eks["a/eu"].outputs.note is now ""' in done.output


def test_a_half_applied_member_gives_one_error_that_names_it(workspace):
    entry = {"info": {"note": "${{ each.value.outputs.note }}"}}
    workspace.write(estate(entry, **{"b/new.tfstate": HALF_APPLIED}))
    said = workspace.run("clusters").output
    assert 'state "eks/b/new" has no output endpoint, note' in said
    assert "requires: [endpoint, note]" in said and "1 error." in said


@pytest.mark.parametrize("pattern", ["b/*", "b", "*/bad"])
def test_what_is_excluded_is_never_read(workspace, pattern):
    files = estate(source={"exclude": [pattern]}, **{"b/bad.tfstate": CUT_OFF})
    names, said = clusters_of(workspace, files)
    assert (names[:2], said) == (["a-eu", "a-us"], "")


def test_an_account_without_states_is_no_error_unless_all_are(workspace):
    assert len(clusters_of(workspace, estate(source={"forEach": ["a", "new"]}))[0]) == 2
    workspace.write(estate(source={"forEach": ["typo", "new"]}))
    assert "error[glob-no-match]" in workspace.run("clusters").output


@pytest.mark.parametrize(
    ("cluster", "source", "code"),
    [
        ({"where": "${{ each.key }}"}, {}, "type"),
        ({"where": "${{ none }}"}, {}, "type"),
        ({"where": "${{ each.typo }}"}, {}, "unknown-key"),
        ({}, {"forEach": "a"}, "type"),
        ({}, {"forEach": ["a", "a"]}, "duplicate"),
        ({}, {"requires": ["${{ each.key }}"]}, "unknown-name"),
        ({}, {"onUnreadable": "skip"}, "choice"),
        ({}, {"workspace": "**"}, "name"),
    ],
)
def test_bad_input(workspace, cluster, source, code):
    workspace.write(estate(cluster, source))
    done = workspace.run("clusters")
    assert (done.code, f"error[{code}]" in done.output) == (1, True), done.output


def test_an_unreadable_member_fails_the_source_or_is_unknown(tmp_path):
    write(tmp_path, {"good.tfstate": raw_state(), "bad.tfstate": CUT_OFF})
    assert load("*.tfstate", tmp_path).error.code == "state-truncated"
    held = load({"terraform": "*.tfstate", "onUnreadable": "hold"}, tmp_path)
    assert held.value["bad"] == Unknown("sources.s.bad", pending=False)
    assert held.value["good"]["outputs"]["where"] == "default"
    assert held.warnings == ["source-held"]


def test_a_single_state_is_never_left_out(tmp_path):
    write(tmp_path, {"gone": DESTROYED, "half": HALF_APPLIED})
    assert (
        load({"terraform": "gone", "onUnreadable": "hold"}, tmp_path).error.code
        == "state-destroyed"
    )
    assert (
        load({"terraform": "half", "requires": "endpoint"}, tmp_path).error.code == "source-empty"
    )


@pytest.mark.parametrize(
    ("address", "workspace", "keys"),
    [("eu", "*", ["default", "prod-a", "test"]), ("*", "prod-*", ["eu/a", "us/b"])],
)
def test_workspaces_of_local_directories(tmp_path, address, workspace, keys):
    folders = (
        "eu",
        "eu/terraform.tfstate.d/prod-a",
        "eu/terraform.tfstate.d/test",
        "us/terraform.tfstate.d/prod-b",
    )
    write(tmp_path, {f"{folder}/terraform.tfstate": raw_state() for folder in folders})
    (tmp_path / "eu/terraform.tfstate.d/prod-new").mkdir()
    outcome = load({"terraform": address, "workspace": workspace}, tmp_path)
    assert (list(outcome.value), outcome.warnings) == (keys, ["left-out"])


def test_an_http_backend_cannot_list(web):
    assert load({"terraform": f"{web.url}/state", "workspace": "*"}).error.code == "address"
    assert web.requests == []


def test_resources_of_many_members_read_the_same_with_their_marks(tmp_path, monkeypatch):
    database = resource(
        "db.a", instance({"pad": "x" * 50_000, "password": "CANARY-1"}, ["password"])
    )
    write(tmp_path, {"one.tfstate": raw_state(resources=[database])})
    kept = dict(load("*.tfstate", tmp_path).value["one"]["resources"])
    monkeypatch.setattr(states, "_MOST_KEPT_PARSED", 0)
    assert dict(load("*.tfstate", tmp_path).value["one"]["resources"]) == kept
    assert repr(kept["db.a"]["password"]) == "(sensitive)"


def test_terragrunt_units_load_side_by_side(tmp_path, monkeypatch):
    together = threading.Barrier(4, timeout=60)

    def render(unit):
        together.wait()
        state = {"backend": "local", "config": {"path": str(unit / "state")}}
        return terragrunt.Configuration({"remote_state": state})

    monkeypatch.setattr(terragrunt, "render", render)
    for name in "abcd":
        write(
            tmp_path / name,
            {"terragrunt.hcl": ""} | ({"state": raw_state()} if name != "d" else {}),
        )
    outcome = load("*", tmp_path)
    assert (list(outcome.value), outcome.warnings) == (["a", "b", "c"], ["left-out"])


def test_the_states_are_counted(tmp_path):
    totals = []
    write(tmp_path, {"a.tfstate": raw_state(), "b.tfstate": raw_state()})
    load("*.tfstate", tmp_path, progress=lambda items, total: totals.append(total) or items)
    assert totals == [2]
