"""The models of what an add-on deploys: a chart, a Kustomize base, a directory or more sources."""

from __future__ import annotations

from typing import Annotated, TypeAlias

from pydantic import AfterValidator, Field, model_validator
from pydantic.alias_generators import to_camel

from appset_bridge._argocd.application import Directory, Helm, Kustomize, Source
from appset_bridge._core.marks import Value
from appset_bridge._core.open_model import Open
from appset_bridge._core.validation import Deferred, Model, invalid, keys_of
from appset_bridge._fleet.spec.fields import Late, LateRepository, Repository


class Chart(Model):
    """Where the chart is. An override or an add-on changes only the fields that it gives."""

    repo: LateRepository | None = None
    """A Helm repository, an oci:// registry path or a Git repository."""
    name: Late | None = None
    """The chart's name in a Helm repository or registry."""
    path: Late | None = None
    """The chart's directory in a Git repository."""
    version: Late | None = None
    """The chart's version, or a Git revision."""

    @model_validator(mode="before")
    @classmethod
    def _refuse_helm_fields(cls, data: Value) -> Value:
        for key in data if isinstance(data, dict) and not data.keys() <= _CHART_KEYS else ():
            if key in keys_of(Helm) and key not in (*_CHART_KEYS, "namespace", *_OWN_HELM_KEYS):
                cause = f'"{key}" is an option of Helm, and chart only says where the chart is'
                raise invalid("unknown-key", cause, "move it under helm:, beside chart:")
        return data


_CHART_KEYS = frozenset(keys_of(Chart))
_OWN_HELM_KEYS = {"values": "values", "valuesObject": "values", "releaseName": "releaseName"}


def _without_own_keys(helm: Helm) -> Helm:
    for key in sorted(map(to_camel, helm.model_fields_set)):
        if key in _OWN_HELM_KEYS:
            fix = f"move it up to the add-on's own {_OWN_HELM_KEYS[key]}:"
            raise invalid("conflict", f'"{key}" is not set under helm', fix)
    return helm


HelmOptions: TypeAlias = Annotated[Helm, Deferred(), AfterValidator(_without_own_keys)]


class _InRepository(Open):
    repo: LateRepository | None = None
    """A Git repository, or an oci:// artifact."""
    path: Late | None = None
    """The directory there. "." is the root."""
    version: Late | None = None
    """A branch, tag or commit."""

    @classmethod
    def moved_keys(cls) -> dict[str, str]:
        spelt = {"repoURL": "repo", "url": "repo", "targetRevision": "version"}
        fixes = {key: f'write "{ours}"' for key, ours in (spelt | {"revision": "version"}).items()}
        return fixes | {"tagPrefix": "write the whole tag as version, or move this under sources:"}


class KustomizeSource(_InRepository, Kustomize):  # type: ignore[misc]
    """A directory for Kustomize to build, with Argo CD's Kustomize options."""

    kustomize_version: str = ""
    """Which Kustomize to run: Argo CD's `kustomize.version`."""


class DirectorySource(_InRepository, Directory):
    """A directory of plain manifests, with Argo CD's directory options."""


class FurtherSource(Source):
    """A source in Argo CD's own fields."""

    repo_url: Repository = Field(alias="repoURL")
    """A Git, Helm or OCI repository."""

    @classmethod
    def moved_keys(cls) -> dict[str, str]:
        return {"version": 'write "targetRevision"', "url": 'write "repoURL"'}


class OtherSpecFields(Open):
    """Fields of an Application's spec that have no key of their own in an add-on."""

    @classmethod
    def moved_keys(cls) -> dict[str, str]:
        same = ("project", "sources", "syncPolicy", "ignoreDifferences", "info")
        fixes = {key: f"move it up to the add-on's own {key}:" for key in same}
        return fixes | {
            "revisionHistoryLimit": "move it up to the add-on's own revisionHistoryLimit:",
            "source": "use the add-on's chart:, kustomize:, directory: or sources:",
            "destination": "use the add-on's namespace: and destinationByName:",
        }
