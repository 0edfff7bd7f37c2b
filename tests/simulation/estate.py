"""A hub, its clusters, Argo CD's controllers and the time, all in memory."""

from simulation.api_server import ApiServer
from simulation.app_controller import AppController
from simulation.set_controller import reconcile_sets

CLUSTERS = ("a", "b", "c", "d", "e")
DEFAULT_PROJECT = {
    "apiVersion": "argoproj.io/v1alpha1",
    "kind": "AppProject",
    "metadata": {"name": "default", "namespace": "argocd"},
    "spec": {
        "sourceRepos": ["*"],
        "destinations": [{"server": "*", "namespace": "*"}],
        "clusterResourceWhitelist": [{"group": "*", "kind": "*"}],
    },
}


class Estate:
    def __init__(self, observer):
        """``observer`` sees every write to the hub and to the clusters."""
        self.now = 1_900_000_000.0
        self.troubles = {}  # by cluster: "sick", "slow" or "dead"
        self.troubled_since = {}
        self.actor = None  # the run that is making a request, "hand", or None for a controller
        self.clusters = {name: ApiServer(name) for name in CLUSTERS}
        self.apps = AppController(self)
        self._observer, self._is_settled = observer, False
        for each in self.clusters.values():
            each.observers.append(observer)
        self.build_hub()

    def build_hub(self):
        self.hub = ApiServer("hub")
        self.hub.create(("appprojects", "argocd", "default"), DEFAULT_PROJECT, "argocd")
        self.hub.observers += [self._observer, self._note_write]

    def set_trouble(self, cluster, trouble):
        self.troubles[cluster], self._is_settled = trouble, False
        self.troubled_since[cluster] = self.now

    def sleep(self, seconds):
        self.now += seconds
        if "slow" in self.troubles.values():
            self._is_settled = False
        self.reconcile()

    def reconcile(self):
        """Give the controllers one turn."""
        if not self._is_settled:
            actor, self.actor, self._is_settled = self.actor, None, True
            reconcile_sets(self.hub)
            self.apps.reconcile()
            reconcile_sets(self.hub)  # so an Application may be made anew between two looks
            self.actor = actor

    def settle(self):
        self.sleep(20)
        while not self._is_settled:
            self.sleep(1)

    def _note_write(self, server, key, old, new):
        if key[0] != "configmaps" and "-ledger" not in key[2]:
            self._is_settled = False
