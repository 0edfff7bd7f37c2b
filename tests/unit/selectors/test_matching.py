"""Which clusters a selector matches, and how it expands into Kubernetes selectors."""

import random

import pytest

from appset_bridge._core.marks import Unknown
from appset_bridge._core.names import name_in_labels
from appset_bridge._core.problems import BadInput
from appset_bridge._core.yaml_read import read_yaml
from appset_bridge._selectors.branches import MAX_BRANCHES, branches
from appset_bridge._selectors.kubernetes import label_selector
from appset_bridge._selectors.parse import parse_selector
from appset_bridge._selectors.queries import server_queries
from appset_bridge._selectors.surprises import surprises
from support.selectors import AT, EVERY_LABEL_SET, NAME, random_selector

ARN = "arn:aws:eks:eu-west-1:111122223333:cluster/prod"
LATER = Unknown("sources.eks.outputs.env")
CLUSTERS = {
    "a": {"env": "prod", "tier": "edge", "k8s": "1.10", NAME: "a"},
    "b": {"env": "dev", "gpu": "true", "k8s": "1.1", NAME: "b"},
    "c": {"size": "12", NAME: name_in_labels(ARN)},
}


def typed(text):
    (document,) = read_yaml(text, "fleet.yaml", ours=True)
    return parse_selector(document.data, document.at)


FORMS = {
    "string": ("env in (prod,dev),tier!=edge,gpu,!legacy", "b"),
    "empty string": ('""', "abc"),
    "empty map": ("{}", "abc"),
    "comparison": ("size>9", "c"),
    "null fields": ("{matchLabels: null, matchExpressions: null}", "abc"),
    "bare number": ("matchLabels: {k8s: 1.10}", "a"),
    "bare boolean": ("matchExpressions: [{key: gpu, operator: In, values: [true]}]", "b"),
    "NotIn and no label": ("matchExpressions: [{key: env, operator: NotIn, values: [dev]}]", "ac"),
    "quoted negation": ('matchLabels: {env: "!prod"}', "bc"),
    "unquoted negation": (f"matchLabels:\n  {NAME}: !b\n", "ac"),
    "unquoted negated number": ("matchLabels:\n  k8s: !1.10\n", "bc"),
    "any listed pair excludes": ("notMatchLabels: {env: prod, gpu: true}", "c"),
    "unMatchLabels": ("unMatchLabels: {env: [prod, dev]}", "c"),
    "ignoreLabels": ("ignoreLabels: {env: []}", "abc"),
    "comma list": (
        'matchExpressions: [{key: env, operator: In, valuesString: "prod, dev,"}]',
        "ab",
    ),
    "bare comma list": ("matchExpressions: [{key: k8s, operator: In, valuesString: 1.10}]", "a"),
    "anyOf": ("anyOf: [tier=edge, gpu]", "ab"),
    "empty anyOf": ("anyOf: []", ""),
    "allOf": ("allOf: [env, '!gpu']", "a"),
    "not both": ("not: env=prod,tier=edge", "bc"),
    "parts all hold": ("{anyOf: [env], not: gpu}", "a"),
    "real name": (f"{NAME}={ARN}", "c"),
    "name as in the label": (f"{NAME}={name_in_labels(ARN)}", "c"),
}


@pytest.mark.parametrize(("text", "selected"), FORMS.values(), ids=FORMS)
def test_forms(text, selected):
    selector = typed(text)
    assert "".join(name for name in CLUSTERS if selector.matches(CLUSTERS[name])) == selected


UNKNOWNS = {
    "unknown label": ("env=prod", {"env": LATER}, None),
    "it exists all the same": ("env", {"env": LATER}, True),
    "another rule excludes": ("env=prod,gpu", {"env": LATER}, False),
    "another rule includes": ({"anyOf": ["env=prod", "!gpu"]}, {"env": LATER}, True),
    "unknown comparison": ("n>1", {"n": LATER}, None),
    "unknown selector": (LATER, {}, None),
    "unknown value": ({"matchLabels": {"env": LATER}}, {"env": "prod"}, None),
    "unknown under not": ({"not": {"anyOf": LATER}}, {}, None),
    "unknown key": ({"matchExpressions": [{"key": LATER, "operator": "Exists"}]}, {}, None),
}


@pytest.mark.parametrize(("data", "labels", "answer"), UNKNOWNS.values(), ids=UNKNOWNS)
def test_unknowns(data, labels, answer):
    assert parse_selector(data, AT).matches(labels) is answer


def test_keys():
    assert typed("{not: 'a=1,!b', anyOf: [c>1]}").keys == {"a", "b", "c"}


def test_exactly_one_branch_matches_whatever_the_selector_matches():
    rng = random.Random(5)
    for _ in range(300):
        data, holds = random_selector(rng, depth=3)
        selector = parse_selector(data, AT)
        split = branches(selector)
        for labels in EVERY_LABEL_SET:
            assert selector.matches(labels) is holds(labels), data
            matching = [each for each in split if all(test.matches(labels) for test in each)]
            assert len(matching) == holds(labels), data


QUERIES = {
    "everything": ({}, [""]),
    "nothing": ("a=1,a=2", []),
    "not both": ({"not": "a=1,b=2"}, ["a!=1", "a=1,b!=2"]),
    "one key needs one query": ({"anyOf": ["a=1", "a=2", "a=3"]}, ["a in (1,2,3)"]),
    "real name": (f"{NAME}={ARN}", [f"{NAME}={name_in_labels(ARN)}"]),
}


@pytest.mark.parametrize(("data", "queries"), QUERIES.values(), ids=QUERIES)
def test_server_queries(data, queries):
    assert server_queries(parse_selector(data, AT)) == queries


def test_expansion_stops_at_the_limit():
    def alternatives(count):
        return parse_selector({"anyOf": [f"k{n}" for n in range(count)]}, AT)

    assert len(branches(alternatives(MAX_BRANCHES))) == MAX_BRANCHES
    exponential = {"allOf": [{"anyOf": [f"a{n}", f"b{n}"]} for n in range(60)]}
    fruitless = {"allOf": [exponential, {"anyOf": ["y,z", "!y,z"]}, {"anyOf": ["x,!z", "!x,!z"]}]}
    for selector in (
        alternatives(MAX_BRANCHES + 1),
        parse_selector(exponential, AT),
        parse_selector(fruitless, AT),
    ):
        with pytest.raises(BadInput, match="limit of 64"):
            branches(selector)


def test_a_stock_selector_has_none_of_our_forms():
    free = {"validate_values": False}
    assert label_selector({"matchLabels": {"a": "!x"}}, **free).matches({"a": "!x"})
    assert label_selector({"notMatchLabels": {"a": "x"}}, **free).matches({"a": "x"})
    assert not label_selector({"matchLabels": {NAME: ARN}}, **free).matches(CLUSTERS["c"])
    with pytest.raises(ValueError, match='the label value "!x"'):
        label_selector({"matchLabels": {"a": "!x"}}, validate_values=True)


SURPRISES = {
    "none": ("env=prod", []),
    "empty": ("{}", ["the selector is empty"]),
    "misspelt value": ("env=prd", ['did you mean "prod"?']),
    "misspelt key": ("teir", ['did you mean "tier"?']),
    "contradiction": ("env=prod,gpu", ["hold together"]),
    "NotIn": ("env notin (dev)", ["lack the label (cluster c)"]),
    "NotIn with Exists": ("env,env!=dev", []),
    "NotIn that decides nothing": ("anyOf: [env!=dev, size]", []),
    "an exclusion means it": ("notMatchLabels: {env: dev}", []),
    "excluded name is unknown": (f"{NAME}!=bb", ['no cluster "bb"']),
}


@pytest.mark.parametrize(("text", "expected"), SURPRISES.values(), ids=SURPRISES)
def test_surprises(text, expected):
    found = list(surprises(typed(text), CLUSTERS, AT))
    assert [problem.severity for problem in found] == ["warning"] * len(expected)
    for problem, words in zip(found, expected, strict=True):
        assert words in str(problem)


def test_an_unknown_label_may_still_match():
    assert list(surprises(typed("env=qa"), {"a": {"env": LATER}}, AT)) == []
