"""A source's `tagPrefix`, which Argo CD has from 3.5 on."""

from __future__ import annotations

from appset_bridge._core.marks import Manifest
from appset_bridge._core.problems import Location, Problem, warning
from appset_bridge._engine.run import Rejected
from appset_bridge._engine.template.functions.semver import Version, satisfies

TAG_PREFIX = "tagPrefix"
FIRST_VERSION = (3, 5)


def ignored_prefix(at: Location) -> Problem:
    fix = "upgrade Argo CD, or write the whole tag in targetRevision"
    return warning("surprise", at, "Argo CD ignores tagPrefix before 3.5", fix)


def with_prefix(revision: str, prefix: str) -> tuple[str, str]:
    """A Git revision as Argo CD reads it, and the prefix of the tags to search if it is a range.

    A version names the tag that has the prefix before it. A branch or a commit ignores the prefix.
    """
    if not prefix or not revision:
        return revision, ""
    try:
        return prefix + Version(revision).original, ""
    except Rejected:
        return revision, prefix if is_range(revision) else ""


def is_range(text: str) -> bool:
    try:
        satisfies(text, "1.0.0")
    except Rejected:
        return False
    return True


def has_tag_prefix(application: Manifest) -> bool:
    spec = application["spec"]
    return any(TAG_PREFIX in each for each in (spec.get("source", ()), *spec.get("sources", ())))


def without_tag_prefix(application: Manifest) -> Manifest:
    """The Application as an earlier Argo CD makes it."""

    def stripped(source: Manifest) -> Manifest:
        return {key: value for key, value in source.items() if key != TAG_PREFIX}

    spec = dict(application["spec"])
    if "source" in spec:
        spec["source"] = stripped(spec["source"])
    if "sources" in spec:
        spec["sources"] = [stripped(each) for each in spec["sources"]]
    return application | {"spec": spec}
