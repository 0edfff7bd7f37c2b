"""Matching and validation, compared with the real API server's."""

import random

import pytest

from appset_bridge._core.problems import BadInput
from appset_bridge._kube.client import KubeError
from appset_bridge._selectors.kubernetes import label_selector
from appset_bridge._selectors.parse import parse_selector
from appset_bridge._selectors.queries import server_queries
from support.selectors import AT, EVERY_LABEL_SET, random_selector

LABELS = {
    f"m{number}": labels | ({"n": ["1", "7", "x", "007"][number % 4]} if number % 5 else {})
    for number, labels in enumerate(EVERY_LABEL_SET)
}
KEYS = ["env", "tier", "example.com/gpu", "n", "in", "notin"]
BAD_KEYS = ["", "a/b/c", "/a", "a/", "UP.com/a", "-a", "a" * 64, "é", "a:b"]
VALUES = ["prod", "dev", "edge", "1", "5", "", "in", "a" * 63]
BAD_VALUES = ["-1", "+1", "a" * 64, "a/b", "a b", "é", "_", "9" * 20]
SYMBOLS = ["=", "==", "!=", "!", ",", ",", "(", ")", " in ", " notin ", ">", "<", " ", "\t"]


@pytest.fixture
def ask(hub):
    """The names that the server gives for a selector string, or None if it refuses the string."""
    for name, labels in LABELS.items():
        metadata = {"name": name, "namespace": "selectors", "labels": labels}
        hub.apply({"kind": "ConfigMap", "metadata": metadata})

    def ask(text):
        try:
            found = hub.list("ConfigMap", "selectors", text)
        except KubeError as error:
            if error.status != 400:
                raise
            return None
        return {each["metadata"]["name"] for each in found} & LABELS.keys()

    return ask


def matching(selector):
    return {name for name, labels in LABELS.items() if selector.matches(labels)}


def pick(rng, good, bad):
    return rng.choice(bad if rng.random() < 0.08 else good)


def random_string(rng):
    """A string that is well formed, or a token or two away from that."""
    tokens = []
    for _ in range(rng.randint(1, 3)):
        key, value = pick(rng, KEYS, BAD_KEYS), pick(rng, VALUES, BAD_VALUES)
        more = [text for _ in range(rng.randint(0, 3)) for text in (",", rng.choice([*VALUES, ""]))]
        tokens += rng.choice(
            [
                [key],
                ["!", key],
                [key, rng.choice(["=", "==", "!=", ">", "<"]), value],
                [key, rng.choice([" in ", " notin "]), "(", value, *more, ")"],
            ]
        )
        tokens.append(",")
    tokens.pop()
    for _ in range(rng.choice([0, 0, 1, 2])):
        place = rng.randint(0, len(tokens))
        tokens[place : place + rng.randint(0, 1)] = rng.choice([[], [rng.choice(SYMBOLS)]])
    return "".join(tokens)


def test_strings_are_accepted_and_matched_as_the_server_does(ask):
    rng, differences, refused = random.Random(1), {}, 0
    for text in sorted({random_string(rng) for _ in range(1200)}):
        try:
            ours = matching(parse_selector(text, AT))
        except BadInput:
            ours = None
            refused += 1
        if ours != (theirs := ask(text)):
            differences[text] = (ours, theirs)
    assert differences == {}
    assert 200 < refused < 800


def test_the_queries_of_any_selector_find_what_it_matches(ask):
    rng = random.Random(2)
    for _ in range(120):
        data, holds = random_selector(rng)
        found = [name for query in server_queries(parse_selector(data, AT)) for name in ask(query)]
        assert sorted(found) == sorted(name for name in LABELS if holds(LABELS[name])), data


def test_a_comparison_among_alternatives_is_sent_too(ask):
    selector = parse_selector({"anyOf": ["n>5", "env=prod,n<2", "tier=edge"]}, AT)
    assert set().union(*map(ask, server_queries(selector))) == matching(selector)


def random_label_selector(rng):
    def values():
        return [pick(rng, VALUES, BAD_VALUES) for _ in range(rng.choice([0, 1, 2]))]

    operators = ["In", "NotIn", "Exists", "DoesNotExist"]
    expressions = [
        {
            "key": pick(rng, KEYS, BAD_KEYS),
            "operator": pick(rng, operators, ["in", "Equals", "Gt", ""]),
            "values": values(),
        }
        for _ in range(rng.choice([0, 1, 1]))
    ]
    pairs = {pick(rng, KEYS, BAD_KEYS): value for value in values()}
    return {"matchLabels": pairs, "matchExpressions": expressions}


def accepts(function, error, *arguments, **options):
    try:
        function(*arguments, **options)
    except error:
        return False
    return True


def test_label_selectors_are_validated_as_the_server_does(hub):
    rng, verdicts = random.Random(3), []
    for _ in range(300):
        data = random_label_selector(rng)
        policy = {
            "apiVersion": "networking.k8s.io/v1",
            "kind": "NetworkPolicy",
            "metadata": {"name": "probe", "namespace": "default"},
            "spec": {"podSelector": data},
        }
        theirs = accepts(hub.client.create, KubeError, policy, "networkpolicies", dry_run=True)
        assert accepts(parse_selector, BadInput, data, AT) == theirs, data
        assert accepts(label_selector, ValueError, data, validate_values=True) == theirs, data
        verdicts.append(theirs)
    assert 60 < sum(verdicts) < 240
