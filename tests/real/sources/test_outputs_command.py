"""`appset-bridge outputs` prints a source's outputs as text and as JSON."""

import json

import pytest

from support.states import raw_state

OUTPUTS = {
    "db": ({"host": "h", "password": "CANARY"}, ["object", {}], True),
    "tokens": ({"CANARY-key": "CANARY"}, ["map", "string"], True),
    "version": ("1.30", "string", False),
    "zones": (["a\n"], ["set", "string"], False),
}
FLEET = """
sources:
  eks: {terraform: eks.json, nonsensitive: [db.host]}
  teams: {terraform: "teams/*.tfstate"}
  ca: {secret: certs/ca}
"""


@pytest.fixture
def project(make_project):
    keys = ("value", "type", "sensitive")
    outputs = {name: dict(zip(keys, entry, strict=True)) for name, entry in OUTPUTS.items()}
    files = {"fleet.yaml": FLEET, "eks.json": json.dumps(outputs), "teams/a.tfstate": raw_state()}
    return make_project(files)


def test_text(project):
    assert project.cli("outputs", "eks").ok().stdout.splitlines() == [
        "NAME     TYPE         VALUE",
        'db       object       {"host":"h","password":"(sensitive)"}',
        "tokens   map(string)  (sensitive)",
        'version  string       "1.30"',
        r'zones    set(string)  ["a\n"]',
    ]


def test_a_glob_as_json(project):
    assert project.cli("outputs", "teams", "-o", "json").ok().json() == {
        "a": {
            "token": {"sensitive": True, "type": "string", "value": "(sensitive)"},
            "where": {"sensitive": False, "type": "string", "value": "default"},
        }
    }


def test_a_source_out_of_reach_says_so(project):
    done = project.cli("outputs", "ca").ok()
    assert "warning[source-unknown]" in done.stderr
    assert done.stdout.splitlines()[1].split() == ["*", "dynamic", "(sensitive)"]
