"""What arrives empty stops a change, whichever way it came, and its sound twin stays quiet."""

import json
import re
from dataclasses import replace

import pytest
import yaml

from appset_bridge._core.marks import revealed
from appset_bridge._deploy.normalize import bare
from appset_bridge._fleet.objects.record import Record
from appset_bridge._fleet.objects.secret_data import encoded
from appset_bridge._guard.verdict import guard
from appset_bridge._plan.comparison import compare
from appset_bridge._plan.deployed import deployed_from
from appset_bridge._project.project import Project
from support.fleets import CHART, addon, appset, cluster, selecting, state

OUTPUTS = {
    "host": "db.test",
    "none": "",
    "zones": ["a", "b"],
    "json": '{"a": "x", "b": "y"}',
    "by": {"a": ["x"], "b": ["y"], "c": []},
}
VARS = {"host": "db.test", "none": "", "map": {"a": "x"}, "zones": ["a"], "user": "me"}
HOST, ZONES = "${{ vars.host }}", "${{ sources.s.outputs.zones }}"
PASSWORD = "${{ secrets.password }}"
MANIFESTS_CHART = {"repo": "https://git.test/r", "path": "m", "version": "main"}
IN_GIT = {"valuesRepo": {"url": "https://git.test/r", "revision": "main"}}
J2 = "zones:\n{% for z in vars.zones %}\n  - {{ z }}\n{% endfor %}\nhost: {{ vars.host }}\n"


def files(x, *, outputs=(), variables=(), password="CANARY-pw", text="a: 1\n", j2=J2, **fleet):
    whole = {
        "sources": {"s": {"terraform": "s.tfstate"}},
        "manifestsChart": MANIFESTS_CHART,
        "clusters": [cluster("a"), cluster("b")],
        "addons": {"x": addon(**x)},
    }
    config = {"demo:vars": VARS | dict(variables), "demo:secrets": {"password": password}}
    return {
        "Pulumi.yaml": {"name": "demo", "runtime": "python"},
        "Pulumi.dev.yaml": {"config": config},
        "fleet.yaml": whole | fleet,
        "s.tfstate": state(**OUTPUTS | dict(outputs)),
        "v.yaml": text,
        "v.j2": j2,
    }


def value(written):
    return {"values": {"keep": 1, "v": written}}


def secret(written):
    return {"secrets": {"db": {"keep": "k", "p": written}}}


def config_map(written):
    head = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "m"}}
    return {"manifests": [head | {"data": {"v": written}}]}


def var(**changed):
    return {"variables": changed}


def output(**changed):
    return {"outputs": changed}


def login(**config):
    return [cluster("a") | {"config": {"bearerToken": "CANARY-token", **config}}]


def repository(**fields):
    return {"repositories": {"r": {"url": "https://git.test/r", **fields}}}


def hand_written(written):
    found = appset("raw", selecting())
    found["spec"]["template"]["spec"]["source"]["helm"] = {"valuesObject": {"v": written}}
    return {"applicationSets": [found]}


def further(written):
    source = {"repoURL": CHART["repo"], "chart": "other", "targetRevision": "1.0.0"}
    return {"sources": [source | {"helm": {"values": f"a: 1\nv: {written}\n"}}]}


THREE = {"clusters": [cluster("a"), cluster("b"), cluster("c")]}
BY_CLUSTER = "${{ sources.s.outputs.by[cluster.name] }}"
NO_HOST = var(host="")
FILE = {"valuesFiles": ["v.yaml"]}
RENAMED = {"sources": {"t": {"terraform": "s.tfstate"}}, **output(host="")}
PARAMETER = {"helm": {"parameters": [{"name": "h", "value": HOST}]}}


def case(x, change=(), x_after=None, both=()):
    return files(x, **dict(both)), files(
        x if x_after is None else x_after, **dict(both) | dict(change)
    )


STOPS = {
    "a secret": case(secret(PASSWORD), {"password": ""}),
    "a secret that is a line break": case(secret(PASSWORD), {"password": "\n"}),
    "a secret inside a URL": case(secret(f"pg://u:{PASSWORD}@h"), {"password": ""}),
    "a secret inside JSON": case(
        secret("${{ {'p': secrets.password} | tojson }}"), {"password": ""}
    ),
    "a secret in base64": case(
        {"secrets": {"db": {"data": {"p": "${{ secrets.password | b64encode }}"}}}},
        {"password": ""},
    ),
    "an inline secret": case(value(PASSWORD) | {"inlineSensitive": True}, {"password": ""}),
    "a var": case(value(HOST), NO_HOST),
    "a var that is null": case(value(HOST), var(host=None)),
    "a var inside text": case(value(f"https://{HOST}/x"), NO_HOST),
    "a var twice in one text": case(value(f"{HOST}:1,{HOST}:2"), NO_HOST),
    "a var in a set's generator": case(
        {},
        NO_HOST,
        both={
            "applicationSets": [
                appset(
                    "raw",
                    {"list": {"elements": [{"name": "n", "server": "https://a.test", "h": HOST}]}},
                )
            ]
        },
    ),
    "a Secret with a computed name": case(
        {"secrets": {"db-${{ cluster.name }}": {"p": HOST}}}, NO_HOST
    ),
    "a var in a Secret": case(secret(HOST), NO_HOST),
    "a var in a manifest": case(config_map(HOST), NO_HOST),
    "a var in manifests alone": case(config_map(HOST) | {"chart": None}, NO_HOST),
    "a var in a parameter": case(PARAMETER, NO_HOST),
    "a var in a further source": case(further(HOST), NO_HOST),
    "a var in a hand-written set": case({}, NO_HOST, both=hand_written(HOST)),
    "a var in a template": case({"valuesFiles": ["v.j2"]}, NO_HOST),
    "a template's variable": case(
        {"valuesFiles": ["v.j2"]},
        NO_HOST,
        both={"j2": "{% set h = vars.host %}\nk: 1\nv: {{ h }}\n"},
    ),
    "an item of a template's loop": case({"valuesFiles": ["v.j2"]}, var(zones=[""])),
    "an item of forEach": case(
        value("${{ each.value }}") | {"forEach": "${{ vars.map }}"}, var(map={"a": ""})
    ),
    "a template's loop": case({"valuesFiles": ["v.j2"]}, var(zones=[])),
    "a var through info": case(
        value("${{ cluster.info.h }}"),
        NO_HOST,
        both={"clusters": [cluster("a") | {"info": {"h": HOST}}]},
    ),
    "a map over a file": case(
        FILE | {"values": "${{ vars.map }}"}, var(map={}), both={"text": "k: 1"}
    ),
    "a field of a map": case(value("${{ vars.map }}"), var(map={"a": ""})),
    "a field of JSON text": case(value("${{ vars.map | tojson }}"), var(map={"a": "", "b": "y"})),
    "pointed at an empty output": case(value(HOST), (), value("${{ sources.s.outputs.none }}")),
    "a Secret pointed at one": case(secret(HOST), (), secret("${{ sources.s.outputs.none }}")),
    "over a file in Git": case(
        FILE | IN_GIT, (), FILE | IN_GIT | {"values": {"a": "${{ vars.none }}"}}
    ),
    "a renamed source": case(
        value("${{ sources.s.outputs.host }}"), RENAMED, value("${{ sources.t.outputs.host }}")
    ),
    "a renamed source inside text": case(
        value("x://${{ sources.s.outputs.host }}/"),
        RENAMED,
        value("x://${{ sources.t.outputs.host }}/"),
    ),
    "a list of empty text": case(value(ZONES), output(zones=[""])),
    "a list of nulls": case(value(ZONES), output(zones=[None, None])),
    "a filter that leaves nothing": case(
        value("${{ sources.s.outputs.zones | select('eq', 'a') | list }}"), output(zones=["c", "d"])
    ),
    "parsed JSON": case(value("${{ sources.s.outputs.json | fromjson }}"), output(json="{}")),
    "parsed JSON over a file": case(
        FILE | {"values": "${{ sources.s.outputs.json | fromjson }}"}, output(json="{}")
    ),
    "JSON text": case(value("${{ sources.s.outputs.json }}"), output(json="{}")),
    "JSON text in a Secret": case(secret("${{ sources.s.outputs.json }}"), output(json="{}")),
    "a file of no bytes": case(FILE | value(1), {"text": ""}),
    "a file in Git of no bytes": case(FILE | IN_GIT, {"text": ""}),
    "a template of no bytes": case({"valuesFiles": ["v.j2"]}, {"j2": ""}),
    "a new cluster": case(value(BY_CLUSTER), THREE),
    "a new cluster's Secret": case(
        secret("${{ sources.s.outputs.by[cluster.name] | join }}"), THREE
    ),
    "a new cluster's manifest": case(
        config_map("${{ sources.s.outputs.by[cluster.name] | join }}"), THREE
    ),
    "a cluster's login": case(
        {}, NO_HOST, both={"clusters": login(tlsClientConfig={"serverName": HOST})}
    ),
    "a cluster's null field": case(
        {},
        var(host=None),
        both={"clusters": login(tlsClientConfig={"serverName": HOST, "insecure": False})},
    ),
    "a repository's user": case({}, var(user=""), both=repository(username="${{ vars.user }}")),
    "a repository's null password": case({}, var(host=None), both=repository(password=HOST)),
}


@pytest.mark.parametrize(("before", "after"), STOPS.values(), ids=STOPS)
def test_it_stops_until_the_line_that_it_offers_is_added(workspace, before, after):
    done = workspace.plan(before, after)
    assert done.code == 3 and "error[emptied]" in done.stdout, done.output
    assert "CANARY" not in done.output
    [line] = set(re.findall(r"allowEmpty: \[.*", done.stdout))
    workspace.write(after["fleet.yaml"] | yaml.safe_load(line))
    assert "unused-allow-empty" not in workspace.run("plan", "--base", "main").ok().output


def overridden(written):
    return value("base") | {"overrides": [{"clusters": ["a"], "values": {"v": written}}]}


A, B = {"name": "a", "value": HOST}, {"name": "b", "value": "${{ vars.none }}"}
OPTIONAL = {"values": {"m": "${{ vars.map }}"}} | FILE
QUIET = {
    **{
        f"a literal {json.dumps(empty)}": case(value(HOST), (), value(empty))
        for empty in ("", None, [], {}, [""], "${{ [] }}")
    },
    "a literal in an override": case(value(HOST), (), overridden("")),
    "a literal in a Secret": case(secret(PASSWORD), (), secret("")),
    "a literal in a manifest": case(config_map(HOST), (), config_map("")),
    "a literal in a file": case(FILE, {"text": "a: ''\n"}),
    "a literal in a template": case({"valuesFiles": ["v.j2"]}, {"j2": "zones: []\nhost: ''\n"}),
    "a literal in a hand-written set": case({}, hand_written(""), both=hand_written(HOST)),
    "a literal in a condition": case(
        value(HOST), (), value("${{ vars.host if cluster.name == 'a' else '' }}")
    ),
    "a literal on a new cluster": case(
        value("${{ cluster.info.z }}"),
        {"clusters": [cluster(n) | {"info": {"z": z}} for n, z in (("a", [1]), ("b", []))]},
        both={"clusters": [cluster("a") | {"info": {"z": [1]}}]},
    ),
    "a file that says {}": case(FILE, {"text": "{}"}),
    "a file that is commented out": case(FILE, {"text": "# a: 1\n"}),
    "a key that is removed": case(value(HOST), (), {"values": {"keep": 1}}),
    "all values removed": case(value(HOST), (), {}),
    "a Secret's key that is removed": case(secret(HOST), (), {"secrets": {"db": {"keep": "k"}}}),
    "a key that leaves a var": case(value("${{ vars.map }}"), var(map={"b": "y"})),
    "a key beside an empty map": case(
        OPTIONAL, {"text": "m: {a: 1}", **NO_HOST}, both={"text": "m: {a: 1, b: 2}", **var(map={})}
    ),
    "an override that is removed": case(overridden(HOST), (), value("base")),
    "a new optional value": case({"values": {"keep": 1}}, (), value("${{ vars.none }}")),
    "a new optional key of a Secret": case(
        {"secrets": {"db": {"keep": "k"}}}, (), secret("${{ vars.none }}")
    ),
    "a new optional field": case(secret("${{ vars.map | tojson }}"), var(map={"a": "x", "b": ""})),
    "a shorter list": case(value(ZONES), output(zones=["b"])),
    "a shorter text": case(value(f"https://{HOST}/x"), var(host="db.te")),
    "a list in another order": case(
        value([HOST, "${{ vars.none }}"]), (), value(["${{ vars.none }}", HOST])
    ),
    "named items in another order": case(value([A, B]), (), value([B, A])),
    "a fallback": case(value("${{ vars.host | default('other', true) }}"), NO_HOST),
    "a shorter text beside an empty var": case(value("${{ vars.none }}" + HOST), var(host="db")),
    "a key that gives way to an optional one": case(
        {"values": {"keep": 1, "old": 2}}, var(new=""), value("${{ vars.new }}")
    ),
    "an option that is switched off": case(
        {"helm": {"skipCrds": "${{ vars.skip }}"}}, var(skip=False), both=var(skip=True)
    ),
    "a new cluster that needs no login": case(
        {},
        {
            "clusters": [
                cluster("a"),
                cluster("b"),
                {"name": "hub", "server": "https://kubernetes.default.svc"},
            ]
        },
    ),
    "zero": case(value(HOST), var(host=0)),
    "false": case(value(HOST), var(host=False)),
    "a var that nothing deploys": case(
        secret(PASSWORD) | {"exclude": "${{ vars.zones }}"}, var(zones=["a", "z"], host="")
    ),
    "a rotation": case(secret(f"pg://u:{PASSWORD}@h"), {"password": "CANARY"}),
    "a new cluster with a value": case(
        value(BY_CLUSTER), THREE | output(by=dict.fromkeys("abc", "x"))
    ),
    "a new cluster like another": case(
        value(BY_CLUSTER), THREE, both=output(by={"a": "x", "b": "", "c": ""})
    ),
    "another way to log in": case(
        {}, repository(sshPrivateKey="CANARY-key"), both=repository(username="u", password=PASSWORD)
    ),
    "a login's field that is removed": case(
        {}, {"clusters": login()}, both={"clusters": login(tlsClientConfig={"serverName": HOST})}
    ),
    "a frozen cluster": case(
        value(HOST) | secret(HOST), NO_HOST | {"freeze": [{"clusters": ["a", "b"]}]}
    ),
}


@pytest.mark.parametrize(("before", "after"), QUIET.values(), ids=QUIET)
def test_an_ordinary_change_is_quiet(workspace, before, after):
    assert "emptied" not in workspace.plan(before, after).ok().output


def as_on_a_hub(bundle):
    """What a run reads back: the objects as the API server gives them, and the record's text."""
    deployed, objects = deployed_from(bundle, None), {}
    for key, item in bundle.objects.items():
        live = revealed(item.manifest)
        if live["kind"] == "Secret":
            live["data"] = {k: encoded(text) for k, text in live.pop("stringData").items()}
        objects[key] = replace(deployed.objects[key], manifest=bare(live))
    record = Record.read(deployed.record.manifest("r", "argocd", "dev"))
    return replace(deployed, objects=objects, record=record, bundle=None)


@pytest.mark.parametrize("name", [*STOPS, *QUIET])
def test_the_hub_and_its_record_give_the_same_answer(workspace, name):
    before, after = (STOPS | QUIET)[name]
    workspace.write(before)
    deployed = as_on_a_hub(Project.open(workspace.directory, "dev").bundle())
    workspace.write(after)
    stops = guard(compare(deployed, Project.open(workspace.directory, "dev").bundle(), None)).stops
    assert {each.code for each in stops} == ({"emptied"} if name in STOPS else set())
    assert "CANARY" not in repr(stops)


@pytest.mark.parametrize(
    ("entry", "code"),
    [
        ("vars.host", 0),
        ("Application/x-*", 0),
        ("ApplicationSet/dev-x.values.v", 0),
        ("Application/x-a", 3),
        ("ApplicationSet/dev-x.values.keep", 3),
    ],
)
def test_an_entry_names_the_input_or_the_place(workspace, entry, code):
    assert workspace.plan(*case(value(HOST), NO_HOST | {"allowEmpty": [entry]})).code == code


def test_the_message_names_the_line_the_place_and_the_input(workspace):
    said = workspace.plan(*case(secret(PASSWORD), {"password": ""})).stdout
    assert "error[emptied] at addons.x.secrets.db.p" in said
    assert 'Application x-a: secrets.db.p is now "", as secrets.password gives nothing' in said
    assert "allowEmpty: [secrets.password]" in said


def test_what_a_freeze_held_back_is_judged_when_it_is_lifted(workspace):
    def run(earlier, **change):
        workspace.write(files(secret(f"pg://u:{PASSWORD}@h") | value(f"x://{HOST}/"), **change))
        bundle = Project.open(workspace.directory, "dev").bundle()
        comparison = compare(earlier or deployed_from(bundle, None), bundle, None)
        record = Record.of(comparison.bundle, comparison.deployed.record)
        return replace(comparison.deployed, record=record), guard(comparison).stops

    emptied = {"password": "", **NO_HOST}
    deployed, _ = run(None)
    deployed, stops = run(deployed, freeze=[{"clusters": ["a", "b"]}], **emptied)
    assert not stops
    _, stops = run(deployed, **emptied)
    assert sorted(stop.at.path[2] for stop in stops) == ["secrets", "values"]


def test_the_record_holds_names_only_and_opens_again(workspace):
    workspace.write(files(secret(PASSWORD) | FILE))
    record = Record.of(Project.open(workspace.directory, "dev").bundle())
    assert record.filled_keys == {"a/x/db": ["keep", "p"], "b/x/db": ["keep", "p"]}
    assert record.inputs["secrets.password"] and not record.inputs["vars.none"]
    assert "CANARY" not in repr(record)
    manifest = record.manifest("r", "argocd", "dev")
    assert Record.read(manifest) == record
    del manifest["data"]["inputs"], manifest["data"]["filledKeys"]
    assert (Record.read(manifest).inputs, Record.read(manifest).filled_keys) == (None, {})
