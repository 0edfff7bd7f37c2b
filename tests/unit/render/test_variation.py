import pytest

from appset_bridge._render.objects import GENERATED, steady
from appset_bridge._render.variation import TemplateText, second_like, shape_of

KEY = ("", "ConfigMap", "a")
FIRST = {KEY: {"name": "eu", "id": "1", "file": "eu\n1", "list": [1]}}
SECOND = {KEY: {"name": "eu", "id": "2", "file": "eu\n2", "list": [1]}}


@pytest.mark.parametrize(
    ("text", "may_vary", "reads_clock"),
    [
        ("{{ .Values.a | default (randAlphaNum 9) }}", True, False),
        ('{{- $ca := genCA "ca" 1 }}', True, False),
        ("{{ keys .Values.a | first }}", True, False),
        ('{{\n  now | date "2006" }}', True, True),
        ("now {{ .Values.now }} {{ $keys }} {{/* randInt */}} uuidv4", False, False),
    ],
)
def test_what_a_template_can_do(text, may_vary, reads_clock):
    found = TemplateText(text)
    assert (found.may_vary, found.reads_clock) == (may_vary, reads_clock)


@pytest.mark.parametrize(
    ("one", "other", "is_alike"),
    [
        ("eu", "us", True),
        (5, 6, True),
        ("eu", "", False),
        ("eu", "auto", False),
        (5, 3, False),
        (True, False, False),
        ("eu", "{{ uuidv4 }}", False),
        ({"a": "eu"}, {"b": "eu"}, False),
        (["eu"], ["eu", "us"], False),
    ],
)
def test_values_are_alike_unless_a_branch_can_tell_them_apart(one, other, is_alike):
    literals = TemplateText('{{ if or (eq .a "auto") (eq .b 3) }}').literals
    assert (shape_of({"a": one}, literals) == shape_of({"a": other}, literals)) is is_alike


@pytest.mark.parametrize("random", "123")
def test_a_rendering_varies_where_its_sample_does(random):
    own = {KEY: {"name": "us", "id": random, "file": f"us\n{random}", "list": [2]}}
    expected = {"name": "us", "id": GENERATED, "file": f"us\n{GENERATED}", "list": [2]}
    assert steady(own, second_like(own, FIRST, SECOND)) == {KEY: expected}


@pytest.mark.parametrize("more", [{"other": 1}, {"list": [1, 2]}, {"file": "a\nb\nc"}, {"id": {}}])
def test_a_rendering_with_another_layout_learns_nothing(more):
    assert second_like({KEY: FIRST[KEY] | more}, FIRST, SECOND) is None
