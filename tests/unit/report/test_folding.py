"""Large changes are counted and not listed, and large values files are refused unread."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from appset_bridge._expr import values_file
from appset_bridge._report.diff import Differ
from appset_bridge._report.folding import MOST_FIELDS, Fold, folded
from support.fleets import cluster
from support.plans import changes_of

CHART = {"repo": "https://charts.test", "name": "grafana", "version": "1.0.0"}


def fleet(**fields):
    return {"clusters": [cluster("eu")], "addons": {"grafana": {"chart": CHART, **fields}}}


def dashboard(title):
    panels = [{"id": n, "title": f"{title} {n}", "grid": {"x": n, "y": 0}} for n in range(250)]
    return {"json": json.dumps({"title": title, "panels": panels})}


def test_dashboards_are_counted_and_the_small_changes_beside_them_are_listed(workspace):
    boards = {name: dashboard(name) for name in ("api", "db", "nodes", "web")}
    rules = "".join(f"rule {n}\n" for n in range(500))
    before = fleet(values={"replicas": 1, "rules": "a\nb\n"})
    after = fleet(values={"replicas": 2, "rules": rules, "dashboards": boards})
    lines = changes_of(workspace.plan(before, after).ok().stdout)
    shown = [
        line.partition("  #")[0].removeprefix("    spec.source.helm.values.") for line in lines
    ]
    assert len(lines) < 60
    assert "replicas: 1 -> 2" in shown
    assert "dashboards.db.json.panels…: 1,000 fields added (--full lists them)" in shown
    assert 'dashboards.db.json.title: (absent) -> "db"' in shown
    assert shown[-1].endswith("more lines (--full lists them)")
    assert len(changes_of(workspace.run("plan", "--base", "main", "--full").stdout)) > 4500
    data = json.loads(workspace.run("plan", "--base", "main", "-o", "json").stdout)
    assert sum("dashboards" in f["path"] for f in data["applications"][0]["fields"]) == 4004


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(1, 90), st.integers(1, 5), st.booleans()), max_size=8))
def test_folding_loses_no_field_and_fits(shapes):
    def part(width, depth, is_list):
        items = [{f"k{n}": n for n in range(depth)} for _ in range(width)]
        return items if is_list else {f"k{n}": item for n, item in enumerate(items)}

    fields = Differ().fields({}, {f"p{n}": part(*shape) for n, shape in enumerate(shapes)})
    parts = folded(fields)
    assert len(parts) <= MOST_FIELDS
    assert [f for p in parts for f in (p.fields if isinstance(p, Fold) else [p])] == fields


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        pytest.param(lambda: "a:\n" + "- 123\n" * 5_000_000, "16 MiB", id="30 MB"),
        pytest.param(lambda: f"a: [{'1,' * 1_100_000}]", "1,000,000 keys", id="many items"),
    ],
)
def test_a_huge_values_file_is_refused_before_it_is_read(workspace, monkeypatch, text, limit):
    monkeypatch.setattr(values_file, "read_yaml", lambda *_: pytest.fail("the file was read"))
    workspace.write({"fleet.yaml": fleet(valuesFiles=["big.yaml"]), "big.yaml": text()})
    result = workspace.run("apps")
    assert result.stderr.startswith("big.yaml: error[too-large]")
    assert limit in result.stderr
