"""Find the clusters that Terraform's plans replace or destroy."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from appset_bridge._core.copies import plain_texts
from appset_bridge._core.marks import Unknown
from appset_bridge._guard.terraform.estate import Estate
from appset_bridge._plan.transition import Transition
from appset_bridge._terraform.identifiers import WORD, Search, may_be_chance
from appset_bridge._terraform.planned import Destroyed

_DEFAULT_PORT = re.compile(r":443(?=/|$)")
_DOMAIN = re.compile(r"\.[^/]*")


class LostCluster(NamedTuple):
    name: str
    server: str  # the old one
    state: str
    addresses: list[str]  # of the destroyed resources that the server points to
    is_replaced: bool  # False: nothing takes its place


def lost_clusters(transition: Transition, estate: Estate) -> Iterator[LostCluster]:
    """Each cluster whose server does not stay, and points to a resource that is destroyed."""
    old = {name: server.rstrip("/") for name, server in transition.old.servers.items()}
    moving = {name for name, server in old.items() if not _stays(transition, name, server)}
    # The fleet still reads a single state that is destroyed, so no server shows that it goes.
    emptied = {s for s, plan in estate.plans.items() if plan.leaves_nothing and "/" not in s}
    servers = {name: _bare(old[name]) for name in old if emptied or name in moving}
    found: dict[str, list[tuple[str, Destroyed]]] = {}
    for name, state, resource in _pointed_to(servers, estate) if servers else ():
        if name in moving or state in emptied:
            found.setdefault(name, []).append((state, resource))
    for name, resources in sorted(found.items()):
        has_successor = any(resource.successor is not None for _, resource in resources)
        is_listed = name in transition.bundle.clusters
        may_be_listed = has_successor and name in transition.new.servers
        addresses = sorted({resource.address for _, resource in resources})
        is_replaced = name in moving and (is_listed or may_be_listed)
        yield LostCluster(name, old[name], resources[0][0], addresses, is_replaced)


def _stays(transition: Transition, name: str, server: str) -> bool:
    bundle = transition.bundle
    if cluster := bundle.clusters.get(name):
        if isinstance(cluster.server, Unknown):
            return not cluster.server.pending
        return cluster.server.rstrip("/") == server
    is_in_doubt = any(p.cluster is None and p.unknown.pending for p in bundle.undecided_parts)
    return name in transition.new.servers and not is_in_doubt


def _pointed_to(servers: Mapping[str, str], estate: Estate) -> Iterator[tuple[str, str, Destroyed]]:
    """Each destroyed resource that has its address or an identifier in a cluster's server."""
    clusters_at: dict[str, list[str]] = {}
    for name, server in servers.items():
        for end in re.finditer(r"[:/]|$", server):
            clusters_at.setdefault(server[: end.start()], []).append(name)
    for state, resource in estate.destroyed():
        for address in clusters_at.keys() & map(_bare, plain_texts(resource.attributes)):
            yield from ((name, state, resource) for name in clusters_at[address])

    texts = {text.lower(): text for text in estate.identifiers}
    search = Search(texts, WORD)
    for name, server in servers.items():
        # Many clusters share a domain, in which a short word such as "eks" says nothing.
        outside_domain = set(search.found_in(_DOMAIN.sub("", server, count=1)))
        for found in search.found_in(server):
            for state, resource, key in estate.identifiers[texts[found]]:
                is_telling = found in outside_domain or not may_be_chance(key, found)
                if is_telling and texts[found] not in estate.remaining_identifiers:
                    yield name, state, resource


def _bare(address: str) -> str:
    """An address without what may vary: its scheme, its case and the default port."""
    return _DEFAULT_PORT.sub("", address.lower().split("://", 1)[-1]).rstrip("/")
