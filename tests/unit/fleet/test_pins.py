"""Which versions can move, and that a pin can be taken out again."""

import pytest

from appset_bridge._fleet.entries.entry import Entry, ValuesInGit
from appset_bridge._fleet.entries.pins import moving, moving_versions, pinned, pins_of, unpinned
from appset_bridge._fleet.kinds.manifests_source import manifests_source
from appset_bridge._ledger.fields import changed_fields, deploys_the_same
from support.fleets import addon, cluster

GIT, CHART = {"repoURL": "https://git.test/a", "path": "."}, {"repoURL": "c.test", "chart": "c"}
ENTRY = Entry(
    *("a-eu", "eu", "https://eu.test", "a", "default"),
    source=CHART | {"targetRevision": "1.*"},
    values={},
    labels={},
    annotations={},
    settings={},
    values_repo=ValuesInGit(GIT["repoURL"], "main", ("$values/a.yaml",)),
    further_sources=(manifests_source(GIT | {"targetRevision": "main"}, {}),),
)


@pytest.mark.parametrize("version", ["main", "HEAD", "release-1.2", "1.*", "1.2.x", ">=1.0.0", ""])
def test_branches_and_ranges_move(version):
    assert moving(GIT | {"targetRevision": version})


@pytest.mark.parametrize("version", ["1.2.3", "v1.2.3-rc.1", "dns-1.2.3", "v1.2", "a1" * 20])
def test_tags_and_commits_do_not(version):
    assert moving(GIT | {"targetRevision": version}) is None


def test_a_pin_is_no_change_and_a_move_between_pins_is():
    def at(chart, commit):
        return pinned(ENTRY, {it: chart if it.chart else commit for it in moving_versions(ENTRY)})

    first = at("1.4.0", "a" * 40)
    assert [each["targetRevision"] for each in first.sources] == ["1.4.0", "a" * 40, "main"]
    assert sorted(pins_of(first).values()) == ["1.4.0", "a" * 40]
    assert unpinned(first).same_as(ENTRY)
    assert deploys_the_same(ENTRY, first)
    assert list(changed_fields(first, at("1.4.0", "b" * 40))) == ['["revision"]']


@pytest.mark.parametrize(("pin", "warnings"), [(False, 1), (True, 0)])
def test_waves_on_a_range_get_a_warning_unless_they_pin(workspace, pin, warnings):
    rollout = {"pin": pin, "waves": [{"name": "first", "clusters": ["a"]}, {"name": "rest"}]}
    dns = addon(rollout=rollout)
    dns["chart"] = dns["chart"] | {"version": "1.*"}
    workspace.write({"clusters": [cluster("a"), cluster("b")], "addons": {"dns": dns}})
    assert workspace.run("apps").ok().stderr.count("warning[moving-version]") == warnings
