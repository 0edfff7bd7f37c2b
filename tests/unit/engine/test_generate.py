"""The engine's limits, its error messages, and the sets that it does not predict."""

import copy
from random import Random

import pytest

from appset_bridge._engine.generate import clusters_used, generate, normalized
from appset_bridge._engine.world import World
from support.engine_cases import AB, DECISIONS, PROD, cases, decisions, go, one, patched
from support.engine_sets import (
    CLUSTERS,
    LOCAL,
    appset,
    clusters,
    expression_set,
    matrix,
    merge,
    rows,
    rule,
    showing,
    shown,
    template,
)
from support.hub import cluster_secret

WORLD = World(CLUSTERS, objects=DECISIONS)
GIT = {
    "git": {"repoURL": "https://me:hunter2@git.test/a", "revision": "v1", "files": [{"path": "*"}]}
}


def table(names, **cases_by_id):
    entries = [pytest.param(*case, id=name) for name, case in cases_by_id.items()]
    return pytest.mark.parametrize(names, entries)


@table(
    "manifest, reason",
    plugin=(go({"plugin": {"configMapRef": {"name": "a"}}}), "plugin generator"),
    scm=(go(matrix(AB, {"scmProvider": {}})), "scmProvider generator"),
    beside_a_list=(go([AB, {"pullRequest": {}}]), "pullRequest generator"),
    no_checkout=(go(GIT), "reads git.test/a at v1"),
    no_config_map=(go(decisions("absent", name="first")), 'ConfigMap "absent"'),
    no_resource=(go(decisions(name="absent")), "reads choices"),
    clock=(expression_set("{{ now | date `2006` }}"), "clock"),
    date_of_text=(expression_set("{{ date `2006` .text }}"), "clock"),
    random=(expression_set("{{ randInt 1 3 }}"), "random"),
    keys_in_a_name=(go(AB, template=template("{{ keys . | first }}-{{ .k }}")), "order of keys"),
    directive=(patched("spec: {$retainKeys: [a]}"), "$retainKeys"),
)
def test_not_predicted(manifest, reason):
    result = generate(manifest, WORLD)
    assert reason in result.not_predicted
    assert (result.applications, result.errors, result.stopped) == ((), (), False)


def test_a_certain_error_beats_a_generator_that_is_not_predicted():
    result = generate(go([{"plugin": {}}, matrix(AB)]), WORLD)
    assert (result.stopped, result.not_predicted) == (True, None)


def test_where_only_content_is_left_to_chance_one_possible_result_is_given():
    body = showing("{{ range .clusters }}{{ .name }} {{ end }}")
    result = generate(appset(clusters(flat=True, env="prod"), body), WORLD)
    assert "order of a flatList" in result.not_predicted
    assert [shown(each) for each in result.applications] == [["prod-eu prod-us "]]


@table("text, predicted", same=("{{ .name }}", True), differs=("{{ .server }}", False))
def test_clusters_of_one_name(text, predicted):
    twins = [cluster_secret("twin", f"https://{n}.test", {"env": "prod"}) for n in "ab"]
    result = generate(appset(PROD, showing(text)), World(twins))
    assert (result.not_predicted is None) is predicted
    assert len(result.applications) == 1


def test_an_override_that_leaks_is_warned_about():
    result = generate(cases("")["merge, override leaks"], WORLD)
    assert "also changes the rows" in result.warnings[0]
    harmless = merge("k name", matrix(AB, PROD), rows({"k": "a", "name": "prod-us", "n": 1}))
    assert generate(go(harmless), WORLD).warnings == ()


DOUBLING = "{{ $x := list 1 }}{{ range 60 }}{{ $x = list $x $x }}{{ end }}"
WIDE = rows(*({"a": n} for n in range(600)))


@table(
    "manifest, limit",
    until=(expression_set("{{ until 9223372036854775807 }}"), "steps"),
    seq=(expression_set("{{ seq 1000000000 }}"), "steps"),
    loop=(expression_set("{{ range 1000000000000 }}" + " " * 999 + "{{ end }}"), "steps"),
    repeat=(expression_set("{{ repeat 1000000000000 `a` }}"), "16 MiB"),
    indent=(expression_set("{{ repeat 99999 `\n` | indent 99999 }}"), "16 MiB"),
    width=(expression_set("{{ printf `%999999999d` 1 }}"), "16 MiB"),
    text=(expression_set("{{ $x := `a` }}{{ range 60 }}{{ $x = cat $x $x }}{{ end }}"), "16 MiB"),
    output=(
        expression_set("{{ $x := repeat 999999 `a` }}{{ range 9999 }}{{ $x }}{{ end }}"),
        "MiB",
    ),
    shared_parts=(expression_set(DOUBLING + "{{ toJson $x }}"), "steps"),
    cycle=(expression_set("{{ set . `a` . }}"), "steps"),
    tags=(one(showing("{{a}}" * 9999), {"a": "a" * 9999}, go=False), "16 MiB"),
    every_row=(appset(WIDE, showing("{{ .a }}" + "a" * 10**6)), "steps"),
    recursion=(expression_set("{{ template `base` . }}"), "depth"),
    parentheses=(expression_set("{{" + "(" * 9999 + "1" + ")" * 9999 + "}}"), "depth"),
    matrix=(go(matrix(WIDE, matrix(WIDE, WIDE))), "200,000"),
)
def test_limits(manifest, limit):
    result = generate(manifest, WORLD)
    assert limit in result.not_predicted
    assert [problem.code for problem in result.problems] == ["too-large"]


@table(
    "manifest, line",
    missing_key=(
        expression_set("{{ .nmae }}", options=["missingkey=error"]),
        'spec.template.spec.info[0].value: there is no key "nmae", and missingkey=error is set'
        " (cluster prod-eu)",
    ),
    labels=(
        expression_set("{{ hasKey .metadata.labels `a` }}"),
        "hasKey needs a map[string]interface {}, and got a map[string]string",
    ),
    line=(expression_set("a\n{{ .a-b }}"), "does not parse on its line 2: the character '-'"),
    bare_boolean=(go(clusters(gpu=True)), "matchLabels.gpu: this must be text, not a boolean"),
    required=(one({"metadata": {}, "spec": {"project": "a"}}), '"destination" is missing'),
    no_spec=({"kind": "ApplicationSet"}, "spec: this must be a map, not null"),
    crash=(cases("")["matrix, values over a cluster's"], "The controller crashes"),
    duplicate=(cases("")["duplicate names"], '"own-name-a" has a duplicate name'),
)
def test_errors_say_where_and_why(manifest, line):
    assert line in generate(manifest, WORLD).errors[0]


def test_a_misspelt_field_is_warned_about():
    result = generate(go({"clusters": {"selecter": {}}}), WORLD)
    assert result.warnings == ("spec.generators[0].clusters.selecter: Argo CD ignores this field",)
    assert len(result.applications) == len(CLUSTERS) + 1


DISABLED = {
    "kind": "ConfigMap",
    "metadata": {"name": "argocd-cm"},
    "data": {"cluster.inClusterEnabled": "false"},
}


@table(
    "world, spec, skipped",
    any_project=(World([]), {"project": "other"}, False),
    listed_projects=(World([], frozenset({"default"})), {"project": "other"}, True),
    unchecked=(World([], check_destinations=False), {"destination": {"name": "a"}}, False),
    still_one_of_two=(World([], check_destinations=False), {"destination": {}}, True),
    disabled=(World([], objects=[DISABLED]), {"destination": {"server": LOCAL}}, True),
    broken_config=(World([cluster_secret("a", config="{")]), {"destination": {"name": "a"}}, True),
    masked_config=(
        World([cluster_secret("a", config="(sensitive)")]),
        {"destination": {"name": "a"}},
        False,
    ),
)
def test_what_is_checked(world, spec, skipped):
    assert generate(one(template(**spec)), world).skipped == ({"app"} if skipped else set())


@table(
    "generator, names",
    selector=(PROD, {"prod-eu", "prod-us"}),
    nested=(merge("a", AB, matrix({"plugin": {}}, clusters(env="dev"))), {"Dev_1.X"}),
    templated=(matrix(AB, clusters(env="{{ .k }}", region="eu")), {"prod-eu", "Dev_1.X"}),
    invalid=({"clusters": {"selector": rule("env", "In")}}, {c.name for c in WORLD.clusters}),
    decisions=(decisions(name="absent"), {c.name for c in WORLD.clusters}),
    none=({"plugin": {}}, set()),
)
def test_clusters_used(generator, names):
    assert clusters_used(go(generator), WORLD) == names


def test_normalized_drops_what_argo_cd_adds():
    (predicted,) = generate(one(), WORLD).applications
    live = copy.deepcopy(predicted) | {"status": {"health": {}}, "operation": {"sync": {}}}
    live["metadata"] |= {"uid": "1", "annotations": {"argocd.argoproj.io/refresh": "hard"}}
    live["metadata"]["finalizers"].append("post-delete-finalizer.argocd.argoproj.io/cleanup")
    live["spec"] |= {"syncPolicy": {"syncOptions": []}, "info": None}
    assert normalized(live) == predicted


def places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


@pytest.mark.parametrize("seed", range(4))
def test_a_damaged_input_gives_a_verdict_and_is_left_unchanged(seed):
    random = Random(seed)
    junk = [
        None,
        True,
        0,
        1.5,
        10**400,
        "",
        "{{",
        "{{.a}}",
        "\ud800",
        [],
        [None],
        [[]],
        {},
        {"a": {}},
    ]
    for manifest in cases("").values():
        inputs = copy.deepcopy([manifest, CLUSTERS, DECISIONS])
        for part in (inputs[0], random.choice(inputs)):
            holder, key = random.choice(list(places(part)))
            holder[key] = copy.deepcopy(random.choice(junk))
        before = copy.deepcopy(inputs)
        world = World(inputs[1], objects=inputs[2])
        assert "appset-bridge failed" not in (generate(inputs[0], world).not_predicted or ""), (
            inputs
        )
        assert clusters_used(inputs[0], world) <= {cluster.name for cluster in world.clusters}
        assert inputs == before
