"""Evaluate one add-on for each cluster that it selects."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from appset_bridge._core import names
from appset_bridge._core.marks import (
    JsonText,
    Manifest,
    Sensitive,
    Unknown,
    Value,
    marks_in,
    revealed,
    to_json,
)
from appset_bridge._core.problems import BadInput, Problem, Problems
from appset_bridge._core.validation import NotKnown
from appset_bridge._expr.template import BROKEN
from appset_bridge._fleet import addon_set
from appset_bridge._fleet.addons.layers import Layer, combined, options_from
from appset_bridge._fleet.addons.secrets import destination_secrets, restart_values
from appset_bridge._fleet.addons.selection import Selection, addon_selection, override_selection
from appset_bridge._fleet.addons.values import Computed, Piece, Values, ValuesFiles
from appset_bridge._fleet.evaluation import check_shape, given_fields, must_be_known, resolved
from appset_bridge._fleet.inputs import Fragment, Inputs, Scope
from appset_bridge._fleet.model import Cluster, Options, Release, UndecidedPart, set_name
from appset_bridge._fleet.spec.addon import AddonSpec
from appset_bridge._fleet.spec.fleet import FleetSettings


@dataclass(frozen=True, slots=True)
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
        self._undecided = {
            cluster for each in self.selections for cluster, state in each.items() if state is None
        }
        spec = resolved(AddonSpec, fragment.only("inlineSensitive"), self.scope, problems)
        self.inline = bool(spec and spec.inline_sensitive)

        varying = {key for layer in self._base for key in layer.varying}
        varying.update(key for layer, _ in self._overrides for key in layer.templates)
        self._own_extras = [key for key in addon_set.EXTRAS if key in varying]
        self._shared_extras = self._evaluate_shared(
            [k for k in addon_set.EXTRAS if k not in varying]
        )
        self._values = Values(context.files, allow_sensitive=self.inline)
        self._options: dict[tuple[Layer, ...], Options] = {}
        self._last_json: tuple[Value, str] = (None, "null")
        problems.extend(self._name_problems())

    @property
    def layers(self) -> list[Layer]:
        return [*self._base, *(layer for layer, _ in self._overrides)]

    @property
    def selections(self) -> list[Selection]:
        """The add-on's own, then each override's."""
        return [self.selection, *(selection for _, selection in self._overrides)]

    def layers_for(self, cluster: str) -> list[Layer]:
        return [*self._base, *(layer for layer, chosen in self._overrides if cluster in chosen)]

    def manifest(self) -> Manifest:
        return addon_set.application_set(
            name=self.set_name,
            namespace=self.context.settings.namespace,
            fleet=self.context.fleet,
            addon=self.name,
            extras=self._shared_extras,
            inline=list(self.releases.values()) if self.inline else None,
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

    def _evaluate_shared(self, keys: list[str]) -> dict[str, Value]:
        with self.context.problems.caught():
            try:
                settings = combined(self._base, self.scope, keys)
                return {key: settings[key] for key in keys if key in settings}
            except NotKnown as error:
                self.context.problems.extend(must_be_known(error))
        return {}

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
        options = options_from(self.name, settings, self._own_extras, self.fragment.at)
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
        git_files, carried = self._split(computed, options)

        own = dict(options.extras)
        if self.inline:
            paths = [path for path, mark in marks_in(carried) if isinstance(mark, Sensitive)]
            own["annotations"] = {
                **own.get("annotations", {}),
                names.SENSITIVE_ANNOTATION: to_json(paths),
            }
        choices = (cluster.preserve, options.preserve, cluster.discovered)
        preserve = next(choice for choice in choices if choice is not None)
        head = addon_set.entry_head(
            self.name, cluster, options, git_files=git_files, preserve=preserve, extras=own
        )
        entry, size = self._entry(head, carried)
        extras = self._shared_extras | own
        if self.inline:
            extras["annotations"] = self._shared_extras.get("annotations", {}) | own["annotations"]
        return Release(
            addon=self.name,
            cluster=cluster,
            name=addon_set.application_name(self.name, cluster, options),
            options=options,
            values=computed.values,
            carried=carried,
            git_files=git_files,
            secrets=secrets,
            preserve=preserve,
            extras=extras,
            entry=entry,
            size=size,
            files=tuple(computed.files),
        )

    def _split(self, computed: Computed, options: Options) -> tuple[tuple[str, ...], Value]:
        if not options.values_repo:
            return (), computed.values
        files, carried = self._values.split(computed)
        place = options.values_repo.get("path", self.context.inputs.place_in_repository())
        paths = tuple(posixpath.normpath(posixpath.join(place or "", file)) for file in files)
        if any(path.startswith(("../", "/")) for path in paths):
            cause = "a values file lies outside the repository that valuesRepo names"
            fix = "move the file, or set valuesRepo.path to the project's directory there"
            raise BadInput(
                Problem("values-repo", self.fragment.at.child("valuesFiles"), cause, fix)
            )
        return paths, carried

    def _entry(self, head: dict[str, Value], values: Value) -> tuple[str | JsonText, int]:
        fragment: str | JsonText
        try:
            if self._last_json[0] is not values:
                self._last_json = (values, to_json(values))
            fragment = text = f'{to_json(head)[:-1]},"values":{self._last_json[1]}}}'
        except TypeError:  # it holds a mark
            fragment = JsonText({**head, "values": values})
            text = revealed(fragment)
        try:
            return fragment, len(text) if text.isascii() else len(text.encode())
        except UnicodeEncodeError:
            at = self.fragment.at.child("values")
            fix = "add | b64encode, or put it under secrets:"
            raise BadInput(Problem("binary", at, "a value holds binary data", fix)) from None
