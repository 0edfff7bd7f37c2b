"""`forEach` on an add-on."""

import pytest

from appset_bridge._core.marks import revealed
from appset_bridge._engine.generate import generate
from appset_bridge._engine.world import World
from appset_bridge._fleet.entries.addon_set import read_addon_set
from appset_bridge._project.project import Project
from support.fleets import addon, state, values_of
from support.hub import cluster_secret
from support.kinds import IN_GIT, RandomFleet, by_name, fleet, manifest, summary

STATE = {
    "s.tfstate": state(
        tenants={"eu": {"red": {"plan": "gold"}, "Team_B": {"plan": "free"}}, "us": {}},
        hidden=["CANARY"],
        nothing=None,
        sensitive=["hidden"],
    )
}
SOURCES = {"infra": {"terraform": "s.tfstate"}}
TENANTS = "${{ sources.infra.outputs.tenants[cluster.name] }}"


def test_each_cluster_gets_its_own_instances_from_one_set(built, workspace):
    given = addon(forEach=TENANTS, valuesFiles=["v.j2"], values={"plan": "${{ each.value.plan }}"})
    files = STATE | {"v.j2": "key: {{ each.key }}"}
    found = built(given, files, clusters=["eu", "us"], sources=SOURCES)
    assert {name: values_of(each) for name, each in found.items()} == {
        "a-red-eu": {"key": "red", "plan": "gold"},
        "a-team-b-eu": {"key": "Team_B", "plan": "free"},
    }
    assert found["a-team-b-eu"]["spec"]["source"]["helm"]["releaseName"] == "a-team-b"
    assert found["a-team-b-eu"]["metadata"]["labels"]["appset-bridge/instance"] == "team-b"
    kinds = [each["kind"] for each in workspace.run("render", "-o", "json").ok().json()]
    assert kinds.count("ApplicationSet") == 1

    explained = workspace.run("values", "a", "eu", "--instance", "red", "--explain").ok().stdout
    assert "sources.infra.outputs.tenants.eu.red.plan" in explained
    assert "name one of red, Team_B" in workspace.run("values", "a", "eu").stderr
    assert "has no instance on us" in workspace.run("values", "a", "us").stderr


@pytest.mark.parametrize("items", [["red", 7], [{"name": "red"}, {"name": 7}], {"red": 1, "7": 2}])
def test_an_instance_is_named_by_its_item_and_not_its_place(built, items):
    assert list(built(addon(forEach=items))) == ["a-7-eu", "a-red-eu"]


@pytest.mark.parametrize(
    ("given", "said"),
    [
        pytest.param({"forEach": "${{ sources.infra.outputs.nothing }}"}, "is null", id="null"),
        pytest.param({"forEach": None}, "is null", id="left blank"),
        pytest.param(
            {"forEach": "${{ sources.infra.outputs.hidden }}"}, "[sensitive]", id="secret"
        ),
        pytest.param({"forEach": [{"id": 1}]}, "needs a name", id="no name"),
        pytest.param({"forEach": ["a_b", "A-B"]}, 'the same name, "a-b"', id="one name twice"),
        pytest.param({"forEach": ["x" * 52]}, "the limit is 53", id="too long for Helm"),
        pytest.param({"forEach": ["a", "b"], "applicationName": "x"}, "each.key", id="one name"),
        pytest.param({"values": {"a": "${{ each.key }}"}}, "each", id="each without forEach"),
    ],
)
def test_a_mistake(refused, given, said):
    assert said in refused(addon(**given), STATE, sources=SOURCES)


@pytest.mark.parametrize(
    "given", [addon(releaseName="one"), {"kustomize": IN_GIT}, {"manifests": [manifest()]}]
)
def test_instances_that_would_overwrite_each_other_get_a_warning(built, given):
    built(given | {"forEach": ["a", "b"]})
    assert "warning[shared-objects] at addons.a.forEach" in built.warnings
    built(given | {"forEach": ["a", "b"], "namespace": "${{ each.key }}"})
    assert built.warnings == ""


def test_too_many_instances_are_refused_at_once(refused):
    given = addon(forEach="${{ range(99999) | list }}")
    assert "the limit is 300,000" in refused(given, clusters=["a", "b", "c", "d"])


def test_twenty_tenants_on_each_of_200_clusters_fit_one_set(workspace):
    given = addon(
        forEach={f"tenant-{n}": {"cpu": n} for n in range(20)},
        namespace="${{ each.key }}",
        values={"host": "${{ each.key }}.${{ cluster.name }}.test", "cpu": "${{ each.value.cpu }}"},
        manifests=[manifest(data={"team": "${{ each.key }}"})],
    )
    workspace.write(fleet([f"prod-{n:03}" for n in range(200)], addons={"shop": given}))
    [addon_set] = Project.open(workspace.directory, None).bundle().addon_sets.values()
    assert (len(addon_set.entries), addon_set.set_count) == (4000, 1)


@pytest.mark.parametrize("seed", range(25))
def test_any_mix_of_kinds_overrides_and_instances(workspace, seed):
    """The prediction, an independent account, the set's template and its decoder all agree."""
    mix = RandomFleet(seed)
    workspace.write(mix.data)
    predicted = by_name(workspace.run("apps", "-o", "json").ok().json())
    assert {name: summary(each) for name, each in predicted.items()} == mix.expected

    secrets = [cluster_secret(each["name"]) for each in mix.data["clusters"]]
    generated = {}
    for wanted in Project.open(workspace.directory, None).bundle().addon_sets.values():
        result = generate(revealed(wanted.manifest), World(secrets, None, [], None, False))
        generated |= by_name(result.applications)
        read = read_addon_set(revealed(wanted.manifest), secrets)
        assert all(each.same_as(read.entries[name]) for name, each in wanted.entries.items())
    assert generated == predicted
