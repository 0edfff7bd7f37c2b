"""No text that we hand to Helm has a length at which Helm 4.2 drops it."""

import random
from dataclasses import replace

import pytest

from appset_bridge._applications.application import marked
from appset_bridge._core.helm_text import loses_last_line
from appset_bridge._core.marks import JsonText, Sensitive, revealed, same, to_json
from appset_bridge._fleet.entries.addon_set import read_addon_set
from support.entries import random_set
from support.fleets import CHART, addon, appset, cluster, selecting


def of_length(values, length):
    """The values with one more key, so that their JSON has this many bytes."""
    rest = length - len(to_json(revealed(values | {"fill": ""})).encode())
    return values | {"fill": "x" * rest}


def texts_of(application):
    spec = application["spec"]
    sources = spec.get("sources") or [spec["source"]]
    return [each["helm"]["values"] for each in sources if "values" in each.get("helm", {})]


@pytest.mark.parametrize("seed", range(40))
def test_the_set_the_prediction_and_the_hub_agree_at_any_length(seed):
    rng = random.Random(seed)

    def stretched(entry):
        more = {"s": Sensitive('é"\n', "s")} if rng.random() < 0.3 else {}
        lengths = [rng.choice([4095, 4096, 4097, 8192]) for _ in range(2)]
        carried = JsonText(of_length({"é": entry.name}, lengths[1]), for_helm=True)
        return replace(
            entry,
            values=entry.values and of_length(entry.values | more, lengths[0]),
            further_sources=({"repoURL": "r", "path": "m", "helm": {"values": carried}},),
        )

    plain = random_set(rng)
    wanted = replace(plain, entries={name: stretched(e) for name, e in plain.entries.items()})
    stored = read_addon_set(wanted.manifest, [])
    for name, entry in wanted.entries.items():
        predicted = revealed(entry.application("argocd"))
        assert all(len(text.encode()) in (4095, 4097, 8193) for text in texts_of(predicted))
        assert entry.same_as(stored.entries[name])
        assert same(marked(predicted), entry.application("argocd"))


def test_an_entry_that_was_stored_unpadded_differs_and_stays_so_while_it_is_held():
    plain = random_set(random.Random(0))
    name, entry = next((n, e) for n, e in plain.entries.items() if e.values)
    wanted = replace(entry, values=of_length(entry.values, 4096))
    old = replace(plain, entries={name: replace(wanted, unpadded=True)})
    stored = read_addon_set(old.manifest, [])
    assert not wanted.same_as(stored.entries[name])
    assert stored.manifest == old.manifest
    live = revealed(stored.entries[name].application("argocd"))
    assert loses_last_line(texts_of(live)[0])
    assert not same(marked(live), wanted.application("argocd"))


def hand_written(text):
    found = appset("raw", selecting(env="prod"))
    found["spec"]["template"]["spec"]["source"]["helm"] = {"values": text}
    return found


@pytest.mark.parametrize("length", [4095, 4096])
def test_every_kind_of_text_is_padded_only_at_that_length(workspace, length):
    line = "v: " + "x" * (length - 3)
    source = {"repoURL": CHART["repo"], "chart": "other", "targetRevision": "1.0.0"}
    in_git = {"valuesRepo": {"url": "https://git.test/r", "revision": "main", "path": "."}}
    addons = {
        "main": addon(values=of_length({}, length)),
        "further": addon(sources=[source | {"helm": {"values": f"a: 1\n{line}"}}]),
        "file": addon(valuesFiles=["v.yaml"], **in_git),
    }
    fleet = {
        "clusters": [cluster("a", env="prod")],
        "addons": addons,
        "applicationSets": [hand_written(line)],
    }
    workspace.write({"fleet.yaml": fleet, "v.yaml": line})
    applications = workspace.run("apps", "-o", "json").ok().json()
    texts = {each["metadata"]["name"]: texts_of(each)[-1] for each in applications}
    is_padded = length == 4096
    assert texts == {
        "main-a": to_json(of_length({}, length)) + " " * is_padded,
        "further-a": f"a: 1\n{line}" + "\n" * is_padded,
        "file-a": to_json({"v": line[3:]}) if is_padded else "{}",
        "raw-a": line + " " * is_padded,
    }


@pytest.mark.parametrize(("end", "code"), [("", 3), ("\n", 0), ("x", 0)])
def test_a_template_that_comes_out_at_that_length_stops(workspace, end, code):
    sets = [hand_written("v: {{ .name }}" + "x" * 4092 + end)]
    fleet = {"clusters": [cluster("a", env="prod")]}
    done = workspace.plan(fleet, fleet | {"applicationSets": sets})
    assert (done.code, "error[values-cut]" in done.stdout) == (code, bool(code))
