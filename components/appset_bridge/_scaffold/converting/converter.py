"""Convert sets one by one, each in the simplest style that predicts the same Applications."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from appset_bridge._applications.application import sources_of
from appset_bridge._core import names
from appset_bridge._core.marks import Manifest, Value, marks_in
from appset_bridge._core.problems import Location, Problem, Problems, listed, warning
from appset_bridge._engine.run import Halt
from appset_bridge._engine.schema import SET_SPEC
from appset_bridge._engine.shapes import Reader
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.includes import gather
from appset_bridge._fleet.model import FleetCluster
from appset_bridge._guard.objects.ignored_values import has_ignored_values, ignored_values
from appset_bridge._plan.prediction import HubSnapshot, Outcome
from appset_bridge._project.project import Project
from appset_bridge._scaffold.converting.conditions import distinct_cases, label_cases
from appset_bridge._scaffold.converting.equivalence import Meanings
from appset_bridge._scaffold.converting.proof import Candidate, Proof
from appset_bridge._scaffold.converting.samples import sample_clusters
from appset_bridge._scaffold.converting.settings import Style
from appset_bridge._scaffold.converting.symbols import CannotConvert, Symbols
from appset_bridge._scaffold.converting.translation import Translated, Translation, with_select
from appset_bridge._scaffold.converting.values import Checkouts, LocalFiles
from appset_bridge._scaffold.importing.draft import escaped
from appset_bridge._selectors.selector import LabelRule, leaves
from appset_bridge._sources.git_checkout import local_checkouts

_SET_SETTINGS = ("ignoreApplicationDifferences", "preservedFields")  # an add-on has them too
_KEEP = "keep it as a hand-written set"
_LONGEST_NAME = 50  # with a number after it, an add-on's name is still a Helm release's
_NAME_DECORATION = re.compile(r"^add-?ons?-|-(appset|applicationset)$")


@dataclass(frozen=True)
class Conversion:
    addons: dict[str, Value]
    applications: Sequence[str]  # the names of those that the fleet's clusters get
    on_samples: int  # further Applications that were compared, on made-up clusters
    copies: Mapping[str, Path]  # the values files that it needs, by their path in the project
    warnings: Sequence[Problem]


class Converter:
    def __init__(
        self, project: Project, bundle: Bundle, hub: HubSnapshot, checkouts: Checkouts
    ) -> None:
        self._project = project
        self._bundle = bundle
        self._hub = hub
        self._checkouts = checkouts
        self._clusters = list(bundle.clusters.values())
        root = project.fleet_file()
        defaults = gather(root, project.scope(root), project, Problems()).defaults
        self._defaults = set(defaults.data) if defaults else set()
        meanings = Meanings(local_checkouts(checkouts.directories, None))
        self._proof = Proof(project, bundle, defaults, meanings)
        self._taken_names = set(bundle.addons)

    def convert(self, manifest: Manifest, at: Location) -> Conversion | Problem:
        """The add-ons, or why there can be none."""
        try:
            conversion = self._convert(manifest, at)
        except (CannotConvert, Halt) as error:
            cause = f"ApplicationSet {manifest['metadata']['name']} does not convert: {error.cause}"
            return Problem("not-converted", at.child(*error.path), cause, error.fix or _KEEP)
        self._taken_names.update(conversion.addons)
        return conversion

    def _convert(self, manifest: Manifest, at: Location) -> Conversion:
        for path, mark in marks_in(manifest):
            raise CannotConvert(f"it holds {mark.origin}, which cannot be printed", path=path)
        outcome = self._hub.run(manifest, at)
        for error in outcome.errors[:1]:
            cause = f"Argo CD reports an error for it: {error.cause}"
            raise CannotConvert(cause, error.fix, error.at.path[len(at.path) :])
        spec = Reader(stored=True).read(SET_SPEC, manifest["spec"], ("spec",))
        _check_set_settings(spec)
        failures: dict[Style, CannotConvert] = {}
        for style in self._styles():
            try:
                return self._attempt(manifest, spec, outcome, style, at, failures)
            except CannotConvert as error:
                failures[style] = error
        raise failures[Style()]

    def _styles(self) -> Iterator[Style]:
        for local_files in (True, False) if self._checkouts.directories else (False,):
            yield Style(local_files)
            yield Style(local_files, all_typed=True)
        yield Style(raw_sources=True)

    def _attempt(
        self,
        manifest: Manifest,
        spec: Manifest,
        outcome: Outcome,
        style: Style,
        at: Location,
        failures: Mapping[Style, CannotConvert],
    ) -> Conversion:
        symbols = Symbols(self._clusters)
        files = LocalFiles(self._checkouts, symbols)
        translation = Translation(spec, self._clusters, symbols, style, files)
        translated = translation.addons()
        if outcome.not_predicted or outcome.doubt:
            why = outcome.not_predicted or "it reads something that is not known here"
            raise CannotConvert(f"it cannot be predicted, so nothing can be proved: {why}")
        set_settings = {key: escaped(spec[key]) for key in _SET_SETTINGS if spec.get(key)}
        addons = {
            name: self._without_defaults(name, each) | set_settings
            for name, each in zip(self._names(manifest, translated), translated, strict=True)
        }
        candidate = Candidate(addons, self._checkouts.folder, files.copies)
        old = {name: app.manifest for name, app in outcome.apps.items()}
        self._proof.on_the_fleet(candidate, old, self._hub.servers)
        on_samples = self._proof.on_samples(candidate, manifest, self._samples(translated, symbols))
        if not old and not on_samples:
            cause = "it gives no Application here or on a sample cluster, so nothing can be proved"
            raise CannotConvert(cause, "add a cluster that it selects to the fleet")
        notes = list(_notes(translation, failures, at))
        if any(
            has_ignored_values(sources_of(each))
            for each in (spec.get("template") or {}, *old.values())
        ):
            notes.append(ignored_values(at))
        return Conversion(addons, sorted(old), on_samples, files.copies, notes)

    def _names(self, manifest: Manifest, translated: Sequence[Translated]) -> Iterator[str]:
        own = names.name_in_objects(_NAME_DECORATION.sub("", manifest["metadata"]["name"]))
        taken = set(self._taken_names)
        for each in translated:
            stem = (each.suggested_name if translated[1:] else "") or own
            stem = stem.replace(".", "-")[:_LONGEST_NAME].strip("-") or "addon"
            numbered = (f"{stem}-{number}" for number in itertools.count(2))
            taken.add(name := next(n for n in itertools.chain([stem], numbered) if n not in taken))
            yield name

    def _without_defaults(self, name: str, translated: Translated) -> dict[str, Value]:
        """A key that says what an add-on does anyway is left out, unless `defaults` has it."""
        usual: dict[str, Value] = {
            "namespace": name,
            "releaseName": name,
            "project": "default",
            "destinationByName": False,
        }
        if not any(cluster.discovered for cluster in self._clusters):
            usual["preserveResourcesOnDeletion"] = False
        if all(each.name == each.scope["nameNormalized"] for each in self._clusters):
            usual["applicationName"] = f"{name}-${{{{ cluster.name }}}}"
        settings = with_select(translated, defaults_select="select" in self._defaults)
        return {
            key: value
            for key, value in settings.items()
            if key in self._defaults or key not in usual or usual[key] != value
        }

    def _samples(self, translated: Sequence[Translated], symbols: Symbols) -> list[FleetCluster]:
        """One for each case that an add-on tells apart, and one that fails each selector rule."""
        cases: dict[frozenset[tuple[str, str | None]], None] = {}
        for each in translated:
            rules = [r for c in each.conditions for r in leaves(c) if isinstance(r, LabelRule)]
            keys = {rule.key for rule in rules} - {names.CLUSTER_NAME_LABEL}
            # A rule on a name is about a cluster of the fleet, which needs no sample.
            every = [
                labels
                for labels in label_cases(each.conditions)
                if not any(r.key not in keys and labels[r.key] in r.label_values for r in rules)
            ]
            broken = distinct_cases(each.incomplete, each.conditions)
            inside = distinct_cases(filter(each.select.matches, every), each.conditions)
            outside = distinct_cases(
                itertools.filterfalse(each.select.matches, every), list(leaves(each.select))
            )
            for holding, labels in (*inside.items(), *outside.items()):
                if holding not in broken or not each.select.matches(labels):
                    cases[frozenset((key, labels.get(key)) for key in keys)] = None
        selected = [
            c for c in self._clusters if any(t.select.matches(c.labels) for t in translated)
        ]
        return sample_clusters(
            (dict(sorted(case)) for case in cases),
            symbols,
            [*selected, *self._clusters],
            self._bundle,
            self._project,
        )


def _check_set_settings(spec: Manifest) -> None:
    """Refuse RollingSync and `applicationsSync`, for which an add-on has no equivalent."""
    if spec.get("strategy", {}).get("type", "AllAtOnce") != "AllAtOnce":
        fix = "take the strategy out, convert the set, and give the add-on a rollout:"
        raise CannotConvert("an add-on has no RollingSync", fix, ("spec", "strategy"))
    if spec.get("syncPolicy", {}).get("applicationsSync", "sync") != "sync":
        fix = "take it out and convert again: the guard stops a deletion that you have not allowed"
        path = ("spec", "syncPolicy", "applicationsSync")
        raise CannotConvert("an add-on has no applicationsSync", fix, path)


def _notes(
    translation: Translation, failures: Mapping[Style, CannotConvert], at: Location
) -> Iterator[Problem]:
    if translation.unset:
        cause = (
            f"only some clusters get {listed(sorted(translation.unset))}, since the set has no "
            "parameter for it on the others. None of this fleet's clusters is among those"
        )
        yield warning("converted-partly", at, cause, "give the add-on a value for the others")
    local = failures.get(Style(local_files=True))
    if local and not translation.style.local_files:
        cause = f"its values files stay in Git, since with those of the checkout {local.cause}"
        fix = "to use valuesFiles, check out the revision that the set reads, and convert again"
        yield warning("values-stay-in-git", at, cause, fix)
    if translation.files.unmatched:
        cause = "optional values files that the checkout has for no cluster at all are left out"
        fix = "when you create such a file, add its path to the add-on's valuesFiles"
        yield warning("values-left-out", Location("--repo"), cause, fix)
    for directory in sorted(translation.files.outside):
        cause = f"the add-ons read values files from {directory}, outside this repository"
        fix = "add --write FILE, which copies them into the project"
        yield warning("values-outside", Location("--repo"), cause, fix)
