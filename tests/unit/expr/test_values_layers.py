"""Reading Helm values files, and merging layers of values."""

import copy

import pytest

from appset_bridge._core.problems import BadInput
from appset_bridge._expr.merge import merge_values
from appset_bridge._expr.template import BROKEN
from appset_bridge._expr.values_file import read_values
from support.expressions import LATER, secret

MERGES = {
    "maps merge": ({"a": 1, "b": 1}, {"b": 2}, {"a": 1, "b": 2}),
    "lists replace": ([1, 2], [3], [3]),
    "null is kept": ({"a": 1}, None, None),
    "leaves keep their marks": ({"a": secret(1)}, {"b": LATER}, {"a": secret(1), "b": LATER}),
    "a plain leaf over a secret": (secret("x"), "y", "y"),
    "a secret leaf over a map": ({"a": 1}, secret("x"), secret("x")),
    "a sensitive map above": ({"a": 1}, secret({"b": 2}), secret({"a": 1, "b": 2})),
    "a sensitive map below": (secret({"a": 1}), {"b": 2}, secret({"a": 1, "b": 2})),
    "an unknown above": ({"a": 1}, LATER, LATER),
    "an unknown below": (LATER, {"a": 1}, LATER),
    "a plain leaf over an unknown": (LATER, 1, 1),
    "an unknown may keep a secret": ({"a": secret(1)}, LATER, secret(LATER)),
    "a failure": ({"a": secret(1)}, BROKEN, BROKEN),
}


@pytest.mark.parametrize(("base", "layer", "expected"), MERGES.values(), ids=MERGES)
def test_merge(base, layer, expected):
    before = copy.deepcopy([base, layer])
    assert merge_values({"k": base}, {"k": layer}) == {"k": expected}
    assert [base, layer] == before


def test_merge_shares_what_it_does_not_touch():
    base, layer = {"a": {"x": 1}}, {"b": {"y": 1}}
    merged = merge_values(base, layer)
    assert merged["a"] is base["a"]
    assert merged["b"] is layer["b"]


@pytest.mark.parametrize(
    ("text", "line", "code"),
    [
        pytest.param("# note\n- a", 2, "values-type", id="a list"),
        pytest.param("a: 1\n---\nb: 1", 3, "values-documents", id="two documents"),
        pytest.param("---\n---\nb: 1", 3, "values-documents", id="an empty first document"),
    ],
)
def test_refused_values_files(text, line, code):
    with pytest.raises(BadInput) as caught:
        read_values(text, "values.yaml")
    assert [(p.at.line, p.code) for p in caught.value.problems] == [(line, code)]
