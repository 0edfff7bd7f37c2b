"""Compiled sets on the real controller, compared with what their selectors mean."""

import random
from collections import Counter
from contextlib import suppress

import pytest

from appset_bridge._appsets.info_objects import INFO_API_VERSION, INFO_PLURAL
from appset_bridge._core.marks import Sensitive
from appset_bridge._core.yaml_write import write_yaml
from appset_bridge._engine.generate import generate
from appset_bridge._engine.world import World
from appset_bridge._kube.client import KubeError
from support.hub import cluster_secret
from support.selectors import (
    CHOICES,
    NAME,
    application_set,
    clusters,
    comma_list,
    compiled,
    facts,
    matrix,
    merge,
    random_selector,
    rows,
)

# No Secret has the cluster-name label, and the compiler is told of none of them.
CLUSTERS = {
    "a": {"env": "prod", "tier": "edge", "example.com/gpu": "1"},
    "b": {"env": "prod", "tier": "core"},
    "c": {"env": "dev", "tier": "edge"},
    "d": {"env": "", "example.com/gpu": "1"},
    "e": {"tier": "core"},
    "f": {},
}
EVERY = {"matchLabels": {"argocd.argoproj.io/secret-type": "cluster"}}


@pytest.fixture
def fleet(hub):
    hub.apply(*(cluster_secret(name, labels=labels) for name, labels in CLUSTERS.items()))
    return hub


def deploy(hub, result):
    for plural, manifest in result.shared:
        hub.client.apply(manifest, plural, manager="test")
    for resource in result.resources:
        hub.wait_for(lambda: is_served(hub))
        hub.client.apply(resource, INFO_PLURAL, manager="test")
    hub.apply(result.manifest)


def is_served(hub):
    with suppress(KubeError):
        return list(hub.client.list(INFO_API_VERSION, INFO_PLURAL, "argocd")) is not None


def settled(hub, expected, failing=()):
    """Wait for every set's verdict. A cluster that was generated twice would be an error."""

    def done():
        judged = all(it.get("status", {}).get("conditions") for it in hub.list("ApplicationSet"))
        return (
            judged and hub.applications().keys() == expected and hub.errors().keys() == {*failing}
        )

    with suppress(AssertionError):
        hub.wait_for(done, timeout=60)
    assert hub.errors().keys() == set(failing), hub.errors()
    found = hub.applications()
    assert sorted(found) == sorted(expected)
    assert sorted(predicted(hub)) == sorted(expected)
    return found


def predicted(hub):
    """The guard relies on the engine to follow whatever the compiler writes."""
    objects = hub.list("ConfigMap")
    if is_served(hub):
        objects += hub.client.list(INFO_API_VERSION, INFO_PLURAL, "argocd")
    world = World(hub.list("Secret"), objects=objects)
    results = [generate(each, world) for each in hub.list("ApplicationSet")]
    assert [each.not_predicted for each in results if each.not_predicted] == []
    return [app["metadata"]["name"] for each in results for app in each.applications]


def notes(application):
    return application["metadata"].get("annotations", {})


def random_case(rng, shape):
    """A generator, and for each cluster that it should yield, whether it is overridden."""
    choices = CHOICES | {NAME: ["a", "c", "f"]}
    first, second = (random_selector(rng, choices, depth) for depth in (2, 1))
    parameters = {f"metadata.labels.{key}": CHOICES[key] for key in CHOICES} | {"name": ["b", "e"]}
    post = random_selector(rng, parameters | {NAME: ["d"]}, 1)
    one, plain = rows({"x": "1"}), {"values": {"v": "base"}}
    base, override = clusters(first[0], **plain), clusters(second[0], values={"v": "override"})
    generator = {
        "plain": base,
        "post-selector": base | {"selector": post[0]},
        "matrix, first": matrix(base, one),
        "matrix, second": matrix(one, base, selector=post[0]),
        "merge": merge(base, override),
        "merge in matrix": matrix(one, merge(base, override)),
        "matrix in merge": merge(matrix(base | {"selector": post[0]}, one), override),
    }[shape]
    expected = {}
    for name, own in CLUSTERS.items():
        labels = own | {NAME: name}
        row = {f"metadata.labels.{key}": own[key] for key in own} | {"name": name, NAME: name}
        filtered = shape in ("post-selector", "matrix, second", "matrix in merge")
        if first[1](labels) and (not filtered or post[1](row)):
            expected[name] = "override" if "merge" in shape and second[1](labels) else "base"
    return generator, expected


def test_random_selectors_yield_the_clusters_that_they_match(fleet):
    shapes = ["plain", "post-selector", "matrix, first", "matrix, second", "merge"]
    shapes += ["merge in matrix", "matrix in merge"]
    rng, expected, repeated, filtered = random.Random(4), {}, 0, Counter()
    for number in range(112):
        go, name = number % 2 == 0, f"s{number}"
        generator, values = random_case(rng, shapes[number % 7])
        dot = "." * go
        manifest = application_set(
            generator,
            name=name,
            app=f"{{{{{dot}name}}}}",
            go=go,
            notes={"v": f"{{{{{dot}values.v}}}}"},
        )
        result = compiled(manifest)
        repeated += len(result.manifest["spec"]["generators"]) > 1
        filtered[go] += any(sign in str(result.manifest) for sign in ("$row", "(any)"))
        deploy(fleet, result)
        expected |= {f"{name}.{cluster}": value for cluster, value in values.items()}
    found = settled(fleet, expected.keys())
    assert {name: notes(found[name])["v"] for name in found} == expected
    assert min(repeated, filtered[True], filtered[False]) > 10 and len(expected) > 200


TEAMS = rows(
    {"team": "x", "envs": "prod, dev", "list": ["dev"], "home": "e", "meta": {"tier": "edge"}},
    {"team": "y", "envs": "", "list": [], "home": "f", "meta": {"tier": "core"}},
)
HOSTILE = rows({"team": "x", "envs": 'dev, `" }}{{ fail "ran" }}\\'})
BY_ENVS = comma_list("env", "{{ .envs }}")
PER_TEAM = {
    "in": (matrix(TEAMS, clusters(BY_ENVS)), "xa xb xc"),
    "not-in": (
        matrix(TEAMS, clusters(comma_list("env", "{{.envs}}", "NotIn"))),
        "xd xe xf ya yb yc yd ye yf",
    ),
    "list-parameter": (matrix(TEAMS, clusters(comma_list("env", "{{ .list }}"))), "xc"),
    "text-and-logic": (
        matrix(TEAMS, clusters(comma_list("env", "{{/* c */}}de{{- range .list }}v,{{ end }} x"))),
        "xc",
    ),
    "text-stays-text": (matrix(HOSTILE, clusters(BY_ENVS)), "xc"),
    "names": (matrix(TEAMS, clusters(comma_list(NAME, "a,{{ .home }}"))), "xa xe ya yf"),
    "alternatives": (
        matrix(TEAMS, clusters({"anyOf": [BY_ENVS, "tier={{ .meta.tier }}", f"{NAME}=d"]})),
        "xa xb xc xd yb yd ye",
    ),
    "nested-first-child": (matrix(matrix(TEAMS, rows({"z": "1"})), clusters(BY_ENVS)), "xa xb xc"),
    "post-selector": (
        matrix(
            TEAMS, clusters(EVERY) | {"selector": comma_list("metadata.labels.env", "{{.envs}}")}
        ),
        "xa xb xc",
    ),
    "post-selector-of-matrix": (
        matrix(TEAMS, clusters(EVERY), selector=comma_list("name", "{{ .home }}, b")),
        "xb xe yb yf",
    ),
    "alternatives-under-post-selector": (
        matrix(
            TEAMS,
            clusters({"anyOf": ["env=dev", "tier=core"]}),
            selector=comma_list("name", "{{.home}},c"),
        ),
        "xc xe yc",
    ),
    "templated-key": (
        matrix(rows({"team": "x", "k": "tier"}), clusters({"anyOf": ["!{{ .k }}", "env=dev"]})),
        "xc xd xf",
    ),
    "templated-name": (matrix(TEAMS, clusters({"matchLabels": {NAME: "{{ .home }}"}})), "xe yf"),
    "negated-template": (
        matrix(TEAMS, clusters({"matchLabels": {"tier": "!{{ .meta.tier }}", "env": "prod"}})),
        "xb ya",
    ),
}


def test_selectors_templated_from_a_first_child(fleet):
    expected = set()
    for name, (generator, pairs) in PER_TEAM.items():
        manifest = application_set(generator, name=name, app="{{.team}}{{.name}}")
        deploy(fleet, compiled(manifest))
        expected |= {f"{name}.{pair}" for pair in pairs.split()}

    legacy = matrix(rows({"home": "e"}), clusters({"matchLabels": {NAME: "{{home}}"}}))
    deploy(fleet, compiled(application_set(legacy, name="legacy", app="{{name}}", go=False)))
    either = matrix(rows({"t": "edge"}), clusters({"anyOf": ["tier={{t}}", "!tier,!env"]}))
    deploy(fleet, compiled(application_set(either, name="either", app="{{name}}", go=False)))
    expected |= {"either.a", "either.c", "either.f"}
    own = matrix(TEAMS, clusters(BY_ENVS, values={"own": "{{ .name }}"}))
    strict = {"goTemplateOptions": ["missingkey=error"]}
    deploy(fleet, compiled(application_set(own, name="own", app="{{.values.own}}", **strict)))
    missing = matrix(TEAMS, clusters(comma_list("env", "{{ .typo }}")))
    deploy(fleet, compiled(application_set(missing, name="missing")))

    settled(fleet, expected | {"legacy.e", "own.a", "own.b", "own.c"}, failing=["missing"])
    assert "reads a missing parameter" in fleet.errors()["missing"]


def test_a_null_in_a_list_element_keeps_its_meaning(fleet):
    generator = rows({"server": "https://a.test", "name": "a", "gone": None})
    result = compiled(application_set(generator, app='{{ hasKey . "gone" }}'))
    deploy(fleet, result)
    settled(fleet, {"demo.true"})


CERTIFICATE = (
    "-----BEGIN CERTIFICATE-----\n" + ("A" * 63 + "\n") * 6400 + "-----END CERTIFICATE-----\n"
)


def test_cluster_info_arrives_under_the_controllers_own_rights(fleet):
    known = [
        facts("a", CLUSTERS["a"], ca=CERTIFICATE, zones=["x", "y"]),
        facts("b", CLUSTERS["b"], ca="{{ .name }} é\n", zones=3),
        facts("c", CLUSTERS["c"]),
    ]
    secret = write_yaml({"ca": "public", "key": "private"})
    objects = {
        "infra/plain": {"b": "ca: 1.10", "e": "ca: |\n  two\n  lines\n", "gone": "ca: x"},
        "infra/secret": {"d": Sensitive(secret, "infra/secret")},
    }
    plain = {"configMap": "infra/plain"}
    not_both = {"select": {"not": "env=prod,tier=edge"}, "values": {"own": "{{ .name }}"}}
    sets = [
        application_set(
            {"clusterInfo": {}},
            name="own",
            templatePatch="spec: {info: [{name: {{ quote .zones }}, value: {{ toJson .ca }}}]}",
        ),
        application_set(
            {"clusterInfo": plain}, name="legacy", app="{{name}}", go=False, notes={"ca": "{{ca}}"}
        ),
        application_set(
            matrix(rows({"x": "1"}), {"clusterInfo": plain | not_both}),
            name="nested",
            app="{{ .values.own }}",
        ),
        application_set(
            {"clusterInfo": {"secret": "infra/secret", "nonsensitive": ["ca"]}},
            name="secret",
            notes={"row": "{{ toJson . }}"},
        ),
        application_set({"clusterInfo": plain | not_both}, name="either", app="{{ .values.own }}"),
        application_set({"clusterInfo": {"select": "env=none"}}, name="empty"),
    ]
    for manifest in sets:
        deploy(fleet, compiled(manifest, *known, objects=objects))

    names = {"own.a", "own.b", "legacy.b", "legacy.e", "nested.b", "nested.e", "secret.d"}
    found = settled(fleet, names | {"either.b", "either.e"})
    assert len(CERTIFICATE) > 400_000
    assert found["own.a"]["spec"]["info"] == [{"name": '["x","y"]', "value": CERTIFICATE}]
    assert found["own.b"]["spec"]["info"] == [{"name": "3", "value": "{{ .name }} é\n"}]
    assert [notes(found[f"legacy.{name}"])["ca"] for name in "be"] == ["1.10", "two\nlines\n"]
    assert '"ca":"public"' in notes(found["secret.d"])["row"]
    assert "private" not in notes(found["secret.d"])["row"]
    readers = {
        event["user"]["username"]
        for event in fleet.requests()
        if event.get("objectRef", {}).get("resource") == INFO_PLURAL
    }
    assert "system:serviceaccount:argocd:argocd-applicationset-controller" in readers

    # The controller would look again only after three minutes, were it not for the digest.
    objects["infra/plain"]["b"] = "ca: renewed"
    deploy(fleet, compiled(sets[1], *known, objects=objects))
    fleet.wait_for(lambda: notes(fleet.get("Application", "legacy.b"))["ca"] == "renewed")


def test_a_cluster_that_moves_between_alternatives_keeps_its_applications(hub):
    names = [f"c{number}" for number in range(30)]
    hub.apply(*(cluster_secret(name, labels={"canary": "yes"}) for name in names))
    either = clusters({"anyOf": ["env=prod", "canary"]})
    post = {"anyOf": ["metadata.labels.env=prod", "metadata.labels.canary"]}
    deploy(hub, compiled(application_set(either, name="go")))
    deploy(hub, compiled(application_set(either, name="legacy", app="{{name}}", go=False)))
    deploy(hub, compiled(application_set(clusters(EVERY) | {"selector": post}, name="post")))
    sets = ("go", "legacy", "post")
    settled(hub, {f"{each}.{name}" for each in sets for name in names})
    before = hub.uids("Application")

    for labels in ({"env": "prod", "canary": None}, {"env": None, "canary": "yes"}) * 2:
        for name in names:
            hub.patch("Secret", f"cluster-{name}", {"metadata": {"labels": labels}})

    hub.apply(cluster_secret("last", labels={"env": "prod"}))
    hub.wait_for(lambda: all(hub.get("Application", f"{each}.last") for each in sets))
    assert hub.cascaded == []
    assert before.items() <= hub.uids("Application").items()
