"""Predict the Applications that a bundle's ApplicationSets generate."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from appset_bridge._applications.application import App
from appset_bridge._core import names
from appset_bridge._core.marks import Manifest, Unknown, first_unknown, masked, revealed
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._core.problems import Location, Problem, listed
from appset_bridge._engine.reads import reads_of
from appset_bridge._engine.versions import Behaviour, Version, parse_version
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.entries.addon_set import AddonSet
from appset_bridge._fleet.objects.manifests import PROVIDER_ANNOTATIONS, HubObject, Role
from appset_bridge._plan.cluster_changes import METADATA, address_of
from appset_bridge._plan.deciding_fields import naming_fields, unknown_generators

if TYPE_CHECKING:
    from appset_bridge._engine.missing_parameters import Gap
    from appset_bridge._engine.world import Checkout, World

    Git = Callable[[str, str], Checkout | None]

# Stands for what a Pulumi program adds to a fleet file. The plan has a sentence of its own on that.
FROM_THE_PROGRAM = Unknown("the program", pending=False)


@dataclass(frozen=True)
class Outcome:
    """The Applications that one ApplicationSet generates, and the problems that it meets."""

    apps: dict[str, App] = field(default_factory=dict)
    skipped: frozenset[str] = frozenset()  # Argo CD leaves these as they are
    errors: Sequence[Problem] = ()
    warnings: Sequence[Problem] = ()
    stopped: bool = False
    not_predicted: str | None = None
    doubt: Unknown | None = None  # it rests on this, so more or fewer Applications may come
    gaps: Sequence[Gap] = ()
    # Where Argo CD's version is not known: what each version that disagrees would give instead.
    on_other_versions: Mapping[Behaviour, Outcome] = field(default_factory=dict)
    caveat: str | None = None  # why the change to the set's Applications is not known in full


@dataclass(frozen=True)
class HubSnapshot:
    """The objects on a hub that ApplicationSets read, with their sensitive and unknown marks."""

    secrets: Sequence[Manifest]
    objects: Sequence[Manifest]
    projects: frozenset[str] | None  # None where only a part of the hub is known
    git: Git | None
    stated_version: str | None = None  # the fleet's argocd.version
    running_version: Callable[[], Version | None] = lambda: None

    @cached_property
    def servers(self) -> dict[str, str]:
        data = (masked(address_of(secret)) for secret in self.secrets)
        found = {each.get("name", ""): each.get("server", "") for each in data}
        return {"in-cluster": names.IN_CLUSTER_SERVER, **found}

    @cached_property
    def world(self) -> World:
        from appset_bridge._engine.world import World  # a fleet of add-ons needs no engine

        secrets = [masked(_as_sets_see_it(secret)) for secret in self.secrets]
        objects = [masked(each) for each in self.objects]
        stated = parse_version(self.stated_version or "")
        return World(
            secrets,
            self.projects,
            objects,
            self.git,
            check_destinations=self.projects is not None,
            versions=[stated] if stated else [],
            running_version=self.running_version,
        )

    @cached_property
    def _unknown_parameters(self) -> dict[tuple[str, ...], Unknown]:
        """What is unknown of any cluster, by its path in a cluster generator's row."""
        found: dict[tuple[str, ...], Unknown] = {}
        for secret in self.secrets:
            places: dict[tuple[str, ...], Manifest] = {(): address_of(secret)}
            places |= {("metadata", kind): secret["metadata"].get(kind, {}) for kind in METADATA}
            for place, given in places.items():
                found |= {(*place, k): v for k, v in given.items() if isinstance(v, Unknown)}
        return found

    def run(self, manifest: Manifest, at: Location | None = None) -> Outcome:
        from appset_bridge._engine.generate import generate

        result = generate(revealed(manifest), self.world, at)
        generators = (manifest.get("spec") or {}).get("generators")
        doubt = first_unknown(generators)
        if doubt is None and self._unknown_parameters:
            reads = reads_of(naming_fields(manifest))
            unknowns = self._unknown_parameters.items()
            doubt = next((each for path, each in unknowns if reads.includes(*path)), None)
        if result.errors:  # they may be about a placeholder
            unknown = first_unknown(
                [
                    manifest,
                    [s["metadata"] for s in self.secrets],
                    list(map(address_of, self.secrets)),
                    list(self.objects),
                ]
            )
            if unknown is not None:
                return Outcome(doubt=unknown)
        name, reason = manifest["metadata"]["name"], result.not_predicted
        if kinds := unknown_generators(manifest):
            reason = f"appset-bridge does not know its generator {listed(kinds)}"

        def by_name(applications: Sequence[Manifest]) -> dict[str, App]:
            return {app.name: app for app in (App.of(each, name) for each in applications)}

        return Outcome(
            by_name(result.applications),
            result.skipped,
            [problem for problem in result.problems if problem.severity == "error"],
            [p for p in result.problems if p.severity == "warning" and p.code != "not-predicted"],
            result.stopped,
            reason,
            doubt,
            result.gaps,
            {
                behaviour: Outcome(by_name(each.applications), each.skipped, stopped=each.stopped)
                for behaviour, each in result.on_other_versions.items()
            },
        )

    def clusters_used(self, manifest: Manifest) -> frozenset[str]:
        from appset_bridge._engine.generate import clusters_used

        if unknown_generators(manifest):
            return frozenset(self.servers)
        return clusters_used(revealed(manifest), self.world)


def _as_sets_see_it(secret: Manifest) -> Manifest:
    """A cluster Secret as generators see it on the hub, without its credentials.

    A Secret that we write always has annotations there. That matters, because Go's `index` fails on
    one that has none.
    """
    metadata = secret["metadata"]
    if not metadata.get("annotations") and names.CLUSTER_NAME_LABEL in metadata.get("labels", {}):
        metadata = metadata | {"annotations": PROVIDER_ANNOTATIONS}
    return secret | {"metadata": metadata, "stringData": address_of(secret)}


def cluster_secrets(bundle: Bundle) -> Iterator[Manifest]:
    """The fleet's clusters as Secrets. A discovered one has both its owner's metadata and ours."""
    for cluster in bundle.clusters.values():
        if not cluster.discovered:
            yield bundle.objects[ObjectKey.of("Secret", cluster.secret_name)].manifest
            continue
        manifest = bundle.secret_of(cluster).manifest
        metadata = manifest["metadata"]
        for kind in ("labels", "annotations"):
            metadata[kind] = {**cluster.scope[kind], **metadata[kind]}
        yield manifest


def snapshot_of(bundle: Bundle, git: Git | None) -> HubSnapshot:
    """A snapshot of only the fleet's own clusters and objects, for use without a hub."""
    objects = [item.manifest for item in bundle.others if item.role is Role.INFO]
    objects += [manifest for _, manifest in bundle.shared]
    return HubSnapshot(
        list(cluster_secrets(bundle)), objects, None, git, bundle.settings.argocd.version
    )


def addon_outcome(addon_set: AddonSet, bundle: Bundle) -> Outcome:
    addon = bundle.addons.get(addon_set.addon)
    if addon is None:  # the fleet has dropped it, and a freeze holds it
        return Outcome({name: App.of_entry(e, addon_set) for name, e in addon_set.entries.items()})
    releases = {release.name: release for release in addon.releases.values()}
    apps = {}
    for name, entry in addon_set.entries.items():
        release = releases.get(name)
        apps[name] = App.of_entry(
            entry, addon_set, release if release and release.entry is entry else None
        )
    every = (release.name for release in addon.releases.values())
    twice = (
        set()
        if len(releases) == len(addon.releases)
        else {n for n, times in Counter(every).items() if times > 1}
    )
    makers = "instances or clusters" if addon.instances else "clusters"
    cause = f"several {makers} would give an Application named {listed(sorted(twice))}"
    fix = f"put ${{{{ cluster.name }}}}{' and ${{ each.key }}' if addon.instances else ''} in it"
    at = addon.fragment.at.child("applicationName")
    errors = [Problem("shared-name", at, cause, fix)] if twice else []
    return Outcome(apps, frozenset(twice), errors)


def predict(bundle: Bundle, git: Git | None) -> dict[str, Outcome]:
    """Predict each ApplicationSet from the fleet's own clusters.

    The result is keyed by set name.
    """
    outcomes = {name: addon_outcome(each, bundle) for name, each in bundle.addon_sets.items()}
    sets = [item for item in bundle.others if item.role is Role.SET]
    if sets or bundle.external_sets:
        snapshot = snapshot_of(bundle, git)
        outcomes |= {item.name: snapshot.run(item.manifest, item.at) for item in sets}
        outcomes |= external_outcomes(bundle.external_sets or (), snapshot)
    return outcomes


def external_outcomes(sets: Sequence[HubObject], snapshot: HubSnapshot) -> dict[str, Outcome]:
    """Predict the sets that the fleet does not own, and turn their errors into warnings.

    If two of them generate the same name, the first one keeps it.
    """
    outcomes: dict[str, Outcome] = {}
    taken: set[str] = set()
    for item in sets:
        outcome = snapshot.run(item.manifest, item.at)
        faults = [replace(error, severity="warning") for error in outcome.errors]
        apps = {name: app for name, app in outcome.apps.items() if name not in taken}
        taken.update(apps)
        outcomes[item.name] = replace(outcome, apps=apps, errors=(), warnings=faults)
    return outcomes


def place_of(bundle: Bundle, set_name: str | None) -> Location:
    places = {addon.set_name: addon.fragment.at for addon in bundle.addons.values()}
    places |= {item.name: item.at for item in bundle.others if item.role is Role.SET}
    places |= {item.name: item.at for item in bundle.external_sets or ()}
    return places.get(set_name or "", bundle.at)


def shared_names(bundle: Bundle, outcomes: Mapping[str, Outcome]) -> Iterator[Problem]:
    makers: dict[str, str] = {}
    clashes: dict[tuple[str, str], list[str]] = {}
    for set_name, outcome in outcomes.items():
        for name in outcome.apps:
            if (first := makers.setdefault(name, set_name)) != set_name:
                clashes.setdefault((first, set_name), []).append(name)
    for (first, second), shared in clashes.items():
        yield shared_name(bundle, shared, first, second)


def shared_name(bundle: Bundle, shared: list[str], first: str, second: str) -> Problem:
    first, second = sorted((first, second))  # found from either side, it is one problem
    at = place_of(bundle, second)
    cause = (
        f"ApplicationSets {first} and {second} would both make Application {listed(sorted(shared))}"
    )
    fix = "give one of them another applicationName or template name, or narrow its selector"
    if (first in bundle.addon_sets) != (second in bundle.addon_sets):
        fix += (
            ". To replace the set with the add-on, follow the steps in docs/how-to/adopt-a-hub.md"
        )
    return Problem("shared-name", place_of(bundle, first) if at is bundle.at else at, cause, fix)


def unpredicted(bundle: Bundle, outcomes: Mapping[str, Outcome]) -> list[str]:
    """A sentence for each thing that the prediction leaves out."""
    clusters: dict[tuple[str, Location, Unknown], list[str]] = {}
    for part in bundle.undecided_parts:
        if part.unknown is FROM_THE_PROGRAM:
            continue
        found = clusters.setdefault((part.what, part.at, part.unknown), [])
        found += [part.cluster] if part.cluster else []
    sentences = [
        f"{what}{' on ' + listed(on) if on else ''} is not predicted ({at}: {_why(unknown)})"
        for (what, at, unknown), on in clusters.items()
    ]
    for name, outcome in outcomes.items():
        reason = outcome.not_predicted if outcome.doubt is None else _why(outcome.doubt)
        if reason := reason or outcome.caveat:
            sentences.append(f"ApplicationSet {name} is not predicted ({reason})")
    return sentences


def _why(unknown: Unknown) -> str:
    return f"{unknown.origin} {'is not known yet' if unknown.pending else 'cannot be read here'}"
