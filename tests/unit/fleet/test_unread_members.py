"""`onUnreadable: hold`: what reads an unreadable member stays, and the rest goes on."""

import json

import pytest

from appset_bridge._core.marks import first_unknown
from appset_bridge._core.problems import BadInput
from appset_bridge._fleet.objects.record import Record
from appset_bridge._guard.verdict import guard
from appset_bridge._plan.comparison import compare
from appset_bridge._plan.deployed import deployed_from
from appset_bridge._project.last_deploy import last_deploy
from appset_bridge._project.project import Project
from support.fleets import addon, appset, selecting
from support.project import write_files
from support.states import raw_state

NET = "sources.net[cluster.name].outputs"
WAVES = {"waves": [{"name": "canary", "clusters": ["a"]}, {"name": "rest"}]}


def files(step, cluster=None, dns=None, **keys):
    """Clusters a, b and c, each with two states. ``step`` changes every Application and Secret."""
    entry = {
        "forEach": "${{ sources.eks }}",
        "name": "${{ each.key }}",
        "server": "${{ each.value.outputs.endpoint }}",
        "labels": {"step": str(step)},
        "config": {"bearerToken": "CANARY"},
    }
    every = {"values": {"step": step}, "secrets": {"login": {"password": f"CANARY-{step}"}}}
    fleet = {
        "sources": {
            name: {"terraform": f"{name}/*", "onUnreadable": "hold"} for name in ("eks", "net")
        },
        "clusters": [entry | (cluster or {})],
        "addons": {"dns": addon(**every | (dns or {})), "web": addon(values={"step": step})},
        "externalApplicationSets": [],
    }
    return {"fleet.yaml": fleet | keys}


@pytest.fixture
def change(tmp_path, monkeypatch):
    """Compare step 1 with step 2, in which one state is cut off."""

    def compared(broken, **keys):
        for name in "abc":
            outputs = {"endpoint": f"https://{name}.test", "name": name, "teams": ["red"]}
            write_files(tmp_path, {f"{each}/{name}": raw_state(outputs) for each in ("eks", "net")})
        write_files(tmp_path, files(1, **keys))
        base = Project.open(tmp_path, None).bundle()
        deployed = deployed_from(base, None, base)
        write_files(tmp_path, files(2, **keys) | {broken: raw_state()[:40]})
        monkeypatch.setattr(Project, "last_deploy", lambda *_: last_deploy(deployed))
        comparison = compare(deployed, Project.open(tmp_path, None).bundle(), None)
        bundle = comparison.bundle
        assert not guard(comparison).stops and not bundle.undecided_parts
        assert first_unknown([item.manifest for item in bundle.objects.values()]) is None
        assert [each.code for each in bundle.unread.failures] == ["state-truncated"]
        return comparison

    return compared


def changed(comparison):
    return {each.name for each in comparison.changes}


@pytest.mark.parametrize(
    "cluster",
    [
        pytest.param({}, id="its name is known"),
        pytest.param({"name": "${{ each.value.outputs.name }}"}, id="its name is unknown"),
        pytest.param({"where": "${{ each.value.outputs.name != '' }}"}, id="where is unknown"),
    ],
)
def test_a_cluster_stays_with_all_that_it_has(change, cluster):
    comparison = change("eks/b", cluster=cluster)
    assert changed(comparison) == {"dns-a", "dns-c", "web-a", "web-c"}
    assert "Secret/cluster-b" not in comparison.transition.changes
    assert "Secret/cluster-a" in comparison.transition.changes
    assert set(comparison.bundle.held_secrets) == {"b/dns/login"}
    assert not comparison.dropped_secrets

    earlier = comparison.deployed.record
    record = Record.of(comparison.bundle, earlier)
    assert (record.states, record.filled, record.secrets) == (
        earlier.states,
        earlier.filled,
        earlier.secrets,
    )


@pytest.mark.parametrize(
    "dns",
    [
        pytest.param({"values": {"name": "${{ NET.name }}"}}, id="a value"),
        pytest.param({"values": {"name": "${{ NET.typo | default('x') }}"}}, id="a default"),
        pytest.param({"secrets": {"login": {"name": "${{ NET.name }}"}}}, id="a Secret"),
        pytest.param({"forEach": "${{ NET.teams }}", "namespace": "${{ each.key }}"}, id="forEach"),
    ],
)
def test_only_the_add_on_that_reads_it_stays(change, dns):
    comparison = change("net/b", dns=json.loads(json.dumps(dns).replace("NET", NET)))
    kept = {name for name in ("dns-b", "dns-red-b", "dns-b-red") if name in changed(comparison)}
    assert not kept and {"web-a", "web-b", "web-c"} < changed(comparison)
    assert [key[0] for key in comparison.bundle.held_secrets] == ["b"]


@pytest.mark.parametrize(
    ("broken", "dns"),
    [
        ("eks/a", {}),
        ("eks/a", {"overrides": [{"clusters": ["a"], "values": {"x": "${{ cluster.info }}"}}]}),
        ("net/a", {"forEach": f"${{{{ {NET}.teams }}}}", "namespace": "${{ each.key }}"}),
    ],
)
def test_no_change_passes_a_canary_that_is_held(change, broken, dns):
    comparison = change(broken, dns=dns | {"rollout": WAVES})
    assert not [name for name in changed(comparison) if name.startswith("dns")]
    assert "web-b" in changed(comparison)


def test_other_hub_objects_that_read_it_stay(change):
    name = "${{ sources.net.a.outputs.name }}"
    login = {"url": "https://git.example.com/a.git", "username": "ci", "password": name}
    by_hand = appset("by-hand", selecting(), destination={"namespace": name})
    comparison = change("net/a", repositories={"git": login}, applicationSets=[by_hand])
    kept = {item.key for item in comparison.bundle.others}
    assert len(kept) == 2 and kept.isdisjoint(comparison.transition.changes)


def test_what_cannot_be_held_alone_fails_the_run(change):
    with pytest.raises(
        BadInput, match=r"(?s)not-known.*state-truncated|state-truncated.*not-known"
    ):
        change("net/a", dns={"exclude": "${{ sources.net.a.outputs.teams }}"})
