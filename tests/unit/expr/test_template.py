"""`${{ }}` expressions in YAML: their results, sensitive and unknown values, and limits."""

import json
import subprocess
import sys
from collections.abc import Mapping

import pytest

from appset_bridge._core.marks import JsonText, Sensitive, Unknown
from appset_bridge._core.problems import Location
from appset_bridge._core.yaml_read import read_yaml
from appset_bridge._expr.template import BROKEN, compile_tree, has_expression, references
from support.expressions import LATER, PLAIN, evaluate, outcome, problem_of, secret

PEM = "-----BEGIN X-----\nAAAA\n-----END X-----\n"
OUTPUTS = {"vpc_id": "vpc-1", "values": 1, "items": [2], "account": "012345678901", "my-db": 4}
SCOPE = PLAIN | {
    "sources": {"eks": {"outputs": OUTPUTS}},
    "pem": PEM,
    "code": "${{ n }}",
    "s": secret("hunter2"),
    "u": LATER,
    "locked": secret(LATER),
    "broken": BROKEN,
    "json": JsonText({"a": secret("x")}),
    "db": {"host": "db.local", "password": secret("hunter2"), "port": LATER},
    "users": [{"name": "b", "token": secret("t2")}, {"name": "a", "token": secret("t1")}],
}


def table(names, rows):
    return pytest.mark.parametrize(names, rows.values(), ids=rows)


@table(
    ("written", "expected"),
    {
        "a number alone": ("${{ n }}", 3),
        "digits stay text": ("${{ sources.eks.outputs.account }}", "012345678901"),
        "a PEM block": ("${{pem}}", PEM),
        "null alone": ("${{ nothing }}", None),
        "inside text": ("${{ name }}:${{ n }} ${{ yes }} 😀", "Edge-1:3 true 😀"),
        "two side by side": ("${{ n }}${{ n }}", "33"),
        "a Go template": ("{{ $labels.instance }} ${{ n }}", "{{ $labels.instance }} 3"),
        "inside a Go template": ("{{ .a.${{ key }}}}", "{{ .a.b}}"),
        "braces in a string": ('${{ \'}}\' ~ "\\"}}" }}', '}}"}}'),
        "nested maps": ("${{ {'a': {'b': 1}}}}", {"a": {"b": 1}}),
        "several lines": ("${{ n\n  + 1 }}", 4),
        "an escape": ("$${{ n }} ${{ n }}", "${{ n }} 3"),
        "a result is not evaluated": ("${{ code }}", "${{ n }}"),
        "an if with no else in text": ("a${{ '-x' if n > 5 }}", "a"),
        "keys": ({"${{ key }}": 1, "a${{ n }}": 2, "${{ n }}": 3}, {"b": 1, "a3": 2, "3": 3}),
        "marks among the data": ([secret("${{ n }}"), "${{ n }}"], [secret("${{ n }}"), 3]),
        "a sensitive key": ({"${{ s }}": 1, "b": 2}, secret({"hunter2": 1, "b": 2})),
        "an unknown key": ({"${{ u }}": 1}, LATER),
        "sensitive text": ("pw=${{ s }}", secret("pw=hunter2")),
    },
)
def test_trees(written, expected):
    assert outcome(written, SCOPE) == (expected, [])


@table(
    ("source", "expected"),
    {
        "a key beats a method": (
            "[sources.eks.outputs.values, sources.eks.outputs.items]",
            [1, [2]],
        ),
        "the method is still there": ("sources.eks.outputs.values() | first", "vpc-1"),
        "also in a filter": ("[sources.eks.outputs] | map(attribute='values')", [1]),
        "default": ("tags.z | default(1)", 1),
        "default keeps null": ("nothing | default(1)", None),
        "default for null": ("nothing | default(1, true)", 1),
        "get": ("[tags.get('z'), tags.get('z', 1), tags.get('a')]", [None, 1, "one"]),
        "defined": (
            "[zz is defined, tags.z is defined, ports[2] is defined]",
            [False, False, True],
        ),
        "the first that is defined": ("[tags.z, tags.a] | select('defined') | first", "one"),
        "a number as a key": ("{80: 'http'}[80]", "http"),
        "booleans in text": ("[yes ~ '', [yes]|join, '%s' % yes, '{}'.format(yes)]", ["true"] * 4),
        "named format": ("'%(a)s' % tags", "one"),
        "spread arguments": ("'{a}{}'.format(*[1], **tags)", "one1"),
        "b64encode": ("'é' | b64encode", "w6k="),
        "b64decode": ("'aG\nk=\n' | b64decode", "hi"),
        "binary survives": ("('/wCA' | b64decode ~ '') | b64encode", "/wCA"),
        "sha256": ("('abc' | sha256)[:8]", "ba7816bf"),
        "tojson": ("{'b': '<é>', 'a': [yes, none]} | tojson", '{"a":[true,null],"b":"<é>"}'),
        "tojson indented": ("[1] | tojson(indent=2)", "[\n  1\n]"),
        "fromjson": ("'{\"a\": 1.5}' | fromjson", {"a": 1.5}),
        "toyaml": ("{'b': '1.10', 'a': 'y'} | toyaml", 'a: "y"\nb: "1.10"'),
        "toyaml of a scalar": ("[name | toyaml, n | toyaml]", ["Edge-1", "3"]),
        "toyaml keeps a last line break": ("({'a': pem} | toyaml | fromyaml).a", PEM),
        "fromyaml types as Helm": ("'[y, 1e3, 22:22]' | fromyaml", [True, 1000, "22:22"]),
        "merge": (
            "{'a': {'b': 1}} | merge({'a': {'c': 2}}, {'d': none})",
            {"a": {"b": 1, "c": 2}, "d": None},
        ),
        "required takes zero": ("[0 | required, false | required('x')]", [0, False]),
        "groupby": ("(pools | groupby('zone'))[1].list | map(attribute='name')", ["gpu", "edge"]),
        "unique maps": ("[tags, tags] | unique | length", 1),
    },
)
def test_plain_values(source, expected):
    assert json.dumps(evaluate(source, SCOPE)) == json.dumps(expected)


@table(
    ("source", "expected"),
    {
        "a plain neighbour": ("db.host", "db.local"),
        "literals": ("{'a': [s, 1]}", {"a": [secret("hunter2"), 1]}),
        "keys": ("db.keys()", ["host", "password", "port"]),
        "items": ("db.items()[1]", ["password", secret("hunter2")]),
        "length": ("db | length", 3),
        "a key's presence": ("['password' in db, db.password is defined]", [True, True]),
        "a map as a condition": ("1 if db else 2", 1),
        "list +": ("[s] + [1]", [secret("hunter2"), 1]),
        "merge": ("(db | merge({'port': 1})).host", "db.local"),
        "dictsort": ("(db | dictsort | first)[1]", "db.local"),
        "map": ("users | map(attribute='name')", ["b", "a"]),
        "map with a filter": ("[s, 'a'] | map('upper')", [secret("HUNTER2"), "A"]),
        "selectattr": ("(users | selectattr('name', 'eq', 'a') | first).name", "a"),
        "selectattr defined": ("users | selectattr('token', 'defined') | length", 2),
        "sort by a plain key": ("(users | sort(attribute='name'))[0].name", "a"),
        "sort by a secret": ("(users | sort(attribute='token'))[0].name", secret("a")),
        "a secret's length": ("s | length", secret(7)),
        "a comparison": ("s == 'x'", secret(False)),
        "a condition": ("1 if s else 2", secret(1)),
        "a sensitive key": ("tags[s] | default(1)", secret(1)),
        "presence under a sensitive key": ("tags[s] is defined", secret(False)),
        "JSON with a secret": ("json | fromjson", secret({"a": "x"})),
        "nonsensitive": ("s | upper | nonsensitive", "HUNTER2"),
        "nonsensitive at depth": ("(db | nonsensitive).password", "hunter2"),
        "nonsensitive keeps unknown": ("locked | nonsensitive", LATER),
        "anything of an unknown": ("(u.a[0] + 1) | upper | required", LATER),
        "an unknown's default": ("u.a | default(1)", LATER),
        "a locked secret": ("locked | b64encode", secret(LATER)),
        "secret and unknown": ("s ~ u", secret(LATER)),
        "an unknown condition": ("1 if u else tags.z", LATER),
        "an unknown condition over a secret": ("1 if u else s", secret(LATER)),
        "an unknown index": ("users[u].name", LATER),
        "an unknown index to a secret": ("users[u].token", secret(LATER)),
        "an earlier failure": ("s ~ u ~ broken", BROKEN),
    },
)
def test_marks(source, expected):
    assert evaluate(source, SCOPE) == expected


def test_a_result_names_its_origin():
    assert evaluate("('a' ~ s) | sha256", SCOPE).origin == "secrets.key"


def test_a_pending_unknown_outranks_one_out_of_reach():
    assert evaluate("far ~ u", {"far": Unknown("far", pending=False), "u": LATER}) is LATER


@table(
    ("source", "code", "words"),
    {
        "name": ("nmae", "unknown-name", 'did you mean "name"?'),
        "source": ("sources.ek.outputs", "unknown-source", 'did you mean "eks"?'),
        "output": (
            "sources.eks.outputs.vpcid",
            "unknown-output",
            'source "eks" has no output "vpcid"',
        ),
        "null output": ("sources.eks.outputs.x", "unknown-output", "drops an output that is null"),
        "dash": ("sources.eks.outputs.my-db", "unknown-output", '["my-db"]'),
        "method as a key": ("tags.items", "unknown-key", 'tags has no key "items"'),
        "index": ("ports[3]", "unknown-key", "it holds 3 items"),
        "deep in a result": ("[{'a': tags.z}]", "unknown-key", "Its keys are a, b"),
        "above a default": ("tags.z.y | default(1)", "unknown-key", 'no key "z"'),
        "in map": ("pools | map(attribute='nme')", "unknown-key", 'did you mean "name"?'),
        "in selectattr": ("pools | selectattr('spt')", "unknown-key", 'did you mean "spot"?'),
        "in sort": ("pools | sort(attribute='keys')", "unknown-key", 'no key "keys"'),
        "in a test": ("tags.z is none", "unknown-key", 'no key "z"'),
        "empty list": ("[] | first", "unknown-key", "the list is empty"),
        "beside an unknown": ("u ~ tags.z", "unknown-key", 'no key "z"'),
        "no else": ("1 if n > 5", "expression", "add else"),
        "null in text": ("'a' ~ nothing", "expression-type", "null cannot be part of text"),
        "map in text": ("tags | upper", "expression-type", "| tojson"),
        "filter": ("name | b64enc", "unknown-filter", 'did you mean "b64encode"?'),
        "test": ("n is od", "unknown-test", 'did you mean "odd"?'),
        "random": ("ports | random", "unknown-filter", '"random"'),
        "lipsum": ("lipsum()", "unknown-function", '"lipsum"'),
        "mutation": ("ports.append(1)", "unknown-method", "never change in place"),
        "Python attribute": ("name.__class__", "unknown-key", "is text"),
        "attribute by filter": ("name | attr('__class__')", "unknown-key", "is text"),
        "attribute by format": ("'{0.__class__}'.format(1)", "expression-type", "look anything up"),
        "arguments": ("n | default(1, 2, 3)", "expression-syntax", "these arguments"),
        "syntax": ("n +", "expression-syntax", "not valid Jinja2"),
        "two expressions": ("n n", "expression-syntax", "more after its end"),
        "empty": ("", "expression-syntax", "not valid Jinja2"),
        "Go syntax": (".Values.x", "expression-syntax", "Go template"),
        "open quote": ("'a", "expression-syntax", "never closed"),
        "division": ("n / 0", "expression", "division by zero"),
        "infinity": ("1e308 * 10", "expression-type", "finite"),
        "imaginary": ("(-1) ** 0.5", "expression-type", "not data"),
        "half a pair": ("'\\ud800'", "expression-type", "surrogate"),
        "not base64": ("'a b!' | b64decode", "expression-type", "not base64"),
        "binary JSON": ("'/w==' | b64decode | tojson", "expression-type", "b64encode"),
        "bad YAML": ("'[a' | fromyaml", "expression", "not valid YAML"),
        "merge of a list": ("tags | merge([])", "expression-type", "one is a list"),
        "required": ("'' | required('set a domain')", "required", "set a domain"),
        "required and missing": ("tags.z | required('set z')", "required", "set z"),
        "sensitive key": ("tags[s]", "unknown-key", "secrets.key, which is sensitive"),
        "library error on a secret": ("s | fromjson", "expression", "secrets.key"),
    },
)
def test_errors(source, code, words):
    problem = problem_of(source, SCOPE)
    assert problem.code == code
    assert words in str(problem)
    assert "hunter2" not in str(problem)


@pytest.mark.parametrize(
    "source",
    [
        "range(10**12)",
        "'a' * 10**12",
        "10**12 * [1]",
        "9 ** (9 ** 9)",
        "[[[0] * 9999] * 9999] * 9999",
        "['a' * 10**6] * 9999",
        "name | center(10**12)",
        "name.zfill(10**12)",
        "'%999999999999s' % 1",
        "'{:{}}'.format(1, 10**12)",
        "('{0}' * 9999).format('a' * 10**6)",
        "('%(a)s' * 9999) % {'a': 'a' * 10**6}",
        "pem | indent(10**12)",
        "[1] | tojson(10**12)",
        "('a' * 10**6) | replace('a', 'b' * 10**6)",
        "range(9999) | join('a' * 10**6)",
        "('a' * 10**6) | wordwrap(1)",
        "[1] | batch(10**12, 0)",
        "[1] | slice(10**12)",
        "1.5 | round(10**12, 'ceil')",
        "([range(999)] * 999) | sum(start=[])",
        "('[' * 9999 + ']' * 9999) | fromjson",
        pytest.param("(" * 999 + "1" + ")" * 999, id="brackets"),
        pytest.param("n" + "|abs" * 9999, id="filters"),
    ],
)
def test_limits(source):
    problem = problem_of(source, SCOPE)
    assert problem.code == "expression-limit"
    assert "over the limit of" in problem.cause


def test_every_failure_is_reported_once_at_its_field():
    text = "a: ${{ x }}\nb:\n- ok\n- ${{ y }}/${{ z }}\nc: ${{ n\nd: ${{ n }}\n"
    (document,) = read_yaml(text, "fleet.yaml")
    template, problems = compile_tree(document.data, document.at), []
    assert template.evaluate(PLAIN, problems) == {
        "a": BROKEN,
        "b": ["ok", BROKEN],
        "c": BROKEN,
        "d": 3,
    }
    assert [(p.at.line, p.at.path) for p in template.problems] == [(5, ("c",))]
    assert [(p.at.line, p.at.path) for p in problems] == [(1, ("a",)), (4, ("b", 1)), (4, ("b", 1))]


def test_keys_that_collide_are_an_error():
    value, (problem,) = outcome({"b": 1, "${{ key }}": 2}, PLAIN)
    assert (value, problem.code) == (BROKEN, "duplicate-key")


def test_constant_subtrees_are_shared_and_the_tree_is_unchanged():
    tree = {"fixed": {"a": [1]}, "computed": "${{ n }}"}
    value, _ = outcome(tree, PLAIN)
    assert value["fixed"] is tree["fixed"]
    assert tree["computed"] == "${{ n }}"


class Resources(Mapping):
    def __init__(self):
        self.read = []

    def __getitem__(self, address):
        self.read.append(address)
        return {"a.x": {"id": 1}, "a.y": {"id": Sensitive(2, "a.y.id")}}[address]

    def __iter__(self):
        return iter(["a.x", "a.y"])

    def __len__(self):
        return 2


def test_resources_are_read_only_when_used():
    resources = Resources()
    scope = {"state": {"resources": resources}}
    kept = compile_tree("${{ [state] }}", Location("f"), lazy=True).evaluate(scope, [])
    assert kept[0]["resources"] is resources
    assert evaluate("state.resources['a.x'].id", scope) == 1
    assert resources.read == ["a.x"]
    assert evaluate("state", scope) == {"resources": {"a.x": {"id": 1}, "a.y": {"id": secret(2)}}}
    assert type(evaluate("state", scope)["resources"]) is dict


@table(
    ("source", "static", "resolved"),
    {
        "a path": ("a.b['c.d'][0]", [("a", "b", "c.d", 0)], None),
        "a method": ("a.b.items() | list", [("a", "b")], None),
        "get": ("a.get('b', c)", [("a", "b"), ("c",)], None),
        "a slice": ("a.b[1:].c", [("a", "b")], None),
        "each once": ("a.b ~ a.b if c else range(2)", [("a", "b"), ("c",)], None),
        "a computed key": ("a[key].c", [("key",), ("a",)], [("key",), ("a", "b", "c")]),
        "a sensitive key": ("a[s].c", [("s",), ("a",)], None),
    },
)
def test_references(source, static, resolved):
    tree = {"k": [f"${{{{ {source} }}}}"]}
    assert references(tree) == static
    assert references(tree, SCOPE) == (resolved or static)
    assert compile_tree(tree, Location("f")).names == {path[0] for path in static}


def test_has_expression():
    assert [has_expression(t) for t in ("a ${{ b }}", "$${{", "{{ b }}")] == [True, True, False]


def test_dotted_paths_need_no_jinja2():
    program = (
        "import sys; from appset_bridge._expr.template import references\n"
        "assert references('${{ a.b }}') and 'jinja2' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True, timeout=120)
