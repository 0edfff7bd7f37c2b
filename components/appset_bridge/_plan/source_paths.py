"""Check the directories that add-ons name, in repositories that have a local checkout."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from typing import TYPE_CHECKING

from appset_bridge._core.problems import Location, Problem, warning
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.explain import Explained
from appset_bridge._fleet.model import Release

if TYPE_CHECKING:
    from appset_bridge._engine.world import Checkout, Git

_KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "Kustomization")
_NEEDED = {"chart": ("Chart.yaml",), "kustomize": _KUSTOMIZATIONS, "directory": ()}


def path_problems(bundle: Bundle, git: Git) -> Iterator[Problem]:
    """Report source directories that are missing or hold the wrong kind of source.

    Argo CD accepts such an Application, and then never syncs it.
    """
    first_users: dict[tuple[object, ...], Release] = {}
    for release in bundle.releases():
        if release.options.kind and "path" in (source := release.entry.source):
            place = (source["repoURL"], source["targetRevision"], source["path"])
            first_users.setdefault((release.addon, release.options.kind, *place), release)
    for release in first_users.values():
        addon, kind = bundle.addons[release.addon], str(release.options.kind)
        if found := _checkout_of(release.entry.source, git):
            origin = Explained(addon, release).setting((kind, "path"))
            yield from _problems(kind, *found, (origin and origin.at) or addon.fragment.at)
    chart = next((addon.context.manifests_chart for addon in bundle.addons.values()), None)
    if chart and (found := _checkout_of(chart, git)):
        yield from _problems("chart", *found, bundle.at.child("manifestsChart", "path"))


def _checkout_of(source: dict[str, object], git: Git) -> tuple[Checkout, str] | None:
    url, revision, path = map(source.get, ("repoURL", "targetRevision", "path"))
    if isinstance(url, str) and isinstance(revision, str) and isinstance(path, str):
        checkout = git(url, revision)
        return (checkout, posixpath.normpath(path)) if checkout else None
    return None


def _problems(kind: str, checkout: Checkout, path: str, at: Location) -> Iterator[Problem]:
    prefix = "" if path == "." else f"{path}/"
    inside = {name.removeprefix(prefix) for name in checkout.files() if name.startswith(prefix)}
    if not inside:
        # A link or a submodule is listed as a file, and what lies behind it is not.
        if not any(prefix.startswith(f"{name}/") for name in checkout.files()):
            cause = f'the local copy of the repository has no directory "{path}" at that revision'
            fix = "correct the path or the version, or fetch the repository if it is out of date"
            yield warning("missing-path", at, cause, fix)
    elif _NEEDED[kind] and inside.isdisjoint(_NEEDED[kind]):
        actual = next((key for key, names in _NEEDED.items() if inside & {*names}), "directory")
        cause = f'the directory "{path}" has no {_NEEDED[kind][0]}'
        fix = f"correct the path; or, for what that directory holds, write {actual}: here"
        if kind == "chart":
            yield Problem("not-a-chart", at, cause, fix)
        else:
            yield Problem("not-a-kustomization", at, cause, fix)
