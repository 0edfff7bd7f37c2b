"""A rollback loses nothing and cuts nothing off."""

from dataclasses import replace

import pytest

from appset_bridge._core.names import REVISION_ANNOTATION
from appset_bridge._fleet.entries.addon_set import AddonSet
from appset_bridge._fleet.entries.entry import Entry
from appset_bridge._fleet.entries.pins import moving, pinned
from appset_bridge._ledger.addon import AddonLedger
from appset_bridge._ledger.changes import Seen, new_change
from appset_bridge._ledger.ledger import Ledger
from appset_bridge._plan.rollback import Observed, RollbackRequest, plan_rollback

CLAIM, ADDED = "PersistentVolumeClaim/dns/old", "PersistentVolumeClaim/dns/added"
PRUNES = {"syncPolicy": {"automated": {"prune": True}}}


def source(version, release="dns"):
    chart = {"repoURL": "https://charts.test", "chart": "dns"}
    return chart | {"targetRevision": version, "helm": {"releaseName": release}}


OLD = Entry("dns-a", "a", "https://a.test", "dns", "default", source("1"), {}, {}, {}, {})


def holding(entry):
    return AddonSet("dev-dns", "argocd", "dev", "dns", {entry.name: entry})


def rollback_of(before, after, data=()):
    seen = Seen(60, {"dns-a": (CLAIM,)}, {})
    _, change = new_change(AddonLedger(), holding(before), holding(after), seen, "run", 0)
    observed = {"dns-a": Observed(data=data)}
    return plan_rollback(RollbackRequest("dns"), holding(after), [change], Ledger(), observed)


def at(revision, **fields):
    return pinned(replace(OLD, **fields), {moving(OLD.source): revision})


@pytest.mark.parametrize(
    ("before", "after", "back"),
    [
        pytest.param(at("1.1.0"), at("1.2.0"), at("1.1.0"), id="its own pin"),
        pytest.param(
            at("1.1.0"), replace(OLD, source=source("2.0.0")), at("1.1.0"), id="no pin now"
        ),
        pytest.param(OLD, at("1.2.0", values={"a": 1}), at("1.2.0"), id="no pin then"),
        pytest.param(
            replace(OLD, annotations={REVISION_ANNOTATION: "old"}),
            replace(OLD, annotations={REVISION_ANNOTATION: "new"}, values={"a": 1}),
            replace(OLD, annotations={REVISION_ANNOTATION: "new"}),
            id="the revision of its secrets stays",
        ),
    ],
)
def test_what_is_put_back(before, after, back):
    assert rollback_of(before, after).back["dns-a"].entry == back


@pytest.mark.parametrize(
    ("then", "now", "data", "skipped"),
    [
        pytest.param({}, {}, [CLAIM], None, id="a version"),
        pytest.param({}, {"server": "https://b.test"}, [], "another server", id="server"),
        pytest.param({}, {"namespace": "other"}, [], "another namespace", id="namespace"),
        pytest.param({}, {"source": source("2", "x")}, [], "another release", id="release"),
        pytest.param({"settings": PRUNES}, {}, [CLAIM, ADDED], f"data of {ADDED}", id="new data"),
        pytest.param({"settings": PRUNES}, {}, [CLAIM], None, id="data that it had"),
        pytest.param({}, {"settings": PRUNES}, [CLAIM, ADDED], None, id="no pruning when back"),
    ],
)
def test_what_is_skipped(then, now, data, skipped):
    before, after = replace(OLD, **then), replace(OLD, **{"source": source("2"), **now})
    found = rollback_of(before, after, data)
    if skipped:
        assert (skipped in found.skipped["dns-a"], found.back) == (True, {})
    else:
        assert (found.back["dns-a"].entry, found.skipped) == (before, {})
