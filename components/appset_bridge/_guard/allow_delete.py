"""Stop each removal that the fleet's `allowDelete` does not list."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from appset_bridge._applications.application import Identity
from appset_bridge._core.marks import masked
from appset_bridge._core.names import FLEET_LABEL
from appset_bridge._core.problems import Location, Problem, counted, listed, warning
from appset_bridge._plan.comparison import ApplicationChange, Comparison, Workloads
from appset_bridge._plan.forecast import Risk
from appset_bridge._plan.prediction import place_of

WORKLOADS = {
    Workloads.DELETED: "the workloads would be deleted too",
    Workloads.STAY: "the workloads would stay, unmanaged",
    Workloads.CLUSTER_GONE: "the workloads would be deleted too, if Argo CD still reaches them",
    Workloads.ORPHANED: "the old workloads would be pruned or left behind, as the syncPolicy says",
}
# Only `plan --manifests` sees such objects leave a chart, so an entry for one may be in use.
_JUDGED_WHEN_RENDERED = ("PersistentVolumeClaim/", "Namespace/", "CustomResourceDefinition/")


def fleet_line(key: str, names: Iterable[str]) -> str:
    """A fleet-file line that lists names under ``key``, with quotes where YAML may need them."""
    items = (name if name[0].islower() and "-" in name else json.dumps(name) for name in names)
    return f"{key}: [{', '.join(items)}]"


@dataclass(frozen=True, slots=True)
class _Refusal:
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
        entries = [pattern for pattern in self._bundle.allow_delete if pattern not in self._unused]
        entries += (entry for each in refusals for entry in each.entries)
        line = fleet_line("allowDelete", dict.fromkeys(entries))
        allow = f"if this is meant, put this line in the fleet:\n{line}"
        for each in refusals:
            yield Problem(each.code, each.at, each.cause, ". Or,\n".join([*each.other_ways, allow]))

    def _removals(self, but: set[str]) -> Iterator[_Refusal]:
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
        yield _Refusal("removal", at, cause, [change.name for change in refused], list(ways))

    def _pruned_objects(self) -> Iterator[_Refusal]:
        """Refuse the pruning of single objects.

        The suggested entry names the object, because the Application's name would allow much more.
        """
        refused: dict[tuple[str | None, str], list[str]] = {}
        for change in self._comparison.changes:
            for name in change.removal.objects if change.removal else ():
                if change.after and not self._allows(change.name, name):
                    refused.setdefault((change.after.set_name, name), []).append(change.name)
        keep = (
            "to keep it, first deploy it with the annotation "
            "argocd.argoproj.io/sync-options: Prune=false"
        )
        for (set_name, name), applications in refused.items():
            cause = f"{listed(applications, 30)} would prune {name}, which leaves the manifests"
            yield _Refusal("removal", place_of(self._bundle, set_name), cause, [name], [keep])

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

    def _risks(self) -> Iterator[_Refusal]:
        for risk in self._comparison.forecast.risks:
            names = self._at_risk(risk)
            whole = f"ApplicationSet/{risk.set_name}"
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
            yield _Refusal("unpredicted", place_of(self._bundle, risk.set_name), cause, refused)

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
            for app in deployed.fetch(members if risk.servers else ())
            if masked(Identity.of(app.manifest, servers).server) in risk.servers
        ]
        return sorted(there) or members

    def _dropped_secrets(self) -> Iterator[_Refusal]:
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
            yield _Refusal("removal", self._bundle.at, cause, lines)

    def unused(self) -> Iterator[Problem]:
        """Warn of entries that allowed nothing. Call this after ``stops``."""
        for pattern, at in () if self._bundle.undecided_parts else self._unused.items():
            if pattern.startswith(_JUDGED_WHEN_RENDERED):
                continue
            cause = f'allowDelete entry "{pattern}" matches nothing that this change removes'
            yield warning(
                "unused-allow-delete", at, cause, "remove it, so it allows no later accident"
            )
