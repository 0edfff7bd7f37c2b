"""The changes to an add-on's `manifests` and `externalSecrets`, object by object."""

from __future__ import annotations

from appset_bridge._applications.application import sources_of
from appset_bridge._core.copies import Secrets
from appset_bridge._core.marks import Manifest, to_json
from appset_bridge._fleet.explain import ABSENT, Explained, Path
from appset_bridge._fleet.kinds.manifests_source import objects_in, split_sources
from appset_bridge._fleet.kinds.pruning import is_pruned
from appset_bridge._fleet.kinds.sync_order import OPTIONS_ANNOTATION, WAVE_ANNOTATION
from appset_bridge._report.causes import between, set_by
from appset_bridge._report.diff import Differ
from appset_bridge._report.model import Action, Field

MANIFESTS = "manifests"  # the first step of an object's fields, before its key
MANIFESTS_CHART = "manifestsChart"

_ORDERING = ((WAVE_ANNOTATION,), (OPTIONS_ANNOTATION,))
_DEPLOYED = to_json("deployed")


def manifest_fields(old: Manifest, new: Manifest, differ: Differ, secrets: Secrets) -> list[Field]:
    """The changed fields of an add-on's inline objects.

    A removed object is a single field that says whether it is pruned.
    """
    sources = [split_sources(sources_of(side))[1] for side in (old, new)]
    if not any(sources):
        return []
    before, after = map(objects_in, sources)
    fields = [
        Field((MANIFESTS, key), Action.DELETE, _DEPLOYED, to_json(_fate(each, new)))
        for key, each in before.items()
        if key not in after
    ]
    sides = [{MANIFESTS: {key: before[key] for key in before if key in after}}, {MANIFESTS: after}]
    if all(sources):
        for side, source in zip(sides, sources, strict=True):
            side[MANIFESTS_CHART] = {key: source[key] for key in source if key != "helm"}
    return fields + differ.fields(sides[0], sides[1], secrets)


def _fate(manifest: Manifest, application: Manifest) -> str:
    return "pruned" if is_pruned(manifest, application) else "left on the cluster, not pruned"


def of_object_field(path: Path, old: Explained | None, new: Explained) -> str:
    """The cause of a field below ``MANIFESTS``."""
    key, below = str(path[1]), path[2:]
    now = new.in_object(key, below)
    if now and now.value is ABSENT and below[-1:] in _ORDERING:
        return "appset-bridge orders the sync of objects that stand beside a source"
    if old is None:
        return set_by(now)
    was = old.in_object(key, below)
    if was and now:
        return between(was, now) or f"{new.objects[key].at} gives another value"
    if now:
        return f"{new.objects[key].at} now gives it"
    return f"{old.objects[key].at} no longer gives it" if was else ""
