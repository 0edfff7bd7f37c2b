"""A change to the safety rules is a change."""

import pytest

from appset_bridge._core.marks import Sensitive
from appset_bridge._core.problems import Location
from appset_bridge._core.validation import Model
from appset_bridge._fleet.inputs import Fragment
from appset_bridge._fleet.spec.fields import Credential
from appset_bridge._report.safety import _of_key
from support.fleets import addon, cluster, state
from support.plans import table_of

WAVES = [{"name": "canary", "clusters": ["eu"], "soak": "1h"}, {"name": "rest"}]
RULE = {"name": "named", "require": "${{ cluster.name != vars.banned }}"}
PROJECT = {"Pulumi.yaml": "name: demo\nruntime: python\n"}


def files(top=None, dns=None, **variables):
    fleet = {"clusters": [cluster("eu"), cluster("us")], "addons": {"dns": addon(**dns or {})}}
    config = {"demo:vars": {"banned": "x", "strict": True} | variables}
    return PROJECT | {"fleet.yaml": fleet | (top or {}), "Pulumi.dev.yaml": {"config": config}}


def waves(*items):
    return files(dns={"rollout": {"waves": list(items)}})


@pytest.mark.parametrize(
    ("before", "after", "line"),
    [
        (files({"strict": True}), files(), "strict: true -> false"),
        (files({"wait": True}), files({"wait": "1m"}), 'wait: true -> "1m"'),
        (files(), files({"allowDestroy": True}), "allowDestroy: false -> true"),
        (files({"adopt": ["a/b"]}), files({"adopt": ["*", "a/b"]}), 'adopt: added "*"'),
        (files(), files({"allowDelete": ["dns-*"]}), 'allowDelete: added "dns-*"'),
        (files({"freeze": [{"reason": "x"}]}), files(), 'freeze: removed {"reason":"x"}'),
        (files({"freeze": [{"select": {"matchLabels": {"env": "a"}}}]}), files(), '"env":"a"'),
        (files(), files({"allowUnproven": ["dns"]}), 'allowUnproven: added "dns"'),
        (files({"freeze": [{}]}), files(), "freeze: removed {}"),
        (files({"rules": [RULE]}), files(), "rules.named: removed"),
        (files({"rules": [RULE]}), files({"rules": [RULE]}, banned="y"), '"x" -> "y"'),
        (
            files({"strict": "${{ vars.strict }}"}),
            files({"strict": "${{ vars.strict }}"}, strict=False),
            "strict: true -> false",
        ),
        (waves(*WAVES), waves(WAVES[1]), "rollout.waves.canary: removed"),
        (waves(*WAVES), waves(WAVES[0] | {"soak": "1s"}, WAVES[1]), 'soak: "1h" -> "1s"'),
        (
            waves(WAVES[0], {"name": "b", "clusters": ["us"]}),
            waves({"name": "b", "clusters": ["us"]}, WAVES[0]),
            '["canary","b"] -> ["b","canary"]',
        ),
        (files({"defaults": {"rollout": {"timeout": "1m"}}}), files(), 'timeout: removed "1m"'),
        (files(), files(dns={"rollout": False}), "rollout: added false"),
    ],
)
def test_one_change_is_one_row(workspace, before, after, line):
    done = workspace.plan(before, after, "--detailed-exitcode")
    assert done.code == 2, done.output
    assert done.stdout.split("\n")[0].endswith("Safety rules: 1 to change.")
    [row] = (each for each in table_of(done.stdout)[1:] if each[0] != " ")
    assert line in row
    assert len(workspace.run("plan", "--base", "main", "-ojson").json()["safetyRules"]) == 1


@pytest.mark.parametrize(
    ("before", "after"),
    [
        pytest.param(files(), files({"strict": False, "adopt": []}), id="a default spelt out"),
        pytest.param(
            files({"adopt": ["a", "b"]}), files({"adopt": ["b", "a"]}), id="another order"
        ),
        pytest.param(
            files({"rules": [RULE]}),
            files({"include": ["r.yaml"]}) | {"r.yaml": {"rules": [RULE]}},
            id="another file",
        ),
        pytest.param(files({"strict": True}), files({"strict": "${{ vars.strict }}"}), id="a var"),
    ],
)
def test_the_same_rules_written_otherwise_are_no_change(workspace, before, after):
    assert workspace.plan(before, after, "--detailed-exitcode").ok().stdout.startswith("No changes")


@pytest.mark.parametrize(
    "message",
    ["${{ sources.s.outputs.key }}", "ask with CANARY-key-1", "see https://me:CANARY-2@wiki.test"],
)
def test_nothing_sensitive_is_printed(workspace, message):
    source = {"sources": {"s": {"terraform": "s.tfstate"}}}
    before = files(source | {"rules": [RULE | {"message": message}]})
    workspace.write({"s.tfstate": state(key="CANARY-key-1", sensitive=["key"])})
    assert "rules.named: (sensitive, removed)" in workspace.plan(before, files(source)).ok().stdout
    for output in ("text", "json", "markdown"):
        assert "CANARY" not in workspace.run("plan", "--base", "main", "-o", output).ok().output


class Later(Model):
    """Stands for a key that the comparison has never heard of."""

    login: Credential | None = None
    gate: object = None


@pytest.mark.parametrize(
    "given",
    [
        {"login": "CANARY-1"},
        {"gate": [{"webhook": "https://hooks.test/CANARY-1"}]},
        {"gate": [{"name": "a", "query": "${{ cluster.name }}", "headers": {"X": "CANARY-1"}}]},
        {"gate": {"run": ["x", "${{ secrets.key }}"]}},
        {"gate": {"run": ["x", "${{ secrets.key ~ cluster.name }}"]}},
        {"gate": {"apiToken": "CANARY-1"}},
    ],
)
def test_a_new_key_is_compared_and_its_logins_are_hidden(given):
    scope = {"secrets": {"key": Sensitive("CANARY-2", "secrets.key")}}
    sides = ([], scope), ([Fragment(given, Location("fleet.yaml"))], scope)
    fields = list(_of_key(Later, next(iter(given)), sides, list))
    assert any(field.sensitive for field in fields)
    assert "CANARY" not in repr(fields)
