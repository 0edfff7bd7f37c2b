"""Stop each removal that the fleet's `allowDelete` does not list."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from appset_bridge._applications.application import sources_of
from appset_bridge._applications.data_kinds import DATA_KINDS
from appset_bridge._core.marks import same
from appset_bridge._core.names import FLEET_LABEL
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._core.problems import Location, Problem, counted, listed, warning
from appset_bridge._fleet.kinds.manifests_source import split_sources
from appset_bridge._guard.allow_replace import unnamed_replacements
from appset_bridge._guard.bystanders import Need, losses
from appset_bridge._guard.stranded_workloads import stranded_workloads
from appset_bridge._guard.terraform.estate import ENTRY_PREFIX
from appset_bridge._plan.comparison import ApplicationChange, Comparison, Workloads
from appset_bridge._plan.dropped_objects import LEAVES_THE_MANIFESTS
from appset_bridge._plan.forecast import Risk
from appset_bridge._plan.prediction import place_of

WORKLOADS = {
    Workloads.DELETED: "the workloads would be deleted too",
    Workloads.STAY: "the workloads would stay, unmanaged",
    Workloads.CLUSTER_GONE: "the workloads would be deleted too, if Argo CD still reaches them",
    Workloads.ORPHANED: "the old workloads would be pruned or left behind, as the syncPolicy says",
}
_NOT_IN_CHARTS = ("ApplicationSet", "AppProject", "Secret")  # the guard sees these
KEEP_NAMESPACE = (
    "to keep the Namespace, first deploy it with the annotation\n"
    "argocd.argoproj.io/sync-options: Delete=false,Prune=false"
)
# By what bystanders lose: what becomes of them, and the way to avoid that.
_BYSTANDERS = {
    Need.CLUSTER: ("which would cut off", "first remove or move those Applications"),
    Need.NAMESPACE: ("and with it the objects of", KEEP_NAMESPACE),
    Need.PROJECT: ("which would cut off", "first give them another project"),
    Need.ACCESS: ("which would cut off", "first remove or move those Applications"),
    Need.LOGIN: ("which would cut off", "keep it under repositories:"),
    Need.SET: ("namely", "first have its owner change that set"),
}


def fleet_line(key: str, names: Iterable[str]) -> str:
    """A fleet-file line that lists names under ``key``, with quotes where YAML may need them."""
    items = (name if name[0].islower() and "-" in name else json.dumps(name) for name in names)
    return f"{key}: [{', '.join(items)}]"


def changes_own_sources(change: ApplicationChange) -> bool:
    """Whether an Application stays, and changes in a source that only a rendering can read."""
    if not (change.before and change.after) or (change.removal and not change.removal.objects):
        return False
    old, new = (split_sources(sources_of(app.manifest))[0] for app in (change.before, change.after))
    return not same(old, new)


def deleted_objects(comparison: Comparison) -> list[str]:
    """The hub's objects that the change deletes, as KIND/NAME."""
    return [key for key, each in comparison.transition.changes.items() if each.after is None]


@dataclass(frozen=True, slots=True)
class _Unallowed:
    code: str
    at: Location
    cause: str
    entries: Sequence[str]  # what `allowDelete` lacks
    other_ways: Sequence[str] = ()


class AllowDelete:
    """Checks each removal against `allowDelete`, and tracks which entries were used."""

    def __init__(self, comparison: Comparison) -> None:
        self._comparison = comparison
        self._bundle = comparison.bundle
        self._losses = list(losses(comparison))
        self._unused = dict(comparison.bundle.allow_delete)

    def _allows(self, *names: str) -> bool:
        matching = [pattern for name in names for pattern in self._bundle.allowed.matching(name)]
        for pattern in matching:
            self._unused.pop(pattern, None)
        return bool(matching)

    def stops(self, but: set[str]) -> Iterator[Problem]:
        """An error for each kind of removal that is not allowed, except of the names in ``but``.

        Every error suggests the same `allowDelete` line, which allows all of the removals.
        """
        refusals = [
            *self._removals(but),
            *self._pruned_objects(),
            *self._risks(),
            *self._dropped_secrets(),
        ]
        refusals += self._bystanders({entry for each in refusals for entry in each.entries})
        self._allows(*deleted_objects(self._comparison))  # a state's first run needs these named
        entries = [pattern for pattern in self._bundle.allow_delete if pattern not in self._unused]
        entries += (entry for each in refusals for entry in each.entries)
        line = fleet_line("allowDelete", dict.fromkeys(entries))
        allow = f"if this is meant, put this line in the fleet:\n{line}"
        for each in refusals:
            yield Problem(each.code, each.at, each.cause, ". Or,\n".join([*each.other_ways, allow]))
        yield from self._held_bystanders()
        yield from stranded_workloads(self._comparison)

    def _removals(self, but: set[str]) -> Iterator[_Unallowed]:
        refused = [
            c
            for c in self._comparison.changes
            if c.removal
            and not c.removal.objects
            and c.name not in but
            and not self._allows(c.name)
        ]
        if not refused:
            return
        groups: dict[tuple[str, Workloads], list[str]] = {}
        for change in refused:
            assert change.removal
            groups.setdefault((change.removal.why, change.removal.workloads), []).append(
                change.name
            )
        lines = [
            f"{listed(names, 30)}: {why}; {WORKLOADS[fate]}"
            for (why, fate), names in groups.items()
        ]
        shown = lines[:30] + ([f"and {len(lines) - 30:,} more causes"] if len(lines) > 30 else [])
        cause = "\n".join([f"{counted(len(refused), 'Application')} would be removed:", *shown])
        first = refused[0].before
        at = place_of(self._bundle, first.set_name if first else None)
        ways = dict.fromkeys(filter(None, map(self._other_way, refused)))
        if moved := unnamed_replacements(self._comparison.transition):
            line = fleet_line("allowReplace", [*self._bundle.checks.allow_replace, *moved])
            ways[f"with {line}, Applications follow their cluster to its new address"] = None
        yield _Unallowed("removal", at, cause, [change.name for change in refused], list(ways))

    def _pruned_objects(self) -> Iterator[_Unallowed]:
        """Refuse the pruning of single objects.

        The suggested entry names the object, because the Application's name would allow much more.
        """
        refused: dict[tuple[str | None, str, str], list[str]] = {}
        for change in self._comparison.changes:
            for name, why in change.removal.objects.items() if change.removal else ():
                if change.after and not self._allows(change.name, name):
                    refused.setdefault((change.after.set_name, name, why), []).append(change.name)
        keep = (
            "to keep it, first deploy it with the annotation "
            "argocd.argoproj.io/sync-options: Prune=false"
        )
        for (set_name, name, why), applications in refused.items():
            cause = f"{listed(applications, 30)} would prune {name}, {why}"
            ways = [keep] if why == LEAVES_THE_MANIFESTS else []
            yield _Unallowed("removal", place_of(self._bundle, set_name), cause, [name], ways)

    def _bystanders(self, refused_already: set[str]) -> Iterator[_Unallowed]:
        at_risk = {risk.set_name for risk in self._comparison.forecast.risks}
        for loss in self._losses:
            if loss.key and self._allows(loss.key):
                continue
            apps = [
                app
                for app in loss.apps
                if not self._allows(app.name) and app.name not in refused_already
                if not (
                    app.set_name in at_risk
                    and self._allows(ObjectKey.of("ApplicationSet", app.set_name))
                )
            ]
            if names := sorted({app.name for app in apps}):
                fate, way = _BYSTANDERS[loss.need]
                code = "removal" if loss.need in (Need.NAMESPACE, Need.SET) else "cut-off"
                cause = f"{loss.cause}, {fate} {listed(names, 30)}"
                at = place_of(self._bundle, apps[0].set_name)
                yield _Unallowed(code, at, cause, [loss.key] if loss.key else names, [way])

    def _held_bystanders(self) -> Iterator[Problem]:
        """Stop the loss of a held Application's Namespace, even if `allowDelete` names it."""
        covered, addon_sets = self._comparison.holding.covered, self._bundle.addon_sets
        for loss in self._losses:
            held = [
                app.name
                for app in (loss.apps if loss.need is Need.NAMESPACE else ())
                if (own := addon_sets.get(app.set_name or "")) and app.name in own.entries
                if own.entries[app.name].cluster in covered.get(own.addon, ())
                if app.name in self._bundle.allowed
            ]
            if held:
                cause = f"{loss.cause}, and with it the objects of {listed(held)}, which is held"
                yield Problem(
                    "removal", self._bundle.at, cause, f"lift the hold. Or,\n{KEEP_NAMESPACE}"
                )

    def _other_way(self, change: ApplicationChange) -> str | None:
        """Advice on how to avoid the removal, for an Application that is still wanted."""
        forecast, before = self._comparison.forecast, change.before
        assert before
        if before.set_name in forecast.released and change.name in forecast.gone:
            return "take two runs: remove the set first, and change the clusters in the next"
        moves = change.after is not None and change.name in forecast.gone
        if not (moves or change.name in forecast.interrupted):
            return None
        if FLEET_LABEL in (before.manifest["metadata"].get("labels") or {}):  # of an add-on
            keep = "to keep the workloads, first deploy with preserveResourcesOnDeletion: true"
            return keep if before.cascades else None
        if moves:
            return (
                "to move a running Application, first deploy its old set with the annotation\n"
                "pulumi.com/deletionPropagationPolicy: orphan"
            )
        return "take two runs: first make the set accept both old and new clusters"

    def _risks(self) -> Iterator[_Unallowed]:
        for risk in self._comparison.forecast.risks:
            names = self._at_risk(risk)
            whole = ObjectKey.of("ApplicationSet", risk.set_name)
            refused = [name for name in names or [whole] if not self._allows(name, whole)]
            if not refused:
                continue
            applications_metadata = self._comparison.deployed.applications_metadata
            cascades = not names or any(applications_metadata[name].cascades for name in refused)
            fate = WORKLOADS[Workloads.DELETED if cascades else Workloads.STAY]
            cause = (
                f"ApplicationSet {risk.set_name} is not predicted, and {risk.cause}. "
                f"It may remove {listed(refused) if names else 'Applications'}; {fate}"
            )
            yield _Unallowed("unpredicted", place_of(self._bundle, risk.set_name), cause, refused)

    def _at_risk(self, risk: Risk) -> list[str]:
        """The set's Applications on the affected clusters, or all of them if none is there."""
        deployed, servers = self._comparison.deployed, self._comparison.transition.old.servers
        members = sorted(
            n
            for n, metadata in deployed.applications_metadata.items()
            if metadata.set_name == risk.set_name
        )
        there = [
            app.name
            for app in deployed.whole(members if risk.servers else ())
            if app.server(servers) in risk.servers
        ]
        return sorted(there) or members

    def _dropped_secrets(self) -> Iterator[_Unallowed]:
        record = self._comparison.deployed.record
        refused: dict[str, list[str]] = {}
        for key in self._comparison.dropped_secrets:
            users = record.secrets[key] if record else ()
            if names := [name for name in users if not self._allows(name, f"Secret/{key}")]:
                refused[key] = names
        if refused:
            cause = (
                f"Secret {listed(refused)} would be deleted from its cluster, where pods may use it"
            )
            # An Application's name would also allow its own removal, so it stands only for that.
            going = {
                change.name
                for change in self._comparison.changes
                if change.removal and not change.removal.objects
            }
            lines = [
                f"Secret/{key}" for key, users in refused.items() if not going.issuperset(users)
            ]
            yield _Unallowed("removal", self._bundle.at, cause, lines)

    def _may_be_rendered(self, kind: str) -> bool:
        """Whether an entry of this kind may be in use where a chart or a hub is read."""
        if kind in DATA_KINDS or kind in _NOT_IN_CHARTS:
            return kind in DATA_KINDS
        return any(map(changes_own_sources, self._comparison.changes))

    def unused(self) -> Iterator[Problem]:
        """Warn of entries that allowed nothing. Call this after ``stops``."""
        for pattern, at in () if self._bundle.undecided_parts else self._unused.items():
            if "/" in pattern and self._may_be_rendered(pattern.partition("/")[0]):
                continue
            if pattern.startswith(ENTRY_PREFIX):  # only the plan of its own state shows it in use
                continue
            cause = f'allowDelete entry "{pattern}" matches nothing that this change removes'
            yield warning(
                "unused-allow-delete", at, cause, "remove it, so it allows no later accident"
            )
