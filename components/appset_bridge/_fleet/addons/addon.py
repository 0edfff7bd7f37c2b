"""Evaluate one add-on for each cluster that it selects."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from appset_bridge._core import names
from appset_bridge._core.marks import (
    Unknown,
    Value,
)
from appset_bridge._core.names import REVISION_ANNOTATION
from appset_bridge._core.problems import BadInput, Problem, Problems
from appset_bridge._core.validation import NotKnown
from appset_bridge._expr.template import BROKEN, Template
from appset_bridge._fleet.addons.context import BuildContext
from appset_bridge._fleet.addons.entry_builder import EntryBuilder, release_name
from appset_bridge._fleet.addons.instances import Instances, overlaps
from appset_bridge._fleet.addons.layers import Layer
from appset_bridge._fleet.addons.manifests import KEYS as MANIFEST_KEYS
from appset_bridge._fleet.addons.manifests import (
    DeclaredObject,
    Gathered,
    Manifests,
    written_twice,
)
from appset_bridge._fleet.addons.options import options_of
from appset_bridge._fleet.addons.rollout_keys import RolloutLayers, rollout_layers
from appset_bridge._fleet.addons.secrets import destination_secrets, restart_values, revision_of
from appset_bridge._fleet.addons.selection import Selection
from appset_bridge._fleet.addons.set_settings import set_settings
from appset_bridge._fleet.addons.values import Piece, Values
from appset_bridge._fleet.entries.addon_set import AddonSet
from appset_bridge._fleet.evaluation import (
    check_shape,
    must_be_known,
    resolved,
)
from appset_bridge._fleet.inputs import Fragment, Scope
from appset_bridge._fleet.kinds.history_limit import stored_size
from appset_bridge._fleet.misread_values import lost_digits
from appset_bridge._fleet.model import (
    DestinationSecret,
    FleetCluster,
    Instance,
    Options,
    Release,
    ReleaseKey,
    UndecidedPart,
    set_name,
)
from appset_bridge._fleet.spec.addon import AddonSpec

_NO_MANIFESTS = Gathered()


class Addon:
    """One add-on of a fleet, with the releases that have been evaluated for it so far."""

    def __init__(self, name: str, fragment: Fragment, context: BuildContext) -> None:
        self.name = name  # on the hub
        self.written_name = context.renames.written_name(name)  # another one after a rename
        self.fragment = fragment
        self.context = context
        self.set_name = set_name(context.fleet, name)
        self.scope = {**context.scope, "addon": {"name": name}}
        self.releases: dict[ReleaseKey, Release] = {}
        self.by_cluster: dict[str, list[Release]] = {}  # one each, unless it has `forEach`
        # A later build must then evaluate it again, to report the same.
        self.warned = context.tolerates_sensitive_values

        problems = context.problems
        check_shape(AddonSpec, fragment, problems)
        fragments = [context.defaults, fragment] if context.defaults else [fragment]
        self._set_settings = set_settings(fragments, self.scope, problems)
        self._base = [Layer(each, problems, is_defaults=each is not fragment) for each in fragments]
        self.selection = context.finder.of_addon(fragments, self.scope)
        self._overrides: list[tuple[Layer, Selection]] = [
            (Layer(each, problems), context.finder.of_override(each, self.scope))
            for each in self._override_fragments()
        ]
        self._overrides_on: dict[str, list[Layer]] = {}
        for layer, selection in self._overrides:
            for cluster in selection:
                self._overrides_on.setdefault(cluster, []).append(layer)
        self._undecided = {
            cluster for each in self.selections for cluster, state in each.items() if state is None
        }
        spec = resolved(AddonSpec, fragment.only("inlineSensitive", "sets"), self.scope, problems)
        self.inline = bool(spec and spec.inline_sensitive)
        self._set_count = spec.sets if spec else None

        allow_sensitive = self.inline or context.tolerates_sensitive_values
        self._values = Values(context.files, allow_sensitive=allow_sensitive)
        self._manifests = Manifests(context.manifest_files)
        self._has_manifests = any(
            k in each.templates for each in self.layers for k in MANIFEST_KEYS
        )
        self._has_secrets = any("secrets" in each.templates for each in self.layers)
        self._entries = EntryBuilder(name, fragment.at, context, self._values, inline=self.inline)
        self._options: dict[Hashable, Options] = {}
        self.instances = (
            Instances(fragment.child("forEach"), problems) if "forEach" in fragment.data else None
        )
        problems.extend(lost_digits(fragment.data.get("forEach"), fragment.at.child("forEach")))
        problems.extend(self._name_problems())

    @property
    def layers(self) -> list[Layer]:
        return [*self._base, *(layer for layer, _ in self._overrides)]

    @property
    def templates(self) -> list[Template]:
        """Every template of the add-on that is evaluated for a cluster."""
        own = [self.instances.template] if self.instances else []
        return [*own, *(each for layer in self.layers for each in layer.templates.values())]

    @property
    def selections(self) -> list[Selection]:
        """The clusters that the add-on selects, followed by those of each override."""
        return [self.selection, *(selection for _, selection in self._overrides)]

    def layers_for(self, cluster: str) -> list[Layer]:
        return [*self._base, *self._overrides_on.get(cluster, ())]

    def addon_set(self) -> AddonSet:
        """All the add-on's entries. Whether they fit in its sets is not checked here."""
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
            settings=self._set_settings,
            undecided=next(unknowns, None),
            set_count=self._set_count or 1,
            has_fixed_count=self._set_count is not None,
        )

    def scope_on(self, cluster: FleetCluster, instance: Instance | None) -> dict[str, Value]:
        scope = {**self.scope, "cluster": cluster.scope}
        if instance:
            scope["each"] = instance.scope
        return scope

    def pieces(self, release: Release) -> list[Piece]:
        """The layers from which a release's values were merged, for `explain`."""
        layers = _with_values(self.layers_for(release.cluster.name), release.options)
        scope = self.scope_on(release.cluster, release.instance)
        return self._values.compute(layers, scope, Problems()).pieces

    def declared_objects(self, release: Release) -> dict[str, DeclaredObject]:
        """A release's `manifests` and `externalSecrets` as they are written, for `explain`."""
        layers, namespace = self.layers_for(release.cluster.name), release.options.namespace
        scope = self.scope_on(release.cluster, release.instance) | {"values": release.values}
        return self._manifests.gather(layers, scope, namespace, Problems()).objects

    def count(self) -> int:
        """How many Applications it will make, as far as that is known."""
        if self.instances is None:
            return len(self.selection)
        scopes = (self.scope_on(self.context.clusters[name], None) for name in self.selection)
        return sum(map(self.instances.count, scopes))

    @cached_property
    def rollout(self) -> RolloutLayers:
        fragments = (self.context.defaults, self.fragment)
        return rollout_layers(fragments, self.scope, self.context.problems)

    @cached_property
    def has_secrets_in_waves(self) -> bool:
        return bool(self.rollout.get("secrets") == "inWaves")

    def is_decided(self, cluster: str) -> bool:
        """Whether it is known if the add-on and each of its overrides apply to the cluster."""
        return cluster not in self._undecided

    def add(self, cluster: FleetCluster) -> None:
        """Evaluate the add-on for a cluster that it selects, or may select."""
        found = Problems()
        releases: list[Release] = []
        try:
            releases = self._releases_on(cluster, found)
        except BadInput as error:
            found.extend(error.problems)
        except NotKnown as error:
            what = f'add-on "{self.name}"'
            self.context.undecided_parts.append(
                UndecidedPart(error.at, error.unknown, what, self.set_name, cluster.name)
            )
        if found.warnings:
            self.context.problems.extend(found.warnings)
            self.warned = True
        if found.errors:
            self.context.problems.extend(replace(p, clusters=(cluster.name,)) for p in found.errors)
        else:
            self.keep(releases)

    def keep(self, releases: list[Release]) -> None:
        """Record all the add-on's releases on one cluster."""
        for release in releases:
            self.releases[release.key] = release
            self.by_cluster[release.cluster.name] = releases

    def look_for_problems(self) -> None:
        """Report the errors that any cluster would show, when no valid cluster is selected."""
        scope = {**self.scope, "cluster": BROKEN, "values": BROKEN}
        scope |= {"each": BROKEN} if self.instances else {}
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
            ("namespace", "namespace", names.namespace_fault(self.name)),
        )
        for use, key, fault in uses:
            if fault and key not in given:
                cause = f'"{self.name}" is used as the {use}, and so {fault}'
                cause = cause.replace("and so has", "but has")
                fix = f"rename the add-on, or give it a {key}" if key else "rename the add-on"
                yield Problem("name", self.fragment.at, cause, fix)
                return

    def _options_for(
        self, layers: list[Layer], scope: Scope, instance: Instance | None, found: Problems
    ) -> Options:
        name = release_name(self.name, instance)
        key = (name, *layers)
        if key in self._options:
            return self._options[key]
        options = options_of(layers, scope, name, self.fragment.at, found)
        if all(layer.same_settings_everywhere for layer in layers):
            self._options[key] = options
        return options

    def _releases_on(self, cluster: FleetCluster, found: Problems) -> list[Release]:
        if not self.is_decided(cluster.name):
            raise NotKnown(Unknown("a label or selector"), self.fragment.at.child("select"))
        if self.instances is None:
            return [self._release(cluster, None, found)]
        releases = []
        for instance in self.instances.on(self.scope_on(cluster, None)):
            with found.caught():
                releases.append(self._release(cluster, instance, found))
        found.extend(overlaps(releases, self.instances.fragment.at))
        return releases

    def _release(
        self, cluster: FleetCluster, instance: Instance | None, found: Problems
    ) -> Release:
        layers = self.layers_for(cluster.name)
        scope = self.scope_on(cluster, instance)
        try:
            options = self._options_for(layers, scope, instance, found)
        except (BadInput, NotKnown):  # the other keys may have mistakes of their own
            scope["values"] = self._values.compute(layers, scope, found).values
            with suppress(NotKnown):
                destination_secrets(layers, scope, self.name, found)
                self._manifests.gather(layers, scope, self.name, found)
            raise
        computed = self._values.compute(_with_values(layers, options), scope, found)
        scope["values"] = computed.values
        secrets: tuple[DestinationSecret, ...] = ()
        if self._has_secrets:
            secrets = destination_secrets(layers, scope, options.namespace, found)
        if secrets and self.has_secrets_in_waves:  # so that a rotation is a change to the entry
            revision = {REVISION_ANNOTATION: self._revision(secrets, cluster, instance)}
            options = replace(options, annotations={**options.annotations, **revision})
        if secrets and options.restart_paths:
            restart = restart_values(
                self._revision(secrets, cluster, instance), options.restart_paths
            )
            at = self.fragment.at.child("restartOnRotation")
            computed.pieces.append(Piece(restart, at, stored_size(restart)))
            scope["values"] = computed.values = self._values.merged(computed.values, restart)
        gathered = _NO_MANIFESTS
        if self._has_manifests:
            gathered = self._manifests.gather(layers, scope, options.namespace, found)
            found.extend(written_twice(gathered.objects.values(), secrets, options.namespace))
        return Release(
            addon=self.name,
            cluster=cluster,
            entry=self._entries.entry(
                cluster, instance, options, computed, gathered.objects, found
            ),
            options=options,
            values=computed.values,
            secrets=secrets,
            files=tuple(computed.files),
            instance=instance,
            manifest_patterns=tuple(gathered.patterns),
        )

    def _revision(
        self, secrets: Sequence[DestinationSecret], cluster: FleetCluster, instance: Instance | None
    ) -> Value:
        key = self.context.inputs.rotation_key(self.context.settings.namespace)
        base = self.context.earlier.get(self.name, {})
        was = base.get((cluster.name, instance.name if instance else None))
        return revision_of(secrets, key, was.secrets if was else ())


def _with_values(layers: list[Layer], options: Options) -> list[Layer]:
    """The layers that give values. Those of `defaults` apply only to an add-on with a chart."""
    return layers if options.kind == "chart" else [each for each in layers if not each.is_defaults]
