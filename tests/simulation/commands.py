"""Moves that run one of the commands for an incident."""

from hypothesis import strategies as st

from appset_bridge._core.problems import Location
from appset_bridge._deploy.clock import Clock
from appset_bridge._deploy.commands import backup, stops
from appset_bridge._deploy.commands.lookup import find_ledger
from appset_bridge._deploy.commands.rollback import roll_back
from appset_bridge._plan.rollback import RollbackRequest
from appset_bridge._project.commits import new_writer
from simulation import edits
from simulation.judge import entries_on, require
from simulation.moves import addons, move, requests, writes
from simulation.run import FAULTS, Fault


def _hub(project):
    return project.view("argocd").ledger_store.hub


def _ledger(project):
    return find_ledger(_hub(project), "demo", "dev")


@move(addon=st.none() | addons)
def stop(team, addon=None):
    def work(project, _):
        stops.stop(_ledger(project), Clock(), [addon] if addon else [], by="the team")

    if team.command("stop", work).outcome == "ok":
        team.judge.memory.stopped.add(addon)


@move()
def resume(team):
    team.judge.memory.resume()
    team.command("resume", lambda project, _: stops.resume(_ledger(project)))


@move(addon=addons, fault=st.none() | st.tuples(st.sampled_from(FAULTS), st.integers(0, 16)))
def rollback(team, addon, fault=None):
    def work(project, run):
        roll_back(_ledger(project), Clock(), RollbackRequest(addon), new_writer(None), run)

    team.judge.memory.may_be_rolled_back.add(addon)
    team.command("rollback", work, fault and Fault(*fault))


@move(
    command=st.sampled_from(["stop", "rollback"]),
    when=st.sampled_from(["meanwhile", "while reading"]),
    at=writes | requests,
)
def command_during_a_run(team, command, when, at):
    edits.good_version(team, "dns")
    team.deploy(Fault(when, at, lambda: {"stop": stop, "rollback": rollback}[command](team, "dns")))


@move()
def rebuild_hub_from_backup(team):
    """The judge forgets nothing, so every hold must stand."""
    saved, before = [], entries_on(team.estate.hub, "dev")

    def restore(project, _):
        backup.restore(_hub(project).client, Clock(), saved[0], Location("backup"))

    team.command("backup", lambda it, _: saved.append(backup.back_up(_ledger(it), Clock())))
    if saved:
        team.estate.build_hub()
        run = team.command("restore", restore)
        team.stack.refresh()
        require(run.outcome == "ok", 6, f"restore has {run.outcome}: {run.text}")
        require(entries_on(team.estate.hub, "dev") == before, 3, "restore has changed an entry")
