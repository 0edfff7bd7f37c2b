"""The checks for a source's value that becomes empty, and for a glob that loses a state."""

import json
import random
import re
import zlib
from base64 import b64decode

import pytest

from appset_bridge._fleet.objects.record import Record
from appset_bridge._project.project import Project
from support.fleets import addon, cluster, state

SOURCES = {"s": {"terraform": "s.tfstate"}}
FILLED = {
    "host": "db.test",
    "password": "CANARY-password",
    "zones": ["a"],
    "config": {"project": "team", "note": "n", "policy": {"retry": {"limit": 1}}},
    "by": {"a": {"dsn": "one", "note": "n"}, "b": {"dsn": "two", "note": "n"}},
    "unused": "x",
}


def files(use, outputs=FILLED, template="", **fleet):
    fleet = {"sources": SOURCES, "clusters": [cluster("a")], "addons": {"x": addon(**use)}} | fleet
    given = state(sensitive=["password"], **{k: v for k, v in outputs.items() if v != "absent"})
    return {"fleet.yaml": fleet, "s.tfstate": given, "v.j2": template}


def changed(path, value, data=FILLED):
    head, _, rest = path.partition(".")
    return data | {head: changed(rest, value, data[head]) if rest else value}


def read(text):
    return {"values": {"v": f"${{{{ sources.s.outputs{text} }}}}"}}


J2 = {"valuesFiles": ["v.j2"]}
ALIAS = "{% set o = sources.s.outputs %}\nv: {{ o.host }}\n"
STOPS = {
    "text in a URL": ({"values": {"v": "https://${{ sources.s.outputs.host }}/x"}}, "host", ""),
    "a password": ({"secrets": {"db": {"p": "${{ sources.s.outputs.password }}"}}}, "password", ""),
    "a list": (read(".zones"), "zones", []),
    "a map": (read(".config"), "config", {}),
    "the project": ({"project": "${{ sources.s.outputs.config.project }}"}, "config.project", None),
    "the policy": ({"syncPolicy": "${{ sources.s.outputs.config.policy }}"}, "config.policy", None),
    "inside a map that is read whole": (read(".config"), "config.note", ""),
    "by a computed key": (read(".by[cluster.name].dsn"), "by.a.dsn", None),
    "by get()": (read(".by.get(cluster.name).dsn"), "by.a.dsn", ""),
    "through a filter": (read(".by.values() | map(attribute='dsn') | list"), "by.b.dsn", ""),
    "null, with a default": (read(".host | default('')"), "host", "absent"),
    "null, in a test": (read(".host is defined"), "host", "absent"),
    "null, among all outputs": (read(".by.a"), "by.a.note", None),
    "through a template's variable": (J2, "host", ""),
}


@pytest.mark.parametrize(("use", "path", "value"), STOPS.values(), ids=STOPS)
def test_an_emptied_value_stops_until_it_is_allowed(workspace, use, path, value):
    done = workspace.plan(files(use, template=ALIAS), files(use, changed(path, value), ALIAS))
    assert done.code == 3, done.output
    assert f"sources.s.outputs.{path} is now " in done.stdout
    assert f"allowEmpty: [sources.s.outputs.{path}]" in done.stdout
    assert "CANARY" not in done.output
    workspace.write(
        files(use, changed(path, value), ALIAS, allowEmpty=[f"sources.s.outputs.{path}"])
    )
    assert "warning" not in workspace.run("plan", "--base", "main").ok().output


QUIET = {
    "an unused output": (read(".host"), "unused", ""),
    "an unused field": (read(".config.project"), "config.note", None),
    "another cluster's field": (read(".by[cluster.name].dsn"), "by.b.dsn", ""),
    "beside a template's variable": (J2, "unused", ""),
    "zero": (read(".host"), "host", 0),
    "false": (read(".host"), "host", False),
    "a key that leaves a map": (read(".by"), "by", {"a": FILLED["by"]["a"]}),
    "a new field that is empty": (read(".config"), "config.more", ""),
}


@pytest.mark.parametrize(("use", "path", "value"), QUIET.values(), ids=QUIET)
def test_other_changes_are_quiet(workspace, use, path, value):
    done = workspace.plan(files(use, template=ALIAS), files(use, changed(path, value), ALIAS))
    assert "warning" not in done.ok().output


def test_a_value_that_was_empty_or_is_no_longer_read_is_quiet(workspace):
    empty = changed("host", "")
    workspace.plan(files(read(".host"), empty), files(read(".host"), empty)).ok()
    workspace.plan(files(read(".host")), files(read(".unused"), empty)).ok()


def test_an_output_that_leaves_the_outputs_which_are_read_whole(workspace):
    before, after = {"a": 1, "b": 2}, {"a": 1}
    done = workspace.plan(files(read(""), before), files(read(""), after))
    assert done.code == 3 and "sources.s.outputs.b is now null, or gone" in done.stdout


@pytest.mark.parametrize(("fallback", "code"), [("'other'", 0), ("{}", 3)])
def test_a_key_that_goes_where_a_default_waits_stops_if_that_is_empty(workspace, fallback, code):
    use = read(f".by[cluster.name] | default({fallback})")
    done = workspace.plan(files(use), files(use, changed("by", {"b": 1})))
    assert done.code == code and "warning[lost-key]" in done.stdout


@pytest.mark.parametrize(
    ("entry", "allows"),
    [
        ("sources.s", True),
        ("sources.*.dsn", True),
        ("sources.s.outputs.by.*.dsn", True),
        ("sources.s.outputs.by['a'].d*", True),
        ("sources.s.outputs.b", False),
        ("sources.s.outputs.by.a.dsn.x", False),
    ],
)
def test_entries_are_paths_or_globs(workspace, entry, allows):
    use = read(".by.a.dsn")
    done = workspace.plan(files(use), files(use, changed("by.a.dsn", ""), allowEmpty=[entry]))
    assert (done.code, "unused-allow-empty" in done.stdout) == ((0, False) if allows else (3, True))


def test_a_terraform_plan(workspace):
    change = {"output_changes": {"host": {"after": ""}}, "planned_values": {}}
    workspace.write(files(read(".host")) | {"plan.json": {"format_version": "1.2", **change}})
    done = workspace.run("plan", "--tf-plan", "s=plan.json")
    assert done.code == 3 and 'sources.s.outputs.host is now ""' in done.stdout


def glob_files(names, **outputs):
    entry = cluster("${{ each.key }}") | {
        "forEach": "${{ sources.eks }}",
        "namespaces": "${{ each.value.outputs.namespaces }}",
    }
    outputs = {"namespaces": ["x"], "unused": "u"} | outputs
    states = {f"eks/{name}.tfstate": state(**outputs) for name in names}
    return {
        "fleet.yaml": {"sources": {"eks": {"terraform": "eks/*.tfstate"}}, "clusters": [entry]}
    } | states


def test_the_items_of_for_each_are_followed(workspace):
    workspace.plan(glob_files("ab"), glob_files("ab", unused="")).ok()
    workspace.write(glob_files("b", namespaces=[]))
    done = workspace.run("plan", "--base", "main")
    assert done.code == 3 and "allowEmpty: [sources.eks.b.outputs.namespaces]" in done.stdout


def test_a_glob_that_loses_a_state(workspace):
    done = workspace.plan(glob_files("ab"), {"eks/b.tfstate": None})
    assert done.code == 3 and "error[lost-state] at sources.eks" in done.stdout
    workspace.write(glob_files("a")["fleet.yaml"] | {"allowEmpty": ["sources.eks.b"]})
    workspace.run("plan", "--base", "main").ok()


def test_the_line_stays_short_when_every_state_loses_a_value(workspace):
    names = [f"c{n}" for n in range(40)]
    done = workspace.plan(glob_files(names), glob_files(names, namespaces=[]))
    assert "allowEmpty: [sources.eks.*.outputs.namespaces]" in done.stdout


def test_the_items_of_a_list_are_not_confused_when_it_changes(workspace):
    a, b = {"name": "a", "role": "r"}, {"name": "b", "role": ""}
    workspace.plan(files(read(".l"), {"l": [a, b]}), files(read(".l"), {"l": [b, a]})).ok()
    done = workspace.plan(
        files(read(".l"), {"l": [a]}), files(read(".l"), {"l": [b, a | {"role": ""}]})
    )
    assert "sources.s.outputs.l[1].role is now" in done.stdout


def test_the_record_is_small_holds_no_value_and_opens_again(workspace):
    chance = random.Random(1)
    fields = {f"field_{n}": "CANARY" for n in range(20)}
    by = {f"prod-{chance.getrandbits(32):x}": fields for _ in range(1000)}
    workspace.write(files({"values": {"v": "${{ sources.s.outputs.by | length }}"}}, {"by": by}))
    record = Record.of(Project.open(workspace.directory, "dev").bundle())
    manifest = record.manifest("r", "argocd", "dev")
    text = json.loads(manifest["data"]["filled"])
    assert len(text) < 20_000
    assert not re.search(b"CANARY", zlib.decompress(b64decode(text)))
    assert len(record.filled.tree["s"]["outputs"]["by"]) == 1000
    assert Record.read(manifest).filled == record.filled
    del manifest["data"]["filled"]
    assert Record.read(manifest).filled is None
