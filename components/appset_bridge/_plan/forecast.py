"""What each ApplicationSet does to its Applications while the hub's objects change."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from appset_bridge._applications.application import App, Identity
from appset_bridge._core.marks import Manifest, Value, masked, same
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._core.problems import Problem, listed
from appset_bridge._engine.reads import reads_of
from appset_bridge._engine.versions import described
from appset_bridge._fleet.entries.addon_set import AddonSet
from appset_bridge._fleet.objects.manifests import Role
from appset_bridge._plan.cluster_changes import changes_what_is_read, cluster_name, relabelled
from appset_bridge._plan.deciding_fields import deciding_fields
from appset_bridge._plan.other_argocd_versions import removed_on_other_versions
from appset_bridge._plan.prediction import Outcome, addon_outcome
from appset_bridge._plan.schedule.interruptions import (
    Harm,
    between_generators,
    differing,
    harm_between_writes,
)
from appset_bridge._plan.schedule.write_order import SetWrite
from appset_bridge._plan.transition import Transition

_DELETION_POLICY = "pulumi.com/deletionPropagationPolicy"
_Side = tuple[Manifest, Outcome]  # a set before or after the change, and what it generates


@dataclass(frozen=True, slots=True)
class Risk:
    """A set that cannot be predicted, and a change that may make it remove Applications."""

    set_name: str
    cause: str
    servers: frozenset[str] = frozenset()  # of the clusters concerned


@dataclass
class Forecast:
    """Which Applications each set generates, changes and removes during a change."""

    thorough: bool = False  # every Application of ours was looked at
    outcomes: dict[str, Outcome] = field(default_factory=dict)  # our sets, and others we affect
    suspects: set[str] = field(default_factory=set)  # Applications that stay, and may differ
    gone: dict[str, str] = field(default_factory=dict)  # Application: why
    interrupted: dict[str, str] = field(default_factory=dict)  # lost between two writes: why
    # In place of the hub's, where a set lets fields be edited by hand.
    baselines: dict[str, App] = field(default_factory=dict)
    released: set[str] = field(default_factory=set)  # sets that leave their Applications behind
    risks: list[Risk] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


class Forecaster:
    """Builds a ``Forecast``.

    It examines only the sets that a changed object affects, or with ``thorough`` every Application
    of the fleet.
    """

    def __init__(
        self, transition: Transition, order: Mapping[str, SetWrite], *, thorough: bool
    ) -> None:
        self._transition = transition
        self._bundle = transition.bundle
        self._order = order
        self._thorough = thorough
        self._clusters = transition.visible_cluster_changes
        old, new = transition.old.servers, transition.new.servers
        self._readdressed = {name for name in old.keys() & new.keys() if old[name] != new[name]}
        self._members: dict[str | None, list[str]] = {}
        for name, metadata in transition.deployed.applications_metadata.items():
            self._members.setdefault(metadata.set_name, []).append(name)
        self._copies = {copy.name: copy for copy in self._bundle.external_sets or ()}
        self._result = Forecast(thorough)

    def run(self) -> Forecast:
        transition = self._transition
        old_sets, new_sets = transition.sets(transition.before), transition.sets(transition.after)
        for name, new in new_sets.items():
            old = old_sets.get(name)
            if name in self._bundle.addon_sets:
                self._addon(self._bundle.addon_sets[name])
            elif item := self._bundle.objects.get(ObjectKey.of("ApplicationSet", name)):
                if item.role is Role.SET:  # an add-on's further sets count as its first
                    self._own_set(name, old, new)
            else:
                self._foreign_set(name, new)
        for name in old_sets.keys() - new_sets.keys():
            self._removed_set(name, old_sets[name])
        self._note_displaced(old_sets)
        return self._result

    def _changed(self, set_name: str) -> bool:
        return ObjectKey.of("ApplicationSet", set_name) in self._transition.changes

    def _addon(self, addon_set: AddonSet) -> None:
        transition, name, result = self._transition, addon_set.name, self._result
        outcome = result.outcomes[name] = addon_outcome(addon_set, self._bundle)
        result.problems += outcome.errors
        self._note_gone(name, outcome, "the add-on no longer gives it")
        old = None if self._thorough else transition.entries_before(name)
        if old is not addon_set.entries:
            entries = addon_set.entries.items()
            result.suspects.update(n for n, e in entries if not (old and e.same_as(old.get(n))))
        if transition.deployed.live and _allows_edits(addon_set.settings):
            deployed = transition.entries_before(name) or {}
            result.baselines |= {n: App.of_entry(each, addon_set) for n, each in deployed.items()}
        if transition.deployed.bundle:  # values that stay in Git change no object
            result.suspects.update(n for n, each in addon_set.entries.items() if each.values_repo)

    def _own_set(self, name: str, old: Manifest | None, new: Manifest) -> None:
        transition, result = self._transition, self._result
        outcome = result.outcomes[name] = transition.new.run(
            new, self._bundle.objects[ObjectKey.of("ApplicationSet", name)].at
        )
        affected = self._changed(name) or bool(self._clusters) or transition.context_changes
        if not affected and transition.deployed.live:
            earlier = outcome
        else:
            earlier = transition.old.run(old) if old else Outcome()
        known = {error.cause for error in earlier.errors}  # these stop nothing that worked
        result.problems += [
            replace(e, severity="warning") if e.cause in known else e for e in outcome.errors
        ]
        result.problems += outcome.warnings
        self._note_other_versions(name, earlier, outcome)
        if old and affected:
            self._note_doubts(name, (old, earlier), (new, outcome))
        if _is_unseen(outcome):
            return
        if earlier is not outcome or self._thorough:
            self._note_gone(name, outcome, "its ApplicationSet no longer gives it")
        result.suspects.update(
            outcome.apps if self._thorough else _new_or_differing(earlier, outcome)
        )
        self._note_readdressed(outcome)
        self._note_baselines(new, earlier)
        if old and affected:
            self._note_interruptions(name, new, outcome, self._order[name].harm)

    def _foreign_set(self, name: str, manifest: Manifest) -> None:
        transition, result = self._transition, self._result
        # Without the hub, the set is what the fleet's copy says, and the copy may change too.
        copy = None if transition.deployed.live else self._copies.get(name)
        new, at = (copy.manifest, copy.at) if copy else (manifest, None)
        is_edited = not same(manifest["spec"], new["spec"])
        if not (is_edited or self._sees_a_change(manifest)):
            if copy and (steady := transition.new.run(new)).apps and not steady.not_predicted:
                result.outcomes[name] = self._without_old_clashes(name, steady, steady)
            return
        earlier, outcome = transition.old.run(manifest), transition.new.run(new, at)
        outcome = result.outcomes[name] = self._without_old_clashes(name, earlier, outcome)
        known = {error.cause for error in earlier.errors}
        result.problems += [
            replace(e, severity="warning") for e in outcome.errors if e.cause not in known
        ]
        self._note_other_versions(name, earlier, outcome)
        self._note_doubts(name, (manifest, earlier), (new, outcome))
        if _is_unseen(outcome) or earlier.not_predicted:
            return
        lost = "gives it" if is_edited else "selects its cluster"
        why = f"ApplicationSet {name}, which is not this fleet's, no longer {lost}"
        self._note_gone(name, outcome, why, None if earlier.stopped else set(earlier.apps))
        result.suspects.update(_new_or_differing(earlier, outcome))
        self._note_baselines(manifest, earlier)
        self._note_readdressed(outcome)
        harm = harm_between_writes(transition, manifest, manifest, set_first=False)
        self._note_interruptions(name, manifest, outcome, harm)

    def _sees_a_change(self, manifest: Manifest) -> bool:
        if not self._clusters:
            return False
        old, new = self._transition.old, self._transition.new
        changed = (cluster_name(m) for c in self._clusters for m in (c.before, c.after) if m)
        used = old.clusters_used(manifest) | new.clusters_used(manifest)
        return bool(self._readdressed) or not used.isdisjoint(changed)

    def _without_old_clashes(self, name: str, earlier: Outcome, outcome: Outcome) -> Outcome:
        """Leave out the names that another set already owned before this change."""
        applications_metadata = self._transition.deployed.applications_metadata
        lost = {
            n
            for n in earlier.apps
            if n in applications_metadata and applications_metadata[n].set_name not in (name, None)
        }
        return replace(outcome, apps={n: app for n, app in outcome.apps.items() if n not in lost})

    def _removed_set(self, name: str, manifest: Manifest) -> None:
        transition, result = self._transition, self._result
        members = self._members.get(name, ())
        policy = (manifest["metadata"].get("annotations") or {}).get(_DELETION_POLICY, "")
        # Pulumi reads the policy from its state, which lacks one that was set by hand.
        by_hand = transition.deployed.objects[ObjectKey.of("ApplicationSet", name)].kept.get(
            "annotations", {}
        )
        if policy.lower() != "orphan" or _DELETION_POLICY in by_hand:
            result.gone |= dict.fromkeys(members, f"ApplicationSet {name} is removed")
            is_predicted = not (transition.deployed.live or transition.deployed.addon_set(name))
            if is_predicted and _is_unseen(transition.old.run(manifest)):
                result.risks.append(Risk(name, "it is removed"))
            return
        result.released.add(name)
        if not self._clusters:
            return
        # Deletions come last, so the set is still at work when the clusters change.
        outcome = transition.new.run(manifest)
        if _is_unseen(outcome):
            self._note_risks(name, manifest, manifest)
        else:
            why = f"ApplicationSet {name} sees its cluster change before it is orphaned"
            self._note_gone(name, outcome, why)

    def _note_other_versions(self, name: str, earlier: Outcome, outcome: Outcome) -> None:
        if found := removed_on_other_versions(self._transition, earlier, outcome):
            cause = (
                "this change is a removal on a version of Argo CD that argocd.version does not "
                f"rule out: {described(found)}"
            )
            self._result.risks.append(Risk(name, cause, frozenset().union(*found.values())))

    def _note_readdressed(self, outcome: Outcome) -> None:
        """Note the Applications whose destination names a cluster that gets a new server.

        Their manifests stay the same, although they now deploy somewhere else.
        """
        for name, app in outcome.apps.items() if self._readdressed else ():
            destination = (app.manifest.get("spec") or {}).get("destination") or {}
            if destination.get("name") in self._readdressed:
                self._result.suspects.add(name)

    def _note_displaced(self, sets: dict[str, Manifest]) -> None:
        """Note the Applications that vanish briefly when another cluster takes their Secret's name.

        Their own cluster is absent until its new Secret is written.
        """
        old, new = self._transition.old, self._transition.new
        displaced = {
            name
            for each in self._clusters
            if each.before and each.after
            if (name := cluster_name(each.before)) != cluster_name(each.after)
            if name in new.servers
        }
        if not displaced:
            return

        def server_of(app: App) -> str:
            return str(masked(Identity.of(app.manifest, new.servers).server))

        why = "it would vanish between two writes, as its cluster's Secret goes to another cluster"
        for set_name in self._result.outcomes.keys() & sets.keys():
            servers = {new.servers[name] for name in displaced & old.clusters_used(sets[set_name])}
            apps = self._result.outcomes[set_name].apps.values()
            self._result.interrupted |= {app.name: why for app in apps if server_of(app) in servers}

    def _note_baselines(self, manifest: Manifest, earlier: Outcome) -> None:
        if _allows_edits(manifest["spec"]):
            self._result.baselines |= earlier.apps

    def _note_gone(
        self, name: str, outcome: Outcome, why: str, among: set[str] | None = None
    ) -> None:
        for member in self._members.get(name, ()) if outcome.doubt is None else ():
            stays = member in outcome.apps or member in outcome.skipped
            if not stays and (among is None or member in among):
                self._result.gone[member] = why

    def _note_interruptions(self, name: str, new: Manifest, final: Outcome, harm: Harm) -> None:
        transition, result = self._transition, self._result
        staying = [final.apps[each] for each in self._members.get(name, ()) if each in final.apps]
        result.interrupted |= {
            app.name: harm.lost[app.name] for app in staying if app.name in harm.lost
        }
        if staying and final.doubt is None and any(c.before and c.after for c in self._clusters):
            result.interrupted.update(
                between_generators(staying, new, transition.old, transition.new)
            )
        if harm.emptied:
            cause = (
                f"{listed(harm.emptied)} would get empty text for {listed(harm.missing)} between "
                "two writes, and no order of the set and its clusters is safe"
            )
            fix = "take two runs: add the new key and change the set, then drop the old key"
            at = self._bundle.objects[ObjectKey.of("ApplicationSet", name)].at
            result.problems.append(Problem("empty-values", at, cause, fix))

    def _note_doubts(self, name: str, before: _Side, after: _Side) -> None:
        """Note what is not known of a set that the change affects, and what it may then remove.

        A set on which Argo CD would stop counts too. It may have made Applications before, and a
        newer Argo CD may have the function that we lack.
        """
        (old, earlier), (new, outcome), result = before, after, self._result
        if _is_unseen(outcome):
            self._note_risks(name, old, new)
            if outcome.stopped and earlier.stopped:
                cause = next((error.cause for error in outcome.errors), "it fails")
                result.outcomes[name] = replace(outcome, caveat=cause)
        elif _is_unseen(earlier) and not self._transition.deployed.live:
            caveat = "the Applications that it has before this change are not known"
            result.outcomes[name] = replace(outcome, caveat=caveat)
            # Repairing a template is no sign that the Applications were others.
            repaired = old | {"spec": new["spec"] | {"generators": old["spec"].get("generators")}}
            self._note_risks(name, repaired if earlier.stopped else old, new)
        elif (
            earlier.not_predicted
            and ObjectKey.of("ApplicationSet", name) not in self._bundle.objects
        ):
            self._note_risks(name, old, new)  # of our own set, the hub shows exactly what goes

    def _note_risks(self, name: str, old: Manifest, new: Manifest) -> None:
        used = self._transition.old.clusters_used(old)
        reads = self._transition.reads(old)
        deciding = reads_of(deciding_fields(old))
        hit = [
            each.before
            for each in self._clusters
            if each.before and cluster_name(each.before) in used
            if relabelled(each, reads) or changes_what_is_read(each, deciding)
        ]
        if hit:
            cause = (
                f"it uses cluster {listed(map(cluster_name, hit))}, which is removed or relabelled"
            )
            servers = frozenset(self._transition.old.servers[cluster_name(each)] for each in hit)
            self._result.risks.append(Risk(name, cause, servers))
        elif deciding_fields(old) != deciding_fields(new) and (
            self._members.get(name) or not self._transition.deployed.live  # only the hub lists them
        ):
            cause = "its generators, names, charts or destinations change"
            self._result.risks.append(Risk(name, cause))


def _is_unseen(outcome: Outcome) -> bool:
    """Whether the set may have other Applications than those of the outcome."""
    return bool(outcome.not_predicted or outcome.stopped)


def _new_or_differing(earlier: Outcome, outcome: Outcome) -> set[str]:
    return differing(earlier, outcome) | (outcome.apps.keys() - earlier.apps.keys())


def _allows_edits(spec: Mapping[str, Value]) -> bool:
    """Whether a set allows its Applications to be edited, so that a difference is not drift."""
    return any(map(spec.get, ("ignoreApplicationDifferences", "preservedFields")))
