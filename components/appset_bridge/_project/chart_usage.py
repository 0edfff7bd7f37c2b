"""Which version of each chart a fleet uses where, and whether a newer one exists."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from appset_bridge._applications.application import sources_of
from appset_bridge._core.marks import Manifest, masked
from appset_bridge._core.repository_urls import COMMIT, OCI_SCHEME
from appset_bridge._engine.run import Rejected
from appset_bridge._engine.sources import gives_objects
from appset_bridge._engine.tag_prefix import TAG_PREFIX, is_range
from appset_bridge._engine.template.functions.semver import Version, satisfies
from appset_bridge._status.inventory import Predicted

# A repository with several charts puts a name before each tag's version: podinfo-6.9.2.
_TAG = re.compile(r"(.*?[-_/@]|)(v?\d+\.\d+(?:\.\d+)?(?:[-+].+)?|v\d+|\d{1,6})")
_EXACT = re.compile(r"v?\d+\.\d+\.\d+(?:[-+].+)?")


class Store(StrEnum):
    HELM = "helm"
    OCI = "oci"
    GIT = "git"


class Origin(NamedTuple):
    """Where a chart's versions are listed."""

    store: Store
    repo: str  # as the Application has it
    name: str  # of a chart in a Helm repository or a registry; else empty


class Usage(NamedTuple):
    addon: str
    chart: str  # its name, or its path in Git
    origin: Origin
    version: str
    tag_prefix: str  # what stands before the version in a Git repository's tags


def usages(predicted: Iterable[Predicted]) -> dict[Usage, list[str]]:
    """Each chart version that an add-on uses, with the clusters that use it."""
    found: dict[tuple[str, ...], set[str]] = {}
    for each in predicted:
        for source in filter(gives_objects, sources_of(each.app.manifest)):
            found.setdefault((each.addon, *_address(source)), set()).add(each.cluster)
    return {
        Usage(addon, name or path, Origin(_store(repo, name), repo, name), *tag): sorted(on)
        for (addon, repo, name, path, *tag), on in sorted(found.items())
    }


def _address(source: Manifest) -> list[str]:
    keys = ("repoURL", "chart", "path", "targetRevision", TAG_PREFIX)
    return [masked(source.get(key, "")) for key in keys]


def versions_for(usage: Usage, listed: Sequence[str]) -> Sequence[str]:
    """Those of a repository's versions that the source can mean, spelt as the source would."""
    prefix = usage.tag_prefix if usage.origin.store is Store.GIT else ""
    return [each.removeprefix(prefix) for each in listed if each.startswith(prefix)]


def _store(repo: str, chart: str) -> Store:
    if repo.startswith(OCI_SCHEME) or (chart and "://" not in repo):
        return Store.OCI
    return Store.HELM if chart else Store.GIT


def is_comparable(version: str) -> bool:
    """Whether this is a version or a range, and not a branch, a commit or a digest."""
    return not COMMIT.fullmatch(version) and (_parsed(version) is not None or is_range(version))


def newest(version: str, available: Sequence[str]) -> tuple[str | None, bool]:
    """The newest available version in the same format, and whether ``version`` is behind it.

    Pre-releases count only if ``version`` is one. A range is behind if it excludes the newest
    version.
    """
    prefix, current = _parsed(version) or ("", None)
    candidates = [
        (found[1], text)
        for text in available
        if (found := _parsed(text))
        and found[0] == prefix
        and (not found[1].prerelease or (current and current.prerelease))
        # Beside 1.2.3, a tag such as 20240101 or v2 is no release.
        and ("." in found[1].original or "." not in version)
    ]
    if not candidates:
        return None, False
    best, text = max(candidates, key=lambda each: (each[0].rank, each[1].count(".")))
    if current and (version in available or prefix or _EXACT.fullmatch(version)):
        return text, best.rank > current.rank
    return text, not satisfies(version, best.original)


def _parsed(tag: str) -> tuple[str, Version] | None:
    """Split a tag into its prefix and its version, or return None if it has no version."""
    for found in (re.fullmatch(r"()(v?\d.*)", tag), _TAG.fullmatch(tag)):
        if found and not set(found[1]) & set(" <>=|^~"):
            try:
                return found[1], Version(found[2])
            except Rejected:
                continue
    return None
