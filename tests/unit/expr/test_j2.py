"""`.j2` templates agree with Jinja2, keep their values intact, and report errors by line."""

import jinja2
import pytest

from appset_bridge._core.problems import BadInput
from appset_bridge._expr.j2 import compile_j2
from appset_bridge._expr.values_file import read_values
from support.expressions import LATER, PLAIN, secret

PEM = "-----BEGIN X-----\nAAAA\n-----END X-----"
AWKWARD = "x\"'\nadmin: true # {{ n }} \ufdd00\ufdd1"
SCOPE = PLAIN | {
    "pem": PEM,
    "awkward": AWKWARD,
    "version": "1.10",
    "s": secret("hunter2"),
    "u": LATER,
}


def table(names, rows):
    return pytest.mark.parametrize(names, rows.values(), ids=rows)


def render(text):
    return compile_j2(text, "values.j2").render(SCOPE)


@table(
    "text",
    {
        "if": "{% if n > 5 %}\na: 1\n{% elif n > 2 %}\na: 2\n{% else %}\na: 3\n{% endif %}\n",
        "for": (
            "a:\n{%- for p in ports if p > 80 %}\n"
            "- {{ loop.index }}/{{ loop.length }}-{{ p }}\n{%- endfor %}"
        ),
        "for else": "{% for p in [] %}a: 1{% else %}b: 2{% endfor %}",
        "pairs": "{% for k, v in tags | dictsort %}{{ k }}: {{ v }}\n{% endfor %}",
        "neighbours": (
            "a: [{% for p in ports %}"
            "{{ loop.previtem | default(0) }}, {{ loop.cycle('o', 'e') }},{% endfor %}]"
        ),
        "nested loops": (
            "{% for a in 'pq' %}{% for b in 'rs' %}{{ a }}{{ b }}: {{ loop.index }}\n"
            "{% endfor %}{{ a }}: {{ loop.last }}\n{% endfor %}"
        ),
        "set stays in its loop": (
            "{% set x = 1 %}{% for p in ports %}{% set x = p %}{% endfor %}a: {{ x }}"
        ),
        "set leaves an if": "{% if yes %}{% set x, z = 1, 2 %}{% endif %}a: {{ x + z }}",
        "namespace": (
            "{% set ns = namespace(t=0) %}{% for p in ports %}{% set ns.t = ns.t + p %}"
            "{% endfor %}a: {{ ns.t }}"
        ),
        "with": "{% with n = 1, m = n %}a: {{ n + m }}{% endwith %}\nb: {{ n }}",
        "macro": (
            "{% macro m(a, b=a + 1) %}p: {{ a }}\nq: {{ b }}{% endmacro %}\ntop:\n"
            "  {{ m(1) | indent(2) }}\n{{ m(b=5, a=2) }}"
        ),
        "macro trimmed": (
            "{% macro m() %}\np: {{ n }}\nq: 2\n{% endmacro %}top:\n  {{ m() | trim | indent(2) }}"
        ),
        "macro as text": "{% macro m() %}a-{{ n }}{% endmacro %}a: {{ m() | upper }}",
        "recursive macro": (
            "{% macro m(k) %}{% if k %}[{{ m(k - 1) }}]{% endif %}{% endmacro %}a: {{ m(3) }}"
        ),
        "call": (
            "{% macro m() %}a: {{ caller(2) }}{% endmacro %}{% call(x) m() %}[{{ x }}]{% endcall %}"
        ),
        "set block": "{% set x %}p: {{ n }}{% endset %}a:\n  {{ x }}\nb: {{ x | length }}",
        "filtered set block": "{% set x | upper %}a{{ key }}{% endset %}a: {{ x }}",
        "filter block": "{% filter upper %}a: b{% endfilter %}",
        "filter block over a value": "a: {% filter upper %}a{{ key }}{% endfilter %}",
        "indent block": "a:\n{% filter indent(2, true) %}p: {{ n }}\nq: 1\n{% endfilter %}\nb: 1",
        "raw": 'a: "{% raw %}{{ $labels.instance }}{% endraw %}"',
        "comments": "{# {{ zz }} #}a: 1 # {{ nothing }}",
        "if with no else": "a: x{{ '-z' if n > 5 }}\n{{ 'b' if n > 5 }}",
        "anchors": "a: &x\n  p: {{ n }}\nb:\n  <<: *x",
        "indent in a block": "a:\n  b: |\n    {{ pem | indent(4) }}\n  c: 1\n",
        "indent of the first line": "a: |\n{{ pem | indent(2, true) }}\n",
        "indent deeper than the block": (
            "a: |\n  p:\n    {{ tags | dictsort | map('join', ': ') | join('\n') | indent(4) }}\n"
        ),
        "indent in a macro": (
            "{% macro m() %}b: |\n  {{ pem | indent(2) }}{% endmacro %}a:\n"
            "  {{ m() | indent(2) }}\n"
        ),
        "nothing at all": "{% if not yes %}a: 1{% endif %}\n",
    },
)
def test_ordinary_templates_agree_with_jinja2(text):
    written = jinja2.Template(text, keep_trailing_newline=True).render(SCOPE)
    assert render(text).data == read_values(written, "values.yaml").data


@table(
    ("text", "expected"),
    {
        "types": (
            "a: [{{ version }}, {{ yes }}, {{ nothing }}, {{ ports }}]",
            {"a": ["1.10", True, None, [443, 80, 8080]]},
        ),
        "quotes make text": ("a: '{{ n }}'\nb: \"{{ yes }}\"", {"a": "3", "b": "true"}),
        "amid text": ("a: {{ n }}{{ n }}\nb: v{{ n }}", {"a": "33", "b": "v3"}),
        "bare": ("a: {{ awkward }}", {"a": AWKWARD}),
        "quoted": ("a: \"{{ awkward }}\"\nb: '{{ awkward }}'", {"a": AWKWARD, "b": AWKWARD}),
        "in a block": ("a: |\n  {{ awkward }}\n", {"a": AWKWARD + "\n"}),
        "as a key": ("{{ awkward }}: 1\n{{ n }}: 2\n{{ '<<' }}: 3", {AWKWARD: 1, "3": 2, "<<": 3}),
        "through a macro": (
            "{% macro m(x) %}a: {{ x }}{% endmacro %}{{ m(awkward) }}",
            {"a": AWKWARD},
        ),
        "through a filter block": (
            "a: {% filter lower %}{{ awkward }}{% endfilter %}",
            {"a": AWKWARD},
        ),
        "the whole document": ("{{ tags }}", PLAIN["tags"]),
        "YAML as text": ("a: |\n  {{ tags | toyaml | indent(2) }}\n", {"a": "a: one\nb: two\n"}),
        "marked leaves": (
            "a: {{ s }}\nb: x{{ u }}\nc: 1",
            {"a": secret("hunter2"), "b": LATER, "c": 1},
        ),
        "a sensitive key": ("a:\n  {{ s }}: 1\nb: 1", {"a": secret({"hunter2": 1}), "b": 1}),
        "a sensitive condition": ("{% if s == 'x' %}b: 1{% endif %}\na: 1", secret({"a": 1})),
        "a sensitive loop": ("{% for c in s[:1] %}{{ c }}: 1{% endfor %}", secret({"h": 1})),
        "a declassified condition": ("{% if s | nonsensitive %}a: 1{% endif %}", {"a": 1}),
        "an unknown condition": ("{% if u %}a: {{ zz }}{% endif %}", LATER),
        "an unknown loop": ("{% for k, v in u.items() %}{{ k }}: {{ v.x }}{% endfor %}", LATER),
        "a secret under an unknown": (
            "{% if u %}a: 1{% else %}a: {{ s }}{% endif %}",
            secret(LATER),
        ),
    },
)
def test_a_value_stays_a_value(text, expected):
    assert render(text).data == expected


@table(
    ("text", "expected"),
    {
        "syntax": ("a: 1\n{% if %}", [(2, "expression-syntax")]),
        "a Go template": ("a: 1\nb: {{ .Values.x }}", [(2, "expression-syntax")]),
        "each unknown filter": (
            "a: {{ n | x }}\n{% if n %}\nb: {{ n | nindent(2) }}{% endif %}",
            [(1, "unknown-filter"), (3, "unknown-filter")],
        ),
        "include": ("\n{% include 'x' %}", [(2, "j2-unsupported")]),
        "import": ("{% import 'x' as x %}", [(1, "j2-unsupported")]),
        "extends": ("{% extends 'x' %}", [(1, "j2-unsupported")]),
        "each missing name": (
            "a: {{ x }}\n{% for p in ports %}\nb: {{ z }}\n{% endfor %}",
            [(1, "unknown-name"), (3, "unknown-name")],
        ),
        "one cause": (
            "{% set x = zz %}{% set q = x.a %}\na: {{ q }}{{ q.b }}",
            [(1, "unknown-name")],
        ),
        "a broken condition": ("{% if zz %}\na: {{ zz.a }}{% endif %}", [(1, "unknown-name")]),
        "in a macro": (
            "{% macro m(a) %}\n{{ a }}{% endmacro %}\na: {{ m() }}",
            [(2, "unknown-name")],
        ),
        "a loop over null": ("\n{% for x in nothing %}{% endfor %}", [(2, "expression-type")]),
        "a map without items()": ("{% for k, v in tags %}{% endfor %}", [(1, "expression-type")]),
        "not a namespace": ("{% set tags.a = 1 %}", [(1, "expression-type")]),
        "a namespace as data": ("a: {{ namespace() }}", [(1, "expression-type")]),
        "a map amid text": ("a: 1\nb: x{{ tags }}", [(2, "expression-type")]),
        "bad YAML after a loop": (
            "{% for p in ports %}\na: 1\n{% endfor %}\nb: c: d",
            [(4, "yaml")],
        ),
        "toyaml under a key": ("a:\n  {{ tags | toyaml | indent(2) }}", [(2, "j2-structure")]),
        "toyaml among keys": (
            "a:\n  b: 1\n  {{ tags | toyaml | indent(2) }}\nc: 1",
            [(3, "j2-structure")],
        ),
        "text as the document": ("{{ 'a: 1' }}", [(1, "values-type")]),
        "two documents": ("a: 1\n---\nb: 1", [(3, "values-documents")]),
        "endless macro": (
            "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}",
            [(1, "expression-limit")],
        ),
        "endless loops": (
            "{% set r = range(9999) %}{% for a in r %}{% for b in r %}{% endfor %}{% endfor %}",
            [(1, "expression-limit")],
        ),
        "doubling text": (
            (
                "{% set ns = namespace(t='a') %}{% for a in range(99) %}"
                "{% set ns.t = ns.t ~ ns.t %}{% endfor %}"
            ),
            [(1, "expression-limit")],
        ),
        "repeated text": (
            "{% set t = 'a' * 10**6 %}a: {% for a in range(9) %}{{ t }}{% endfor %}",
            [(1, "expression-limit")],
        ),
    },
)
def test_errors(text, expected):
    with pytest.raises(BadInput) as caught:
        render(text)
    assert [(p.at.line, p.code) for p in caught.value.problems] == expected


def test_an_error_under_a_sensitive_condition_quotes_no_data():
    with pytest.raises(BadInput) as caught:
        render("{% for guess in ['hunter2'] if s == guess %}a: {{ tags[guess] }}{% endfor %}")
    assert "hunter2" not in str(caught.value)
    assert "secrets.key" in str(caught.value)


def test_lines_and_references_are_the_templates_own():
    text = (
        "{# a\n   note #}\n"
        "{% set first = ports[0] -%}\n"
        "pools:\n"
        "{%- for pool in pools %}\n"
        "  {{ pool.name }}:\n"
        "    size: {{ pool.size }}\n"
        "{%- endfor %}\n"
        "last: {{ tags[key] }}{{ first }}\n"
    )
    template = compile_j2(text, "values.j2")
    at = template.render(SCOPE).at
    assert [at.child("pools", "edge", "size").line, at.child("last").line] == [7, 9]
    assert template.names == {"ports", "pools", "tags", "key"}
    assert template.references(7, SCOPE) == [("pools",)]
    assert template.references(9, SCOPE) == [("key",), ("tags", "b"), ("ports", 0)]


@table(
    "text",
    {
        "set from itself": "{% set values = values.a %}",
        "set in one branch": "{% if 1 %}{% set values = 1 %}{% endif %}a: {{ values }}",
        "set in a loop": "{% for values in [] %}{% endfor %}a: {{ values }}",
        "in a macro": "{% macro m() %}{{ values }}{% endmacro %}",
        "in a default": "{% macro m(a=values) %}{% endmacro %}",
        "shadowed by a later parameter": "{% macro m(a=values, values=1) %}{% endmacro %}",
        "in a block's filter": "{% filter replace('a', values) %}{% endfilter %}",
    },
)
def test_names_hold_whatever_may_come_from_the_scope(text):
    assert "values" in compile_j2(text, "values.j2").names
