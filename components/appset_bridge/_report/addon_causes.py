"""Explain why an add-on's Application is created, deleted or changed."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from functools import cache

from appset_bridge._applications.application import App
from appset_bridge._core.marks import Value, masked
from appset_bridge._core.names import ADDON_LABEL, INSTANCE_LABEL, REVISION_ANNOTATION
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._core.problems import dotted
from appset_bridge._fleet.addons.addon import Addon
from appset_bridge._fleet.addons.layers import PER_RELEASE
from appset_bridge._fleet.addons.membership import Exclusion, Membership
from appset_bridge._fleet.addons.parameters import parameters_of
from appset_bridge._fleet.explain import Explained, Origin, Path, of_for_each
from appset_bridge._fleet.model import FleetCluster, Release
from appset_bridge._report.absence import selecting
from appset_bridge._report.causes import NOT_SET, between, joined, of_value, set_by
from appset_bridge._report.manifest_changes import MANIFESTS, MANIFESTS_CHART, of_object_field
from appset_bridge._report.model import Action, Field
from appset_bridge._report.sides import Sides

NO_EFFECT = "NO EFFECT"
_NO_FOR_EACH = "the add-on no longer has forEach"
# Where each field of an Application is written in an add-on, in each of its spellings.
_IN_SOURCE = {"targetRevision": "version", "repoURL": "repo", "path": "path"}
_SETTINGS: dict[Path, list[Path]] = {
    ("chart",): [("chart", "name"), ("chart", "repo")],
    ("kustomize", "version"): [("kustomize", "kustomizeVersion")],
    ("helm", "releaseName"): [("releaseName",)],
    ("helm", "valueFiles"): [("helm", "valueFiles"), ("valuesFiles",)],
    ("destination", "namespace"): [("destinationNamespace",), ("namespace",)],
    ("destination", "name"): [("destinationByName",)],
    ("finalizers",): [("preserveResourcesOnDeletion",)],
}


def in_values(path: Path) -> Path | None:
    """The path within Helm's values, for a field of an Application that is one of them."""
    below = _within(path)
    return below[2:] if below[:2] == ("helm", "values") else None


def _within(path: Path) -> Path:
    if path[1:3] == ("sources", 0):
        return path[3:]
    return path[2:] if path[1:2] == ("source",) else path[1:]


class AddonCauses:
    def __init__(self, sides: Sides) -> None:
        self._sides = sides
        self._membership = cache(Membership)
        self._known: dict[Hashable, str] = {}
        self._by_set = {addon.set_name: addon for addon in sides.new.addons.values()}

    def of_creation(self, release: Release) -> str:
        sides, name = self._sides, release.cluster.name
        addon = sides.new.addons[release.addon]
        before = sides.comparison.transition.before
        if ObjectKey.of("ApplicationSet", addon.set_name) not in before:
            if sides.old and addon.name in sides.old.addons:
                return f"its ApplicationSet is now {addon.set_name}"
            return f"add-on {addon.name} is new ({addon.fragment.at})"
        if name not in sides.comparison.transition.old.servers:
            return _because(f"cluster {name} is new", sides.presence_cause(name))
        if sides.old is None or addon.name not in sides.old.addons:
            if release.instance:
                what = f'add-on {addon.name} has the instance "{release.instance.key}" on {name}'
                return _because(what, set_by(_for_each(addon, release.cluster)))
            return f"add-on {addon.name} selects {name} ({addon.fragment.at})"
        earlier, cluster = sides.old.addons[addon.name], sides.old.clusters.get(name)
        if release.key in earlier.releases:
            return f"it was named {earlier.releases[release.key].name}"
        refusal = cluster and self._membership(earlier).refusal(cluster)
        if not refusal and (addon.instances or earlier.instances):
            what = f'instance "{release.instance.key}" is new' if release.instance else _NO_FOR_EACH
            return _because(what, self._instances_cause(earlier, addon, name))
        if not refusal:
            return f"add-on {addon.name} now selects {name}"
        cause = self._selection_cause(refusal, earlier, addon, name)
        if refusal.key == "exclude":
            return _because(f"{name} is no longer excluded", cause)
        if self._label_causes(refusal, name):
            return _because(f"{name} now matches {refusal.rule}", cause)
        return _because(f"{name} need no longer match {refusal.rule}", cause)

    def of_deletion(self, app: App, name: str | None) -> str:
        """Why an Application is deleted. Empty if it is not an add-on's, or no cause is known."""
        sides, was = self._sides, app.release
        earlier = sides.old.addons[was.addon] if was and sides.old else None
        addon = self._by_set.get(app.set_name or "")
        if earlier and earlier.name not in sides.new.addons:
            return f"add-on {earlier.name} is removed ({earlier.fragment.at})"
        if name is None or addon is None:
            return ""
        if name not in sides.new.clusters:
            return _because(f"cluster {name} leaves the fleet", sides.presence_cause(name))
        instance = (app.manifest["metadata"].get("labels") or {}).get(INSTANCE_LABEL)
        if (name, instance) in addon.releases:
            return f"it is renamed to {addon.releases[name, instance].name}"
        refusal = self._membership(addon).refusal(sides.new.clusters[name])
        if refusal is None and (instance or addon.instances):
            what = f'instance "{instance}" is gone' if instance else "the add-on now has forEach"
            return _because(what, self._instances_cause(earlier, addon, name))
        if refusal is None:
            return ""
        cause = self._selection_cause(refusal, earlier, addon, name)
        if refusal.key == "exclude":
            return _because(f"{name} is now excluded by {refusal.rule}", cause)
        return _because(f"{name} no longer matches {refusal.rule}", cause)

    def _instances_cause(self, old: Addon | None, new: Addon, cluster: str) -> str:
        now = _for_each(new, new.context.clusters[cluster])
        if old is None or cluster not in old.context.clusters:
            return set_by(now)
        return between(_for_each(old, old.context.clusters[cluster]), now)

    def _selection_cause(self, refusal: Exclusion, old: Addon | None, new: Addon, name: str) -> str:
        labels = self._label_causes(refusal, name)
        if old is None:
            return labels or str(refusal.fragment.at)
        origins = (selecting(addon, refusal.key) for addon in (old, new))
        return joined([labels, between(*origins)]) or str(refusal.fragment.at)

    def _label_causes(self, refusal: Exclusion, name: str) -> str:
        sides = self._sides
        cluster = sides.new.clusters[name]
        secret = sides.comparison.transition.before.get(ObjectKey.of("Secret", cluster.secret_name))
        old = (secret["metadata"].get("labels") or {}) if secret else {}
        return joined(
            f"{_label_change(key, masked(cluster.labels.get(key)))}: "
            + sides.cluster_cause(name, ("labels", key))
            for key in refusal.labels
            if old.get(key) != cluster.labels.get(key)
        )

    def of_fields(
        self, fields: list[Field], was: Release | None, release: Release
    ) -> Iterator[Field]:
        sides = self._sides
        new = Explained(sides.new.addons[release.addon], release)
        old = Explained(sides.old.addons[was.addon], was) if was and sides.old else None
        layers = [(*e.addon.layers_for(e.cluster.name),) for e in (old, new) if e]
        read = [(side.files, side.manifest_patterns) for side in (was, release) if side]
        parameters = parameters_of(release.options.source)
        for field in fields:
            key = (field, *read, *layers)
            cause = self._known.get(key)
            if cause is None:
                cause = self._of_field(field.path, old, new)
                if cause == NOT_SET and field.action is not Action.DELETE:
                    cause = "appset-bridge gives it by default"
                if _is_common(field, new):
                    self._known[key] = cause
            yield field._replace(cause=cause + _overruling(field.path, parameters))

    def _of_field(self, path: Path, old: Explained | None, new: Explained) -> str:
        if path[0] == MANIFESTS:
            return of_object_field(path, old, new)
        if path[0] == MANIFESTS_CHART:
            return f"set at {self._sides.new.at.child(MANIFESTS_CHART)}"
        if path[-1] in (ADDON_LABEL, INSTANCE_LABEL):
            return "appset-bridge sets this label"
        if (place := in_values(path)) is not None and new.release.options.kind == "chart":
            if place[-1:] == (REVISION_ANNOTATION,):
                return "restartOnRotation follows its Secrets"
            return of_value(old, new, place) if old else set_by(new.value(place))
        below = _within(path)
        origins = [side.setting(*places_of(path, side.release)) for side in (old, new) if side]
        if not any(origins) and below[0] == "revisionHistoryLimit":
            return "the history must fit in etcd with these values"
        if not any(origins) and below == ("destination", "server"):
            origins = [side.setting(("destinationByName",)) for side in (old, new) if side]
            if old and old.release.options.by_name == new.release.options.by_name:
                origins = []
        if not any(origins) and below[0] in ("labels", "destination"):
            place = below if below[0] == "labels" else below[1:]
            return self._sides.cluster_cause(new.cluster.name, place)
        if old is None:
            return set_by(origins[0])
        was, now = origins
        if override_index(was) > override_index(now):
            return f"{was and was.at} no longer applies"
        if override_index(was) < override_index(now):
            return f"{now and now.at} now applies"
        return between(was, now) or f"{new.addon.fragment.at} gives another value"


def _overruling(path: Path, parameters: Mapping[Path, Value]) -> str:
    """What to add to the cause of a changed value that a parameter keeps from the chart."""
    place = (in_values(path) or ()) if parameters else ()
    for name in parameters:
        if place[: len(name)] == name:
            return f", with {NO_EFFECT}: the helm parameter {dotted(name)} overrules it"
    return ""


def _is_common(field: Field, side: Explained) -> bool:
    """Whether another cluster with the same change and layers would have the same cause."""
    if side.cluster.name in (field.after or ""):
        return False
    if field.path[0] == MANIFESTS:
        origin = side.in_object(str(field.path[1]), field.path[2:])
    elif (place := in_values(field.path)) is not None:
        origin = side.value(place)
    else:
        origin = side.setting(*places_of(field.path, side.release))
    return origin is not None and not reads_cluster(origin)


def reads_cluster(origin: Origin) -> bool:
    return any(read.name[0] in PER_RELEASE or reads_cluster(read) for read in origin.reads)


def places_of(path: Path, release: Release) -> list[Path]:
    below, kind = _within(path), release.options.kind
    if not below or below[0] == "sources" or (kind is None and path[1] in ("source", "sources")):
        is_values_repo = below[1:2] == (1,) and release.entry.values_repo
        return [("valuesRepo",)] if is_values_repo else [("sources",), ("valuesRepo",)]
    if kind and below[0] in _IN_SOURCE:
        short: list[Path] = [("version",)] if below[0] == "targetRevision" else []
        return [*short, (kind, _IN_SOURCE[str(below[0])])]
    if below[:2] == ("syncPolicy", "syncOptions"):
        return [("syncOptions",), below, below[:1]]
    if below[0] in ("syncPolicy", "ignoreDifferences", "info"):  # the last layer gives these whole
        return [below, below[:1]]
    found = (places for key, places in _SETTINGS.items() if below[: len(key)] == key)
    return next(found, [below, ("spec", *below)])


def _for_each(addon: Addon, cluster: FleetCluster) -> Origin | None:
    return of_for_each(addon, cluster, ()) if addon.instances else None


def override_index(origin: Origin | None) -> int:
    """The index of the override that gives a setting, or -1."""
    path = origin.at.path if origin and origin.at else ()
    return int(path[3]) if path[2:3] == ("overrides",) and len(path) > 3 else -1


def _label_change(key: str, value: str | None) -> str:
    return f"label {key} is removed" if value is None else f'label {key} is now "{value}"'


def _because(what: str, cause: str) -> str:
    return f"{what} ({cause})" if cause else what
