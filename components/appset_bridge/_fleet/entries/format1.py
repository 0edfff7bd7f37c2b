"""Read add-ons whose entries an earlier version stored on the cluster Secrets.

Format 2 did that for an add-on that outgrew its set, and format 1 for all, with incomplete text.
In that format the cluster's Secret gives the name, the server and the labels, and the set's
template gives the settings that all clusters share. An inlineSensitive add-on has its texts in a
matrix generator.
"""

from __future__ import annotations

import re

from appset_bridge._core import names
from appset_bridge._core.marks import Manifest, Value, map_leaves
from appset_bridge._fleet.entries.entry import copied_labels

# On a set of format 2: the Applications that no run had seen ready, as JSON. ["*"] is all.
UNCONFIRMED_ANNOTATION = "appset-bridge/unconfirmed"

_QUOTED_BRACES = re.compile(r'\{\{ "(\{+)" \}\}')


def addon_of(manifest: Manifest) -> str | None:
    try:
        spec = manifest["spec"]
        if names.FLEET_LABEL not in spec["template"]["metadata"]["labels"]:
            return None
        [generator] = spec["generators"]
        if "matrix" in generator:
            generator = generator["matrix"]["generators"][-1]
        keys = generator["clusters"]["selector"]["matchLabels"] if spec["templatePatch"] else ()
        [key] = (key for key in keys if key.startswith(names.ADDON_PREFIX))
    except (LookupError, TypeError, ValueError):
        return None
    return str(key.removeprefix(names.ADDON_PREFIX))


def is_inline(manifest: Manifest) -> bool:
    return addon_of(manifest) is not None and "matrix" in manifest["spec"]["generators"][0]


def text_of(spec: Manifest, secret: Manifest, key: str) -> str | None:
    """The text of the entry for a cluster."""
    metadata, [generator] = secret["metadata"], spec["generators"]
    if "matrix" not in generator:
        return metadata["annotations"].get(key) or None
    rows = generator["matrix"]["generators"][0]["list"]["elements"]
    label = metadata["labels"].get(names.CLUSTER_NAME_LABEL)
    return next((row["entry"] for row in rows if row["cluster"] == label), None)


def given_by(spec: Manifest, secret: Manifest) -> Manifest:
    """The fields of an entry that come from the set's template and the cluster's Secret."""
    metadata, settings = spec["template"]["metadata"], spec["template"]["spec"]
    shared = {key: settings[key] for key in ("syncPolicy", "ignoreDifferences") if key in settings}
    return {
        "cluster": secret["stringData"]["name"],
        "server": secret["stringData"]["server"].rstrip("/"),
        "labels": copied_labels(secret["metadata"]["labels"]) | metadata["labels"],
        **map_leaves({"annotations": metadata.get("annotations") or {}, **shared}, _unquoted),
    }


def _unquoted(leaf: Value) -> Value:
    return _QUOTED_BRACES.sub(r"\1", leaf) if isinstance(leaf, str) else leaf
