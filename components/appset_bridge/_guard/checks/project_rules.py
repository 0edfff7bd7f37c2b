"""What an AppProject permits, decided as Argo CD decides it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property

from appset_bridge._argocd.globs import glob_matches, is_pattern
from appset_bridge._core.marks import Manifest
from appset_bridge._core.repository_urls import normalized_url


@dataclass(frozen=True, slots=True)
class ClusterLimits:
    """A cluster as its Secret describes it."""

    name: str
    server: str
    namespaces: tuple[str, ...] = ()  # none: all
    cluster_resources: bool = False
    project: str = ""


@dataclass(frozen=True)
class ProjectRules:
    """The permissions of one AppProject.

    As in Argo CD, they include the repositories and clusters whose Secrets name the project.
    """

    spec: Manifest
    scoped_urls: Sequence[str] = ()
    scoped_clusters: Mapping[str, ClusterLimits] | None = None  # by server

    @property
    def source_patterns(self) -> list[str]:
        return list(self.spec.get("sourceRepos") or ())

    @cached_property
    def destinations(self) -> list[Manifest]:
        return list(self.spec.get("destinations") or ())

    @cached_property
    def permits_every_destination(self) -> bool:
        rules = [{key: text for key, text in rule.items() if text} for rule in self.destinations]
        return (
            any(rule.get("namespace") == "*" and len(rule) > 1 for rule in rules)
            and all(text == "*" for rule in rules for text in rule.values())
            and not any(map(self.spec.get, ("permitOnlyProjectScopedClusters", "syncWindows")))
        )

    @cached_property
    def denies_a_destination(self) -> bool:
        return any(text.startswith("!") for rule in self.destinations for text in rule.values())

    @cached_property
    def _by_cluster(self) -> dict[str | None, list[Manifest]]:
        """The destinations by the name and the server that they spell out, and patterns at None."""
        index: dict[str | None, list[Manifest]] = {}
        for rule in self.destinations:
            texts = {rule.get("name") or "", rule.get("server") or ""} - {""}
            for key in [None] if any(map(is_pattern, texts)) else texts:
                index.setdefault(key, []).append(rule)
        return index

    def permits_source(self, url: str) -> bool:
        """Whether a repository is permitted.

        A pattern that starts with ! permits every URL that the rest of it does not match.
        """
        verdicts = [
            (pattern.startswith("!"), _matches_url(pattern, url))
            for pattern in (*self.source_patterns, *self.scoped_urls)
        ]
        return any(matched for _, matched in verdicts) and (True, False) not in verdicts

    def permits_destination(self, cluster: ClusterLimits, namespace: str) -> bool:
        scoped = (self.scoped_clusters or {}).get(cluster.server)
        if self.spec.get("permitOnlyProjectScopedClusters") and not scoped:
            return False
        permitted = scoped is not None and (namespace in scoped.namespaces or not scoped.namespaces)
        keys = (None, cluster.name, cluster.server)
        for rule in (each for key in keys for each in self._by_cluster.get(key, ())):
            name, server, place = (rule.get(key) or "" for key in ("name", "server", "namespace"))
            by_name = bool(cluster.name) and _matches_or_denies(name, cluster.name)
            by_server = bool(cluster.server) and _matches_or_denies(server, cluster.server)
            by_namespace = _matches_or_denies(place, namespace)
            if (by_name or by_server) and by_namespace:
                permitted = True
            elif (
                (not by_name and name.startswith("!"))  # whatever the rule's namespace is
                or (not by_server and server.startswith("!") and by_namespace)
                or (not by_namespace and place.startswith("!") and by_server)
            ):
                return False
        return permitted

    def permits_kind(self, group: str, kind: str, name: str, *, namespaced: bool) -> bool:
        """Whether a kind of object is permitted.

        With no whitelist, every namespaced kind is permitted and no cluster-scoped kind is.
        """
        scope = "namespaceResource" if namespaced else "clusterResource"
        allowed, denied = (self.spec.get(scope + each) for each in ("Whitelist", "Blacklist"))

        def lists(items: Sequence[Manifest] | None) -> bool:
            return any(
                fnmatchcase(kind, item.get("kind", ""))
                and fnmatchcase(group, item.get("group", ""))
                and fnmatchcase(name, item.get("name") or "*")
                for item in items or ()
            )

        return ((namespaced and allowed is None) or lists(allowed)) and not lists(denied)

    @property
    def permits_any_namespaced_kind(self) -> bool:
        denied = self.spec.get("namespaceResourceBlacklist") or ()
        allows_none = self.spec.get("namespaceResourceWhitelist") == []
        return not allows_none and {"group": "*", "kind": "*"} not in denied


def _matches_url(pattern: str, url: str) -> bool:
    wanted = normalized_url(pattern.removeprefix("!"))
    # Argo CD parses the pattern as a URL first, after which braces stand for themselves.
    literal = wanted.replace("{", r"\{").replace("}", r"\}")
    matched = pattern == "*" or glob_matches(literal, normalized_url(url), "[^/]")
    return matched != pattern.startswith("!")


def _matches_or_denies(pattern: str, text: str) -> bool:
    return glob_matches(pattern.removeprefix("!"), text) != pattern.startswith("!")
