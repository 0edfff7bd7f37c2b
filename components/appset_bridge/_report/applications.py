"""Describe each changed Application in a plan: its action, its fields and their causes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, reduce
from operator import or_

from appset_bridge._applications.application import App, Identity, sources_of
from appset_bridge._core import names
from appset_bridge._core.marks import (
    JsonText,
    Manifest,
    first_sensitive,
    first_unknown,
    masked,
)
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._engine.reads import Reads
from appset_bridge._fleet.explain import ABSENT, lookup
from appset_bridge._fleet.kinds.manifests_source import split_sources
from appset_bridge._fleet.model import Release
from appset_bridge._plan import comparison
from appset_bridge._report.addon_causes import AddonCauses, in_values
from appset_bridge._report.causes import joined
from appset_bridge._report.diff import hidden
from appset_bridge._report.held import HeldPair
from appset_bridge._report.manifest_changes import manifest_fields
from appset_bridge._report.model import Action, Category, Field, PlannedChange
from appset_bridge._report.objects import pending_fields
from appset_bridge._report.secrets import secrets_of
from appset_bridge._report.sides import Sides

_LAGS = "the hub's Application is not what its ApplicationSet gives"
_VALUE_KEYS = {"values", "valuesObject", "parameters"}


class Applications:
    def __init__(self, sides: Sides, objects: Sequence[PlannedChange]) -> None:
        self._sides = sides
        self._addons = AddonCauses(sides)
        self._sets = {c.name: c for c in objects if c.category is Category.SET}
        self._clusters = {c.cluster: c for c in objects if c.category is Category.CLUSTER}
        self._others = [c for c in objects if c.category is Category.OTHER]
        self._transition = transition = sides.comparison.transition
        self._cluster_at = {
            server.rstrip("/"): name
            for snapshot in (transition.old, transition.new)
            for name, server in snapshot.servers.items()
        }
        self._reads = cache(self._reads_of_set)
        self._holds_unknown = cache(self._set_holds_unknown)
        self._interned: dict[tuple[Field, ...], tuple[Field, ...]] = {}

    def changes(self) -> Iterator[PlannedChange]:
        for pair in self._sides.comparison.changes:
            if change := self._change(pair):
                yield change

    def held(self, pairs: Iterable[HeldPair]) -> Iterator[PlannedChange]:
        """What each held Application would get."""
        for name, hold, apps in pairs:
            yield PlannedChange(
                Category.APPLICATION,
                "Application",
                name,
                Action(hold.action),
                fields=self._fields(*apps, hold.cluster, is_held=True) if apps else (),
                cluster=hold.cluster,
                addon=hold.addon,
                held_by=hold.why.reason,
            )

    def _change(self, pair: comparison.ApplicationChange) -> PlannedChange | None:
        before, after, removal = pair.before, pair.after, pair.removal
        app = after or before
        assert app
        cluster = self._cluster_of(app)
        action, cause = Action.CHANGE, ""
        fields: tuple[Field, ...] = ()
        if before and after:
            fields = self._fields(before, after, cluster)
            if removal:
                action, cause = Action.REPLACE, removal.why
            elif not fields:
                return None
        elif after:
            action, release = Action.CREATE, after.release
            cause = self._addons.of_creation(release) if release else self._guess(app, cluster)
            if release and self._holds_unknown(after.set_name):
                fields = pending_fields(after.manifest)
        elif removal:
            action = Action.DELETE
            cause = self._addons.of_deletion(app, cluster)
            if not cause and (guess := self._guess(app, cluster, "")):
                cause = guess if guess.startswith(removal.why) else f"{removal.why} ({guess})"
            cause = cause or removal.why
        fields = self._interned.setdefault(fields, fields)
        change = PlannedChange(
            Category.APPLICATION,
            "Application",
            pair.name,
            action,
            cause,
            fields,
            cluster,
            app.set_name,
            addon=_addon_of(app),
        )
        if removal is None:
            return change
        patterns = self._sides.new.allowed
        allowed = pair.name in patterns or all(
            name in patterns for name in removal.objects or [pair.name]
        )
        return replace(change, workloads=removal.workloads, allowed=allowed)

    def _cluster_of(self, app: App) -> str | None:
        if app.entry:
            return app.entry.cluster
        manifest = app.manifest
        named = (manifest["spec"].get("destination") or {}).get("name")
        return named or self._cluster_at.get(masked(Identity.of(manifest, {}).server))

    def _fields(
        self, before: App, after: App, cluster: str | None, *, is_held: bool = False
    ) -> tuple[Field, ...]:
        was, release = before.release, after.release
        old, new = before.manifest, after.manifest
        several = any(map(_has_several_sources, (old, new)))
        secrets = secrets_of(before, after, self._transition.deployed.record)
        differ = self._sides.differ
        fields = []
        if was and release and (was.entry.values_repo or release.entry.values_repo):
            fields = differ.fields(
                _shaped(old, several, was), _shaped(new, several, release), secrets
            )
        fields = fields or differ.fields(_shaped(old, several), _shaped(new, several), secrets)
        fields += manifest_fields(old, new, differ, secrets)
        if secrets and first_sensitive(new) is not None and first_sensitive(old) is None:
            # What goes may be the same secret, or its forerunner, under another key.
            fields = [hidden(f) if _takes_a_value_out(f) else f for f in fields]
        if release is None:
            return tuple(f._replace(cause=self._guess(after, cluster, field=f)) for f in fields)
        if not is_held and (cause := self._hub_cause(before, after, release)):
            return tuple(field._replace(cause=cause) for field in fields)
        return tuple(
            _from_git(f, was, release) for f in self._addons.of_fields(fields, was, release)
        )

    def _hub_cause(self, before: App, after: App, release: Release) -> str:
        """A cause that lies on the hub and not in the fleet's files."""
        if self._sides.old:
            return ""
        if before.set_name != after.set_name:
            return f"add-on {release.addon} takes it over"
        keys = {after.set_key, ObjectKey.of("Secret", release.cluster.secret_name)}
        if drifted := sorted(keys & self._sides.drifted):
            return f"{drifted[0]} was changed on the hub"
        return _LAGS if keys.isdisjoint(self._transition.changes) else ""

    def _guess(
        self, app: App, cluster: str | None, otherwise: str = _LAGS, field: Field | None = None
    ) -> str:
        """The likely cause for a hand-written set, from changes to the set and to what it reads."""
        causes = []
        reads = self._reads(app.set_name)
        if change := self._sets.get(app.set_name or ""):
            if change.action is Action.CREATE:
                return f"ApplicationSet {change.name} is new ({change.cause})"
            if change.action is Action.DELETE:
                return ""
            place = ("spec", "template", *field.path) if field else ()
            if own := [f.cause for f in change.fields if place[: len(f.path)] == f.path]:
                return joined(own)
            causes += [f.cause for f in change.fields if not _of_template(f, field)]
        if change := self._clusters.get(cluster):
            if change.action is not Action.CHANGE:
                state = "new" if change.action is Action.CREATE else "removed"
                return joined([f"cluster {cluster} is {state}", change.cause])
            seen = [f for f in change.fields if len(f.path) > 1 and f.path[1] != "config"]
            named = [f for f in seen if reads.includes(*_in_row(f))]
            causes += [_on_cluster(f, cluster) for f in named or seen]
        if "clusterDecisionResource" in reads.generators:
            causes += [f"{other.kind} {other.name} changed" for other in self._others]
        if not any(causes) and "git" in reads.generators:
            return "the files that its Git generator reads changed"
        if not any(causes) and self._clusters and "clusters" in reads.generators:
            return "another cluster that its ApplicationSet reads changed"
        return joined(causes) or otherwise

    def _reads_of_set(self, name: str | None) -> Reads:
        transition = self._transition
        sides = (
            side.get(ObjectKey.of("ApplicationSet", name or ""))
            for side in (transition.before, transition.after)
        )
        return reduce(or_, map(transition.reads, filter(None, sides)), Reads())

    def _set_holds_unknown(self, name: str | None) -> bool:
        addon_set = self._sides.new.addon_sets[name or ""]
        return first_unknown([part.manifest for part in addon_set.parts]) is not None


def _addon_of(app: App) -> str | None:
    labels = app.entry.labels if app.entry else app.manifest["metadata"].get("labels") or {}
    addon = labels.get(names.ADDON_LABEL) if names.FLEET_LABEL in labels else None
    return app.release.addon if app.release else masked(addon) or app.set_name


def _in_row(field: Field) -> list[str]:
    """The path at which a cluster generator's parameters hold a field of the cluster Secret."""
    return [
        str(step) for step in (field.path[:3] if field.path[0] == "metadata" else field.path[1:2])
    ]


def _of_template(changed: Field, field: Field | None) -> bool:
    """Whether a set's change is to metadata or a template field that cannot explain ``field``."""
    path = changed.path
    if path[0] == "metadata":
        return True
    return path[:2] == ("spec", "template") and (field is not None or path[-1] != "name")


def _on_cluster(field: Field, cluster: str | None) -> str:
    kind = {"labels": "label ", "annotations": "annotation "}.get(str(field.path[1]), "")
    what = f"{kind}{field.path[:3][-1]} of {cluster} changed"
    return f"{what}: {field.cause}" if field.cause else what


def _takes_a_value_out(field: Field) -> bool:
    in_helm = "helm" in field.path and not _VALUE_KEYS.isdisjoint(field.path)
    return in_helm and field.action is Action.DELETE


def _has_several_sources(application: Manifest) -> bool:
    own, carrier = split_sources(sources_of(application))
    return len(own) > 1 if carrier else "sources" in application["spec"]


def _shaped(manifest: Manifest, several: bool, whole: Release | None = None) -> Manifest:
    """The parts of an Application that are diffed.

    With ``several``, a single source becomes a list of one. With ``whole``, the values include the
    layers that Argo CD reads from Git.
    """
    given = manifest["metadata"]
    annotations = dict(given.get("annotations") or {})
    annotations.pop(names.SENSITIVE_ANNOTATION, None)
    metadata = {
        "labels": given.get("labels") or {},
        "annotations": annotations,
        "finalizers": given.get("finalizers") or [],
    }
    spec = dict(manifest["spec"])
    sources, carrier = split_sources(sources_of(manifest))
    if carrier:  # its objects are compared one by one
        spec = {key: value for key, value in spec.items() if key not in ("source", "sources")}
        spec |= {"source": sources[0]} if sources else {}
    if whole and whole.options.kind == "chart":
        helm = sources[0]["helm"] | {"values": JsonText(whole.values)}
        sources = [sources[0] | {"helm": helm}, *sources[1:]]
    if several:
        spec.pop("source", None)
        spec["sources"] = sources
    return {"metadata": metadata, "spec": spec}


def _from_git(field: Field, was: Release | None, release: Release) -> Field:
    repo = release.entry.values_repo
    if not (was and repo) or (place := in_values(field.path)) is None:
        return field
    if any(lookup(side.entry.values, place) is not ABSENT for side in (was, release)):
        return field
    return field._replace(cause=f"{field.cause}, which Argo CD reads from Git at {repo.revision}")
