"""The sensitive values outside an Application that Argo CD's messages about it might quote."""

from __future__ import annotations

from appset_bridge._core.marks import Value
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.objects.manifests import Role


class QuotableSecrets:
    """Provides the marked values to pass to ``redacted``. Without a bundle it has none."""

    def __init__(self, bundle: Bundle | None) -> None:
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

    def anywhere(self) -> Value:
        return [self.logins, *self._by_cluster.values()]
