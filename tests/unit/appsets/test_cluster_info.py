"""The `clusterInfo` generator: the rows that it gives, what it refuses, and its objects."""

import pytest

from appset_bridge._appsets.cluster_info import FOUND
from appset_bridge._appsets.compiler import INFO_DIGEST_ANNOTATION, ClusterFacts
from appset_bridge._core.marks import Sensitive, Unknown
from appset_bridge._core.names import name_in_labels
from appset_bridge._core.problems import BadInput
from support.selectors import application_set, compiled, facts

LATER = Unknown("sources.ca.outputs.pem")
ARN = "arn:aws:eks:eu-west-1:1:cluster/x"
FROM_MAP = {"configMap": "infra/x"}
FROM_SECRET = {"secret": "infra/x", "nonsensitive": ["ca"]}


def hidden(text):
    return Sensitive(text, "Secret infra/x")


def build(body, *clusters, data=None, **options):
    manifest = application_set({"clusterInfo": body}, **options)
    return compiled(manifest, *clusters, objects={"infra/x": data})


def rows_of(result):
    (resource,) = result.resources
    return {
        row["name"]: {key: row[key] for key in row if key not in ("name", FOUND)}
        for row in resource["status"]["clusters"]
    }


ROWS = {
    "JSON when not text": (
        {},
        [facts("a", pem="x\ny\n", n=3, on=True, zones=["é"], none=None)],
        None,
        {"a": {"pem": "x\ny\n", "n": "3", "on": "true", "zones": '["é"]', "none": "null"}},
    ),
    "only selected clusters": (
        {"select": "env"},
        [facts("a", {"env": "x"}, k="1"), facts("b", k=hidden("x"))],
        None,
        {"a": {"k": "1"}},
    ),
    "only listed keys": (
        {"keys": ["k"]},
        [facts("a", k="1", token=hidden("x"), server="y")],
        None,
        {"a": {"k": "1"}},
    ),
    "unknown leaf": ({}, [facts("a", k=[LATER], n=1)], None, {"a": {"k": LATER, "n": "1"}}),
    "numbers as typed": (
        FROM_MAP,
        [],
        {"a": "id: 012345678901\nv: 1.10\nok: yes"},
        {"a": {"id": "012345678901", "v": "1.10", "ok": "true"}},
    ),
    "ARN": (FROM_MAP, [facts(ARN)], {name_in_labels(ARN): "k: v"}, {ARN: {"k": "v"}}),
    "secret": (FROM_SECRET, [], {"a": hidden("ca: x\nkey: hunter2")}, {"a": {"ca": "x"}}),
    "nothing selected": ({"select": "none"}, [facts("a", k="1")], None, {}),
}


@pytest.mark.parametrize(("body", "clusters", "data", "expected"), ROWS.values(), ids=ROWS)
def test_rows(body, clusters, data, expected):
    assert rows_of(build(body, *clusters, data=data)) == expected


TWINS = [ClusterFacts(name, "https://one.test", {}, {"k": "v"}) for name in "ab"]
REFUSED = {
    "two sources": (FROM_MAP | FROM_SECRET, [], None, "both a configMap and a secret"),
    "no namespace": ({"configMap": "x"}, [], None, "write namespace/name"),
    "secret with no list": ({"secret": "infra/x"}, [], None, "nonsensitive: [root_ca]"),
    "empty list": (FROM_SECRET | {"nonsensitive": []}, [], None, "the list is empty"),
    "list with no secret": ({"nonsensitive": ["a"]}, [], None, "goes only with secret"),
    "empty object": (FROM_MAP, [], {}, "ConfigMap infra/x is empty"),
    "misspelt key": ({"keys": ["pme"]}, [facts("a", pem="x")], None, "The keys are pem"),
    "misspelt secret key": (FROM_SECRET, [], {"a": hidden("hunter2: x")}, 'has the key "ca"'),
    "not a map": (FROM_SECRET, [], {"a": hidden("hunter2")}, "holds text"),
    "not YAML": (FROM_SECRET, [], {"a": hidden("a: b\nc: *hunter2")}, "at its line 2"),
    "sensitive info": ({}, [facts("a", k={"x": hidden("hunter2")})], None, "which is sensitive"),
    "key of the cluster": (FROM_MAP, [], {"a": "server: x"}, 'the key "server"'),
    "key under metadata": ({}, [facts("a", **{"metadata.labels.x": "y"})], None, "would replace"),
    "one server twice": ({}, TWINS, None, "share one (clusters a, b)"),
    "too large": (
        {},
        [facts("a", small="x", pem="x" * 900_000), facts("b", html="<" * 110_000)],
        None,
        "The largest are pem of a (900,002), html of b (660,002)",
    ),
}


@pytest.mark.parametrize(("body", "clusters", "data", "words"), REFUSED.values(), ids=REFUSED)
def test_refusals(body, clusters, data, words):
    with pytest.raises(BadInput) as caught:
        build(body, *clusters, data=data)
    (problem,) = caught.value.problems
    assert words in str(problem)
    assert "hunter2" not in str(problem)


def test_a_selected_cluster_with_no_information_is_reported():
    result = build(FROM_MAP, facts("a"), facts("b"), facts("c"), data={"a": "k: v", "b": ""})
    assert [(each.code, each.clusters) for each in result.warnings] == [("no-info", ("b", "c"))]


READS = {
    "{{ .ca }}": True,
    "{{ $.ca | quote }}": True,
    "{{ca}}": True,
    '{{ index . "ca" }}': True,
    '{{ .ca | default "none" }}': False,
    "{{ if .ca }}{{ .ca }}{{ end }}": False,
    "{{ .cap }} {{ .values.ca }} .ca": False,
}


@pytest.mark.parametrize(("template", "refused"), READS.items())
def test_a_key_that_the_template_needs_must_be_there(template, refused):
    arguments = ({}, facts("a", ca="x"), facts("b", other="y"))
    if refused:
        with pytest.raises(BadInput, match=r'reads "ca".*\(cluster b\)'):
            build(*arguments, notes={"ca": template})
    else:
        assert rows_of(build(*arguments, notes={"ca": template})).keys() == {"a", "b"}


def test_a_preview_keeps_the_resource_that_it_cannot_fill():
    known = build(FROM_MAP, data={"a": "k: v"}).resources[0]
    for result in (build(FROM_MAP, data=LATER), build(FROM_MAP | {"select": LATER}, data=LATER)):
        assert result.resources == (known | {"status": {"clusters": LATER}},)
        assert result.manifest["metadata"]["annotations"] == {INFO_DIGEST_ANNOTATION: LATER}


def test_generators_with_one_source_share_a_resource_whatever_their_order():
    fleet = [facts("a", {"env": "prod"}, k="1"), facts("b", {"env": "dev"}, k="2")]
    generators = [{"clusterInfo": {"select": f"env={env}"}} for env in ("prod", "dev")]
    result = compiled(application_set(*generators), *fleet)
    assert rows_of(result).keys() == {"a", "b"}
    assert compiled(application_set(*generators[::-1]), *fleet[::-1]).resources == result.resources


def test_two_sets_share_everything_but_their_resources():
    one, two = (build({}, facts("a", k="1"), name=name) for name in ("one", "two"))
    assert one.shared == two.shared
    assert one.resources[0]["metadata"]["labels"] != two.resources[0]["metadata"]["labels"]
