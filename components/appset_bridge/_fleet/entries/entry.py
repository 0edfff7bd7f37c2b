"""An entry: one add-on on one cluster, which Argo CD turns into one Application."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from operator import attrgetter
from typing import NamedTuple

from appset_bridge._core import names
from appset_bridge._core.marks import JsonText, Manifest, Unknown, Value, same

Texts = Mapping[str, str | Unknown]

# The instance labels would make Argo CD take the Application for part of another one.
_UNCOPIED_LABELS = (
    names.SECRET_TYPE_LABEL,
    "app.kubernetes.io/instance",
    "argocd.argoproj.io/instance",
)


class ValuesInGit(NamedTuple):
    """Values files that Argo CD reads from a Git repository."""

    url: str
    revision: str
    files: tuple[str, ...]  # each as $values/PATH


@dataclass(frozen=True, slots=True)
class Entry:
    name: str  # of the Application
    cluster: str
    server: str | Unknown
    namespace: str | Unknown
    project: str
    source: Manifest  # the main source, of any kind, in Argo CD's fields but without helm.values
    values: Value  # None unless the main source is a Helm chart
    labels: Texts
    annotations: Texts
    settings: Mapping[str, Value]  # the other fields of the Application's spec
    preserve: bool = False  # deleting the Application leaves its workloads
    values_repo: ValuesInGit | None = None
    further_sources: tuple[Manifest, ...] = ()
    by_name: bool = False  # the destination names the cluster, not its server
    # Read from the hub with values of a length that Helm loses. It stays so until it is replaced.
    unpadded: bool = False

    @property
    def may_be_sensitive(self) -> bool:
        return names.SENSITIVE_ANNOTATION in self.annotations

    def same_as(self, other: Entry | None) -> bool:
        return other is self or (other is not None and all(map(same, _all(self), _all(other))))

    def application(self, namespace: str) -> Manifest:
        """The Application that the ApplicationSet controller generates from this entry."""
        metadata: Manifest = {"name": self.name, "namespace": namespace, "labels": self.labels}
        if self.annotations:
            metadata["annotations"] = self.annotations
        if not self.preserve:
            metadata["finalizers"] = [names.RESOURCES_FINALIZER]
        cluster = {"name": self.cluster} if self.by_name else {"server": self.server}
        namespaced = {} if self.namespace == "" else {"namespace": self.namespace}
        sources = self.sources
        spec = {
            "project": self.project,
            "destination": {**cluster, **namespaced},
            **({"sources": sources} if len(sources) > 1 else {"source": sources[0]}),
            **self.settings,
        }
        head = {"apiVersion": names.ARGO_API_VERSION, "kind": "Application"}
        return {**head, "metadata": metadata, "spec": spec}

    @property
    def values_text(self) -> JsonText:
        return JsonText(self.values, for_helm=not self.unpadded)

    @property
    def sources(self) -> list[Manifest]:
        if self.values is None:
            return [self.source, *self.further_sources]
        helm = {**self.source.get("helm", {}), "values": self.values_text}
        sources = [{**self.source, "helm": helm}]
        if repo := self.values_repo:
            helm["valueFiles"] = [*helm.get("valueFiles", ()), *repo.files]
            sources.append({"repoURL": repo.url, "targetRevision": repo.revision, "ref": "values"})
        return [*sources, *self.further_sources]


_all = attrgetter(*(each.name for each in fields(Entry)))


def copied_labels(cluster_labels: Texts) -> dict[str, str | Unknown]:
    """Those of a cluster's labels that its Applications get."""
    return {
        key: value
        for key, value in cluster_labels.items()
        if key not in _UNCOPIED_LABELS and not key.startswith(names.ADDON_PREFIX)
    }
