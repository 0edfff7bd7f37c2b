"""Why an add-on's Application comes, goes or changes."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from functools import cache

from appset_bridge._core.marks import masked
from appset_bridge._fleet.addons.addon import Addon
from appset_bridge._fleet.addons.membership import Membership, Refusal
from appset_bridge._fleet.addons.secrets import REVISION_ANNOTATION
from appset_bridge._fleet.explain import ABSENT, Explained, Origin, Path, trace
from appset_bridge._fleet.model import Release
from appset_bridge._report.causes import between, joined, of_value, set_by
from appset_bridge._report.model import Field
from appset_bridge._report.sides import Sides

# Where each field of an Application is written in an add-on, in each of its spellings.
_SETTINGS: dict[Path, list[Path]] = {
    ("targetRevision",): [("version",), ("chart", "version")],
    ("repoURL",): [("chart", "repo")],
    ("chart",): [("chart", "name"), ("chart", "repo")],
    ("path",): [("chart", "path")],
    ("helm", "releaseName"): [("releaseName",)],
    ("helm", "valueFiles"): [("valuesFiles",)],
    ("destination", "namespace"): [("namespace",)],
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
        if f"ApplicationSet/{addon.set_name}" not in before:
            if sides.old and addon.name in sides.old.addons:
                return f"its ApplicationSet is now {addon.set_name}"
            return f"add-on {addon.name} is new ({addon.fragment.at})"
        if name not in sides.comparison.transition.old.servers:
            return _because(f"cluster {name} is new", sides.presence_cause(name))
        if sides.old is None or addon.name not in sides.old.addons:
            return f"add-on {addon.name} selects {name} ({addon.fragment.at})"
        earlier, cluster = sides.old.addons[addon.name], sides.old.clusters.get(name)
        if name in earlier.releases:
            return f"it was named {earlier.releases[name].name}"
        refusal = cluster and self._membership(earlier).refusal(cluster)
        if not refusal:
            return f"add-on {addon.name} now selects {name}"
        cause = self._selection_cause(refusal, earlier, addon, name)
        if refusal.key == "exclude":
            return _because(f"{name} is no longer excluded", cause)
        if self._label_causes(refusal, name):
            return _because(f"{name} now matches {refusal.rule}", cause)
        return _because(f"{name} need no longer match {refusal.rule}", cause)

    def of_deletion(self, set_name: str | None, name: str | None, was: Release | None) -> str:
        """Empty if the Application is no add-on's, or there is nothing to add."""
        sides = self._sides
        earlier = sides.old.addons[was.addon] if was and sides.old else None
        addon = self._by_set.get(set_name or "")
        if earlier and earlier.name not in sides.new.addons:
            return f"add-on {earlier.name} is removed ({earlier.fragment.at})"
        if name is None or addon is None:
            return ""
        if name not in sides.new.clusters:
            return _because(f"cluster {name} leaves the fleet", sides.presence_cause(name))
        if name in addon.releases:
            return f"it is renamed to {addon.releases[name].name}"
        refusal = self._membership(addon).refusal(sides.new.clusters[name])
        if refusal is None:
            return ""
        cause = self._selection_cause(refusal, earlier, addon, name)
        if refusal.key == "exclude":
            return _because(f"{name} is now excluded by {refusal.rule}", cause)
        return _because(f"{name} no longer matches {refusal.rule}", cause)

    def _selection_cause(self, refusal: Refusal, old: Addon | None, new: Addon, name: str) -> str:
        labels = self._label_causes(refusal, name)
        if old is None:
            return labels or str(refusal.fragment.at)
        origins = (_selecting(addon, refusal.key) for addon in (old, new))
        return joined([labels, between(*origins)]) or str(refusal.fragment.at)

    def _label_causes(self, refusal: Refusal, name: str) -> str:
        sides = self._sides
        cluster = sides.new.clusters[name]
        secret = sides.comparison.transition.before.get(f"Secret/{cluster.secret_name}")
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
        new = Explained(sides.new.addons[release.addon], release.cluster)
        old = Explained(sides.old.addons[was.addon], was.cluster) if was and sides.old else None
        layers = [(*e.addon.layers_for(e.cluster.name),) for e in (old, new) if e]
        for field in fields:
            key = (field, release.files, was and was.files, *layers)
            cause = self._known.get(key)
            if cause is None:
                cause = self._of_field(field.path, old, new)
                if _is_common(field, new):
                    self._known[key] = cause
            yield field._replace(cause=cause)

    def _of_field(self, path: Path, old: Explained | None, new: Explained) -> str:
        if (place := in_values(path)) is not None:
            if place[-1:] == (REVISION_ANNOTATION,):
                return "restartOnRotation follows its Secrets"
            return of_value(old, new, place) if old else set_by(new.value(place))
        below = _within(path)
        origins = [side.setting(*_places(path)) for side in (old, new) if side]
        if not any(origins) and below[0] in ("labels", "destination"):
            place = below if below[0] == "labels" else below[1:]
            return self._sides.cluster_cause(new.cluster.name, place)
        if old is None:
            return set_by(origins[0])
        was, now = origins
        if _override(was) > _override(now):
            return f"{was and was.at} no longer applies"
        if _override(was) < _override(now):
            return f"{now and now.at} now applies"
        return between(was, now) or f"{new.addon.fragment.at} gives another value"


def _is_common(field: Field, side: Explained) -> bool:
    """Whether another cluster with the same change and layers would have the same cause."""
    if side.cluster.name in (field.after or ""):
        return False
    place = in_values(field.path)
    origin = side.setting(*_places(field.path)) if place is None else side.value(place)
    return origin is not None and not _reads_cluster(origin)


def _reads_cluster(origin: Origin) -> bool:
    return any(read.name[0] == "cluster" or _reads_cluster(read) for read in origin.reads)


def _places(path: Path) -> list[Path]:
    below = _within(path)
    if below[0] == "sources":
        return [("valuesRepo",)]
    if below[0] in ("syncPolicy", "ignoreDifferences"):  # the last layer gives these whole
        return [below, below[:1]]
    return next((p for key, p in _SETTINGS.items() if below[: len(key)] == key), [below])


def _override(origin: Origin | None) -> int:
    """The index of the override that gives a setting, or -1."""
    path = origin.at.path if origin and origin.at else ()
    return int(path[3]) if path[2:3] == ("overrides",) and len(path) > 3 else -1


def _selecting(addon: Addon, key: str) -> Origin | None:
    fragments = (addon.fragment, addon.context.defaults)
    fragment = next((each for each in fragments if each and key in each.data), None)
    return trace((key,), ABSENT, fragment, (key,), addon.scope) if fragment else None


def _label_change(key: str, value: str | None) -> str:
    return f"label {key} is removed" if value is None else f'label {key} is now "{value}"'


def _because(what: str, cause: str) -> str:
    return f"{what} ({cause})" if cause else what
