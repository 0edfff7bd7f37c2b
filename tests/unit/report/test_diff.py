"""How two values are compared and shown: single fields, sensitive values, and embedded data."""

import pytest

from appset_bridge._core.marks import JsonText, Sensitive, Unknown
from appset_bridge._report.diff import Differ
from appset_bridge._report.lines import change_blocks
from appset_bridge._report.model import Action, Category, Plan, PlannedChange

LATER, UNREAD = Unknown("an output"), Unknown("secrets.key", pending=False)
LONG = "x" * 300


def secret(content):
    return Sensitive(content, "secrets.key")


def helm(values):
    return {"helm": {"values": values}}


CASES = {
    "a whole number as a float": (1, 1.0),
    "an equal secret": (secret("a"), "a"),
    "JSON from the hub": ('{"a":1}', JsonText({"a": 1})),
    "a number from the hub": ("6", JsonText(6)),
    "zero and false": (0, False, "k: 0 -> false"),
    "an empty map that is filled": ({}, {"a": 1}, "k.a: (absent) -> 1"),
    "an empty map that comes": ({"b": 1}, {"a": {}, "b": 1}, "k.a: (absent) -> {}"),
    "another shape": ({"a": 1}, "x", 'k: {"a":1} -> "x"'),
    "JSON in an annotation": ('{"a":1,"b":2}', '{"a":1,"b":3}', "k.b: 2 -> 3"),
    "JSON that is only spaced anew": ("[1,2]", "[1, 2]", 'k: "[1,2]" -> "[1, 2]"'),
    "a number in text": ("1", "2", 'k: "1" -> "2"'),
    "YAML in helm.values": (helm("a: [x]\n"), helm("a: [z]\n"), 'k.helm.values.a[0]: "x" -> "z"'),
    "YAML against a secret": (
        helm("a: {b: CANARY}\n"),
        helm(JsonText({"a": {"b": secret("new")}})),
        "k.helm.values.a.b: (sensitive, changed)",
    ),
    "broken YAML against a secret": (
        helm("a: [CANARY"),
        helm(JsonText({"a": secret("new")})),
        "k.helm.values: (sensitive, changed)",
    ),
    "a secret that comes": ({}, {"a": secret("s")}, "k.a: (sensitive, added)"),
    "a secret map": (secret({"a": 1}), secret({"CANARY": 1}), "k: (sensitive, changed)"),
    "pending": (1, LATER, "k: 1 -> (known after apply)"),
    "pending on both sides": (LATER, LATER, 'k: "(known after apply)" -> (known after apply)'),
    "a pending secret": ("CANARY", secret(LATER), "k: (sensitive, known after apply)"),
    "pending in a template's output": ("a", "(known after apply)", 'k: "a" -> (known after apply)'),
    "out of reach": ({"a": 1}, UNREAD),
    "a secret out of reach": (secret("a"), secret(UNREAD)),
    "out of reach in a template's output": ("db://a/x", "db://(not compared)/x"),
    "a change beside what is out of reach": (
        "a (not compared)",
        "b (not compared)",
        'k: "a (not compared)" -> "b (not compared)"',
    ),
    "a long text": (f"{LONG}a", f"{LONG}b", f'k: …{LONG[:30]}a" -> …{LONG[:30]}b"'),
}


@pytest.mark.parametrize("name", CASES)
def test_lines(name):
    before, after, *expected = CASES[name]
    fields = Differ().fields({"k": before}, {"k": after})
    change = PlannedChange(
        Category.APPLICATION, "Application", "a", Action.CHANGE, fields=tuple(fields)
    )
    [block] = change_blocks(Plan("dev", "main", [change], 0))
    assert [line.strip() for line in block.body] == expected
    assert "CANARY" not in repr(fields)


def test_what_is_not_compared_is_named():
    differ = Differ()
    differ.fields({"a": 1, "b": "x"}, {"a": UNREAD, "b": "(not compared)"})
    assert differ.not_compared == {"secrets.key", "b"}
