"""Run the rules on what a fleet shows without rendering: settings, `manifests` and `secrets:`."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Iterator, Mapping

from appset_bridge._applications.application import App
from appset_bridge._core.marks import Manifest, masked, to_json
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.entries.entry import Entry
from appset_bridge._fleet.kinds.manifests_source import is_manifests_source
from appset_bridge._guard.objects.model import Contents, Finding, Objects
from appset_bridge._guard.objects.review import Placed, Review
from appset_bridge._plan.comparison import Comparison
from appset_bridge._plan.dropped_objects import inline_objects
from appset_bridge._plan.prediction import Outcome

_VERSION_LABEL = "argocd.argoproj.io/kubernetes-version"
_SETTINGS = ("syncPolicy", "ignoreDifferences")


def minor_of(version: object) -> int | None:
    found = re.match(r"v?1\.([0-9]+)", version) if isinstance(version, str) else None
    return int(found[1]) if found else None


def kube_minors(bundle: Bundle) -> dict[str | None, int | None]:
    return {
        name: minor_of(each.scope.get("kubeVersion", each.labels.get(_VERSION_LABEL)))
        for name, each in bundle.clusters.items()
    }


def secrets_by_cluster(keys: Iterable[str]) -> dict[str | None, set[tuple[str, str]]]:
    """Group CLUSTER/NAMESPACE/NAME by the cluster."""
    found: dict[str | None, set[tuple[str, str]]] = {}
    for key in keys:
        cluster, namespace, name = key.rsplit("/", 2)
        found.setdefault(cluster, set()).add((namespace, name))
    return found


class InlineContents:
    """Gives one ``Contents`` for all Applications that agree, without building most manifests."""

    def __init__(self) -> None:
        self._by_parts: dict[Hashable, Contents] = {}
        self._by_text: dict[Hashable, Contents] = {}

    def of(self, app: App, kube_minor: int | None) -> Contents:
        if (entry := app.entry) is None:
            return self._built(app.manifest, kube_minor)
        # Entries share what no cluster changes.
        values = entry.values if is_manifests_source(entry.source) else None
        parts = (id(entry.settings), id(values), *map(id, entry.further_sources))
        key = parts, entry.namespace, kube_minor
        if key not in self._by_parts:
            self._by_parts[key] = self._built(app.manifest, kube_minor)
        return self._by_parts[key]

    def _built(self, application: Manifest, kube_minor: int | None) -> Contents:
        given, inline = application.get("spec") or {}, masked(inline_objects(application))
        spec = masked({name: given[name] for name in _SETTINGS if name in given})
        namespace = masked((given.get("destination") or {}).get("namespace")) or "default"
        key = to_json([inline, spec, namespace]), kube_minor
        if key not in self._by_text:
            objects: Objects = {}
            for address, manifest in inline.items():
                kind_and_group, _, name = address.partition("/")
                kind, _, group = kind_and_group.partition(".")
                objects[group, kind, name] = manifest
            self._by_text[key] = Contents(objects, spec, namespace, kube_minor, frozenset(objects))
        return self._by_text[key]


def findings_of_change(comparison: Comparison) -> Iterator[tuple[App, Finding]]:
    bundle, deployed = comparison.bundle, comparison.deployed
    earlier = {
        each.name: None if each.removal and not each.removal.objects else each.before
        for each in comparison.changes
        if each.after
    }
    recorded = deployed.record.secrets if deployed.record else ()
    return _findings(bundle, comparison.forecast.outcomes, deployed.bundle, earlier, recorded)


def findings_of_fleet(
    bundle: Bundle, outcomes: Mapping[str, Outcome]
) -> Iterator[tuple[App, Finding]]:
    """The findings on a fleet in which everything is new."""
    names = (name for each in outcomes.values() for name in each.apps)
    return _findings(bundle, outcomes, None, dict.fromkeys(names), ())


def _findings(
    bundle: Bundle,
    outcomes: Mapping[str, Outcome],
    old_bundle: Bundle | None,
    earlier: Mapping[str, App | None],
    recorded_secrets: Iterable[str],
) -> Iterator[tuple[App, Finding]]:
    """``earlier`` has the old form of each Application that changes, if it keeps its objects."""
    minors, contents, review = kube_minors(bundle), InlineContents(), Review()
    old_minors = minors | kube_minors(old_bundle) if old_bundle else minors
    secrets = secrets_by_cluster([*bundle.destination_secrets, *bundle.held_secrets])
    old_secrets = secrets_by_cluster(recorded_secrets)
    altered = {name for name in minors if minors[name] != old_minors[name]}
    altered |= {name for name in secrets if secrets[name] != old_secrets.get(name)}
    if not (earlier or altered):
        return
    carriers: dict[str | None, list[App]] = {}  # those with inline objects, by cluster
    for set_name, outcome in outcomes.items():
        if ObjectKey.of("ApplicationSet", set_name) not in bundle.objects:
            continue
        by_settings: dict[int, list[Finding]] = {}
        for name, app in outcome.apps.items():
            entry = app.entry
            if entry and _has_inline_objects(entry):
                carriers.setdefault(entry.cluster, []).append(app)
            elif name in earlier:  # only its settings are judged, which most entries share
                key = id(entry.settings if entry else app)
                if key not in by_settings:
                    by_settings[key] = review.of_application(None, contents.of(app, None))
                for finding in by_settings[key]:
                    yield app, finding
    for cluster, apps in carriers.items():
        if cluster not in altered and not any(app.name in earlier for app in apps):
            continue
        placed = []
        for app in apps:
            old = earlier.get(app.name, app)
            before = contents.of(old, old_minors.get(cluster)) if old else None
            placed.append(Placed(app, before, contents.of(app, minors.get(cluster))))
        yield from review.of_applications(placed)
        sides = (side.get(cluster, ()) for side in (old_secrets, secrets))
        yield from review.of_cluster(placed, *sides)


def _has_inline_objects(entry: Entry) -> bool:
    return is_manifests_source(entry.source) or any(map(is_manifests_source, entry.further_sources))
