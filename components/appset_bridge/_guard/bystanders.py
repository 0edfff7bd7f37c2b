"""Find the Applications that a change leaves in place, but robs of something that they need.

That is their cluster, their namespace, their project's permission or their repository's login. They
may be anyone's.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum

from appset_bridge._applications.application import App, is_unknown
from appset_bridge._core.marks import Manifest, masked
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._core.problems import listed
from appset_bridge._guard.checks.needs import grouped
from appset_bridge._guard.checks.repositories import RepositoryLogin, logins_in, without_login
from appset_bridge._guard.lost_namespaces import lost_namespaces, namespaces_used
from appset_bridge._guard.other_namespaces import dropped_elsewhere
from appset_bridge._guard.revoked_access import may_revoke_access, revoked_access
from appset_bridge._plan.comparison import ApplicationChange, Comparison
from appset_bridge._plan.deployed import Deployed
from appset_bridge._plan.prediction import Outcome
from appset_bridge._plan.transition import Transition

_ADDRESS_KEYS = {"name", "project", "type", "url"}  # a repository Secret with no more gives nothing


class Need(Enum):
    CLUSTER = "cluster"
    NAMESPACE = "namespace"
    PROJECT = "project"
    ACCESS = "access"
    LOGIN = "login"
    SET = "set"


@dataclass(frozen=True, slots=True)
class Loss:
    """Something that goes, and the Applications that still need it."""

    need: Need
    cause: str  # a clause about what goes
    apps: Sequence[App]
    key: str | None = None  # of a hub object whose name in `allowDelete` allows the loss


@dataclass(frozen=True)
class NeededBystanders:
    """Which Applications must be read: all but those that the fleet's entries describe."""

    comparison: Comparison
    servers: Collection[str]  # where a Namespace goes, which only a status shows an object to be in

    def among(self, deployed: Deployed) -> list[str]:
        addon_sets = self.comparison.bundle.addon_sets

        def is_needed(name: str, set_name: str | None) -> bool:
            if (app := deployed.applications.get(name)) and app.resources is not None:
                return False
            entry = own.entries.get(name) if (own := addon_sets.get(set_name or "")) else None
            return entry is None or masked(entry.server).rstrip("/") in self.servers

        return [
            n for n, each in deployed.applications_metadata.items() if is_needed(n, each.set_name)
        ]


def needed_bystanders(comparison: Comparison) -> NeededBystanders | None:
    """What ``losses`` needs from the hub. It is None for a change that takes nothing away."""
    servers = lost_namespaces(comparison).keys()
    if servers or _takes_from_the_hub(comparison.transition):
        return NeededBystanders(comparison, servers)
    return None


def admits_other_namespaces(transition: Transition) -> bool:
    projects = (each for each in transition.before.values() if each["kind"] == "AppProject")
    return any((each.get("spec") or {}).get("sourceNamespaces") for each in projects)


def may_reach_other_namespaces(comparison: Comparison) -> bool:
    """Whether a project admits Applications from other namespaces, and the change may harm one."""
    transition = comparison.transition
    if not admits_other_namespaces(transition):
        return False
    changes_a_cluster = any(each.before for each in transition.visible_cluster_changes)
    return changes_a_cluster or needed_bystanders(comparison) is not None


def losses(comparison: Comparison) -> Iterator[Loss]:
    transition, elsewhere = comparison.transition, comparison.deployed.other_namespaces
    dropped = [Loss(Need.SET, *each) for each in dropped_elsewhere(transition)]
    yield from dropped
    namespaces = lost_namespaces(comparison)
    if not (namespaces or _takes_from_the_hub(transition)):
        return
    known, outcomes = comparison.deployed, comparison.forecast.outcomes
    predicted = {name: app for each in outcomes.values() for name, app in each.apps.items()}
    # Without a hub, an Application with no set is only a guess at what a dropped copy has left.
    read = {
        name: app
        for name, app in known.applications.items()
        if app and (app.set_name or app.resources is not None)
    }
    judged = {change.name for change in comparison.changes if _is_judged(change)}
    is_there = known.applications_metadata.keys() | read.keys()
    named = {id(app) for loss in dropped for app in loss.apps}
    others = [app for app in elsewhere.applications if id(app) not in named]

    now = [app for n, app in (predicted | read).items() if n in is_there and n not in judged]
    yield from _of_clusters(transition, [*now, *others], predicted)
    yield from _of_namespaces(transition, [*now, *others], namespaces)
    going = {change.name for change in comparison.changes if change.after is None}
    later = [app for name, app in (read | predicted).items() if name not in going]
    yield from _of_projects_and_logins(transition, [*later, *others])
    yield from (Loss(Need.ACCESS, *each) for each in revoked_access(transition, [*later, *others]))


def _is_judged(change: ApplicationChange) -> bool:
    """Whether `allowDelete` must name the Application already."""
    return bool(change.removal and not change.removal.objects)


def _takes_from_the_hub(transition: Transition) -> bool:
    checks = (_lost_clusters, _lost_projects, _lost_logins, may_revoke_access)
    return any(check(transition) for check in checks)


def _lost_clusters(transition: Transition) -> dict[str, str]:
    """The old server of each cluster that is removed, renamed or readdressed, by its old name."""
    old, new = transition.old.servers, transition.new.servers
    if not transition.visible_cluster_changes or any(map(is_unknown, new.values())):
        return {}
    return {
        name: server.rstrip("/")
        for name, server in old.items()
        if new.get(name, "").rstrip("/") != server.rstrip("/")
    }


def _lost_projects(transition: Transition) -> set[str]:
    removed = (key for key, change in transition.changes.items() if change.after is None)
    return {key.name for key in removed if key.kind == "AppProject"}


def _lost_logins(transition: Transition) -> dict[str, RepositoryLogin]:
    changes = transition.changes.items()
    before = _logins({key: each.before for key, each in changes if each.before})
    after = _logins({key: each.after for key, each in changes if each.after})
    return {key: login for key, login in before.items() if login not in after.values()}


def _logins(objects: Mapping[ObjectKey, Manifest]) -> dict[ObjectKey, RepositoryLogin]:
    found = logins_in(objects).items()
    return {k: login for k, login in found if set(objects[k]["stringData"]) - _ADDRESS_KEYS}


def _of_clusters(
    transition: Transition, apps: Iterable[App], predicted: Mapping[str, App]
) -> Iterator[Loss]:
    old, new = transition.old.servers, transition.new.servers
    lost = {server: name for name, server in _lost_clusters(transition).items()}
    registered = {server.rstrip("/") for server in new.values()}
    found: dict[str, list[App]] = {}
    for app in apps if lost else ():
        if (server := app.server(old)) in lost:
            later = predicted.get(app.name, app)
            reached = (later if later.set_name == app.set_name else app).server(new)
            if transition.follows_replacement(lost[server], reached):
                continue
            if not is_unknown(reached) and (reached != server or server not in registered):
                found.setdefault(server, []).append(app)
    for server, users in found.items():
        name = lost[server]
        fate = "is renamed" if server in registered else "is removed"
        yield Loss(
            Need.CLUSTER, f"cluster {name} {'gets another address' if name in new else fate}", users
        )


def _of_namespaces(
    transition: Transition, apps: Iterable[App], lost: Mapping[str, Mapping[str, str]]
) -> Iterator[Loss]:
    secrets: dict[str, set[str]] = {}
    for key, (_, names) in transition.bundle.destination_secrets.items() if lost else ():
        for name in names:
            secrets.setdefault(name, set()).add(key.rsplit("/", 2)[1])
    found: dict[str, list[App]] = {}
    for app in apps if lost else ():
        if there := lost.get(app.server(transition.old.servers)):
            for name in there.keys() & {*namespaces_used(app), *secrets.get(app.name, ())}:
                if there[name] != app.name:  # its own objects go with the name of the Namespace
                    found.setdefault(name, []).append(app)
    for name, users in sorted(found.items()):
        deleting = sorted({there[name] for there in lost.values() if name in there})
        yield Loss(Need.NAMESPACE, f"{listed(deleting)} would delete Namespace {name}", users)


def _of_projects_and_logins(transition: Transition, apps: Sequence[App]) -> Iterator[Loss]:
    projects, logins = _lost_projects(transition), _lost_logins(transition)
    if not (projects or logins):
        return
    groups = grouped({"": Outcome({str(index): app for index, app in enumerate(apps)})})
    for project in sorted(projects):
        users = [
            app
            for group in groups
            for app in (group.apps if group.needs.project == project else ())
            # For the fleet's own sets this is the error `project`, which nothing lifts.
            if app.set_key not in transition.bundle.objects
        ]
        if users:
            yield Loss(Need.PROJECT, f"AppProject/{project} is removed", users)
    unserved = without_login(groups, _logins(transition.after)) if logins else {}
    for key, login in logins.items():
        needed = {each for each in unserved if login.serves(each[0].url, each[1])}
        users = [
            app
            for group in groups
            if any((source, group.needs.project) in needed for source in group.needs.sources)
            for app in group.apps
        ]
        if users:
            yield Loss(Need.LOGIN, f"{key} no longer gives a repository its login", users, key)
