"""Moves in which something goes wrong around the fleet, and the one in which it all ends."""

from dataclasses import replace
from functools import partial

from hypothesis import strategies as st

from simulation import commands, edits
from simulation.fleet import Addon, Fleet
from simulation.judge import require, stack_of
from simulation.moves import addons, clusters, move, requests, writes
from simulation.run import Fault, Run
from simulation.set_controller import key_of
from simulation.stack import Stack


@move(cluster=clusters, trouble=st.sampled_from(["sick", "slow", "dead", None]))
def trouble(team, cluster, trouble):
    team.estate.set_trouble(cluster, trouble)


@move(cluster=clusters, trouble=st.sampled_from(["sick", "dead"]), at=writes)
def trouble_during_a_run(team, cluster, trouble, at):
    edits.good_version(team, "dns")
    team.deploy(Fault("meanwhile", at, partial(team.estate.set_trouble, cluster, trouble)))
    team.estate.set_trouble(cluster, None)


@move(hours=st.sampled_from([17, 5, 24, 2400]))
def time_passes(team, hours):
    team.estate.sleep(hours * 3600)


@move(back=st.integers(1, 3))
def old_commit(team, back):
    team.up(max(len(team.commits) - 1 - back, 0))


@move()
def outdated_state(team):
    """One run deploys a new state, and the next reads the state before it."""
    earlier = team.state
    edits.terraform_apply(team, "endpoint")
    team.deploy()
    state, team.state = team.state, earlier
    team.deploy(consents=False)
    team.state = state


@move()
def emptied_output(team):
    state = team.state
    team.state = replace(state, serial=team.fresh(), endpoint="")
    team.deploy(consents=False)
    team.state = replace(state, serial=team.fresh())


@move(
    when=st.sampled_from(["meanwhile", "while reading"]),
    at=writes | requests,
    cluster=clusters,
    kill_at=st.none() | writes,
)
def second_run(team, when, at, cluster, kill_at=None):
    """While a version and a password roll out, a later commit freezes a cluster."""

    def overtake():
        edits.freeze_cluster(team, cluster)
        team.deploy(None if kill_at is None else Fault("kill", kill_at))

    edits.good_version(team, "dns")
    edits.terraform_apply(team, "password")
    team.deploy(Fault(when, at, overtake))
    edits.unfreeze(team)


@move(at=st.integers(0, 8), name=st.sampled_from(["after", "zeta"]))
def second_stack(team, at, name):
    """Two stacks add cluster e at once. Afterwards both give it up."""
    rival, labels = Stack(name, team.estate), {"ring": "prod", "tier": "x"}
    fleet = Fleet({"e": labels}, {"rival": Addon(has_waves=False)})
    rivals = Run(name, fleet, team.state, team.fresh())
    team.fleet.clusters["e"] = dict(labels)
    ours = team.deploy(Fault("meanwhile", at, partial(team.finish, rival, rivals)))
    require((ours.outcome, rivals.outcome) != ("ok", "ok"), 5, "two stacks have one cluster")
    team.fleet.clusters.pop("e", None)
    for each in list(team.estate.hub.objects.values()):
        if stack_of(each) == name:
            team.by_hand(partial(team.estate.hub.delete, key_of(each)))


@move()
def lose_ledger(team):
    for each in team.estate.hub.list("configmaps", "appset-bridge/ledger"):
        team.by_hand(partial(team.estate.hub.delete, key_of(each)))
    team.judge.memory.lose_ledger(team.fleet)


@move()
def rebuild_hub(team):
    team.estate.build_hub()
    team.stack.refresh()
    team.judge.forget_hub()
    team.judge.memory.lose_ledger(team.fleet)


@move(
    what=st.sampled_from(["set", "application", "cluster", "secret", "no secret"]),
    addon=addons,
    cluster=clusters,
)
def edit_by_hand(team, what, addon, cluster):
    hub, own = team.estate.hub, team.estate.clusters[cluster]
    secret = ("secrets", cluster, f"{addon}-login")
    overwritten = dict.fromkeys(own.objects.get(secret, {}).get("data", ()), "bWluZQ==")
    server, key, changes = {
        "set": (
            hub,
            ("applicationsets", "argocd", f"dev-{addon}"),
            {"spec": {"preservedFields": {"labels": ["mine"]}}},
        ),
        "application": (hub, ("applications", "argocd", f"{addon}-{cluster}"), None),
        "cluster": (
            hub,
            ("secrets", "argocd", f"cluster-{cluster}"),
            {"metadata": {"labels": {"ring": "mine"}}},
        ),
        "secret": (own, secret, {"data": overwritten}),
        "no secret": (own, secret, None),
    }[what]
    if key in server.objects:
        edit = partial(server.patch, key, changes, "kubectl-edit")
        team.by_hand(edit if changes else partial(server.delete, key))


@move()
def recover(team):
    """The faults stop and the holds are lifted. A run must then arrive, and the next rest."""
    for cluster in list(team.estate.troubles):
        team.estate.set_trouble(cluster, None)
    team.estate.settle()
    commands.resume(team)
    team.fleet.freezes = ()
    for name, addon in team.fleet.addons.items():
        addon.until, addon.pins, addon.tier = None, {}, None
        addon.soaks_a_day = addon.has_window = False
        if addon.version.endswith("-bad"):
            edits.good_version(team, name)
    run = team.deploy()
    if run.outcome == "ok" and team.judge.missing(run) and _has_moved_canaries(team):
        run = team.deploy(allowed={"allowUnproven": list(team.fleet.addons)})
    require(run.outcome == "ok", 6, f"with no fault left, a run has {run.outcome}: {run.text}")
    require(not team.judge.missing(run), 6, f"{team.judge.missing(run)} never arrive")
    team.estate.settle()
    team.judge.at_rest(run)
    if again := team.up(run.commit).writes:  # it may note that what it did not wait for is ready
        is_ledger = ("-ledger" in each or each.endswith("/argocd/secrets") for each in again)
        require(all(is_ledger), 6, f"the next run writes {again}")
        again = team.up(run.commit).writes
        require(not again, 6, f"every run writes {again}")


def _has_moved_canaries(team):
    """Whether the wave that could prove a change may be gone, so that only allowUnproven helps."""
    seen = {}
    for fleet in team.commits:
        for name, addon in fleet.addons.items():
            seen.setdefault(name, set()).add(addon.has_waves and tuple(fleet.canaries(name)))
    return any(len(each) > 1 for each in seen.values())
