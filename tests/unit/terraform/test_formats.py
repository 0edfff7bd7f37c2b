"""Parsing Terraform's formats, whole or damaged, with their sensitive marks."""

import base64
import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from appset_bridge._core.marks import Sensitive, Unknown, masked, revealed
from appset_bridge._core.problems import BadInput, Location
from appset_bridge._terraform import faults
from appset_bridge._terraform.faults import Unreadable
from appset_bridge._terraform.history import Stamp, check_history
from appset_bridge._terraform.masks import children, leaves, marked
from appset_bridge._terraform.state import read_state
from support.outside_data import STATE_SAMPLES, needs_state_samples
from support.states import instance, load, raw_state, resource, secret, small_outputs

STATE = raw_state()
PRETTY = json.dumps(json.loads(STATE), indent=2)
WRAPPED = f"[command]/opt/terraform-bin state pull\n{PRETTY}\n::debug::stdout: {STATE.decode()}\n"


def fault_of(content):
    with pytest.raises(Unreadable) as raised:
        read_state(
            content if isinstance(content, bytes) else json.dumps(content).encode(), "s", ["x"]
        )
    assert "CANARY" not in str(raised.value)
    return raised.value.code


def attributes_of(*instances):
    state = read_state(raw_state(resources=[resource("a.b", *instances)]), "s")
    return state.resources["a.b"]


def encrypted(**changes):
    recipe = {
        "salt": "AAAA",
        "iterations": 1,
        "hash_function": "sha256",
        "key_length": 32,
    } | changes
    meta = {"key": base64.b64encode(json.dumps(recipe).encode()).decode()}
    return {"meta": meta, "encrypted_data": "A" * 64, "encryption_version": "v0"}


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(PRETTY.encode("utf-8-sig"), id="BOM"),
        pytest.param(PRETTY.replace("\n", "\r\n").encode("utf-16"), id="UTF-16 and CRLF"),
        pytest.param(PRETTY.encode("utf-16-be"), id="UTF-16 with no BOM"),
        pytest.param(gzip.compress(PRETTY.encode("utf-16")), id="gzip"),
        pytest.param(WRAPPED.encode(), id="CI wrapper"),
        pytest.param(WRAPPED.replace("\n", "\r\n").encode("utf-16"), id="CI wrapper on Windows"),
    ],
)
def test_files_as_people_save_them(content):
    state = read_state(content, "s")
    assert (state.outputs, state.stamp) == (small_outputs(), Stamp("one", 3))


@pytest.mark.parametrize(
    ("content", "code"),
    [
        pytest.param(b"", "state-empty", id="zero bytes"),
        pytest.param(b"\xef\xbb\xbf\r\n", "state-empty", id="a BOM alone"),
        pytest.param({}, "state-empty", id="no outputs"),
        pytest.param({"format_version": "1.0"}, "state-empty", id="nothing shown"),
        pytest.param(raw_state({}), "state-destroyed", id="destroyed"),
        pytest.param(raw_state({}, [resource("a.b")]), "state-destroyed", id="no instances"),
        pytest.param(raw_state({}, lineage="", serial=0), "state-missing", id="invented by pull"),
        pytest.param(gzip.compress(STATE)[:-9], "state-truncated", id="cut gzip"),
        pytest.param(b"\x1f\x8bCANARY-rest", "state-damaged", id="not gzip"),
        pytest.param(b"PK\x03\x04CANARY", "binary-plan", id="binary plan"),
        pytest.param({"version": 3, "backend": {}, "modules": []}, "backend-pointer", id="pointer"),
        pytest.param({"version": 3, "modules": []}, "state-too-old", id="version 3"),
        pytest.param(raw_state(version=5), "state-too-new", id="version 5"),
        pytest.param({"format_version": "2.0"}, "state-too-new", id="JSON format 2"),
        pytest.param({"version": 4}, "not-state", id="other JSON with a version"),
        pytest.param("CANARY", "not-state", id="one bare output"),
        pytest.param({"token": "CANARY"}, "not-state", id="one bare map"),
        pytest.param(b'token = "CANARY"', "not-state", id="output without -json"),
        pytest.param(b"<html>CANARY", "not-state", id="login page"),
        pytest.param(STATE + b"\n" + STATE, "not-state", id="two states"),
        pytest.param(b'{"a": "\xff"}', "encoding", id="not text"),
        pytest.param(STATE.replace(b"3,", b"3,\n<<<<<<< HEAD\n"), "state-damaged", id="conflict"),
        pytest.param(raw_state({"a": float("nan")}), "state-damaged", id="NaN"),
        pytest.param(STATE.replace(b'"default"', b"1e999"), "state-damaged", id="infinite"),
        pytest.param(STATE.replace(b'"default"', b"9" * 5000), "state-damaged", id="5000 digits"),
        pytest.param(raw_state(version="4"), "state-damaged", id="version is text"),
        pytest.param(raw_state(serial="3"), "state-damaged", id="serial is text"),
        pytest.param(raw_state(resources=["CANARY"]), "state-damaged", id="resource is text"),
        pytest.param(b"[" * 200_000, "too-deep", id="endless nesting"),
        pytest.param(
            raw_state({"a": json.loads("[" * 102 + "]" * 102)}), "too-deep", id="deep output"
        ),
        pytest.param(
            {"format_version": "1.2", "planned_values": {}, "errored": True},
            "plan-errored",
            id="failed plan",
        ),
        pytest.param(encrypted(), "passphrase-wrong", id="wrong passphrase"),
        pytest.param(encrypted(iterations=10**10), "state-encryption", id="endless pbkdf2"),
        pytest.param(encrypted(iterations=0), "state-damaged", id="no iterations"),
        pytest.param(encrypted() | {"meta": {"kms": "e30="}}, "state-encryption", id="KMS"),
    ],
)
def test_absence_is_never_emptiness(content, code):
    assert fault_of(content) == code


def test_every_cut_is_called_truncated():
    whole = raw_state({"a": ["CANARY\u00e9\n", -1.5e-7, True, None, {"b": False}]})
    assert {fault_of(whole[:end]) for end in range(1, len(whole))} == {"state-truncated"}


@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
def test_size_limit(pack, monkeypatch):
    monkeypatch.setattr(faults, "MAX_BYTES", 1000)
    assert fault_of(pack(STATE + b" " * 1000)) == "too-large"


def test_outputs_named_like_the_keys_of_other_formats():
    names = ("version", "format_version", "encrypted_data", "planned_values")
    document = {name: {"value": 4, "type": "number", "sensitive": False} for name in names}
    assert read_state(json.dumps(document).encode(), "s").outputs == dict.fromkeys(names, 4)


@pytest.mark.parametrize(
    ("stored", "path", "expected"),
    [
        pytest.param({"k": "x", "l": "y"}, ["k"], {"k": secret("x"), "l": "y"}, id="map"),
        pytest.param(["x", "y"], [1], ["x", secret("y")], id="list"),
        pytest.param(["x", "y"], ["y"], [secret("x"), secret("y")], id="set member"),
        pytest.param({"k": "x"}, ["absent"], {"k": secret("x")}, id="path leads nowhere"),
        pytest.param(
            {"value": {"k": "x", "l": "y"}, "type": ["map", "string"]},
            ["k"],
            {"k": secret("x"), "l": "y"},
            id="wrapped",
        ),
        pytest.param(
            [{"value": {"type": "x"}, "type": ["map", "string"]}],
            [0, "type"],
            [{"value": {"type": secret("x")}, "type": [secret("map"), secret("string")]}],
            id="wrapped below the top",
        ),
        pytest.param(
            {"value": "x", "type": "A"},
            ["value"],
            {"value": secret("x"), "type": "A"},
            id="looks wrapped",
        ),
    ],
)
def test_attribute_marks(stored, path, expected):
    found = attributes_of(instance({"id": "1", "it": stored}, ["it", *path]))
    assert found == {"id": "1", "it": expected}


def test_instances_keep_their_index_and_deposed_ones_are_left_out():
    found = attributes_of(
        instance({"id": "two"}, index_key=2),
        instance({"id": "zero"}, index_key=0),
        instance({"id": "old"}, index_key=0, deposed="abc"),
    )
    assert found == [{"id": "zero"}, None, {"id": "two"}]


@pytest.mark.parametrize(
    "attributes", [["CANARY"], {"a": json.loads("[" * 200 + "]" * 200)}], ids=["list", "deep"]
)
def test_a_bad_resource_is_reported_when_it_is_used(attributes):
    with pytest.raises(BadInput, match=r"s\.resources: error"):
        attributes_of(instance(attributes))


def spoilt(value):
    """Copies of a document, each with one part of the wrong type."""
    yield from (None, -1, 1.5, 10**12, "CANARY", [], [1], {}, {"a": [True]}, True)
    for step, item in children(value):
        for other in spoilt(item):
            copy = value.copy()
            copy[step] = other
            yield copy


SHOWN = {"mode": "managed", "type": "a", "name": "b", "index": 0}
VALUES = {
    "outputs": {"a": {"value": [1], "type": "string", "sensitive": True}},
    "root_module": {
        "child_modules": [
            {
                "address": "module.m",
                "resources": [SHOWN | {"values": {"a": ["x"]}, "sensitive_values": {"a": [True]}}],
            }
        ]
    },
}
CHANGE = {
    "actions": ["create"],
    "after": {"a": ["x"]},
    "after_unknown": {"b": True},
    "after_sensitive": {"a": [True]},
}


@pytest.mark.parametrize(
    "document",
    [
        json.loads(
            raw_state(None, [resource("a.b", instance({"a": ["x"]}, ["a", 0], index_key=0))])
        ),
        {"format_version": "1.0", "values": VALUES},
        {
            "format_version": "1.2",
            "planned_values": VALUES,
            "prior_state": {"values": VALUES},
            "resource_changes": [SHOWN | {"change": CHANGE}],
            "output_changes": {"a": CHANGE},
        },
        encrypted(),
    ],
    ids=["raw", "shown", "plan", "encrypted"],
)
def test_no_wrong_shape_gives_a_traceback(document):
    for copy in spoilt(document):
        try:
            masked(dict(read_state(json.dumps(copy).encode(), "s", ["x"]).resources))
        except (Unreadable, BadInput) as error:
            assert "CANARY" not in str(error)


@pytest.mark.parametrize(
    ("value", "sensitive", "unknown", "expected"),
    [
        pytest.param(
            {"a": 1}, False, {"b": True, "c": False}, {"a": 1, "b": Unknown("s.b")}, id="key"
        ),
        pytest.param(None, {"a": True}, True, secret(Unknown("s")), id="partly secret unknown"),
        pytest.param({"a": 1}, [True], False, {"a": secret(1)}, id="list mask on a map"),
        pytest.param([1], {"a": True}, False, [secret(1)], id="map mask on a list"),
        pytest.param({"a": 1}, {"a": {}, "b": True}, False, {"a": 1}, id="absent attribute"),
    ],
)
def test_masks(value, sensitive, unknown, expected):
    assert marked(value, "s", sensitive, unknown) == expected


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(JSON)
def test_a_sensitive_output_keeps_its_content_and_shows_none(value):
    output = read_state(raw_state({"a": [value, "CANARY"]}, sensitive=["a"]), "s").outputs["a"]
    assert revealed(output) == [value, "CANARY"]
    assert {type(leaf) for leaf in leaves(output)} == {Sensitive}


@pytest.mark.parametrize(
    ("current", "accept", "code"),
    [
        pytest.param(Stamp("a", 5), [], None, id="same"),
        pytest.param(Stamp("a", 6), [], None, id="later"),
        pytest.param(Stamp("a", 4), [], "state-stale", id="earlier"),
        pytest.param(Stamp("b", 9), [], "state-lineage", id="other lineage"),
        pytest.param(Stamp("a", 4), ["a@4"], None, id="accepted rollback"),
        pytest.param(Stamp("b", 1), ["b@1"], None, id="accepted lineage"),
        pytest.param(Stamp("a", 4), ["a@3"], "state-stale", id="an old entry"),
    ],
)
def test_history(current, accept, code):
    problem = check_history("eks", Stamp("a", 5), current, accept, Location("f"))
    assert (problem and problem.code) == code
    if problem:
        line = json.loads(problem.fix.rpartition("accept: ")[2])
        assert check_history("eks", Stamp("a", 5), current, line, Location("f")) is None


@needs_state_samples
@pytest.mark.parametrize("path", STATE_SAMPLES, ids=[path.name for path in STATE_SAMPLES])
def test_outside_samples(path):
    outcome = load({"terraform": str(path), "sensitive": ["laundered", "declassified"]})
    assert outcome.outputs["big_number"] == 123456789012345678901234567890
    assert outcome.outputs["account_id"] == "012345678901"
    assert "CANARY" not in str(masked([outcome.outputs, dict(outcome.value["resources"])]))
    assert outcome.warnings == []
