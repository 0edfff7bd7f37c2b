"""What `stop`, `rollback`, `resume`, `history`, `backup` and `restore` do, on a hub in memory."""

from copy import deepcopy

import pytest

from appset_bridge._core.problems import Location
from appset_bridge._deploy import announcements
from appset_bridge._deploy.clock import Clock
from appset_bridge._deploy.commands.backup import back_up, restore
from appset_bridge._deploy.commands.history import history
from appset_bridge._deploy.commands.lookup import find_ledger
from appset_bridge._deploy.commands.rollback import roll_back
from appset_bridge._deploy.commands.stops import resume, stop
from appset_bridge._deploy.objects import HubObjects
from appset_bridge._kube.client import Client
from appset_bridge._ledger.changes import change_parts
from appset_bridge._ledger.history import day_parts
from appset_bridge._plan.rollback import RollbackRequest
from appset_bridge._project.commits import new_writer
from appset_bridge._selectors.parse import parse_selector
from simulation.estate import Estate
from simulation.fleet import SECRET, Addon, Fleet, Freeze, State
from simulation.judge import entries_on
from simulation.run import Fault, Run
from simulation.stack import Stack
from simulation.wiring import wired

AT = Location("test")


class Operator:
    def __init__(self, name="dev", estate=None, clusters="abc"):
        self.estate = estate or Estate(lambda *_: None)
        self.stack, self.commit = Stack(name, self.estate), 0
        rings = dict.fromkeys(clusters, "prod") | {clusters[0]: "canary"}
        labels = {name: {"ring": ring, "tier": "x"} for name, ring in rings.items()}
        self.fleet = Fleet(labels, {"dns": Addon(), "mesh": Addon()}, name=name)
        self.dns = self.fleet.addons["dns"]

    def up(self, major=None, fault=None, suffix=""):
        self.dns.version = f"{major}.0.0{suffix}" if major else self.dns.version
        self.commit += 1
        self.stack.up(run := self._run(fault))
        self.estate.settle()
        return run

    def do(self, command, fault=None, namespace="argocd", fleet=None):
        """Call ``command`` with the ledger's store and the run. ``result`` is what it returns."""

        def work(project):
            hub = HubObjects(Client(project.connection()), namespace)
            self.result = command(find_ledger(hub, "demo", self.stack.name, fleet), run)

        self.stack.perform(run := self._run(fault), work)
        assert SECRET not in run.text
        return run

    def get(self, read):
        assert self.do(lambda store, _: read(store)).outcome == "ok"
        return self.result

    def stop(self, *addons):
        return self.do(lambda store, _: stop(store, Clock(), addons, by="ada", reason="why"))

    def resume(self, *addons):
        return self.do(lambda store, _: resume(store, addons))

    def rollback(self, fault=None, select=None, **keys):
        request = RollbackRequest("dns", selector=select and parse_selector(select, AT), **keys)
        return self.do(
            lambda it, run: roll_back(it, Clock(), request, new_writer(None), run), fault
        )

    def restore(self, backup, fault=None):
        run = self._run(fault)
        self.stack.perform(run, lambda it: restore(Client(it.connection()), Clock(), backup, AT))
        return run

    def versions(self, addon="dns"):
        entries = sorted(entries_on(self.estate.hub, self.stack.name).items())
        return "".join(entry["version"][0] for place, entry in entries if place[0] == addon)

    @property
    def head(self):
        return self.get(lambda store: store.read_head().head)

    def _run(self, fault):
        return Run(self.stack.name, deepcopy(self.fleet), State(), self.commit, fault)


@pytest.fixture
def ada():
    with wired():
        operator = Operator()
        assert operator.up().outcome == "ok"
        yield operator


@pytest.mark.parametrize("write", range(0, 36, 4))
def test_no_entry_changes_once_stop_has_returned(ada, write):
    def stop_now():
        assert ada.stop("dns").outcome == "ok"
        seen.append(ada.versions())

    seen = []
    run = ada.up(2, Fault("meanwhile", write, stop_now))
    assert "stopped by ada: why" in run.text or write == 0
    assert ada.up().outcome == "ok"
    assert [ada.versions()] == seen
    ada.resume()
    assert (ada.up().outcome, ada.versions()) == ("ok", "222")


@pytest.mark.parametrize("stood_already", [False, True])
def test_a_stop_is_announced_once(ada, monkeypatch, stood_already):
    events = []
    monkeypatch.setattr(announcements, "send", lambda news, *_: events.extend(news))
    ada.fleet.allowed = {"notify": [{"webhook": "https://chat.test/hook"}]}
    if stood_already:
        ada.stop("mesh")
    ada.up(2, Fault("meanwhile", 14, lambda: ada.stop("mesh" if stood_already else "dns")))
    ada.up(), ada.up()
    later = "finished" if stood_already else "held"
    assert [(each.addon, each.event) for each in events] == [("dns", "stopped"), ("dns", later)]


def test_resuming_one_addon_leaves_the_stop_of_all_the_others(ada):
    ada.stop()
    ada.resume("dns")
    ada.fleet.addons |= {"mesh": Addon("2.0.0"), "new": Addon()}
    ada.up(2)
    assert [ada.versions(name) for name in ada.fleet.addons] == ["222", "111", ""]
    ada.stop()
    ada.up(3)
    assert ada.versions() == "222"


def test_a_misspelt_name_changes_nothing(ada):
    for run in (ada.stop("dsn"), ada.resume("dsn"), ada.do(lambda *_: None, fleet="ved")):
        assert (run.outcome, run.writes) == ("refused", [])
        assert " are d" in run.text


def test_the_ledger_is_found_in_another_namespace(ada):
    assert ada.do(lambda store, _: store.hub.namespace, namespace="other").outcome == "ok"
    assert ada.result == "argocd"


def test_another_stack_is_untouched(ada):
    other = Operator("prod", ada.estate, "de")
    other.up(), other.up(2), ada.up(2)
    before = other.head
    ada.stop(), ada.rollback()
    assert (ada.versions(), other.versions(), other.head) == ("111", "22", before)


def test_a_rollback_goes_to_the_proven_entry_and_is_held_until_the_fix(ada):
    ada.dns.inlines_secret = True
    ada.up(2), ada.up(3, suffix="-bad"), ada.up(4, suffix="-bad")
    assert (ada.rollback().outcome, ada.versions()) == ("ok", "222")
    assert ada.rollback().writes == []
    assert "rolled back by" in ada.up().text
    assert ada.versions() == "222"
    assert (ada.up(5).outcome, ada.versions(), ada.head.rollbacks) == ("ok", "555", {})


def test_a_change_that_is_held_whole_does_not_hide_the_one_to_undo(ada):
    ada.up(2), ada.stop(), ada.up(3)
    assert (ada.rollback().outcome, ada.versions()) == ("ok", "111")
    assert ada.head.stops


def test_new_labels_stay_and_are_no_change(ada):
    ada.up(2)
    ada.fleet.clusters["b"]["tier"] = "y"
    ada.up(), ada.rollback()
    assert ada.versions() == "111"
    assert ada.estate.hub.list("applications", "tier=y,appset-bridge/addon=dns")


def test_a_selector_and_a_freeze_limit_a_rollback(ada):
    ada.up(2)
    ada.fleet.freezes = (Freeze(cluster="c"),)
    ada.up()
    assert "skipped dns-c: its cluster is frozen" in ada.rollback(select="ring=prod").text
    assert ada.versions() == "212"
    assert ada.rollback(select="ring=none").outcome == "refused"
    ada.rollback(includes_frozen=True)
    assert ada.versions() == "111"


def test_a_rollback_creates_and_removes_nothing(ada):
    ada.up(2)
    ada.fleet.clusters["d"] = ada.fleet.clusters.pop("c")
    ada.fleet.allowed = {"allowDelete": ["*-c"]}
    assert ada.up().outcome == "ok"
    text = ada.rollback().text
    assert "dns-d: it was not there before" in text
    assert "dns-c: it has been removed" in text
    assert ada.versions() == "112"


def test_to_goes_back_to_what_a_run_left(ada):
    ada.dns.colour = "large " * 2000  # a set that leaves the ledger room for several changes
    for major in (2, 3, 4):
        ada.up(major)
    runs = {row.new_version: row.run for row in ada.get(lambda it: [*history(it, "dns")])}
    for run in ("none", runs["4.0.0"]):
        assert ada.rollback(to=run).outcome == "refused"
    assert (ada.rollback(to=runs["2.0.0"]).outcome, ada.versions()) == ("ok", "222")
    for undone in (4, 3):
        ada.up(undone)
        assert ada.versions() == "222"


def test_working_clusters_stay_if_going_back_mends_no_broken_one(ada):
    ada.up(2)
    ada.estate.set_trouble("b", "sick")
    ada.estate.settle()
    run = ada.rollback()
    assert (run.outcome, ada.versions()) == ("failed", "212")
    assert "pulumi" not in run.text
    ada.estate.set_trouble("b", None)
    assert (ada.rollback().outcome, ada.versions()) == ("ok", "111")
    assert (ada.up(3).outcome, ada.versions()) == ("ok", "333")


def test_a_dead_cluster_keeps_no_other_from_going_back(ada):
    ada.up(2)
    ada.estate.set_trouble("b", "dead")
    assert (ada.rollback().outcome, ada.versions()) == ("failed", "111")


@pytest.mark.parametrize("sets", [None, 2])
@pytest.mark.parametrize("write", range(0, 12, 2))
def test_a_killed_rollback_is_finished_by_the_next(ada, write, sets):
    ada.dns.sets = sets
    ada.up(2)
    ada.rollback(Fault("kill", write))
    assert (ada.rollback().outcome, ada.versions()) == ("ok", "111")
    assert (ada.up().outcome, ada.versions()) == ("ok", "111")


@pytest.mark.parametrize("write", range(14, 32, 3))
def test_a_rollback_ends_a_run_under_way(ada, write):
    run = ada.up(2, Fault("meanwhile", write, ada.rollback))
    assert (run.outcome, ada.versions()) == ("failed", "111")


def test_the_ledger_keeps_its_limits_also_while_every_run_fails(ada):
    ada.dns.colour = "large " * 4000
    for major in range(2, 15):
        ada.estate.now += 10 * 86_400
        assert ada.up(major, suffix="-bad").outcome == "failed"
    assert (len(change_parts(ada.head, "dns")), len(day_parts(ada.head))) == (10, 10)
    assert (ada.rollback().outcome, ada.versions()) == ("ok", "111")

    ada.dns.colour = "small"
    assert ada.up(2).outcome == "ok"
    size = sum(len(str(each["spec"])) for each in ada.estate.hub.list("applicationsets"))
    assert sum(part.size for part in ada.head.parts.values()) < 3 * size
    assert len(change_parts(ada.head, "dns")) < 10
    first = ada.get(lambda store: next(history(store)).run)
    assert "no longer has the entries" in ada.rollback(to=first).text


def test_renaming_the_fleet_warns_of_no_paused_application(ada):
    ada.fleet.name, ada.fleet.allowed = "other", {"allowDelete": ["*"]}
    run = ada.up()
    assert (run.outcome, "could not ask" in run.text) == ("ok", False), run.text


def test_history_selects_by_labels(ada):
    ada.up(2)
    rows = ada.get(lambda store: [*history(store, "dns", parse_selector("ring=prod", AT))])
    assert [(row.new_version, row.clusters) for row in rows] == [
        ("1.0.0", ("b", "c")),
        ("2.0.0", ("b", "c")),
    ]


@pytest.mark.parametrize("fault", [None, *(Fault("kill", write) for write in range(0, 9, 2))])
def test_a_restored_hub_holds_what_it_held(ada, fault):
    ada.dns.until = "canary"
    ada.stop("mesh")
    ada.fleet.addons["mesh"].version = "2.0.0"
    ada.up(2)
    backup = ada.get(lambda store: back_up(store, Clock()))
    ada.estate.build_hub()
    ada.stack.refresh()
    ada.restore(backup, fault)
    assert ada.restore(backup).outcome == "ok"
    assert (ada.up().outcome, ada.versions(), ada.versions("mesh")) == ("ok", "211", "111")
    assert (ada.rollback().outcome, ada.versions()) == ("ok", "111")


def test_a_restore_refuses_a_newer_ledger_and_overwrites_no_set(ada):
    backup = ada.get(lambda store: back_up(store, Clock()))
    ada.up(2, suffix="-bad")
    run = ada.restore(backup)
    assert (run.outcome, run.writes, "newer than the backup" in run.text) == ("refused", [], True)

    ada.stop("mesh")
    ada.get(lambda store: store.delete_secrets(store.secret_names()))
    assert (ada.restore(backup).outcome, ada.versions()) == ("ok", "211")
    assert (ada.up().outcome, ada.versions()) == ("failed", "211")
    assert "mesh" in ada.head.stops
