"""Evaluate one add-on for each cluster that it selects."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from appset_bridge._core import names
from appset_bridge._core.marks import (
    Sensitive,
    Unknown,
    Value,
    marks_in,
    to_json,
)
from appset_bridge._core.problems import BadInput, Problem, Problems
from appset_bridge._core.validation import NotKnown
from appset_bridge._expr.template import BROKEN
from appset_bridge._fleet.addons.layers import Layer, combined, options_from
from appset_bridge._fleet.addons.secrets import destination_secrets, restart_values
from appset_bridge._fleet.addons.selection import Selection, addon_selection, override_selection
from appset_bridge._fleet.addons.values import Computed, Piece, Values, ValuesFiles
from appset_bridge._fleet.entries.addon_set import AddonSet
from appset_bridge._fleet.entries.entry import Entry, Texts, ValuesInGit, copied_labels
from appset_bridge._fleet.evaluation import (
    check_shape,
    given_fields,
    must_be_known,
    resolved,
)
from appset_bridge._fleet.inputs import Fragment, Inputs, Scope
from appset_bridge._fleet.model import Cluster, Options, Release, UndecidedPart, set_name
from appset_bridge._fleet.spec.addon import AddonSpec
from appset_bridge._fleet.spec.fleet import FleetSettings


@dataclass(frozen=True)
class BuildContext:
    """What all the add-ons of a fleet share."""

    fleet: str
    settings: FleetSettings
    defaults: Fragment | None
    clusters: Mapping[str, Cluster]
    scope: Scope
    inputs: Inputs
    files: ValuesFiles
    problems: Problems
    undecided_parts: list[UndecidedPart]

    @cached_property
    def application_labels(self) -> dict[str, Texts]:
        """By cluster, the labels that all its Applications get."""
        fleet = {names.FLEET_LABEL: self.fleet}
        return {name: copied_labels(each.labels) | fleet for name, each in self.clusters.items()}


class Addon:
    def __init__(self, name: str, fragment: Fragment, context: BuildContext) -> None:
        self.name = name
        self.fragment = fragment
        self.context = context
        self.set_name = set_name(context.fleet, name)
        self.scope = {**context.scope, "addon": {"name": name}}
        self.releases: dict[str, Release] = {}
        self.warned = False  # a later build must then evaluate it again, to warn too

        problems, clusters = context.problems, context.clusters
        check_shape(AddonSpec, fragment, problems)
        fragments = [context.defaults, fragment] if context.defaults else [fragment]
        self._base = [Layer(each, problems) for each in fragments]
        self.selection = addon_selection(fragments, clusters, self.scope, problems)
        self._overrides: list[tuple[Layer, Selection]] = [
            (Layer(each, problems), override_selection(each, clusters, self.scope, problems))
            for each in self._override_fragments()
        ]
        self._overrides_on: dict[str, list[Layer]] = {}
        for layer, selection in self._overrides:
            for cluster in selection:
                self._overrides_on.setdefault(cluster, []).append(layer)
        self._undecided = {
            cluster for each in self.selections for cluster, state in each.items() if state is None
        }
        spec = resolved(AddonSpec, fragment.only("inlineSensitive"), self.scope, problems)
        self.inline = bool(spec and spec.inline_sensitive)

        self._values = Values(context.files, allow_sensitive=self.inline)
        self._options: dict[tuple[Layer, ...], Options] = {}
        problems.extend(self._name_problems())

    @property
    def layers(self) -> list[Layer]:
        return [*self._base, *(layer for layer, _ in self._overrides)]

    @property
    def selections(self) -> list[Selection]:
        """The add-on's own, then each override's."""
        return [self.selection, *(selection for _, selection in self._overrides)]

    def layers_for(self, cluster: str) -> list[Layer]:
        return [*self._base, *self._overrides_on.get(cluster, ())]

    def addon_set(self) -> AddonSet:
        """With its entries in it, whether or not they fit."""
        context = self.context
        unknowns = (
            part.unknown
            for part in context.undecided_parts
            if part.application_set == self.set_name or part.only_new_clusters
        )
        return AddonSet(
            name=self.set_name,
            namespace=context.settings.namespace,
            fleet=context.fleet,
            addon=self.name,
            entries={release.name: release.entry for release in self.releases.values()},
            undecided=next(unknowns, None),
        )

    def pieces(self, cluster: Cluster) -> list[Piece]:
        """The layers of one cluster's values, to explain them."""
        scope = {**self.scope, "cluster": cluster.scope}
        return self._values.compute(self.layers_for(cluster.name), scope, Problems()).pieces

    def is_decided(self, cluster: str) -> bool:
        """Whether it is known that the add-on, and which of its overrides, apply."""
        return cluster not in self._undecided

    def add(self, cluster: Cluster) -> None:
        """Evaluate the add-on for a cluster that it selects, or may select."""
        found = Problems()
        try:
            with found.caught():
                if not self.is_decided(cluster.name):
                    raise NotKnown(Unknown("a label or selector"), self.fragment.at.child("select"))
                self.releases[cluster.name] = self._release(cluster, found)
        except NotKnown as error:
            what = f'add-on "{self.name}"'
            self.context.undecided_parts.append(
                UndecidedPart(error.at, error.unknown, what, self.set_name, cluster.name)
            )
        self.context.problems.extend(found.warnings)
        self.warned |= bool(found.warnings)
        if found.errors:
            self.releases.pop(cluster.name, None)
            self.context.problems.extend(replace(p, clusters=(cluster.name,)) for p in found.errors)

    def look_for_problems(self) -> None:
        """When broken clusters left the add-on with none, find what any cluster would show."""
        scope = {**self.scope, "cluster": BROKEN, "values": BROKEN}
        for layer in self._base:
            for template in layer.templates.values():
                template.evaluate(scope, self.context.problems.errors)

    def _override_fragments(self) -> list[Fragment]:
        given = self.fragment.data.get("overrides")
        items = enumerate(given) if isinstance(given, list) else ()
        fragments = [
            self.fragment.child("overrides").child(n) for n, o in items if isinstance(o, dict)
        ]
        at = self.fragment.at.child("overrides")
        parts = given if isinstance(given, list) else [given]
        if unknowns := [part for part in parts if isinstance(part, Unknown)]:
            self.context.problems.extend(must_be_known(NotKnown(unknowns[0], at)))
        elif given is not None and (not isinstance(given, list) or len(fragments) < len(given)):
            fix = "write a list of maps; their values may hold ${{ }}"
            self.context.problems.add(Problem("type", at, "overrides must be written out", fix))
        return fragments

    def _name_problems(self) -> Iterator[Problem]:
        given = {key for layer in self._base for key in layer.templates}
        uses = (
            ("label key and in object names", None, names.object_name_fault(self.name, 63)),
            ("Helm release's name", "releaseName", names.release_name_fault(self.name)),
            ("namespace", "namespace", names.namespace_fault(self.name)),
        )
        for use, key, fault in uses:
            if fault and key not in given:
                cause = f'"{self.name}" is used as the {use}, and so {fault}'
                cause = cause.replace("and so has", "but has")
                fix = f"rename the add-on, or give it a {key}" if key else "rename the add-on"
                yield Problem("name", self.fragment.at, cause, fix)
                return

    def _options_for(self, layers: list[Layer], scope: Scope) -> Options:
        key = tuple(layers)
        if key in self._options:
            return self._options[key]
        settings = combined(layers, scope)
        if self.context.settings.values_repo:
            settings.setdefault("valuesRepo", given_fields(self.context.settings.values_repo))
        options = options_from(self.name, settings, self.fragment.at)
        if all(layer.same_settings_everywhere for layer in layers):
            self._options[key] = options
        return options

    def _release(self, cluster: Cluster, found: Problems) -> Release:
        layers = self.layers_for(cluster.name)
        scope = {**self.scope, "cluster": cluster.scope}
        computed = self._values.compute(layers, scope, found)
        try:
            options = self._options_for(layers, scope)
        except BadInput:
            destination_secrets(layers, {**scope, "values": computed.values}, self.name, found)
            raise
        scope["values"] = computed.values
        secrets = destination_secrets(layers, scope, options.namespace, found)
        if secrets and options.restart_paths:
            key = self.context.inputs.rotation_key(self.context.settings.namespace)
            restart = restart_values(secrets, options.restart_paths, key)
            computed.pieces.append(Piece(restart, self.fragment.at.child("restartOnRotation")))
            computed.values = self._values.merged(computed.values, restart)
        entry = self._entry(cluster, options, computed)
        files = tuple(computed.files)
        return Release(self.name, cluster, entry, options, computed.values, secrets, files)

    def _entry(self, cluster: Cluster, options: Options, computed: Computed) -> Entry:
        values_repo, carried = self._split(computed, options)
        labels, annotations = self.context.application_labels[cluster.name], options.annotations
        if self.inline:
            paths = [path for path, mark in marks_in(carried) if isinstance(mark, Sensitive)]
            annotations = {**annotations, names.SENSITIVE_ANNOTATION: to_json(paths)}
        choices = (cluster.preserve, options.preserve, cluster.discovered)
        return Entry(
            name=options.application or f"{self.name}-{cluster.scope['nameNormalized']}",
            cluster=cluster.name,
            server=cluster.server,
            namespace=options.namespace,
            project=options.project,
            source=options.source,
            values=carried,
            labels={**labels, **options.labels} if options.labels else labels,
            annotations=annotations,
            settings=options.settings,
            preserve=next(choice for choice in choices if choice is not None),
            values_repo=values_repo,
        )

    def _split(self, computed: Computed, options: Options) -> tuple[ValuesInGit | None, Value]:
        """The files that stay in Git, and the values that travel in the entry."""
        if not (repo := options.values_repo):
            return None, computed.values
        files, carried = self._values.split(computed)
        place = repo.get("path", self.context.inputs.place_in_repository())
        paths = [posixpath.normpath(posixpath.join(place or "", file)) for file in files]
        if any(path.startswith(("../", "/")) for path in paths):
            cause = "a values file lies outside the repository that valuesRepo names"
            fix = "move the file, or set valuesRepo.path to the project's directory there"
            at = self.fragment.at.child("valuesFiles")
            raise BadInput(Problem("values-repo", at, cause, fix))
        in_git = ValuesInGit(repo["url"], repo["revision"], tuple(f"$values/{p}" for p in paths))
        return in_git if paths else None, carried
