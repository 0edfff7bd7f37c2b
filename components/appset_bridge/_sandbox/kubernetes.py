"""etcd, and Kubernetes API servers on top of it."""

import base64
import json
import platform
import secrets
import ssl
from pathlib import Path

import urllib3

from appset_bridge._core.yaml_write import write_yaml
from appset_bridge._kube.client import Client, Connection, KubeError
from appset_bridge._sandbox.pki import Authority
from appset_bridge._sandbox.processes import Processes, free_port, listens

ADMIN = "admin"
HOUSEKEEPER = "sandbox-housekeeper"  # collects garbage and finalizers; not audited

_AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived"],
    "rules": [{"level": "None", "users": ["system:apiserver", HOUSEKEEPER]}, {"level": "Metadata"}],
}


def start_etcd(processes: Processes, *flags: str) -> str:
    port, peers = free_port(), f"http://127.0.0.1:{free_port()}"
    address = f"http://127.0.0.1:{port}"
    processes.start(
        "etcd",
        "etcd",
        "--data-dir=etcd",
        f"--listen-client-urls={address}",
        f"--advertise-client-urls={address}",
        f"--listen-peer-urls={peers}",
        f"--initial-advertise-peer-urls={peers}",
        f"--initial-cluster=default={peers}",
        "--unsafe-no-fsync",
        *flags,
        env={"ETCD_UNSUPPORTED_ARCH": "arm64"} if platform.machine() != "x86_64" else {},
    )
    processes.wait("etcd", lambda: listens(port))
    return address


class ApiServer:
    """A Kubernetes API server with RBAC and a garbage collector, and no nodes."""

    def __init__(
        self, processes: Processes, name: str, etcd: str, *flags: str, audit: bool = False
    ) -> None:
        self._processes, self._name = processes, name
        self._port = free_port()
        self._tokens = {user: secrets.token_hex(16) for user in (ADMIN, HOUSEKEEPER)}
        self.authority = Authority()
        self.server = f"https://127.0.0.1:{self._port}"
        self.token = self._tokens[ADMIN]
        self.ca = self.authority.certificate  # PEM
        self.ca_data = base64.b64encode(self.ca.encode()).decode()
        self.kubeconfig = processes.logs / f"{name}.kubeconfig"
        self.kubeconfig.touch(0o600)
        self.kubeconfig.write_text(self.kubeconfig_text())
        self.client = Client(Connection(str(self.kubeconfig)))
        self.housekeeper = Client(Connection(self.kubeconfig_text(self._tokens[HOUSEKEEPER])))
        self.audit_log = processes.log(f"{name}-audit")
        self._start(etcd, audit, *flags)

    def kubeconfig_text(self, token: str | None = None) -> str:
        """A kubeconfig for the administrator, or for another token."""
        name = f"sandbox-{self._name}"
        cluster = {"server": self.server, "certificate-authority-data": self.ca_data}
        return write_yaml(
            {
                "apiVersion": "v1",
                "kind": "Config",
                "clusters": [{"name": name, "cluster": cluster}],
                "users": [{"name": name, "user": {"token": token or self.token}}],
                "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
                "current-context": name,
            }
        )

    def token_for(self, namespace: str, account: str) -> str:
        """Make a ServiceAccount if it is absent, and log in as it."""
        metadata = {"name": account, "namespace": namespace}
        manifest = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata}
        self.client.apply(manifest, "serviceaccounts", manager="sandbox")
        return self.client.request_token(namespace, account, seconds=365 * 24 * 3600)

    def collect_garbage(self) -> None:
        """Start the collector. It takes 30 s to notice a kind that is defined after this."""
        kubeconfig = self._file("housekeeper", self.kubeconfig_text(self._tokens[HOUSEKEEPER]))
        self._processes.start(
            f"{self._name}-garbage-collector",
            "kube-controller-manager",
            f"--kubeconfig={kubeconfig}",
            "--controllers=garbagecollector,namespace",
            "--leader-elect=false",
            "--secure-port=0",
            "--kube-api-qps=500",
            "--kube-api-burst=500",
        )

    def _start(self, etcd: str, audit: bool, *flags: str) -> None:
        pair = self.authority.issue("CN=kube-apiserver")
        key = self._file("key", pair.key)
        users = [f"{token},{user},{user},system:masters\n" for user, token in self._tokens.items()]
        auditing = [
            f"--audit-policy-file={self._file('audit-policy', json.dumps(_AUDIT_POLICY))}",
            f"--audit-log-path={self.audit_log}",
            "--audit-log-maxsize=100000",
        ]
        self._processes.start(
            self._name,
            "kube-apiserver",
            f"--etcd-servers={etcd}",
            f"--etcd-prefix=/{self._name}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            f"--secure-port={self._port}",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=10.96.0.0/16",
            f"--tls-cert-file={self._file('certificate', pair.certificate)}",
            f"--tls-private-key-file={key}",
            f"--client-ca-file={self._file('authority', self.ca)}",
            f"--token-auth-file={self._file('tokens', ''.join(users))}",
            "--authorization-mode=RBAC",
            f"--service-account-issuer={self.server}",
            f"--service-account-key-file={key}",
            f"--service-account-signing-key-file={key}",
            "--enable-priority-and-fairness=false",
            "--profiling=false",
            *(auditing if audit else ()),
            *flags,
        )
        self._processes.wait(self._name, self._is_ready)

    def _is_ready(self) -> bool:
        """Whether /readyz passes. The garbage collector gives up if that takes over ten seconds."""
        trust = ssl.create_default_context(cadata=self.ca)
        with urllib3.PoolManager(ssl_context=trust, retries=False, timeout=10) as pool:
            try:
                answer = pool.request("GET", f"{self.server}/readyz")
                return answer.status == 200 and bool(
                    self.housekeeper.get("v1", "namespaces", None, "default")
                )
            except (urllib3.exceptions.HTTPError, KubeError):
                return False

    def _file(self, name: str, content: str) -> Path:
        path = self._processes.scratch / f"{self._name}.{name}"
        path.write_text(content)
        return path
