"""What each ApplicationSet does to its Applications while the hub's objects change."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from appset_bridge._core import names
from appset_bridge._core.marks import Manifest, masked, to_json
from appset_bridge._core.problems import Problem, listed
from appset_bridge._fleet.addon_set import carried_by
from appset_bridge._fleet.addons.addon import Addon
from appset_bridge._plan.applications import App, Identity
from appset_bridge._plan.cluster_changes import (
    cluster_name,
    name_label,
    relabelled,
    seen_by_sets,
    touches,
)
from appset_bridge._plan.interruptions import between_generators, between_writes, emptied
from appset_bridge._plan.prediction import Outcome, addon_outcome
from appset_bridge._plan.transition import Transition

_DELETION_POLICY = "pulumi.com/deletionPropagationPolicy"


@dataclass(frozen=True, slots=True)
class Risk:
    """A set that cannot be predicted, and a change that may make it remove Applications."""

    set_name: str
    cause: str
    servers: frozenset[str] = frozenset()  # of the clusters concerned


@dataclass
class Forecast:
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
    """Looks only where an object changes, or if ``thorough`` at every Application of ours."""

    def __init__(self, transition: Transition, *, thorough: bool) -> None:
        self._transition = transition
        self._bundle = transition.bundle
        self._thorough = thorough
        self._clusters = [each for each in transition.cluster_changes() if seen_by_sets(each)]
        self._context_changed = any(
            key.partition("/")[0] not in ("Secret", "ApplicationSet") for key in transition.changes
        )
        old, new = transition.old.servers, transition.new.servers
        self._readdressed = {name for name in old.keys() & new.keys() if old[name] != new[name]}
        self._members: dict[str | None, list[str]] = {}
        for name, metadata in transition.deployed.applications_metadata.items():
            self._members.setdefault(metadata.set_name, []).append(name)
        self._result = Forecast()

    def run(self) -> Forecast:
        transition = self._transition
        old_sets, new_sets = transition.sets(transition.before), transition.sets(transition.after)
        addons = {addon.set_name: addon for addon in self._bundle.addons.values()}
        kept_labels = transition.foreign_labels()
        for name, new in new_sets.items():
            old = old_sets.get(name)
            if name in addons:
                self._addon(
                    addons[name], addon_outcome(addons[name], self._bundle, kept_labels), old, new
                )
            elif f"ApplicationSet/{name}" in self._bundle.objects:
                self._own_set(name, old, new)
            else:
                self._foreign_set(name, new)
        for name in old_sets.keys() - new_sets.keys():
            self._removed_set(name, old_sets[name])
        self._note_displaced(old_sets)
        return self._result

    def _changed(self, set_name: str) -> bool:
        return f"ApplicationSet/{set_name}" in self._transition.changes

    def _addon(self, addon: Addon, outcome: Outcome, old: Manifest | None, new: Manifest) -> None:
        name, result = addon.set_name, self._result
        result.outcomes[name] = outcome
        result.problems += outcome.errors
        self._note_gone(name, outcome, "the add-on no longer gives it")
        if self._thorough or self._changed(name):
            result.suspects.update(outcome.apps)
        else:
            touched = {each.key for each in self._clusters if touches(each, addon.name)}
            result.suspects.update(
                release.name
                for release in (addon.releases.values() if touched else ())
                if f"Secret/{release.cluster.secret_name}" in touched
            )
        if self._transition.deployed.bundle:  # values that stay in Git change no object
            result.suspects.update(r.name for r in addon.releases.values() if r.git_files)
        # One write moves a cluster, as long as the set goes on selecting the same label.
        if old and (
            _selected_label(old, addon.name) != self._bundle.name
            or ("entries" in carried_by(old) | carried_by(new) and self._name_labels_change)
        ):
            self._note_interruptions(name, old, new, outcome)

    @property
    def _name_labels_change(self) -> bool:
        """A set that lists its clusters finds them by that label."""
        return any(name_label(each.before) != name_label(each.after) for each in self._clusters)

    def _own_set(self, name: str, old: Manifest | None, new: Manifest) -> None:
        transition, result = self._transition, self._result
        outcome = result.outcomes[name] = transition.new.run(
            new, self._bundle.objects[f"ApplicationSet/{name}"].at
        )
        affected = self._changed(name) or bool(self._clusters) or self._context_changed
        if not affected and transition.deployed.live:
            earlier = outcome
        else:
            earlier = transition.old.run(old) if old else Outcome()
        known = {error.cause for error in earlier.errors}  # these stop nothing that worked
        result.problems += [
            replace(e, severity="warning") if e.cause in known else e for e in outcome.errors
        ]
        result.problems += outcome.warnings
        if outcome.not_predicted or outcome.stopped:
            if old:
                self._note_risks(name, old, new)
            return
        if earlier is not outcome or self._thorough:
            self._note_gone(name, outcome, "its ApplicationSet no longer gives it")
        result.suspects.update(outcome.apps if self._thorough else _differing(earlier, outcome))
        self._note_readdressed(outcome)
        self._note_baselines(new, earlier)
        if old and affected:
            self._note_interruptions(name, old, new, outcome)
            result.problems += emptied(transition, f"ApplicationSet/{name}")

    def _foreign_set(self, name: str, manifest: Manifest) -> None:
        transition, result = self._transition, self._result
        if not self._clusters:
            return
        used = transition.old.clusters_used(manifest) | transition.new.clusters_used(manifest)
        if not self._readdressed and used.isdisjoint(
            cluster_name(m) for c in self._clusters for m in (c.before, c.after) if m
        ):
            return
        earlier, outcome = transition.old.run(manifest), transition.new.run(manifest)
        outcome = result.outcomes[name] = self._without_old_clashes(name, earlier, outcome)
        known = {error.cause for error in earlier.errors}
        result.problems += [
            replace(e, severity="warning") for e in outcome.errors if e.cause not in known
        ]
        if outcome.not_predicted or outcome.stopped or earlier.not_predicted:
            self._note_risks(name, manifest, manifest)
            return
        why = f"ApplicationSet {name}, which is not this fleet's, no longer selects its cluster"
        self._note_gone(name, outcome, why, None if earlier.stopped else set(earlier.apps))
        result.suspects.update(_differing(earlier, outcome))
        self._note_baselines(manifest, earlier)
        self._note_readdressed(outcome)
        self._note_interruptions(name, manifest, manifest, outcome)

    def _without_old_clashes(self, name: str, earlier: Outcome, outcome: Outcome) -> Outcome:
        """A name that the set had already lost to another is none of this change's doing."""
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
        by_hand = transition.deployed.objects[f"ApplicationSet/{name}"].kept.get("annotations", {})
        if policy.lower() != "orphan" or _DELETION_POLICY in by_hand:
            result.gone |= dict.fromkeys(members, f"ApplicationSet {name} is removed")
            return
        result.released.add(name)
        if not self._clusters:
            return
        # Pulumi deletes last, so the set is still at work when the clusters change.
        outcome = transition.new.run(manifest)
        if outcome.not_predicted or outcome.stopped:
            self._note_risks(name, manifest, manifest)
        else:
            why = f"ApplicationSet {name} sees its cluster change before it is orphaned"
            self._note_gone(name, outcome, why)

    def _note_readdressed(self, outcome: Outcome) -> None:
        """An Application that names its cluster follows it to a new server, and looks the same."""
        for name, app in outcome.apps.items() if self._readdressed else ():
            destination = (app.manifest.get("spec") or {}).get("destination") or {}
            if destination.get("name") in self._readdressed:
                self._result.suspects.add(name)

    def _note_displaced(self, sets: dict[str, Manifest]) -> None:
        """A cluster whose Secret goes to another cluster is absent until its new one is written."""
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
        if any(map(manifest["spec"].get, ("ignoreApplicationDifferences", "preservedFields"))):
            self._result.baselines |= earlier.apps

    def _note_gone(
        self, name: str, outcome: Outcome, why: str, among: set[str] | None = None
    ) -> None:
        for member in self._members.get(name, ()) if outcome.doubt is None else ():
            stays = member in outcome.apps or member in outcome.skipped
            if not stays and (among is None or member in among):
                self._result.gone[member] = why

    def _note_interruptions(self, name: str, old: Manifest, new: Manifest, final: Outcome) -> None:
        transition = self._transition
        staying = [final.apps[each] for each in self._members.get(name, ()) if each in final.apps]
        if not staying or final.doubt is not None:
            return
        snapshots = (transition.old, transition.new)
        self._result.interrupted.update(
            between_writes(
                staying,
                (old, new) if self._changed(name) else (new,),
                snapshots if self._clusters else snapshots[1:],
                snapshots if self._context_changed else snapshots[1:],
            )
        )
        if any(each.before and each.after for each in self._clusters):
            self._result.interrupted.update(between_generators(staying, new, *snapshots))

    def _note_risks(self, name: str, old: Manifest, new: Manifest) -> None:
        used = self._transition.old.clusters_used(old)
        text = to_json(masked(old))
        hit = [
            each.before
            for each in self._clusters
            if each.before and cluster_name(each.before) in used and relabelled(each, text)
        ]
        if hit:
            cause = (
                f"it uses cluster {listed(map(cluster_name, hit))}, which is removed or relabelled"
            )
            servers = frozenset(self._transition.old.servers[cluster_name(each)] for each in hit)
            self._result.risks.append(Risk(name, cause, servers))
        elif self._members.get(name) and _membership(old) != _membership(new):
            self._result.risks.append(Risk(name, "its generators, names or destinations change"))


def _membership(manifest: Manifest) -> list[object]:
    spec = masked(manifest.get("spec") or {})
    template = spec.get("template") or {}
    name = (template.get("metadata") or {}).get("name")
    destination = (template.get("spec") or {}).get("destination")
    return [spec.get("generators"), spec.get("templatePatch"), name, destination]


def _selected_label(manifest: Manifest, addon: str) -> str | None:
    try:
        [generator] = manifest["spec"]["generators"]
        if "matrix" in generator:
            generator = generator["matrix"]["generators"][-1]
        return str(generator["clusters"]["selector"]["matchLabels"][names.ADDON_PREFIX + addon])
    except (LookupError, TypeError, ValueError):
        return None


def _differing(earlier: Outcome, outcome: Outcome) -> Iterator[str]:
    for name, app in outcome.apps.items() if earlier is not outcome else ():
        old = earlier.apps.get(name)
        if old is None or old.manifest != app.manifest or repr(old.manifest) != repr(app.manifest):
            yield name
