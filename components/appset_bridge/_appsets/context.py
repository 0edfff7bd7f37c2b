"""What the compiler is given, and what it keeps while it works on one set."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NoReturn, TypeAlias

from appset_bridge._core.marks import Manifest, Sensitive, Unknown, Value
from appset_bridge._core.names import CLUSTER_NAME_LABEL, SECRET_TYPE_LABEL, name_in_labels
from appset_bridge._core.problems import BadInput, Location, Problem
from appset_bridge._selectors.branches import Branch
from appset_bridge._selectors.selector import Labels, Test

ObjectKind: TypeAlias = Literal["configMap", "secret"]
ObjectData: TypeAlias = Mapping[str, str | Sensitive] | Unknown


@dataclass(frozen=True, slots=True)
class ClusterFacts:
    name: str
    server: str | Unknown
    labels: Labels
    info: Mapping[str, Value] | Unknown = field(default_factory=dict)


def _no_object(kind: ObjectKind, reference: str, at: Location) -> Unknown:
    return Unknown(f"{kind} {reference}", pending=False)


@dataclass(frozen=True)
class SetContext:
    namespace: str  # Argo CD's own
    clusters: Sequence[ClusterFacts] = ()  # the fleet's, which may be only part of the hub
    read_object: Callable[[ObjectKind, str, Location], ObjectData] = _no_object  # by "ns/name"
    argocd_version: tuple[int, int] | None = None
    policy_override: bool = False
    service_account: str = "argocd-applicationset-controller"
    clusters_vary: bool = False  # another stack may deploy the same set to other clusters

    @cached_property
    def labels(self) -> dict[str, Labels]:
        """Each known cluster's labels as a selector sees them, by the cluster's name."""
        return {
            cluster.name: {
                **cluster.labels,
                SECRET_TYPE_LABEL: "cluster",
                CLUSTER_NAME_LABEL: name_in_labels(cluster.name),
            }
            for cluster in self.clusters
        }


@dataclass(frozen=True, slots=True)
class GeneratorPosition:
    """Where a generator stands, which decides what Argo CD fills in and what can be nested."""

    go_template: bool
    depth: int = 0
    second: bool = False  # a matrix's second child: rendered, but not its post-selector
    rendered_whole: bool = False  # inside a second child, where a post-selector is rendered too
    level_is_taken: bool = False  # a matrix above needs the last nesting level for its own filter

    @property
    def rendered(self) -> bool:
        return self.second or self.rendered_whole

    @property
    def can_nest(self) -> bool:
        return self.depth < 2

    def child(self, *, second: bool = False) -> GeneratorPosition:
        return GeneratorPosition(
            self.go_template, self.depth + 1, second, self.rendered, self.level_is_taken
        )


@dataclass(frozen=True, slots=True)
class Variant:
    """One of the stock generators into which a written generator is split."""

    kind: str
    body: Manifest | Unknown
    tests: tuple[Test, ...] = ()  # on the parameters of its rows; still to be applied
    alternatives: tuple[Branch, ...] = ((),)  # one of these must hold as well

    @property
    def is_plain(self) -> bool:
        return not self.tests and self.alternatives == ((),)


def refuse(code: str, at: Location, cause: str, fix: str) -> NoReturn:
    raise BadInput(Problem(code, at, cause, fix))
