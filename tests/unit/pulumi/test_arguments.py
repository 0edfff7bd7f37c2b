"""A program's arguments on their way to the fleet, with no engine."""

import asyncio
import inspect

import pulumi
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pulumi.runtime import rpc
from pydantic.alias_generators import to_camel

from appset_bridge import Fleet
from appset_bridge._core.marks import Sensitive, Unknown
from appset_bridge._core.problems import Location
from appset_bridge._expr.template import compile_tree
from appset_bridge._fleet.inputs import Fragment
from appset_bridge._fleet.spec.fleet import FleetSpec
from appset_bridge._project.project import Project
from appset_bridge._pulumi.components.spelling import spelt_as_in_files
from appset_bridge._pulumi.deploy.unknowns import previewed_bundle
from appset_bridge._pulumi.private_api import output_of
from appset_bridge._pulumi.runtime.outputs import Resolver
from appset_bridge._pulumi.runtime.wire import from_wire
from support.fleets import CHART, appset, selecting

AT = Location('Fleet "f"')


@pytest.fixture(autouse=True, scope="module")
def _event_loop():
    with asyncio.Runner() as runner:
        runner.get_loop()
        yield


def test_fleet_takes_every_key_of_a_file():
    arguments = set(map(to_camel, inspect.signature(Fleet).parameters))
    assert arguments >= {info.alias for info in FleetSpec.model_fields.values()}


TEXT = st.lists(st.sampled_from(["$", "${{", "{{", "}}", "{", " a ", "'"])).map("".join)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(TEXT, TEXT, st.booleans())
def test_text_from_an_output_stays_text(key, text, secret):
    data = Resolver(escape=True).resolve(output_of({key: text}, secret=secret), AT)
    template, problems = compile_tree(data, AT), []
    assert template.evaluate({}, problems) == {key: Sensitive(text, "") if secret else text}
    assert [*template.problems, *problems] == []


def test_the_wire_keeps_marks_on_leaves_and_nulls_and_whole_numbers():
    output = {rpc._special_sig_key: rpc._special_output_value_sig}
    wire = {
        "secret": [1.0, rpc.wrap_rpc_secret("x")],
        "null": None,
        "output": output | {"value": {"a": 2.5, "b": rpc.UNKNOWN}, "dependencies": ["urn:a"]},
        "later": output | {"secret": True},
    }
    resolver = Resolver()
    found = resolver.resolve(from_wire(wire), AT)
    assert found == {
        "later": Sensitive(Unknown("the Output at later"), ""),
        "null": None,
        "output": {"a": 2.5, "b": Unknown("the Output at output.b")},
        "secret": [1, Sensitive("x", "")],
    }
    assert list(found) == sorted(found) and type(found["secret"][0]) is int
    assert [isinstance(each, pulumi.Resource) for each in resolver.dependencies] == [True]


SPELLINGS = {
    "at any depth": (
        {"clusters": [{"config": {"aws_auth_config": {"role_arn": "r"}}}]},
        {"clusters": [{"config": {"awsAuthConfig": {"roleARN": "r"}}}]},
    ),
    "in an override": (
        {"addons": {"my_a": {"overrides": [{"values_files": ["a_b"]}]}}},
        {"addons": {"my_a": {"overrides": [{"valuesFiles": ["a_b"]}]}}},
    ),
    "not in values": ({"addons": {"a": {"values": {"release_name": 1}}}}, None),
    "not in labels": ({"clusters": [{"labels": {"secret_name": "a"}}]}, None),
    "not over the other spelling": ({"clusters": [{"for_each": 1, "forEach": 2}]}, None),
}


@pytest.mark.parametrize(("written", "expected"), SPELLINGS.values(), ids=SPELLINGS)
def test_snake_case(written, expected):
    assert spelt_as_in_files(written, FleetSpec) == (expected or written)


FLEET = {
    "shards": 2,
    "annotateInfo": True,
    "allowDestroy": True,
    "allowDelete": ["a"],
    "argocd": {"version": "3.4"},
    "clusters": [
        {
            "name": "a",
            "server": "https://a.test",
            "config": {"bearerToken": "t", "tlsClientConfig": {"insecure": False}},
            "access": {"context": "a"},
            "labels": {"env": "prod"},
            "info": {"zones": ["x"]},
            "namespaces": ["web"],
        }
    ],
    "defaults": {"syncPolicy": {"automated": {"prune": True}}},
    "addons": {
        "web": {
            "chart": CHART,
            "namespace": "web",
            "select": {"matchLabels": {"env": "prod"}},
            "exclude": ["b*"],
            "inlineSensitive": False,
            "labels": {"team": "a"},
            "valuesFiles": [{"path": "absent.yaml", "optional": True}],
            "values": {"zones": "${{ cluster.info.zones }}"},
            "secrets": {"db": {"password": "p"}, "tls": {"stringData": {"a": "b"}}},
            "overrides": [{"clusters": ["a"], "version": "2"}],
        }
    },
    "applicationSets": [appset("raw", selecting(env="prod"))],
    "projects": {"apps": {"sourceRepos": ["https://git.test"]}},
    "repositories": {"git": {"url": "https://git.test", "type": "git", "password": "p"}},
}


def paths(data, above=()):
    steps = data if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ()
    for step in steps:
        yield (*above, step)
        yield from paths(data[step], (*above, step))


def with_unknown(data, path):
    if not path:
        return Unknown("an Output")
    copy = data.copy()
    copy[path[0]] = with_unknown(data[path[0]], path[1:])
    return copy


@pytest.mark.parametrize("path", [*paths(FLEET)], ids=lambda path: ".".join(map(str, path)))
def test_any_value_may_be_unknown_and_drops_nothing(tmp_path, path):
    project = Project.open(tmp_path, None)
    whole = project.bundle(Fragment(FLEET, AT))
    bundle = previewed_bundle(project, Fragment(with_unknown(FLEET, path), AT), alone=False)
    lost = whole.objects.keys() - bundle.objects.keys()
    assert [key for key in lost if not bundle.may_hold(key.partition("/")[0])] == []
    lost = whole.destination_secrets.keys() - bundle.destination_secrets.keys()
    assert [key for key in lost if not bundle.may_hold_secret(key)] == []
