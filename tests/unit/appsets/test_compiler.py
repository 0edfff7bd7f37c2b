"""Compiling a hand-written ApplicationSet into one that stock Argo CD accepts."""

import copy
import json
from collections import Counter

import pytest

from appset_bridge._appsets.compiler import SetContext, compile_set, uses_our_forms
from appset_bridge._core.marks import Sensitive, Unknown
from appset_bridge._core.names import name_in_labels
from appset_bridge._core.problems import BadInput, dotted
from appset_bridge._core.yaml_read import read_yaml
from support.selectors import (
    NAME,
    application_set,
    clusters,
    comma_list,
    compiled,
    facts,
    matrix,
    merge,
    rows,
)

LATER = Unknown("sources.eks.outputs.env")
FLEET = (facts("a", {"env": "prod"}), facts("b", {"env": "dev"}), facts("c"))
ONE = rows({"envs": "prod"})
PROD = clusters({"matchLabels": {"env": "prod"}})
BY_ENVS = comma_list("env", "{{ .envs }}")
GIT = {"repoURL": "https://git.test/x", "revision": "HEAD", "directories": [{"path": "*"}]}


def generators_of(*generators, **options):
    return compiled(application_set(*generators, **options), *FLEET).manifest["spec"]["generators"]


def from_text(text):
    (document,) = read_yaml(text, "set.yaml", ours=True)
    return compile_set(document.data, document.at, SetContext("gitops"))


STOCK = {
    "empty selector": {"clusters": {}},
    "selector": clusters({"matchExpressions": [{"key": "a", "operator": "Exists"}]}, flatList=True),
    "post-selector": ONE | {"selector": {"matchLabels": {"server": "https://a.test"}}},
    "templated selector": matrix(ONE, clusters({"matchLabels": {"{{ .k }}": "{{ .envs }}"}})),
    "two levels": merge(matrix({"git": GIT}, PROD), ONE),
    "two kinds in one entry": ONE | PROD | {"selector": {"matchLabels": {"a": "b"}}},
    "scm": {
        "scmProvider": {
            "azureDevOps": {
                "organization": "o",
                "teamProject": "p",
                "accessTokenRef": {"secretName": "s", "key": "k"},
            }
        }
    },
    "pull requests": {"pullRequest": {"github": {"owner": "o", "repo": "r"}}},
    "plugin": {"plugin": {"configMapRef": {"name": "p"}, "input": {"parameters": {"n": [1]}}}},
    "decisions": {"clusterDecisionResource": {"configMapRef": "x", "name": "y"}},
    "newer generator": {"oci": {"tags": [1, True]}, "selector": {"matchLabels": {"a": "b"}}},
    "newer field": {"git": GIT | {"sparse": {"depth": 1}}, "weight": 2},
}


@pytest.mark.parametrize("generator", STOCK.values(), ids=STOCK)
def test_a_stock_manifest_passes_through(generator):
    manifest = application_set(
        generator,
        templatePatch="spec: {}",
        strategy={"type": "RollingSync", "rollingSync": {"steps": [{"maxUpdate": 1}]}},
        syncPolicy={"preserveResourcesOnDeletion": True},
        preservedFields={"labels": ["x"]},
        somethingNew={"on": True},
    )
    result = compiled(copy.deepcopy(manifest), *FLEET)
    assert (result.manifest, result.resources, result.shared) == (manifest, (), ())
    assert not uses_our_forms(manifest)


OURS = {
    "string": clusters("env=prod"),
    "negation": clusters({"matchLabels": {"env": "!prod"}}),
    "name": clusters({"matchLabels": {NAME: "a"}}),
    "post-selector": ONE | {"selector": comma_list("envs", "a,b")},
    "nested": matrix(ONE, merge(PROD, clusters({"not": "env"}))),
    "clusterInfo": {"clusterInfo": {}},
    "templated list": matrix(ONE, clusters(BY_ENVS)),
}


@pytest.mark.parametrize("generator", OURS.values(), ids=OURS)
def test_compiling_leaves_none_of_our_forms_and_the_input_as_it_was(generator):
    manifest = application_set(generator)
    before = copy.deepcopy(manifest)
    result = compiled(manifest, *FLEET).manifest
    assert manifest == before
    assert uses_our_forms(manifest) and not uses_our_forms(result)
    assert compiled(result, *FLEET).manifest == result


def test_an_exported_manifest_is_cleaned_and_text_stays_as_typed():
    result = from_text("""
        apiVersion: argoproj.io/v1alpha1
        kind: ApplicationSet
        metadata:
          name: 2024
          uid: u
          resourceVersion: "7"
          annotations: {kubectl.kubernetes.io/last-applied-configuration: "{}"}
        spec:
          generators:
            - clusters: {selector: {matchLabels: {k8s: 1.10, on: yes}}, values: {id: 010}}
            - list: {elements: [{version: 1.20}]}
          syncPolicy:
          template:
            metadata: {name: x, creationTimestamp: null}
            spec:
              project: default
              destination: {}
              source: {repoURL: r, targetRevision: 1.10, helm: {valuesObject: {tag: 1.10}}}
        status: {conditions: []}
    """).manifest
    source = {"repoURL": "r", "targetRevision": "1.10", "helm": {"valuesObject": {"tag": 1.1}}}
    assert result["metadata"] == {"name": "2024", "annotations": {}, "namespace": "gitops"}
    assert "status" not in result
    assert result["spec"] == {
        "generators": [
            clusters({"matchLabels": {"k8s": "1.10", "on": "yes"}}, values={"id": "010"}),
            rows({"version": "1.20"}),
        ],
        "template": {
            "metadata": {"name": "x"},
            "spec": {"project": "default", "destination": {}, "source": source},
        },
    }


def test_a_name_in_its_label_form_stands_for_the_real_one():
    arn = "arn:aws:eks:eu-west-1:1:cluster/x"
    manifest = application_set(clusters(f"{NAME}!={name_in_labels(arn)}"))
    (generator,) = compiled(manifest, facts(arn)).manifest["spec"]["generators"]
    assert arn in generator["selector"]["matchExpressions"][0]["values"]


def test_a_generators_own_template_moves_to_the_matrix_that_wraps_it():
    template = {"metadata": {"name": "x"}, "spec": {"project": "p", "destination": {}}}
    generator = matrix(ONE, PROD, selector=comma_list("name", "{{ .envs }}"))
    generator["matrix"]["template"] = template
    (wrapper,) = generators_of(generator)
    assert wrapper["matrix"]["template"] == template
    assert wrapper["matrix"]["generators"][0] == matrix(ONE, PROD)


UNKNOWNS = {
    "selector": (clusters({"matchLabels": {"env": LATER}}), {"clusters": LATER}),
    "post-selector": (ONE | {"selector": LATER}, {"list": LATER}),
    "nested": (matrix(ONE, clusters(LATER)), matrix(ONE, {"clusters": LATER})),
    "entry": (LATER, LATER),
    "children": ({"matrix": {"generators": LATER}},) * 2,
    "element": (rows({"a": LATER}, LATER),) * 2,
    "field": ({"git": GIT | {"revision": LATER}},) * 2,
    "source of information": ({"clusterInfo": {"configMap": LATER}}, {"merge": LATER}),
}


@pytest.mark.parametrize(("generator", "expected"), UNKNOWNS.values(), ids=UNKNOWNS)
def test_unknowns_pass_through(generator, expected):
    assert generators_of(generator) == [expected]


def test_nulls_in_elements_travel_as_text():
    (generator,) = generators_of(rows({"a": {"b": None}}, {"a": 1}))
    assert generator["list"]["elements"] == []
    assert json.loads(generator["list"]["elementsYaml"]) == [{"a": {"b": None}}, {"a": 1}]


def wide(prefix, count):
    return clusters({"anyOf": [f"{prefix}{number}" for number in range(count)]})


DEEP = "matrix.generators[0].matrix.generators[1]"
REFUSED = {
    "a child with no generator": (
        matrix({"clusters": None}, ONE),
        "matrix.generators[0]",
        "clusters: {}",
    ),
    "three in a matrix": (matrix(ONE, ONE, ONE), "matrix.generators", "exactly two"),
    "one in a merge": (merge(ONE), "merge.generators", "at least two"),
    "two kinds in a child": (matrix(ONE | PROD, ONE), "matrix.generators[0]", "one generator"),
    "third level": (matrix(matrix(ONE, merge(ONE, ONE)), ONE), f"{DEEP}.merge", "move it up"),
    "clusterInfo too deep": (
        matrix(matrix(ONE, {"clusterInfo": {}}), ONE),
        f"{DEEP}.clusterInfo",
        "none is left",
    ),
    "templated list too deep": (
        matrix(matrix(ONE, clusters(BY_ENVS)), ONE),
        f"{DEEP}.clusters.selector.matchExpressions[0].valuesString",
        "none is left",
    ),
    "templated list in a first child": (
        matrix(clusters(BY_ENVS), ONE),
        "matrix.generators[0].clusters.selector.matchExpressions[0].valuesString",
        "second child",
    ),
    "unclosed template": (
        matrix(ONE, clusters(comma_list("env", "{{ .envs"))),
        "matrix.generators[1].clusters.selector.matchExpressions[0].valuesString",
        "not closed",
    ),
    "anyOf with flatList": (
        clusters({"anyOf": ["a", "b"]}, flatList=True),
        "clusters.selector",
        "one label",
    ),
    "name with flatList": (clusters(f"{NAME}!=a", flatList=True), "clusters.selector", "flatList"),
    "comparison": (clusters("n>1"), "clusters.selector", "list the values"),
    "name of something else": (
        matrix(rows({"name": "app"}), PROD, selector=f"{NAME}=a"),
        "selector",
        "move the rule",
    ),
    "product too large": (
        matrix(matrix(wide("a", 17), wide("b", 16)), ONE),
        "matrix.generators[0].matrix.generators",
        "is 256",
    ),
    "wrong type": ({"git": GIT | {"files": "x"}}, "git.files", "must be a list"),
    "misspelt clusterInfo key": (
        {"clusterInfo": {"selector": "a"}},
        "clusterInfo.selector",
        'did you mean "select"?',
    ),
    "null select": ({"clusterInfo": {"select": None}}, "clusterInfo.select", "it is null"),
    "null beside elementsYaml": (
        {"list": {"elements": [{"a": None}], "elementsYaml": "[]"}},
        "list.elements[0].a",
        "Pulumi would drop",
    ),
    "sensitive": (
        rows({"a": Sensitive("hunter2", "secrets.x")}),
        "list.elements[0].a",
        "secrets.x",
    ),
}


@pytest.mark.parametrize(("generator", "path", "words"), REFUSED.values(), ids=REFUSED)
def test_refusals(generator, path, words):
    with pytest.raises(BadInput) as caught:
        generators_of(generator)
    (problem,) = caught.value.problems
    assert dotted(problem.at.path) == f"spec.generators[0].{path}".rstrip(".")
    assert words in str(problem)
    assert "hunter2" not in str(problem)


def test_a_templated_list_needs_go_templates():
    with pytest.raises(BadInput, match="set goTemplate: true"):
        generators_of(matrix(ONE, clusters(comma_list("env", "{{envs}}"))), go=False)


def test_a_set_past_the_size_of_an_object_is_refused():
    with pytest.raises(BadInput, match="1,500,000 bytes"):
        generators_of(matrix(rows({"a": "x" * 100_000}), matrix(ONE, wide("k", 20))))


def test_problems_of_every_kind_come_at_once():
    manifest = application_set(
        {"git": {"repoUrl": "x", "revision": Sensitive("x", "secrets.x")}},
        matrix(clusters("a in b"), ONE | {"selector": {"matchLabel": {}}}),
    )
    with pytest.raises(BadInput) as caught:
        compiled(manifest)
    found = [(each.severity, each.at.path[-1]) for each in caught.value.problems]
    errors = ["revision", "repoURL", "selector", "matchLabel"]
    assert found == [*(("error", key) for key in errors), ("warning", "repoUrl")]


def variations(data):
    """The data with each of its parts in turn replaced by something else."""
    yield from (None, 1, "x", [], {}, [None], LATER, Sensitive({"a": "x"}, "secrets.x"))
    if isinstance(data, dict | list):
        for step in data if isinstance(data, dict) else range(len(data)):
            for other in variations(data[step]):
                changed = data.copy()
                changed[step] = other
                yield changed


def test_no_shape_of_input_ends_in_a_traceback():
    info = {"configMap": "a/b", "keys": ["k"], "select": "env", "values": {"a": "b"}}
    manifest = application_set(
        matrix(ONE, clusters(BY_ENVS, flatList=False), selector={"matchLabels": {NAME: "a"}}),
        merge({"clusterInfo": info}, ONE | {"selector": "a"}),
        merge({"clusterInfo": {}}, clusters({"notMatchLabels": {NAME: ["a"]}})),
        ONE | PROD,
        syncPolicy={"applicationsSync": "sync"},
    )
    manifest["metadata"]["annotations"] = {"a": "b"}
    outcomes = Counter()
    for changed in variations(manifest):
        if isinstance(changed, dict):
            uses_our_forms(changed)
        try:
            compiled(changed, *FLEET, objects={"a/b": {"a": "k: v"}})
            outcomes["compiled"] += 1
        except BadInput:
            outcomes["refused"] += 1
    assert outcomes["compiled"] > 50 and outcomes["refused"] > 300


ON_LABELS = PROD | {"selector": {"matchLabels": {"metadata.labels.env": "prod"}}}
CREATE_ONLY = {"syncPolicy": {"applicationsSync": "create-only"}}
WARNINGS = {
    "none": (PROD, {}, {}, []),
    "every cluster, as the manual writes it": ({"clusters": {}}, {}, {}, []),
    "empty selector": (clusters({"matchLabels": {}}), {}, {}, ["empty-selector"]),
    "matches nothing": (clusters("env=qa"), {}, {}, ["matches-nothing"]),
    "NotIn": (clusters("env!=dev"), {}, {}, ["not-in-unlabelled"]),
    "post-selector on a bare label": (PROD | {"selector": "env=prod"}, {}, {}, ["matches-nothing"]),
    "post-selector, version unknown": (ON_LABELS, {}, {}, ["post-selector-version"]),
    "post-selector on 3.3": (ON_LABELS, {}, {"argocd_version": (3, 3)}, ["post-selector-version"]),
    "post-selector on 3.4": (ON_LABELS, {}, {"argocd_version": (3, 4)}, []),
    "post-selector, legacy": (ON_LABELS, {"go": False}, {}, []),
    "template in a post-selector": (
        matrix(ONE, ONE | {"selector": {"matchLabels": {"a": "{{ .envs }}"}}}),
        {},
        {},
        ["selector-template"],
    ),
    "policy": (PROD, CREATE_ONLY, {}, ["policy-ignored"]),
    "policy with override": (PROD, CREATE_ONLY, {"policy_override": True}, []),
    "near miss": (PROD, {"gotemplateOptions": []}, {}, ["unknown-key"]),
    "null": (PROD, {"notes": {"a": None}}, {}, ["null-dropped"]),
    "stock name with flatList": (
        clusters({"matchLabels": {NAME: "a"}}, flatList=True),
        {},
        {},
        ["name-by-label"],
    ),
    "alternatives": (matrix(ONE, clusters({"anyOf": ["env", "gpu"]})), {}, {}, []),
    "alternatives with no level left": (
        matrix(ONE, merge(clusters({"anyOf": ["env", "gpu"]}), ONE)),
        {},
        {},
        ["several-reads"],
    ),
    "decision by name": (matrix(ONE, STOCK["decisions"]), {}, {}, ["decision-by-name"]),
}


@pytest.mark.parametrize(("generator", "spec", "hub", "codes"), WARNINGS.values(), ids=WARNINGS)
def test_warnings(generator, spec, hub, codes):
    result = compiled(application_set(generator, **spec), *FLEET, **hub)
    assert [problem.code for problem in result.warnings] == codes


def test_a_null_in_values_object_is_reported():
    manifest = application_set(PROD)
    manifest["spec"]["template"]["spec"]["source"]["helm"] = {"valuesObject": {"a": {"b": None}}}
    result = compiled(manifest)
    assert "helm.values" in result.warnings[0].fix
    assert result.manifest["spec"]["template"]["spec"]["source"]["helm"]["valuesObject"] == {
        "a": {}
    }
