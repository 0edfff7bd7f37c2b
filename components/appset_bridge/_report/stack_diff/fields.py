"""An add-on's Applications as data under the fleet file's keys, and the origin of each field."""

from __future__ import annotations

from collections.abc import Sequence

from appset_bridge._core.marks import Manifest, Value
from appset_bridge._core.problems import Problems
from appset_bridge._fleet.addons.addon import Addon
from appset_bridge._fleet.addons.manifests import KEYS as MANIFEST_KEYS
from appset_bridge._fleet.evaluation import evaluated
from appset_bridge._fleet.explain import Explained, Origin, Path
from appset_bridge._fleet.kinds.manifests_source import objects_in, split_sources
from appset_bridge._fleet.model import Options, Release

_IN_SOURCE = {"repoURL": "repo", "chart": "name", "targetRevision": "version"}
_DELIVERY = ("dependsOn", "rollout", "promotion")


def fields_of(addon: Addon, releases: Sequence[Release]) -> list[Manifest]:
    """One map for each release. What the releases share is the same object in all of them."""
    options = {id(release.options): release.options for release in releases}
    delivery = _delivery(addon, releases[0])
    settings = {key: _settings(each) | delivery for key, each in options.items()}
    has_objects = any(key in layer.templates for layer in addon.layers for key in MANIFEST_KEYS)
    found = []
    for release in releases:
        fields = settings[id(release.options)] | {"values": release.values}
        if release.secrets:
            fields["secrets"] = {secret.name: secret.data for secret in release.secrets}
        if has_objects:
            fields["manifests"] = objects_in(split_sources(release.entry.sources)[1])
        found.append(fields)
    return found


def _settings(options: Options) -> Manifest:
    fields = {
        "namespace": options.namespace,
        "destinationNamespace": options.in_destination,
        "destinationByName": options.by_name,
        "project": options.project,
        "applicationName": options.application,
        "labels": options.labels,
        "annotations": options.annotations,
        "valuesRepo": options.values_repo,
        "restartOnRotation": list(options.restart_paths),
        "preserveResourcesOnDeletion": options.preserve,
        "sources": list(options.further_sources),
        **options.settings,
    }
    if options.source and options.kind:
        source = {_IN_SOURCE.get(key, key): value for key, value in options.source.items()}
        helm, own = dict(source.pop("helm", {})), source.pop(options.kind, {})
        fields |= {"releaseName": helm.pop("releaseName", None), "helm": helm}
        fields[options.kind] = own | source
    elif options.source:
        fields["sources"] = [options.source, *options.further_sources]
    return {key: value for key, value in fields.items() if value is not None}


def _delivery(addon: Addon, release: Release) -> Manifest:
    """The keys that hold for the whole add-on, as they are for one of its clusters."""
    scope, found = addon.scope_on(release.cluster, release.instance), dict[str, Value]()
    for fragment in filter(None, (addon.context.defaults, addon.fragment)):
        for key in (key for key in _DELIVERY if fragment.data.get(key) is not None):
            value, earlier = evaluated(fragment.child(key), scope, Problems()), found.get(key)
            merges = isinstance(value, dict) and isinstance(earlier, dict)
            found[key] = earlier | value if merges else value
    return found


def origin_of(explained: Explained, path: Path) -> Origin | None:
    key, below = path[0], path[1:]
    if key == "values":
        return explained.value(below)
    if key == "manifests":
        return explained.in_object(str(below[0]), below[1:]) if below else None
    places = [path, ("spec", *path)]
    if key == explained.release.options.kind and below == ("version",):
        places.insert(0, below)
    elif key == "secrets" and len(below) == 2:
        places += [(key, below[0], form, below[1]) for form in ("stringData", "data")]
    elif path[:2] == ("syncPolicy", "syncOptions"):
        places.insert(0, ("syncOptions",))
    return explained.setting(*places) or explained.setting(path[:1])
