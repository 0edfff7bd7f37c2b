"""Fleets far past the usual size: each works, or is refused with the limit that it passed."""

import json

import pytest

from appset_bridge._cli.main import main
from appset_bridge._fleet.addons.addon import Addon
from support.fleets import addon

IN_GIT = {"valuesRepo": {"url": "https://git.test/infra", "revision": "main"}}
OWN_VALUE = {"values": {"name": "${{ cluster.name }}"}}
DASHBOARD = "|\n" + f"    {'x' * 95}\n" * 100
TEN_MEGABYTES = {
    "nested": lambda: "dashboards:\n" + "".join(f"  d{n}: {DASHBOARD}" for n in range(1000)),
    "flat": lambda: "".join(f"key{n}: {'x' * 190}\n" for n in range(50_000)),
}


@pytest.fixture
def apps(tmp_path, monkeypatch, capsys):
    """Run the command on a fleet, and give its exit code, its rows and its errors."""
    monkeypatch.chdir(tmp_path)

    def run(clusters, addons):
        entry = {"name": "c${{ each.value }}", "server": "https://c${{ each.value }}.test"}
        fleet = {"clusters": [{"forEach": [*range(clusters)], **entry}], "addons": addons}
        (tmp_path / "fleet.yaml").write_text(json.dumps(fleet))
        code = main(["apps"])
        printed = capsys.readouterr()
        return code, printed.out.splitlines()[1:], printed.err

    return run


@pytest.fixture
def evaluated(monkeypatch):
    """The clusters that an add-on was evaluated for, which shows that a refusal came early."""
    clusters, add = set(), Addon.add
    monkeypatch.setattr(Addon, "add", lambda self, it: clusters.add(it.name) or add(self, it))
    return clusters


def addons(count, **fields):
    return {f"a{number}": addon(**OWN_VALUE | fields) for number in range(count)}


@pytest.mark.parametrize(
    ("clusters", "count"),
    [pytest.param(5000, 3, id="5,000 clusters"), pytest.param(20, 500, id="500 add-ons")],
)
def test_a_large_fleet_works(apps, clusters, count):
    code, rows, errors = apps(clusters, addons(count))
    assert (code, len(set(rows)), errors) == (0, clusters * count, "")


def test_a_clusters_values_are_not_bound_by_the_size_of_its_secret(apps):
    code, rows, errors = apps(2, addons(500, values={"note": "x" * 600}))
    assert (code, len(rows), errors) == (0, 1000, "")


@pytest.mark.parametrize(
    ("clusters", "fleet", "limit"),
    [
        pytest.param(10_001, addons(1), "limit is 10,000", id="clusters"),
        pytest.param(601, addons(500), "limit is 300,000", id="Applications"),
    ],
)
def test_past_a_limit(apps, evaluated, clusters, fleet, limit):
    code, rows, errors = apps(clusters, fleet)
    assert (code, rows) == (1, [])
    assert limit in errors
    assert len(evaluated) <= 5


@pytest.mark.parametrize(
    ("shape", "fields", "limit", "most_evaluated"),
    [
        pytest.param("nested", IN_GIT, None, 1000, id="in Git"),
        pytest.param("flat", IN_GIT | {"values": {"a": 1}}, None, 1000, id="flat and shared"),
        pytest.param("flat", IN_GIT, "10,000,000", 210, id="flat and changed by each cluster"),
        pytest.param("nested", {}, "room for 281 KiB", 5, id="in the entry"),
        pytest.param("nested", {"inlineSensitive": True}, "room for 281 KiB", 5, id="inline"),
    ],
)
def test_ten_megabytes_of_values_on_1000_clusters(
    apps, evaluated, tmp_path, shape, fields, limit, most_evaluated
):
    (tmp_path / "large.yaml").write_text(TEN_MEGABYTES[shape]())
    code, rows, errors = apps(1000, addons(1, valuesFiles=["large.yaml"], **fields))
    assert (code, len(rows)) == ((1, 0) if limit else (0, 1000)), errors
    assert limit in errors if limit else not errors
    assert len(errors) < 2000
    assert len(evaluated) <= most_evaluated
