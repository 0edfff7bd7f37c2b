"""The minimum that Argo CD needs on a cluster: three CRDs, its settings and one Role."""

import secrets
from pathlib import Path

from appset_bridge._core.marks import Manifest
from appset_bridge._core.text import decode
from appset_bridge._core.yaml_read import read_yaml
from appset_bridge._sandbox.conda import SetupError

NAMESPACE = "argocd"
CONTROLLER = "argocd-applicationset-controller"
ARGO = "argoproj.io/v1alpha1"
RBAC = "rbac.authorization.k8s.io"

_SHORT_NAMES = {"Application": "app", "ApplicationSet": "appset", "AppProject": "appproj"}
_READ = ["get", "list", "watch"]
# What Argo CD's namespace install grants, less leader election, which the sandbox does not use.
_RIGHTS = [
    (
        "argoproj.io",
        ["applications", "applicationsets", "applicationsets/finalizers"],
        [*_READ, "create", "update", "patch", "delete"],
    ),
    ("argoproj.io", ["applicationsets/status"], ["get", "update", "patch"]),
    ("argoproj.io", ["appprojects"], _READ),
    ("", ["secrets", "configmaps"], _READ),
    ("", ["events"], [*_READ, "create", "patch"]),
]


def plural(manifest: Manifest) -> str:
    return f"{manifest['kind'].lower()}s"


def definitions(folder: Path | None) -> list[Manifest]:
    """The CRDs in a folder's YAML files, or minimal ones that accept any content."""
    if folder is None:
        return [_minimal(kind) for kind in _SHORT_NAMES]
    found = [
        document.data
        for path in sorted([*folder.glob("*.yaml"), *folder.glob("*.yml")])
        for document in read_yaml(decode(path.read_bytes(), str(path)), str(path))
        if isinstance(document.data, dict)
        and document.data.get("kind") == "CustomResourceDefinition"
    ]
    names = {definition.get("metadata", {}).get("name") for definition in found}
    if lacking := [kind for kind in _SHORT_NAMES if f"{kind.lower()}s.argoproj.io" not in names]:
        raise SetupError(f"no YAML file in {folder} holds the CRD of {', '.join(lacking)}")
    return found


def _minimal(kind: str) -> Manifest:
    name = f"{kind.lower()}s"
    anything = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    version = {
        "name": "v1alpha1",
        "served": True,
        "storage": True,
        "schema": {"openAPIV3Schema": anything | {"properties": {"spec": anything}}},
        "subresources": {"status": {}} if kind == "ApplicationSet" else {},
    }
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{name}.argoproj.io"},
        "spec": {
            "group": "argoproj.io",
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": name, "shortNames": [_SHORT_NAMES[kind]]},
            "versions": [version],
        },
    }


def installation(*, sync: bool) -> list[Manifest]:
    def named(api_version: str, kind: str, name: str, **content: object) -> Manifest:
        labels = {"app.kubernetes.io/part-of": "argocd"}
        metadata = {"name": name, "namespace": NAMESPACE, "labels": labels}
        return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **content}

    # Outside a pod, the application controller cannot reach "in-cluster".
    settings = {"cluster.inClusterEnabled": "false"} if sync else {}
    key = {"server.secretkey": secrets.token_hex(16)}
    rules = [{"apiGroups": [group], "resources": on, "verbs": do} for group, on, do in _RIGHTS]
    everything = {
        "sourceRepos": ["*"],
        "destinations": [{"server": "*", "namespace": "*"}],
        "clusterResourceWhitelist": [{"group": "*", "kind": "*"}],
    }
    return [
        {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE}},
        named("v1", "ConfigMap", "argocd-cm", data=settings),
        named("v1", "ConfigMap", "argocd-rbac-cm"),
        named("v1", "Secret", "argocd-secret", stringData=key),
        named(ARGO, "AppProject", "default", spec=everything),
        named(f"{RBAC}/v1", "Role", CONTROLLER, rules=rules),
        named(
            f"{RBAC}/v1",
            "RoleBinding",
            CONTROLLER,
            roleRef={"apiGroup": RBAC, "kind": "Role", "name": CONTROLLER},
            subjects=[{"kind": "ServiceAccount", "name": CONTROLLER, "namespace": NAMESPACE}],
        ),
    ]
