"""The sources that an Application stops deploying, in whole or in part, while it stays."""

from __future__ import annotations

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from fnmatch import fnmatchcase

from appset_bridge._applications.application import is_unknown, sources_of
from appset_bridge._core import names
from appset_bridge._core.marks import Manifest, Value, masked
from appset_bridge._fleet.kinds.manifests_source import split_sources
from appset_bridge._fleet.kinds.pruning import prunes

_RENAMING_OPTIONS = ("namePrefix", "nameSuffix", "namespace")
_VERSION = re.compile(r"\bv?\d+(\.\d+)+\b|(?<![^/])v\d+(?![^/])")


def has_same_sources(old: Manifest, new: Manifest) -> bool:
    """Whether at most versions and Helm's values differ, as they do in most changes."""
    before, after = (map(_without_version, sources_of(side)) for side in (old, new))
    return list(before) == list(after)


def _without_version(source: Manifest) -> Manifest:
    helm = source.get("helm")
    kept = {**helm, "values": None} if isinstance(helm, dict) else helm
    return {**source, "targetRevision": None, "helm": kept}


def swapped_sources(old: Manifest, new: Manifest) -> tuple[list[str], list[str]]:
    """Describe the sources that are removed and those that are added.

    An added source may hold an unknown value. A chart that is replaced by another chart is not
    listed, because ``Identity`` detects that. What is not an add-on counts only if it prunes.
    """
    if names.FLEET_LABEL not in (old["metadata"].get("labels") or {}) and not prunes(new["spec"]):
        return [], []
    before, after = (_deploying(side) for side in (old, new))
    if any(map(_is_chart, before)) and any(map(_is_chart, after)):
        before, after = ([s for s in side if not _is_chart(s)] for side in (before, after))
    dropped, added = (
        list(map(_described, _without(*s))) for s in ((before, after), (after, before))
    )
    return [each for each in dropped if not is_unknown(each)], added


def narrowed_source(old: Manifest, new: Manifest) -> str | None:
    """Why a source that keeps its name would no longer deploy all that it did, if that is so."""
    after = _deploying(new)
    is_pruning = prunes(new["spec"])
    for source in _deploying(old):
        if not (is_pruning or _is_chart(source)):
            continue
        reasons = [
            next(_losses(source, other, new, is_pruning), None)
            for other in after
            if len(after) == 1 or _unversioned(_name(other)) == _unversioned(_name(source))
        ]
        if reasons and all(reasons) and not any(map(is_unknown, reasons)):
            return reasons[0]
    return None


def has_chart(application: Manifest) -> bool:
    return any(map(_is_chart, _deploying(application)))


def _losses(old: Manifest, new: Manifest, application: Manifest, is_pruning: bool) -> Iterator[str]:
    destination = (application["spec"].get("destination") or {}).get("namespace")
    was, now = (_option(side, "helm", "namespace") for side in (old, new))
    if was != now and (was or destination) != (now or destination):
        was, now = (masked(each or destination or "") for each in (was, now))
        yield f'its release moves from the namespace "{was}" to "{now}"'
    if not is_pruning:  # the objects stay
        return
    if "path" in old and "path" in new and not _is_moved(masked(old["path"]), masked(new["path"])):
        yield f'its path changes from "{masked(old["path"])}" to "{masked(new["path"])}"'
    if _option(old, "directory", "recurse") and not _option(new, "directory", "recurse"):
        yield "it no longer deploys the subdirectories"
    was, now = (_globs(_option(side, "directory", "include")) or ["*"] for side in (old, new))
    if not _covers(now, was):
        yield f'it now includes only "{_option(new, "directory", "include")}"'
    was, now = (_globs(_option(side, "directory", "exclude")) for side in (old, new))
    if not _covers(was, now):
        yield f'it now excludes "{_option(new, "directory", "exclude")}"'
    was, now = (_option(side, "kustomize", "components") or [] for side in (old, new))
    if not is_unknown(str([was, now])):
        for component in was:
            if not any(_is_moved(component, each) for each in now):
                yield f'it no longer deploys the component "{component}"'


def _option(source: Manifest, tool: str, key: str) -> Value:
    """One of a tool's options. It is a placeholder if it is unknown, or if they all are."""
    options = source.get(tool)
    return masked(options.get(key) if isinstance(options, dict) else options)


def _is_moved(old: str, new: str) -> bool:
    """Whether two paths differ only in a version, or in parent directories that one lacks."""
    was, now = (_unversioned(posixpath.normpath(each)).split("/")[::-1] for each in (old, new))
    if "." in (*was, *now):  # the repository's name stands for it, and has been compared
        return True
    return all(a == b for a, b in zip(was, now, strict=False))


def _globs(text: str | None) -> list[str]:
    """The alternatives of a glob such as `{a.yaml,b/*}`, without the versions in them."""
    found = re.fullmatch(r"(.*)\{([^{}]*)\}(.*)", text or "")
    if not found:
        return [_unversioned(text)] if text else []
    return [each for part in found[2].split(",") for each in _globs(found[1] + part + found[3])]


def _covers(wide: list[str], narrow: list[str]) -> bool:
    return all(any(each == glob or fnmatchcase(each, glob) for glob in wide) for each in narrow)


def _unversioned(text: str) -> str:
    return _VERSION.sub("VERSION", text)


def _without(sources: list[Manifest], others: list[Manifest]) -> Iterator[Manifest]:
    """The sources that have no counterpart among the others."""

    def key(source: Manifest) -> tuple[str, str]:
        return _unversioned(_name(source)), _renames(source)

    left = Counter(map(key, others))
    for source in sources:
        left[key(source)] -= 1
        if left[key(source)] < 0:
            yield source


def _deploying(application: Manifest) -> list[Manifest]:
    """The sources that deploy objects, without those that only provide values files."""
    own, _ = split_sources(sources_of(application))
    return [source for source in own if "chart" in source or "path" in source]


def _is_chart(source: Manifest) -> bool:
    return "chart" in source or "helm" in source


def _name(source: Manifest) -> str:
    """A source's name, which does not depend on its repository or parent directory."""
    if "chart" in source:
        return str(masked(source["chart"]))
    name: str = posixpath.basename(posixpath.normpath(masked(source["path"])))
    if name in ("", "."):
        name = posixpath.basename(masked(source["repoURL"]).rstrip("/")).removesuffix(".git")
    return name


def _renames(source: Manifest) -> str:
    options = source.get("kustomize") or {}
    renames = [f'{key} "{masked(options[key])}"' for key in _RENAMING_OPTIONS if key in options]
    return f" with {' and '.join(renames)}" if renames else ""


def _described(source: Manifest) -> str:
    kind = "chart" if "chart" in source else "directory"
    return f'the {kind} "{_name(source)}"{_renames(source)}'
