"""Find an object that two Applications of one cluster would both write."""

from __future__ import annotations

from collections.abc import Iterator

from appset_bridge._fleet.kinds.pruning import is_hook
from appset_bridge._guard.objects.model import (
    CRD,
    ClusterContents,
    Finding,
    Key,
    Member,
    defined_kind,
    described,
    field,
    name_of,
)
from appset_bridge._guard.objects.placeholders import has_placeholder
from appset_bridge._guard.objects.scopes import is_cluster_scoped
from appset_bridge._guard.objects.syncing import has_option


def two_owners(cluster: ClusterContents) -> Iterator[tuple[Member, Finding]]:
    scopes = {
        defined_kind(crd): field(crd, "spec", "scope") == "Cluster"
        for member in cluster.members
        for _, crd in member.contents.of_kind(CRD)
    }
    owners: dict[tuple[str, ...], Member] = {}
    for member in cluster.members:
        contents = member.contents
        for key, manifest in contents.objects.items():
            namespace = "" if _is_cluster_wide(key, scopes) else contents.namespace_of(key)
            identity = (*key[:2], namespace, name_of(key))
            if is_hook(manifest) or owners.setdefault(identity, member) is member:
                continue
            if has_placeholder(identity):
                continue
            first = owners[identity]
            cause = f"would fight over {described(key)} with {first.owner}, which deploys it too"
            fix = "deploy it from one of the two only, or rename one"
            fails = any(has_option(m.contents, {}, "FailOnSharedResource") for m in (first, member))
            yield member, Finding("two-owners", cause, fix, "error" if fails else "warning", key)


def _is_cluster_wide(key: Key, scopes: dict[tuple[str, str], bool]) -> bool:
    known = scopes.get(key[:2], is_cluster_scoped(*key[:2]))
    if known is None:  # its CRD is not the fleet's, so go by the custom of its name
        return key[1] != "Cluster" and (key[1].startswith("Cluster") or key[1].endswith("Class"))
    return known
