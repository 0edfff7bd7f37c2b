"""The table that leads a plan: its rows, its columns, and whom a change does not reach."""

import re
from zlib import crc32

import pytest
import yaml

from support.fleets import CHART, addon, cluster, state
from support.pages import blocks
from support.plans import table_of

NAMES = [
    f"{env}-{n:02}"
    for env, size in (("prod", 40), ("dev", 10), ("staging", 10))
    for n in range(size)
]


def fleet(names=("dev-a", "prod-a", "prod-b"), more=None, **addons):
    clusters = [
        cluster(name, env=name.split("-")[0], ring=name[-1])
        | {"info": {"account": f"9{crc32(name.encode()):011}"}}
        for name in names
    ]
    return yaml.safe_dump({"addons": addons, "clusters": clusters} | (more or {}), sort_keys=False)


def at(version):
    return {"chart": CHART | {"version": version}}


def rows(done):
    """The cells of the table, without line numbers."""
    lines = table_of(done.stdout)
    return [re.split("  +", re.sub(r"yaml:\d+", "yaml", line).strip()) for line in lines]


def sixty_clusters(version, role, retention):
    arn = "arn:aws:iam::${{ cluster.info.account }}:role/"
    pinned = [{"clusters": ["prod-04"], "version": "1.12.0"}]
    alb = at(version) | {"values": {"role": arn + role}, "overrides": pinned}
    return fleet(NAMES, alb=alb, mon=addon(values={"retention": retention}))


def test_three_edits_on_sixty_clusters_are_three_rows(workspace):
    after = sixty_clusters("1.14.0", "alb-v2", "3d")
    done = workspace.plan(sixty_clusters("1.13.4", "alb", "30d"), after).ok()
    line = after.split("\n").index("      version: 1.12.0") + 1
    assert table_of(done.stdout) == [
        "add-on  change                             dev  staging  prod   not reached",
        "alb     1.13.4 -> 1.14.0                   10   10       39/40  "
        f"prod-04 (override, fleet.yaml:{line})",
        "alb     role: …:role/alb -> …:role/alb-v2  10   10       40",
        "mon     retention: 30d -> 3d               10   10       40",
    ]
    assert table_of(done.stdout) == blocks("README.md", "text")[0].splitlines()
    comment = workspace.run("plan", "--base", "main", "-o", "markdown").ok().stdout
    seen, folded = comment.split("<details>", 1)
    assert "|`mon`|`retention: 30d -> 3d`|10|10|40||" in seen
    assert len(seen.splitlines()) <= 12
    assert folded.count(":role/alb-v2") == 1
    full = workspace.run("plan", "--base", "main", "--full").ok().stdout
    assert len(set(re.findall(r"iam::\d+:role/alb-v2", full))) == 60


def pinned(**fields):
    return {"overrides": [{"clusters": ["prod-b"], **fields}]}


BY_ENV = "${{ %d if cluster.labels.env == 'dev' else 1 }}"
KEPT = ["1", "1/2", "prod-b (override, fleet.yaml)"]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        pytest.param(
            addon(values={"a": 1}, **pinned(values={"a": 0})),
            addon(values={"a": 2}, **pinned(values={"a": 0})),
            [["a: 1 -> 2", *KEPT]],
            id="an override of the value",
        ),
        pytest.param(
            addon(values={"a": 1}, **pinned(values={"a": 0})),
            addon(**pinned(values={"a": 0})),
            [["a: 1 -> (absent)", *KEPT]],
            id="an override of a value that goes",
        ),
        pytest.param(
            addon(values={"a": 1}, **pinned(values={"b": 0})),
            addon(values={"a": 2}, **pinned(values={"b": 0})),
            [["a: 1 -> 2", "1", "2"]],
            id="an override of another value",
        ),
        pytest.param(
            addon(values={"a": BY_ENV % 2}, **pinned(values={"a": 0})),
            addon(values={"a": BY_ENV % 3}, **pinned(values={"a": 0})),
            [["a: 2 -> 3", "1", "-"]],
            id="an override where nothing would change",
        ),
        pytest.param(
            at("1") | pinned(version="2"),
            at("2") | pinned(version="2"),
            [["1 -> 2", "1", "1"]],
            id="an override that is there already",
        ),
        pytest.param(
            at("1") | pinned(version="2"),
            at("1") | pinned(version="3"),
            [["2 -> 3", "-", "1"]],
            id="a change to the override",
        ),
        pytest.param(
            at("1") | pinned(version="2"),
            at("3") | pinned(version="4"),
            [["1 -> 3", "1", "1"], ["2 -> 4", "-", "1"]],
            id="two causes",
        ),
        pytest.param(
            at("1") | pinned(version="1"),
            at("2") | pinned(version="2"),
            [["1 -> 2", "1", "2"]],
            id="two causes of one change",
        ),
        pytest.param(
            at("1") | pinned(version="2"),
            at("3"),
            [["1 -> 3", "1", "1"], ["2 -> 3", "-", "1"]],
            id="an override goes",
        ),
        pytest.param(
            addon(values={"a": 1}),
            addon(values={"a": "1"}),
            [['a: 1 -> "1"', "1", "2"]],
            id="a type",
        ),
        pytest.param(
            addon(values={"a": "${{ cluster.name }}.com"}),
            addon(values={"a": "${{ cluster.name }}.org"}),
            [["a: <cluster>.com -> <cluster>.org", "1", "2"]],
            id="the cluster's name",
        ),
    ],
)
def test_rows(workspace, before, after, expected):
    done = workspace.plan(fleet(dns=before), fleet(dns=after)).ok()
    assert [row[1:] for row in rows(done)[1:]] == expected


def test_a_values_file_of_one_cluster_is_an_override(workspace):
    own = {"path": "${{ cluster.name }}.yaml", "optional": True}
    files = {"fleet.yaml": fleet(dns=addon(valuesFiles=["all.yaml", own])), "prod-b.yaml": "a: 0"}
    done = workspace.plan(files | {"all.yaml": "a: 1"}, {"all.yaml": "a: 2"}).ok()
    assert rows(done)[1] == ["dns", "a: 1 -> 2", "1", "1/2", "prod-b (override, prod-b.yaml)"]


@pytest.mark.parametrize(
    ("frozen", "counts"), [(["prod-b"], ["1", "1/2"]), (["*"], ["0/1", "0/2"])], ids=["one", "all"]
)
def test_a_held_change_keeps_its_row(workspace, frozen, counts):
    more = {"freeze": [{"clusters": frozen, "reason": "INC-7"}]}
    done = workspace.plan(fleet(more=more, dns=at("1")), fleet(more=more, dns=at("2"))).ok()
    [(*cells, why)] = rows(done)[1:]
    assert cells == ["dns", "1 -> 2", *counts]
    assert re.search(r"prod-b \(.*INC-7", why)


def test_a_held_change_shows_no_secret(workspace):
    more = {"freeze": [{}], "sources": {"s": {"terraform": "s.tfstate"}}}
    before = addon(values={"old": "CANARY-key-1"})
    after = addon(values={"new": "${{ sources.s.outputs.key }}"}, inlineSensitive=True)
    workspace.write({"s.tfstate": state(key="CANARY-key-1", sensitive=["key"])})
    workspace.write(fleet(more=more, dns=before))
    done = workspace.plan(
        fleet(more=more | {"sources": {}}, dns=before), fleet(more=more, dns=after)
    )
    assert "old: (sensitive, removed)" in done.stdout
    assert "CANARY" not in done.output


def test_removals_are_first_and_count_the_cluster_that_leaves(workspace):
    done = workspace.plan(fleet(a=at("1"), z=addon()), fleet(["prod-a", "prod-b"], a=at("2")))
    assert [(row[0], row[1].split()[0], *row[2:]) for row in rows(done)[1:] if row[1:]] == [
        ("a", "DELETED", "1", "-"),
        ("z", "DELETED", "1", "-"),
        ("z", "DELETED", "-", "2"),
        ("cluster Secrets", "DELETED", "1", "-"),
        ("a", "1", "-", "2"),
    ]
    comment = workspace.run("plan", "--base", "main", "-o", "markdown").stdout
    assert "z-prod-b" in comment.split("<details>")[0]


def test_columns_by_another_label(workspace):
    done = workspace.plan(fleet(dns=at("1")), fleet(dns=at("2")), "--by", "ring").ok()
    assert rows(done) == [["add-on", "change", "a", "b"], ["dns", "1 -> 2", "2", "1"]]
    wrong = workspace.run("plan", "--base", "main", "--by", "rign")
    assert wrong.code == 1
    assert 'did you mean "ring"?' in wrong.stderr


def test_a_large_change_does_not_hide_a_small_one(workspace):
    board = {"board": {"panels": [{"id": n} for n in range(300)]}}
    before, after = {"retention": "30d"}, board | {"retention": "3d"}
    done = workspace.plan(fleet(mon=addon(values=before)), fleet(mon=addon(values=after))).ok()
    assert rows(done)[1:] == [
        ["mon", "board.panels…: 300 fields", "1", "2"],
        ["retention: 30d -> 3d"],
    ]
