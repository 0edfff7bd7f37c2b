"""What the rules on objects read, and what they report."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from appset_bridge._core.marks import Manifest, Value
from appset_bridge._guard.objects.placeholders import without_stand_ins

Key: TypeAlias = tuple[str, str, str]  # API group, kind, and NAME or NAMESPACE/NAME
Objects: TypeAlias = dict[Key, Manifest]

CRD = ("apiextensions.k8s.io", "CustomResourceDefinition")
SECRET = ("", "Secret")
EXTERNAL_SECRET = ("external-secrets.io", "ExternalSecret")


@dataclass(frozen=True, eq=False)
class Contents:
    """What one Application puts on its cluster. Applications that agree share one instance.

    The objects are plain data from a chart, so any field may be absent or of the wrong type.
    """

    objects: Mapping[Key, Manifest]
    spec: Manifest  # the Application's `syncPolicy` and `ignoreDifferences`
    namespace: str
    kube_minor: int | None = None  # the cluster runs Kubernetes 1.x
    inline: frozenset[Key] = frozenset()  # those of `manifests` and `externalSecrets`
    is_rendered: bool = False  # if not, it holds only the inline objects
    kustomizations: Sequence[Manifest] = ()  # the `images` and `patches` of each such source

    def agrees_with(self, other: Contents) -> bool:
        return (self.kube_minor, self.objects) == (other.kube_minor, other.objects)

    def of_kind(self, kind: tuple[str, str]) -> Iterator[tuple[Key, Manifest]]:
        return ((key, each) for key, each in self.objects.items() if key[:2] == kind)

    def namespace_of(self, key: Key) -> str:
        return key[2].rpartition("/")[0] or self.namespace


class Member(NamedTuple):
    """One Application among those of a cluster."""

    owner: str  # the same on every cluster, such as "add-on redis"
    contents: Contents


class ClusterContents(NamedTuple):
    """All that the fleet is known to put on one cluster."""

    members: tuple[Member, ...]
    secrets: frozenset[tuple[str, str]] = frozenset()  # of `secrets:`, by namespace and name


@dataclass(frozen=True, slots=True)
class Finding:
    code: str
    cause: str  # follows the names of the Applications, as in "would prune …"
    fix: str
    severity: Literal["error", "warning"] = "error"
    key: Key | None = None
    is_allowable: bool = False  # `allowDelete` lifts it, by naming the object


def updates(before: Contents | None, after: Contents) -> Iterator[tuple[Key, Manifest, Manifest]]:
    """Each object that both sides have and that differs, with its old and new form."""
    for key, old in before.objects.items() if before else ():
        if (new := after.objects.get(key)) is not None and new != old:
            yield key, old, new


def field(data: Value, *path: str) -> Value:
    """The value at a path of keys, or None."""
    for step in path:
        data = data.get(step) if isinstance(data, dict) else None
    return data


def map_at(data: Value, *path: str) -> Manifest:
    found = field(data, *path)
    return found if isinstance(found, dict) else {}


def list_at(data: Value, *path: str) -> list[Value]:
    found = field(data, *path)
    return found if isinstance(found, list) else []


def name_of(key: Key) -> str:
    """An object's name, without its namespace."""
    return key[2].rpartition("/")[2]


def shown_name(key: Key) -> str:
    return without_stand_ins(key[2])


def described(key: Key) -> str:
    return f"{key[1]} {shown_name(key)}"


def allowance(key: Key) -> str:
    """The `allowDelete` entry for this one object. Its Application's name would allow more."""
    return f"{key[1]}/{shown_name(key)}"


def defined_kind(crd: Manifest) -> tuple[str, str]:
    """The API group and the kind that a CRD defines."""
    return str(field(crd, "spec", "group")), str(field(crd, "spec", "names", "kind"))
