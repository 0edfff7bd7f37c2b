"""The sensitive values outside an Application that Argo CD's messages about it might quote."""

from __future__ import annotations

from functools import cached_property

from appset_bridge._core.marks import Sensitive, Value
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.known_secrets import known_secrets
from appset_bridge._fleet.objects.manifests import Role


class QuotableSecrets:
    """Provides the marked values to pass to ``redacted``. Without a bundle it has none."""

    def __init__(self, bundle: Bundle | None) -> None:
        self._bundle = bundle
        self.logins: list[Value] = []  # of repositories, which any message may be about
        self._by_cluster: dict[str, list[Value]] = {}
        if bundle:
            self.logins = [item.manifest for item in bundle.others if item.role is Role.REPOSITORY]
            self._by_cluster = {name: [each.config] for name, each in bundle.clusters.items()}
            for release in bundle.releases():  # also those whose Secrets a freeze holds
                self._by_cluster[release.cluster.name] += [each.data for each in release.secrets]

    def on(self, cluster: str) -> Value:
        """The repository logins, plus the credentials and `secrets:` of one cluster."""
        return [self.logins, self._by_cluster.get(cluster)]

    @cached_property
    def of_the_fleet(self) -> Value:
        """The secrets of the stack and of the sources, which a user's own command may print."""
        if self._bundle is None:
            return []
        found = dict(known_secrets(self._bundle))
        return [self._bundle.scope.get("secrets"), [Sensitive(*each) for each in found.items()]]

    def anywhere(self) -> Value:
        return [self.logins, *self._by_cluster.values()]
