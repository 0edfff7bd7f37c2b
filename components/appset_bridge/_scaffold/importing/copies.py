"""Copies of the ApplicationSets that something else deploys, for `externalApplicationSets`."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable

from appset_bridge._core import names
from appset_bridge._core.copies import Secrets
from appset_bridge._core.marks import SENSITIVE_TEXT, Manifest, Value, map_leaves
from appset_bridge._core.url_logins import logins_in
from appset_bridge._core.yaml_write import write_yaml
from appset_bridge._fleet.entries.addon_set import addon_of

COPY_FILES = "external/*.yaml"
COPY_NOTE = (
    "# A copy from the hub, for prediction only. `appset-bridge import --refresh` renews it.\n"
)


def file_stem(name: str) -> str:
    return name if len(name) <= 200 else f"{name[:190]}-{names.short_hash(name)}"


def copies_of(objects: Iterable[Manifest], folder: str, credentials: Secrets) -> dict[str, str]:
    """The text of each copy by its path. The sets of another fleet's add-ons are left out."""

    def without_credential(leaf: Value) -> Value:
        if not isinstance(leaf, str):
            return leaf
        is_exposed = logins_in(leaf) or credentials.found_in(leaf)
        return SENSITIVE_TEXT if is_exposed else leaf

    files = {}
    for live in objects:
        metadata = live["metadata"]
        if live["kind"] != "ApplicationSet" or addon_of(live) or metadata.get("deletionTimestamp"):
            continue
        copy = {
            "apiVersion": live["apiVersion"],
            "kind": live["kind"],
            "metadata": {"name": metadata["name"]},
            "spec": map_leaves(live.get("spec") or {}, without_credential),
        }
        path = posixpath.join(folder, COPY_FILES.replace("*", file_stem(metadata["name"])))
        files[path] = COPY_NOTE + write_yaml(copy)
    return files
