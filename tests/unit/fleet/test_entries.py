"""An add-on's entries come back intact from its set, through our decoder and the Go template."""

import json
import random
from dataclasses import replace

import pytest

from appset_bridge._core.marks import (
    JsonText,
    Sensitive,
    Unknown,
    first_unknown,
    masked,
    revealed,
    same,
    to_json,
)
from appset_bridge._engine.generate import generate
from appset_bridge._engine.world import World
from appset_bridge._fleet.entries.addon_set import AddonSet, read_addon_set, with_marks
from appset_bridge._fleet.entries.entry import Entry
from support.entries import random_set, secrets_for


def entry(cluster, values, **fields):
    source = {"repoURL": "r", "chart": "c", "targetRevision": "1", "helm": {"releaseName": "a"}}
    given = (f"a-{cluster}", cluster, f"https://{cluster}.test", "a", "default", source, values)
    return replace(Entry(*given, {}, {}, {}), **fields)


def set_of(*entries):
    return AddonSet("f-a", "argocd", "f", "a", {each.name: each for each in entries})


def size(addon_set):
    return len(to_json(revealed(addon_set.manifest)))


@pytest.mark.parametrize("seed", range(60))
def test_any_entries_come_back_byte_for_byte(seed):
    wanted = random_set(random.Random(seed))
    manifest, secrets = revealed(wanted.manifest), secrets_for(wanted)
    expected = [revealed(e.application("argocd")) for _, e in sorted(wanted.entries.items())]

    result = generate(manifest, World(secrets, None, [], None, False))
    assert (result.errors, list(result.applications)) == ((), expected)

    read = read_addon_set(json.loads(json.dumps(manifest)), secrets)
    assert all(each.same_as(read.entries[name]) for name, each in wanted.entries.items())
    assert read.manifest == wanted.manifest


@pytest.mark.parametrize(
    "own",
    [
        pytest.param(lambda n: {"name": f"c{n}"}, id="a leaf"),
        pytest.param(lambda n: {f"key{n}": True}, id="a key"),
        pytest.param(lambda n: {"items": list(range(n % 7))}, id="the length of a list"),
        pytest.param(lambda n: {f"k{k}": n % 2 for k in range(300)}, id="many keys, two ways"),
    ],
)
def test_shared_text_stands_once_beside_what_differs(own):
    shared = {f"dashboard{n}": f"panel {n} " * 20 for n in range(200)}
    addon_set = set_of(*(entry(f"c{n}", shared | own(n)) for n in range(500)))
    assert addon_set.manifest["spec"]["templatePatch"].count("dashboard7\\") == 1
    assert size(addon_set) < len(to_json(shared)) + 500 * 250


def test_the_values_of_a_further_source_are_shared_too():
    def further(n):
        values = JsonText({"objects": ["shared " * 1000, n]})
        return ({"repoURL": "r", "path": "p", "helm": {"values": values}},)

    addon_set = set_of(*(entry(f"c{n}", {}, further_sources=further(n)) for n in range(100)))
    assert size(addon_set) < 7_000 + 100 * 250


def test_marks_stay_on_their_leaves():
    listed = {"appset-bridge/sensitive-values": '[["key"],["port"]]'}
    values = {"key": Sensitive('CANARY "1"', "x"), "port": Sensitive(987654, "x"), "plain": "seen"}
    wanted = set_of(*(entry(name, values, annotations=listed) for name in "xy"))
    from_the_hub = with_marks(revealed(wanted.manifest))
    read = read_addon_set(from_the_hub, [])
    shown = to_json(masked([wanted.manifest, from_the_hub, read.manifest]))
    assert "seen" in shown
    assert "CANARY" not in shown and "987654" not in shown
    assert same(read.entries["a-x"].values, values) and same(read.manifest, wanted.manifest)


def test_an_unknown_leaf_leaves_the_rest_readable():
    shown = to_json(masked(set_of(entry("x", {"a": Unknown("later"), "b": "seen"})).manifest))
    assert "(known after apply)" in shown and "seen" in shown


def test_a_sensitive_unknown_in_a_further_source_stays_unknown():
    values = JsonText({"key": Sensitive(Unknown("later"), "x")})
    further = ({"repoURL": "r", "path": "p", "helm": {"values": values}},)
    assert first_unknown(set_of(entry("x", {}, further_sources=further)).manifest) is not None


@pytest.mark.parametrize("rows", ["", "[1]", '[{"name":"a","entry":[99]}]', '[{"entry":["{}"]}]'])
def test_a_damaged_set_is_not_read_as_an_empty_one(rows):
    manifest = json.loads(json.dumps(set_of(entry("x", {})).manifest))
    manifest["spec"]["generators"][0]["list"]["elementsYaml"] = rows
    assert read_addon_set(manifest, []) is None
