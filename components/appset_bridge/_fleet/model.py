"""A fleet after evaluation: its clusters, and each add-on on each of them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from appset_bridge._core import names
from appset_bridge._core.marks import Manifest, Sensitive, Unknown, Value
from appset_bridge._core.problems import Location, Step
from appset_bridge._fleet.entries.entry import Entry, Texts
from appset_bridge._fleet.inputs import Fragment
from appset_bridge._fleet.spec.cluster import Access

ReleaseKey: TypeAlias = tuple[str, str | None]  # the cluster's name, and the instance's


@dataclass(frozen=True, slots=True)
class FleetCluster:
    name: str
    server: str | Unknown
    secret_name: str
    labels: Texts  # all that selectors see
    own_labels: Texts  # those that we write: fewer, on a discovered cluster
    annotations: Mapping[str, Value]  # those that we write, with `info` among them
    config: Value  # Argo CD's credentials
    data: Mapping[str, str]  # the Secret's other keys
    access: Access | None
    discovered: bool
    preserve: bool | None
    scope: Mapping[str, Value]  # ${{ cluster }}
    fragment: Fragment = field(compare=False)
    each: Value = field(compare=False, default=None)  # ${{ each }}
    kept_digest: str | None = None  # of its Secret, if it is kept as the hub has it


@dataclass(frozen=True, slots=True)
class Options:
    """An add-on's settings on one cluster, after defaults and overrides."""

    kind: str | None  # chart, kustomize or directory; None if it has only `sources` or manifests
    source: Manifest | None  # the first source, in Argo CD's fields but without a chart's values
    further_sources: tuple[Manifest, ...]
    namespace: str | Unknown
    in_destination: bool  # False: the Application's destination has no namespace
    by_name: bool
    project: str
    application: str | None
    labels: Texts
    annotations: Texts
    settings: Mapping[str, Value]  # the other fields of the Application's spec
    values_repo: Mapping[str, str] | None
    restart_paths: tuple[str, ...]
    preserve: bool | None


@dataclass(frozen=True, slots=True)
class DestinationSecret:
    cluster: str
    namespace: str | Unknown
    name: str
    type: str
    data: Mapping[str, Sensitive] | Unknown  # base64
    labels: Texts
    annotations: Texts
    at: Location = field(compare=False)

    @property
    def key(self) -> str:
        namespace = self.namespace if isinstance(self.namespace, str) else self.namespace.text
        return f"{self.cluster}/{namespace}/{self.name}"


@dataclass(frozen=True, slots=True)
class Instance:
    """One item of an add-on's `forEach`."""

    key: str
    name: str  # the key as part of an object's name
    value: Value
    step: Step  # its place in what `forEach` gave

    @property
    def scope(self) -> dict[str, Value]:
        """The value of ${{ each }} for this instance."""
        return {"key": self.key, "value": self.value}


class Release(NamedTuple):
    """An add-on, or an instance of it, on one cluster: its entry, and what that came from."""

    addon: str
    cluster: FleetCluster
    entry: Entry
    options: Options
    values: Value  # all layers, also those that Argo CD reads from Git
    secrets: tuple[DestinationSecret, ...]
    files: tuple[str, ...]  # every values file that was looked for
    instance: Instance | None = None
    manifest_patterns: tuple[tuple[str, str], ...] = ()  # each a directory, and a file or glob

    @property
    def name(self) -> str:
        return self.entry.name

    @property
    def key(self) -> ReleaseKey:
        return self.cluster.name, self.instance.name if self.instance else None


@dataclass(frozen=True, slots=True)
class UndecidedPart:
    """Something that may exist or not, because what decides it is unknown."""

    at: Location
    unknown: Unknown
    what: str
    application_set: str | None = None  # None: any
    cluster: str | None = None  # None: any
    only_new_clusters: bool = False  # the clusters that are known are not in doubt

    @classmethod
    def of_clusters(cls, at: Location, unknown: Unknown) -> UndecidedPart:
        return cls(at, unknown, "which clusters exist", only_new_clusters=True)


def set_name(fleet: str, addon: str) -> str:
    return f"{names.name_in_objects(fleet)}-{addon}"
