"""The source that carries an add-on's `manifests` and `externalSecrets`.

Argo CD has no inline source, so the objects travel as the values of a chart that prints them.
"""

from __future__ import annotations

import json
from collections.abc import Mapping

from appset_bridge._core.marks import JsonText, Manifest, Value

# Stored format: the release name tells this source from the user's, and the chart reads the key.
RELEASE_NAME = "appset-bridge-manifests"
OBJECTS_KEY = "objects"


def manifests_source(chart: Manifest, objects: Mapping[str, Manifest]) -> Manifest:
    """``chart`` is the source of `manifestsChart`, without Helm's settings."""
    values = JsonText({OBJECTS_KEY: objects})
    return {**chart, "helm": {"releaseName": RELEASE_NAME, "values": values}}


def is_manifests_source(source: Manifest) -> bool:
    return bool((source.get("helm") or {}).get("releaseName") == RELEASE_NAME)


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
