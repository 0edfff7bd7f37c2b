"""A test's view of a real cluster. Kinds go by name: ``hub.get("Secret", "x")``."""

import base64
import json
import re
import time
import warnings

import urllib3

from appset_bridge._kube.client import Connection, KubeError
from appset_bridge._sandbox import manifests

GROUPS = {
    manifests.ARGO: ("Application", "ApplicationSet", "AppProject"),
    f"{manifests.RBAC}/v1": ("Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"),
    "apiextensions.k8s.io/v1": ("CustomResourceDefinition",),
    "apps/v1": ("Deployment",),
}
API_VERSIONS = {kind: version for version, kinds in GROUPS.items() for kind in kinds}
CLUSTER_WIDE = {"Namespace", "CustomResourceDefinition", "ClusterRole", "ClusterRoleBinding"}


def wait_for(predicate, timeout=90, explain=lambda: "", pause=0.5):
    """Poll until the predicate gives something true, and return that. Pauses grow to ``pause``."""
    deadline, longest, pause = time.monotonic() + timeout, pause, 0.02
    while not (result := predicate()):
        assert time.monotonic() < deadline, f"still {result!r} after {timeout} s\n{explain()}"
        time.sleep(pause := min(pause * 1.5, longest))
    return result


def decoded(secret):
    return {key: base64.b64decode(text).decode() for key, text in secret.get("data", {}).items()}


def cluster_secret(name, server=None, labels=None, annotations=None, secret_name=None, **data):
    """A cluster Secret as someone else would register it."""
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {
            "name": secret_name or f"cluster-{name}",
            "labels": {"argocd.argoproj.io/secret-type": "cluster", **(labels or {})},
            "annotations": annotations or {},
        },
        "stringData": {"name": name, "server": server or f"https://{name}.test", "config": "{}"}
        | data,
    }


class Cluster:
    namespace = "default"

    def __init__(self, api):
        self.api, self.client = api, api.client
        self.server, self.token, self.ca, self.ca_data = api.server, api.token, api.ca, api.ca_data
        self.kubeconfig = api.kubeconfig
        self.connection = Connection(str(api.kubeconfig))
        self.env = {"KUBECONFIG": str(api.kubeconfig)}

    def apply(self, *objects, manager="test"):
        """Forced server-side apply. A namespace that is named is made if absent."""
        for manifest in objects:
            version, plural, namespace = self._address(
                manifest["kind"], manifest["metadata"].get("namespace")
            )
            if namespace not in (None, self.namespace):
                self.apply({"kind": "Namespace", "metadata": {"name": namespace}})
            metadata = manifest["metadata"] | ({"namespace": namespace} if namespace else {})
            whole = {"apiVersion": version} | manifest | {"metadata": metadata}
            self.client.apply(whole, plural, manager=manager, force=True)

    def get(self, kind, name, namespace=None):
        return self.client.get(*self._address(kind, namespace), name)

    def list(self, kind, namespace=None, selector=""):
        return list(self.client.list(*self._address(kind, namespace), selector=selector))

    def patch(self, kind, name, changes, namespace=None):
        return self.client.patch(*self._address(kind, namespace), name, changes, manager="test")

    def delete(self, kind, name, namespace=None):
        """Delete, and wait until the object is gone."""
        self.client.delete(*self._address(kind, namespace), name)
        self.wait_for(lambda: self.get(kind, name, namespace) is None)

    def uids(self, *kinds):
        """``{"Kind/name": uid}``. An equal result later shows that nothing was recreated.

        The ledger's parts are left out, since each write of one makes a new Secret.
        """
        return {
            f"{kind}/{found['metadata']['name']}": found["metadata"]["uid"]
            for kind in kinds or ("Secret", "ApplicationSet", "Application")
            for found in self.list(kind)
            if "-ledger-" not in found["metadata"]["name"]
        }

    def account(self, name, rules, directory):
        """The environment of a user who has only these rights, in this namespace."""
        subject = {"kind": "ServiceAccount", "name": name, "namespace": self.namespace}
        role = {"apiGroup": manifests.RBAC, "kind": "Role", "name": name}
        self.apply(
            {"kind": "ServiceAccount", "metadata": {"name": name}},
            {"kind": "Role", "metadata": {"name": name}, "rules": rules},
            {
                "kind": "RoleBinding",
                "metadata": {"name": name},
                "roleRef": role,
                "subjects": [subject],
            },
        )
        token = self.client.request_token(self.namespace, name, seconds=3600)
        path = directory / f"{name}.kubeconfig"
        path.write_text(self.kubeconfig.read_text().replace(self.token, token))
        return {"KUBECONFIG": str(path)}

    def wait_for(self, predicate, timeout=90):
        return wait_for(predicate, timeout)

    def workload(self):
        """How many sets the controller has in hand, and how many wait. This cluster has none."""
        return ["0", "0"]

    def is_idle(self):
        return self.workload() == ["0", "0"]

    def wiped(self):
        """Namespaces and CRDs stay, empty: deleting one takes seconds."""
        self._wipe([("v1", "secrets"), ("v1", "configmaps")])
        return self

    def _wipe(self, kinds, kept=()):
        """It waits a while for the controller and the sandbox to finish, and then goes ahead."""
        client, left = self.api.housekeeper, []

        def is_empty(*, patiently):
            is_idle = not patiently or self.is_idle()
            left.clear()
            for version, plural in kinds:
                for found in list(client.list(version, plural, None, metadata_only=True)):
                    namespace, name = found["metadata"].get("namespace"), found["metadata"]["name"]
                    if (plural, name) not in kept and not (namespace or "").startswith("kube-"):
                        held = found["metadata"].get("finalizers")
                        left.append((plural, name, held))
                        client.delete(version, plural, namespace, name)
                        # The sandbox releases these, and notes them as it does.
                        is_theirs = patiently and plural == "applications" and "argocd" in str(held)
                        if held and not is_theirs:
                            _release(client, version, plural, namespace, name)
            return is_idle and not left

        def explain():
            return f"Left: {left[:10]}. The controller: {self.workload()}"

        try:
            wait_for(lambda: is_empty(patiently=True), 30, explain)
        except AssertionError as error:
            warnings.warn(f"the wipe goes ahead: {error}", stacklevel=1)
            wait_for(lambda: is_empty(patiently=False), explain=explain)

    def _address(self, kind, namespace):
        namespace = None if kind in CLUSTER_WIDE else namespace or self.namespace
        return API_VERSIONS.get(kind, "v1"), f"{kind.lower()}s", namespace


class Hub(Cluster):
    namespace = manifests.NAMESPACE

    def __init__(self, sandbox):
        super().__init__(sandbox.hub)
        self.sandbox = sandbox
        self.cascaded = sandbox.cascaded  # Applications whose workloads would have been deleted
        self._audited = 0

    def applications(self, count=None):
        """Applications by name: now, or as soon as there are ``count`` of them."""
        if count is None:
            return {found["metadata"]["name"]: found for found in self.list("Application")}
        return self.wait_for(lambda: len(found := self.applications()) == count and [found])[0]

    def synced(self, name):
        """Wait until the application controller has deployed this, and has seen the result.

        It deletes only what its cache holds, and an object exists before the cache hears of it.
        """

        def is_synced():
            status = (self.get("Application", name) or {}).get("status", {})
            phase = status.get("operationState", {}).get("phase")
            return phase == "Succeeded" and status.get("sync", {}).get("status") == "Synced"

        self.wait_for(is_synced, 240)

    def workload(self):
        metrics = urllib3.request("GET", f"http://{self.sandbox.controller_metrics}/metrics")
        gauges = r"^(?:controller_runtime_active_workers|workqueue_depth){.*} (\S+)$"
        return re.findall(gauges, metrics.data.decode(), re.MULTILINE)

    def errors(self):
        """The controller's complaint about each ApplicationSet that has one."""
        return {
            found["metadata"]["name"]: condition["message"]
            for found in self.list("ApplicationSet")
            for condition in found.get("status", {}).get("conditions", [])
            if condition["type"] == "ErrorOccurred" and condition["status"] == "True"
        }

    def generate(self, application_set):
        """What argocd-server makes of a set, without storing it. Its error is a ValueError."""
        body = {"applicationSet": application_set}
        answer = urllib3.request("POST", self.sandbox.start_oracle(), json=body, timeout=300)
        if answer.status != 200:
            raise ValueError(answer.data.decode())
        return answer.json().get("applications") or []

    def requests(self):
        """The audit events since the hub was wiped, or since this was last called."""
        with self.api.audit_log.open("rb") as log:
            log.seek(self._audited)
            lines = log.read().split(b"\n")[:-1]
        self._audited += sum(len(line) + 1 for line in lines)
        return [json.loads(line) for line in lines]

    def wait_for(self, predicate, timeout=90):
        def explain():
            self.sandbox.check()
            names = sorted(self.applications())[:30]
            return f"Applications: {names}\nErrors: {self.errors()}\nWorkload: {self.workload()}"

        due = time.monotonic() + 10

        def nudging():
            nonlocal due
            if time.monotonic() > due:
                due = time.monotonic() + 10
                self._retry_new_clusters()
            return predicate()

        return wait_for(nudging, timeout, explain)

    def wait_for_no_errors(self):
        """A set's status is written after its Applications."""
        self.wait_for(lambda: not self.errors())

    def _retry_new_clusters(self):
        """One of the controller's caches may lag a new Secret. It would retry in three minutes."""
        refresh = {
            "metadata": {"annotations": {"argocd.argoproj.io/application-set-refresh": "true"}}
        }
        for name, message in self.errors().items():
            if re.search(r'cluster ".*" not found', message):
                self.api.housekeeper.patch(*self._address("ApplicationSet", None), name, refresh)

    def wiped(self):
        self.sandbox.check()
        client, installed = self.api.housekeeper, self.sandbox.installation
        defined = [
            (f"{crd['spec']['group']}/{crd['spec']['versions'][0]['name']}", names["plural"])
            for crd in self._foreign_definitions()
            for names in [crd["status"]["acceptedNames"]]
        ]
        self._wipe(
            [
                *((manifests.ARGO, f"{it}s") for it in ("applicationset", "application")),
                (manifests.ARGO, "appprojects"),
                *((f"{manifests.RBAC}/v1", plural) for plural in ("rolebindings", "roles")),
                *(("v1", plural) for plural in ("secrets", "configmaps")),
                *defined,
            ],
            kept={(manifests.plural(it), it["metadata"]["name"]) for it in installed},
        )
        for manifest in installed:
            if "stringData" not in manifest:  # argocd-server restarts when its Secret changes
                self._restore(client, manifest)
        self.cascaded.clear()
        if self.api.audit_log.exists():
            self.requests()
        return self

    def _foreign_definitions(self):
        client, kind = self.api.housekeeper, self._address("CustomResourceDefinition", None)
        names = [it["metadata"]["name"] for it in client.list(*kind, metadata_only=True)]
        return [client.get(*kind, name) for name in names if not name.endswith(".argoproj.io")]

    def _restore(self, client, manifest):
        client.apply(manifest, manifests.plural(manifest), manager="sandbox", force=True)
        if manifest["kind"] == "ConfigMap":
            address = ("v1", "configmaps", self.namespace, manifest["metadata"]["name"])
            if added := client.get(*address).get("data", {}).keys() - manifest.get("data", {}):
                client.patch(*address, {"data": dict.fromkeys(added)})


def _release(client, *address):
    try:
        client.patch(*address, {"metadata": {"finalizers": None}})
    except KubeError as error:
        if error.status != 404:
            raise
