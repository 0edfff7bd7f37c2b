"""Seeded properties of expressions and `.j2` templates."""

import base64
import hashlib
import json
import random

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from appset_bridge._core.marks import first_sensitive, first_unknown, masked, revealed, to_json
from appset_bridge._core.problems import BadInput
from appset_bridge._expr.j2 import compile_j2
from support.expressions import LATER, PLAIN, outcome, secret
from support.random_expressions import COMMON, LEAVES, OURS, expression, fill, forms

CANARIES = ("qzjxkvwq-Hunter", "7391846205537")
EVERY_FORM = forms(COMMON, OURS)
MARKED_LEAVES = {
    "T": [*LEAVES["T"], "s", "s", "mixed.a"],
    "N": [*LEAVES["N"], "sn"],
    "B": [*LEAVES["B"], "sb"],
    "L": [*LEAVES["L"], "sl", "['a', s]"],
    "M": [*LEAVES["M"], "sm", "mixed"],
}
STATEMENTS = [
    "k#: {{ T }}",
    "k#: {{ M }}",
    'k#: "a {{ T }} {{ N }}"',
    "{{ T }}: {{ L }}",
    "k#: |\n  {{ T | indent(4) }}",
    "{% if B %}k#: 1{% else %}j#: {{ tags[T] }}{% endif %}",
    "k#:\n{% for x in L %}- {{ x }}{{ loop.index }}\n{% endfor %}",
    "k#:\n{% for k, v in M.items() if B %}  {{ k }}: {{ tags[v] | default(1) }}\n{% endfor %}",
    "{% for x in L %}{% set ns.v = x %}{% endfor %}k#: {{ tags[ns.v] }}",
    "{% if B %}{% set ns.v = 'b' %}{% endif %}k#: {{ ns.v }}",
    "{% set x = put('b') if B else '' %}k#: {{ ns.v }}",
    "{% set x = B and put('b') %}k#: {{ ns.v }}",
    "{% set x = N < N < put('b')|length %}k#: {{ ns.v }}",
    "{% set x = M[T] %}k#: {{ x is defined }}",
    "{% set x %}a{{ T }}{% endset %}k#: {{ x | length }}",
    "{% set x %} {{ T }} {% endset %}k#: {{ x | trim }}",
    "k#: {% filter upper %}a{{ T }}{% endfilter %}",
    "{% with a, b = [T, T] if B else [1, 2] %}k#: {{ a }}{% endwith %}",
    "k#: {{ (T) if B }}",
]
PRELUDE = "{% set ns = namespace(v='a') %}{% macro put(v) %}{% set ns.v = v %}{% endmacro %}"


def scope_of(text, mark):
    number = len(text) % 4
    return PLAIN | {
        "s": mark(text),
        "sn": mark(number),
        "sb": mark(number == 1),
        "sl": mark([text] * number),
        "sm": mark({text: text} | ({"a": text} if number == 1 else {})),
        "mixed": {"a": mark(text), "b": "plain"},
    }


def traces(canary):
    raw = canary.encode()
    encodings = [base64.b64encode(raw).decode(), raw.hex(), hashlib.sha256(raw).hexdigest()]
    texts = [canary, canary[::-1], *encodings]
    return {text[i : i + 5].lower() for text in texts for i in range(len(text) - 4)}


TRACES = {canary: traces(canary) for canary in CANARIES}


def check_marks(source, run):
    """Whether the source gave a sensitive value for both secrets."""
    seen = []
    for canary in CANARIES:
        value, problems = run(scope_of(canary, secret))
        shown = to_json(masked(value))
        said = (shown + "".join(map(str, problems))).lower()
        assert not [trace for trace in TRACES[canary] if trace in said], source
        if not problems:
            seen.append(shown)
            clear, unexpected = run(scope_of(canary, lambda content: content))
            assert not unexpected, source
            assert revealed(value) == clear, source
    assert len(set(seen)) < 2, source
    return len(seen) == 2 and first_sensitive(value) is not None


def test_plain_expressions_agree_with_jinja2():
    rng, shapes, compared = random.Random(1), forms(COMMON), 0
    jinja = SandboxedEnvironment(undefined=jinja2.StrictUndefined, optimized=False)
    for _ in range(1500):
        source = expression(rng, shapes, LEAVES)
        value, problems = outcome(f"${{{{ {source} }}}}", PLAIN)
        try:
            expected = json.dumps(jinja.compile_expression(source, False)(PLAIN))
        except (jinja2.UndefinedError, TypeError):
            assert problems, source
            continue
        if not problems:
            assert json.dumps(value) == expected, source
            compared += 1
        else:  # Jinja2 lets a missing item pass where nothing looks at it
            assert {problem.code for problem in problems} == {"unknown-key"}, source
    assert compared > 1200


def test_no_expression_launders_or_quotes_a_secret():
    rng, sensitive = random.Random(2), 0
    for _ in range(3000):
        text = f"${{{{ {expression(rng, EVERY_FORM, MARKED_LEAVES)} }}}}"
        sensitive += check_marks(text, lambda scope, text=text: outcome(text, scope))
    assert sensitive > 800


def test_what_is_known_in_a_preview_is_what_the_deploy_gives():
    rng, known = random.Random(3), 0
    for _ in range(1500):
        text = f"${{{{ {expression(rng, EVERY_FORM, MARKED_LEAVES)} }}}}"
        preview, early = outcome(text, scope_of("abcde", lambda _: LATER))
        final, late = outcome(text, scope_of("abcde", lambda content: content))
        if not late:
            assert not early, text
        if not late and first_unknown(preview) is None:
            assert preview == final, text
            known += 1
    assert 300 < known < 1200


def test_no_template_launders_or_quotes_a_secret():
    rng, sensitive = random.Random(4), 0
    for _ in range(600):
        lines = [line.replace("#", str(n)) for n, line in enumerate(rng.sample(STATEMENTS, 2))]
        text = PRELUDE + fill(rng, "\n".join(lines), EVERY_FORM, MARKED_LEAVES, 1)
        template = compile_j2(text, "values.j2")

        def run(scope, template=template):
            try:
                return template.render(scope).data, []
            except BadInput as error:
                return None, error.problems

        sensitive += check_marks(text, run)
        assert first_sensitive(run(scope_of("", lambda _: LATER))[0]) is None
    assert sensitive > 150


def test_operands_of_any_type_give_data_or_a_problem():
    rng, failed = random.Random(5), 0
    anything = [leaf for leaves in MARKED_LEAVES.values() for leaf in leaves]
    anything += ["none", "-1", "1.5", "zz", "pools", "'%d{0}'", "'/w=='|b64decode"]
    for _ in range(3000):
        source = fill(
            rng,
            rng.choice(EVERY_FORM[rng.choice("TTNBLM")]),
            {},
            dict.fromkeys(LEAVES, anything),
            0,
        )
        text = f"${{{{ {source} }}}}"
        check_marks(text, lambda scope, text=text: outcome(text, scope))
        failed += bool(outcome(text, scope_of("a", lambda _: secret(LATER)))[1])
    assert 500 < failed < 2500
