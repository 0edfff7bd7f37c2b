"""The Application source that deploys an add-on's `manifests` and `externalSecrets`.

Argo CD has no inline source, so the objects are passed as values to a chart that prints them.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence

from appset_bridge._core.marks import JsonText, Manifest, Value

# Stored format: the release name tells this source from the user's, and the chart reads the key.
RELEASE_NAME = "appset-bridge-manifests"
OBJECTS_KEY = "objects"


def as_main_source(chart: Manifest, objects: Mapping[str, Manifest]) -> tuple[Manifest, Value]:
    """The source and values that deploy the objects. ``chart`` locates `manifestsChart`."""
    return {**chart, "helm": {"releaseName": RELEASE_NAME}}, {OBJECTS_KEY: objects}


def manifests_source(chart: Manifest, objects: Mapping[str, Manifest]) -> Manifest:
    """An additional source that deploys the objects, with its values inline."""
    source, values = as_main_source(chart, objects)
    return source | {"helm": source["helm"] | {"values": JsonText(values, for_helm=True)}}


def is_manifests_source(source: Manifest) -> bool:
    return bool((source.get("helm") or {}).get("releaseName") == RELEASE_NAME)


def split_sources(sources: Sequence[Manifest]) -> tuple[list[Manifest], Manifest]:
    """The user's own sources, and the one that carries the manifests, which may be empty."""
    own = [source for source in sources if not is_manifests_source(source)]
    return own, next(filter(is_manifests_source, sources), {})


def objects_in(source: Manifest) -> dict[str, Manifest]:
    """The objects that a predicted or a live source carries, by KIND.GROUP/[NAMESPACE/]NAME."""
    if not is_manifests_source(source):
        return {}
    text: Value = source["helm"].get("values")
    try:
        values = text.value if isinstance(text, JsonText) else json.loads(text)
        return {key: item for key, item in values[OBJECTS_KEY].items() if isinstance(item, dict)}
    except (ValueError, LookupError, TypeError, AttributeError):  # someone edited it on the hub
        return {}
