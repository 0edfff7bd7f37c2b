"""An add-on's `chart`, `kustomize`, `directory` and `sources`, in Argo CD's own fields."""

from __future__ import annotations

from collections.abc import Mapping

from appset_bridge._argocd.application import Source
from appset_bridge._argocd.omit_empty import omit_empty
from appset_bridge._core.marks import Manifest, Value
from appset_bridge._core.problems import BadInput, Location, Problem
from appset_bridge._core.repository_urls import OCI_SCHEME, registry_path

KINDS = ("chart", "kustomize", "directory")

_PLACE = {"repo": "repoURL", "name": "chart", "path": "path", "version": "targetRevision"}


def chart_source(given: Mapping[str, Value], at: Location) -> Manifest:
    """The source fields that locate a chart, without Helm's settings."""
    chart = dict(given)
    repo = chart.get("repo")
    if isinstance(repo, str) and repo.startswith(OCI_SCHEME) and "path" not in chart:
        # Argo CD knows a registry that holds charts by its having no scheme.
        chart["repo"] = registry_path(repo)
        if "name" not in chart and "/" in chart["repo"]:
            chart["repo"], chart["name"] = chart["repo"].rsplit("/", 1)
    fix = "write chart: {repo: URL, name: NAME, version: VERSION}, with path for name in Git"
    needed = ("repo", "path" if "path" in chart else "name", "version")
    if missing := [key for key in needed if key not in chart]:
        raise BadInput(Problem("missing-key", at, f"the chart has no {' or '.join(missing)}", fix))
    if "name" in chart and "path" in chart:
        raise BadInput(Problem("conflict", at, "the chart has both a name and a path", fix))
    return {theirs: chart[key] for key, theirs in _PLACE.items() if key in chart}


def directory_source(kind: str, given: Mapping[str, Value], at: Location) -> Manifest:
    """The source of a `kustomize` or `directory` add-on, as ``kind`` says.

    If it has no options, Argo CD detects the tool from the files in the directory.
    """
    place = ("repo", "path", "version")
    if missing := [key for key in place if key not in given]:
        fix = f"write {kind}: {{repo: URL, path: DIRECTORY, version: REVISION}}"
        raise BadInput(Problem("missing-key", at, f"this has no {' or '.join(missing)}", fix))
    options = {key: value for key, value in given.items() if key not in place}
    if "kustomizeVersion" in options:
        options["version"] = options.pop("kustomizeVersion")
    return as_argocd_writes({_PLACE[key]: given[key] for key in place} | {kind: options})


def as_argocd_writes(source: Manifest) -> Manifest:
    """A source without its empty fields. An empty tool would change how Argo CD reads it."""
    fields: Manifest = omit_empty(Source, source)
    return {key: value for key, value in fields.items() if value != {} or key == "plugin"}
