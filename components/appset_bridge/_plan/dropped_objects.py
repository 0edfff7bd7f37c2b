"""What an add-on's Application stops deploying while the Application itself stays."""

from __future__ import annotations

import posixpath
from collections import Counter

from appset_bridge._applications.application import is_unknown, sources_of
from appset_bridge._core import names
from appset_bridge._core.marks import Manifest, masked
from appset_bridge._fleet.kinds.manifests_source import objects_in, split_sources
from appset_bridge._fleet.kinds.pruning import is_pruned

_RENAMING_OPTIONS = ("namePrefix", "nameSuffix", "namespace")


def pruned_objects(old: Manifest, new: Manifest) -> list[str]:
    """The removed `manifests` and `externalSecrets` objects that Argo CD would prune.

    Each is KIND/NAME, with its namespace before the name if that is not the Application's.
    """
    before, after = (objects_in(split_sources(sources_of(side))[1]) for side in (old, new))
    pruned = (key for key, each in before.items() if key not in after and is_pruned(each, new))
    return [f"{masked(before[key].get('kind'))}/{key.partition('/')[2]}" for key in pruned]


def swapped_sources(old: Manifest, new: Manifest) -> tuple[list[str], list[str]]:
    """Describe the sources that are removed and those that are added.

    An added source may hold an unknown value. A chart that is replaced by another chart is not
    listed, because ``Identity`` detects that.
    """
    if names.FLEET_LABEL not in (old["metadata"].get("labels") or {}):
        return [], []
    before, after = (_deploying(side) for side in (old, new))
    if any(map(_is_chart, before)) and any(map(_is_chart, after)):
        before, after = ([s for s in side if not _is_chart(s)] for side in (before, after))
    was, now = (Counter(map(_described, side)) for side in (before, after))
    return [each for each in was - now if not is_unknown(each)], list(now - was)


def _deploying(application: Manifest) -> list[Manifest]:
    """The sources that deploy objects, without those that only provide values files."""
    own, _ = split_sources(sources_of(application))
    return [source for source in own if "chart" in source or "path" in source]


def _is_chart(source: Manifest) -> bool:
    return "chart" in source or "helm" in source


def _described(source: Manifest) -> str:
    """Describe a source in words that do not depend on its repository or parent directory."""
    if "chart" in source:
        return f'the chart "{masked(source["chart"])}"'
    name = posixpath.basename(posixpath.normpath(masked(source["path"])))
    if name in ("", "."):
        name = posixpath.basename(masked(source["repoURL"]).rstrip("/")).removesuffix(".git")
    options = source.get("kustomize") or {}
    renames = [f'{key} "{masked(options[key])}"' for key in _RENAMING_OPTIONS if key in options]
    text = f'the directory "{name}"'
    return f"{text} with {' and '.join(renames)}" if renames else text
