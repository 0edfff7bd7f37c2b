"""A bad selector is reported once, with its cause and its place."""

import random

import jsonschema
import pytest

from appset_bridge._core.marks import Sensitive
from appset_bridge._core.problems import BadInput, dotted
from appset_bridge._core.yaml_read import read_yaml
from appset_bridge._selectors.parse import parse_selector
from appset_bridge._selectors.schema import SELECTOR_SCHEMA
from support.selectors import AT, NAME, comma_list, random_selector


def problems(data, at=AT):
    with pytest.raises(BadInput) as caught:
        parse_selector(data, at)
    return caught.value.problems


def expression(**fields):
    return {"matchExpressions": [{"key": "env", "operator": "In", **fields}]}


FIRST = "matchExpressions[0]"
BAD = {
    "null": (None, "", "but it is null"),
    "list": (["a"], "", "but it is a list"),
    "unclosed": ("env in (a,b", "", 'character 12, expected "," or ")", but found the end'),
    "no brackets": ("env in a", "", 'character 8, expected "("'),
    "upper-case operator": ("env In (a)", "", "character 5, expected an operator"),
    "trailing comma": ("a=b,", "", "character 5, expected a label key"),
    "or": ("a=b || c", "", 'expected "," or the end, but found "||"'),
    "negated value": ("env=!prod", "", "character 5"),
    "comparison with text": ("n>x", "", "expected a whole number"),
    "negated comparison": ({"not": "n>1"}, "not", "cannot negate"),
    "label at the top": ({"env": "prod"}, "env", "goes under matchLabels"),
    "misspelt": ({"matchLabel": {}}, "matchLabel", 'did you mean "matchLabels"?'),
    "bad key": ({"matchLabels": {"a b": "x"}}, 'matchLabels["a b"]', 'the key "a b" must be'),
    "null value": ({"matchLabels": {"a": None}}, "matchLabels.a", "but it is null"),
    "commas": ({"matchLabels": {"a": "x,y"}}, "matchLabels.a", "valuesString"),
    "wildcard": ({"matchLabels": {NAME: "lab-*"}}, f'matchLabels["{NAME}"]', "no wildcards"),
    "double negation": ({"notMatchLabels": {"a": "!x"}}, "notMatchLabels.a", "leave it out"),
    "template": ({"matchLabels": {"a": "{{ .x }}"}}, "matchLabels.a", "second child"),
    "no values": (expression(values=[]), f"{FIRST}.values", "no values to compare with"),
    "empty comma list": (comma_list("a", " , "), f"{FIRST}.valuesString", "no values"),
    "both": (expression(values=["a"], valuesString="a"), f"{FIRST}.valuesString", "both"),
    "both, one empty": (expression(values=[], valuesString="a"), f"{FIRST}.valuesString", "both"),
    "text for a list": (expression(values="a,b"), f"{FIRST}.values", "valuesString"),
    "list for text": (comma_list("a", ["x"]), f"{FIRST}.valuesString", "under values"),
    "templated list": (comma_list("a", "{{ .x }}"), f"{FIRST}.valuesString", "second child"),
    "operator": (expression(operator="in"), f"{FIRST}.operator", 'did you mean "In"?'),
    "Exists with values": (expression(operator="Exists", values=["a"]), FIRST, "takes no values"),
    "no key": ({"matchExpressions": [{"operator": "Exists"}]}, FIRST, "has no key"),
    "anyOf as a map": ({"anyOf": {"a": "b"}}, "anyOf", "must be a list"),
}


@pytest.mark.parametrize(("data", "path", "words"), BAD.values(), ids=BAD)
def test_one_cause_gives_one_problem(data, path, words):
    (problem,) = problems(data)
    assert dotted(problem.at.path) == path
    assert words in str(problem)


def test_a_string_error_points_at_the_character():
    assert str(problems("env in (prod staging)")[0]).splitlines() == [
        "test.yaml: error[selector]",
        '  cause: at character 14, expected "," or ")", but found "staging"',
        "         env in (prod staging)",
        "                      ^",
        "  fix:   the forms are key=value, key!=value, key in (a,b), key notin (a,b), key and !key,"
        " joined by commas",
    ]


def test_every_problem_is_reported_with_its_line():
    text = "matchLabels:\n  a: x y\nanyOf:\n  - a=_,_=b\n  - matchLabel: {}\n"
    (document,) = read_yaml(text, "fleet.yaml", ours=True)
    assert [each.at.line for each in problems(document.data, document.at)] == [2, 4, 4, 5]


def test_a_sensitive_part_is_refused_unseen():
    (problem,) = problems({"matchLabels": {"a": Sensitive("hunter 2", "secrets.x")}})
    assert "secrets.x" in problem.cause
    assert "hunter" not in str(problem)


def test_nesting_has_a_limit():
    data = "a"
    for _ in range(100):
        data = {"not": data}
    assert [problem.code for problem in problems(data)] == ["too-deep"]


def test_the_schema_accepts_selectors_and_no_misspelt_one():
    validator, rng = jsonschema.Draft202012Validator(SELECTOR_SCHEMA), random.Random(6)
    for _ in range(100):
        validator.validate(random_selector(rng)[0])
    assert not validator.is_valid({"anyOf": [{"matchLabel": {}}]})
    assert not validator.is_valid(expression(values=["a"], valuesString="a"))
