"""The commands for an incident as they are typed, on a hub in memory."""

from dataclasses import replace

import pytest

from appset_bridge._cli import history, resume, rollback, stop
from appset_bridge._cli.main import make_parser
from appset_bridge._deploy.commands import pins
from appset_bridge._deploy.failure import DeployFailure
from appset_bridge._project.project import Project
from simulation.app_controller import AppController
from simulation.fleet import Addon, SimulatedSite, State
from simulation.run import Fault
from simulation.test_operating import Operator
from simulation.wiring import wired

COMMANDS = {"history": history, "resume": resume, "rollback": rollback, "stop": stop}


class Typist(Operator):
    newest = "1.1.0"  # what the range 1.* resolves to

    def __init__(self, monkeypatch, capsys):
        super().__init__()
        self._monkeypatch, self._capsys = monkeypatch, capsys

    def type(self, *words, fleet_file=None, fault=None):
        """The exit code, and all that is printed."""

        def work(project):
            if fleet_file is not None:
                project = replace(project, config=replace(project.config, fleet=fleet_file))
            self._monkeypatch.setattr(Project, "open", lambda *_: project)
            codes.append(COMMANDS[words[0]].run(make_parser().parse_args(words)))

        codes = []
        self.stack.perform(run := self._run(fault), work)
        self.writes = run.writes
        return (codes or [1])[0], "".join(self._capsys.readouterr()) + run.text

    def publish(self, version):
        self.newest = version
        self.estate.apps.reconcile()

    def revisions(self, addon="dns"):
        self.estate.settle()
        found = self.estate.hub.list("applications", f"appset-bridge/addon={addon}")
        return {each["spec"]["source"]["targetRevision"] for each in found}


@pytest.fixture
def ada(monkeypatch, capsys):
    def resolving(self, live, *arguments):
        status = synced(self, live, *arguments)
        is_range = status["sync"]["revision"] == "1.*"
        return status | {"sync": status["sync"] | {"revision": ada.newest}} if is_range else status

    synced = AppController._synced
    monkeypatch.setattr(AppController, "_synced", resolving)
    with wired():
        ada = Typist(monkeypatch, capsys)
        assert ada.up().outcome == "ok"
        yield ada


@pytest.fixture
def ranged(ada):
    ada.dns.version = ada.fleet.addons["mesh"].version = "1.*"
    assert ada.up().outcome == "ok"
    return ada


def test_a_stop_of_fixed_versions_writes_only_the_head(ada):
    assert ada.type("stop")[0] == 0
    assert len(ada.writes) == 1


@pytest.mark.parametrize("sets", [None, 2])
def test_a_stop_pins_what_it_holds_until_resume(ranged, sets):
    ranged.dns.sets = sets
    ranged.up()
    before = ranged.type("history")
    code, text = ranged.type("stop", "dns")
    assert (code, "Pinned to the running revision: 3 Applications." in text) == (0, True)
    ranged.publish("1.2.0")
    assert (ranged.revisions(), ranged.revisions("mesh")) == ({"1.1.0"}, {"1.*"})
    assert ranged.type("history") == before
    assert "Pinned" not in ranged.type("stop", "dns")[1]
    assert (ranged.up().outcome, ranged.revisions()) == ("ok", {"1.1.0"})
    ranged.type("resume")
    assert (ranged.up().outcome, ranged.revisions()) == ("ok", {"1.*"})


def test_a_run_learns_who_stopped_it_after_the_pinning_too(ranged):
    ranged.dns.colour = "green"
    run = ranged.up(fault=Fault("meanwhile", 14, lambda: ranged.type("stop", "--reason", "why")))
    assert ("this run was stopped by" in run.text, ranged.revisions("mesh")) == (True, {"1.1.0"})


def test_a_stop_stands_if_pinning_fails(ranged, monkeypatch):
    def refuse(*_):
        raise DeployFailure("no right")

    monkeypatch.setattr(pins, "execute", refuse)
    code, text = ranged.type("stop")
    assert (code, "could not pin dns, mesh: no right" in text) == (1, True), text
    assert ranged.head.stops


def test_a_stop_names_what_has_no_revision(ranged):
    ranged.publish("")
    assert "could not pin dns-a, dns-b" in ranged.type("stop", "dns")[1]


def test_a_rollback_pins_a_range_and_says_that_its_revision_is_not_put_back(ranged):
    ranged.dns.colour = "green"
    ranged.up()
    code, text = ranged.type("rollback", "dns")
    assert (code, "its earlier revision is not known" in text) == (0, True)
    assert (ranged.revisions(), ranged.revisions("mesh")) == ({"1.1.0"}, {"1.*"})
    assert "rolled back by" in ranged.up().text
    ranged.dns.colour = Addon().colour
    assert "no longer wants" in ranged.up().text


@pytest.mark.parametrize("ending", ["resume", "another version"])
def test_an_undone_revision_does_not_come_back_by_itself(ranged, ending):
    def prod():
        return ranged.revisions() - {"1.*"}

    addons = ranged.fleet.files(State(), SimulatedSite())["fleet.yaml"]["addons"]
    addons["dns"]["rollout"]["pin"] = True
    ranged.fleet.allowed = {"addons": addons}
    ranged.up()
    ranged.publish("1.2.0")
    assert (ranged.up().outcome, prod()) == ("ok", {"1.2.0"})
    assert "skipped dns-a: it follows a branch" in ranged.type("rollback", "dns")[1]
    for _ in range(3):
        assert (ranged.up().outcome, prod()) == ("ok", {"1.1.0", "1.2.0"})
    if ending == "resume":
        ranged.type("resume")
    else:
        addons["dns"]["chart"]["version"] = "1.2.0"
    ranged.up(), ranged.up()
    assert (prod(), ranged.head.rollbacks) == ({"1.2.0"}, {})


def test_a_rollback_that_does_not_get_ready_exits_with_4(ada):
    ada.up(2)
    ada.estate.set_trouble("b", "sick")
    ada.estate.settle()
    code, text = ada.type("rollback", "dns")
    assert (code, "Run this again" in text, "Held: dns" in text) == (4, True, True)


def test_history_is_a_table(ada):
    ada.up(2)
    header, *rows = (line.split() for line in ada.type("history", "dns")[1].splitlines())
    assert header[-3:] == ["FROM", "TO", "OUTCOME"]
    assert [row[-3:] for row in rows] == [["-", "1.0.0", "ready"], ["1.0.0", "2.0.0", "ready"]]


def test_no_fleet_file_is_needed(ada):
    ada.up(2)
    for words in (["stop", "dns"], ["rollback", "dns"], ["history", "dns"], ["resume", "dns"]):
        assert ada.type(*words, fleet_file="absent.yaml")[0] == 0
    assert ada.versions() == "111"


def test_a_renamed_addon_goes_by_either_name(ada):
    ada.up(2)
    chart = {"repo": "https://charts.test", "name": "workload", "version": "2.0.0"}
    ada.fleet.allowed = {"addons": {"names": {"chart": chart, "renamedFrom": "dns"}}}
    assert "Held: dns" in ada.type("stop", "names")[1]
    assert (ada.type("rollback", "names")[0], ada.versions()) == (0, "111")
    assert ada.type("history", "names") == ada.type("history", "dns")
    assert "Lifted: dns" in ada.type("resume", "names")[1]


def test_one_of_two_fleets_must_be_chosen(ada):
    other = Operator("dev", ada.estate, "de")
    other.fleet.name, other.stack.resource = "edge", "edge"
    assert other.up().outcome == "ok"
    code, text = ada.type("stop")
    assert (code, "They are dev, edge" in text, ada.writes) == (1, True, []), text
    assert "Held: every add-on" in ada.type("stop", "--fleet", "edge")[1]
    assert "No hold was lifted" in ada.type("resume", "--fleet", "dev")[1]
    assert "Lifted: every add-on" in ada.type("resume", "--fleet", "edge")[1]
