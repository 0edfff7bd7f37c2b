"""A Secret on each of many destination clusters: our provider, and a Kubernetes provider for each.

The clusters are distinct connections, each with its own ServiceAccount token and namespace, to one
real API server. Memory is the resident total of `pulumi up` and every process under it.
"""

import json
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import psutil

from appset_bridge._sandbox.manifests import RBAC
from appset_bridge._sandbox.sandbox import Sandbox
from benchmarks.measure import Cost, Result, measure
from tools.provider import ensure_provider

CLUSTERS = 100
BUDGET_MIB = 2048

_PROGRAM = """
import json, pathlib, pulumi
{imports}
for cluster, kubeconfig in json.loads(pathlib.Path("clusters.json").read_text()).items():
    data = {{"password": "aHVudGVyMg=="}}
    {declaration}
"""
OURS = _PROGRAM.format(
    imports="from appset_bridge._pulumi.provider.resources import DestinationSecret",
    declaration="""DestinationSecret(cluster, cluster=cluster, kubeconfig=kubeconfig, data=data,
        namespace=cluster, secret_name=pulumi.get_stack(), owner="benchmark")""",
)
PEER = _PROGRAM.format(
    imports="import pulumi_kubernetes as k8s",
    declaration="""k8s.core.v1.Secret(cluster, data=data,
        metadata={"name": pulumi.get_stack(), "namespace": cluster},
        opts=pulumi.ResourceOptions(provider=k8s.Provider(cluster, kubeconfig=kubeconfig)))""",
)


def run() -> Iterator[Result]:
    ensure_provider()
    with Sandbox() as sandbox:
        clusters = _clusters(sandbox)
        ours = _deploy(sandbox, "ours", OURS, clusters)
        work = f"Secrets on {CLUSTERS} destination clusters: peak memory"
        yield Result(f"{work}, against a budget of 2 GiB", ours.peak_mib, BUDGET_MIB, "MiB", 1)

        if psutil.virtual_memory().available < 12 * 2**30:  # too little for the peer's hundred
            clusters = dict(list(clusters.items())[:15])
            ours = _deploy(sandbox, "fewer", OURS, clusters)
        peer = _deploy(sandbox, "peer", PEER, clusters)
        work = f"Secrets on {len(clusters)} destination clusters, against a provider for each"
        yield Result(f"{work}: peak memory", ours.peak_mib, peer.peak_mib, "MiB")
        yield Result(f"{work}: first up", ours.seconds, peer.seconds, "s")


def _clusters(sandbox: Sandbox) -> dict[str, str]:
    binding = {
        "apiVersion": f"{RBAC}/v1",
        "kind": "ClusterRoleBinding",
        "metadata": {"name": "deployers"},
        "roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": "cluster-admin"},
        "subjects": [{"kind": "Group", "name": "system:serviceaccounts:default"}],
    }
    sandbox.client.create(binding, "clusterrolebindings")
    clusters = {}
    for name in (f"cluster-{number}" for number in range(CLUSTERS)):
        namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}
        sandbox.client.create(namespace, "namespaces")
        clusters[name] = sandbox.hub.kubeconfig_text(sandbox.hub.token_for("default", name))
    return clusters


def _deploy(sandbox: Sandbox, stack: str, program: str, clusters: dict[str, str]) -> Cost:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "Pulumi.yaml").write_text("name: destinations\nruntime: python\n")
        (folder / "__main__.py").write_text(program)
        (folder / "clusters.json").write_text(json.dumps(clusters))
        env = os.environ | {
            "KUBECONFIG": str(sandbox.kubeconfig),
            "PULUMI_BACKEND_URL": folder.as_uri(),
            "PULUMI_CREDENTIALS_PATH": name,
            "PULUMI_CONFIG_PASSPHRASE": "benchmark",
            "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION": "true",
        }
        measure(["pulumi", "stack", "init", stack], cwd=folder, env=env)
        cost = measure(["pulumi", "up", "--yes", "--skip-preview"], cwd=folder, env=env)
    if lacking := [it for it in clusters if not sandbox.client.get("v1", "secrets", it, stack)]:
        raise RuntimeError(f"{len(lacking)} clusters got no Secret")
    return cost
