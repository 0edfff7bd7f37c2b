"""Record what this version deploys, for the test that later versions can upgrade it.

Run `./dev run python -m tools.stored_stack` at each release. An argument names the file, which is
otherwise named after the version.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from appset_bridge import __version__
from appset_bridge._appsets.info_objects import INFO_API_VERSION, INFO_PLURAL
from appset_bridge._core.marks import Manifest
from appset_bridge._core.names import SECRET_TYPE_LABEL
from appset_bridge._kube.client import Client
from appset_bridge._sandbox.manifests import ARGO, NAMESPACE, RBAC
from appset_bridge._sandbox.sandbox import Sandbox
from tools.programs import provider_version
from tools.python import ROOT

FOLDER = ROOT / "tests" / "real" / "compatibility"
PROVIDER_VERSION = "PROVIDER_VERSION"  # a test has only the plugin that is pinned on its day

_KINDS = (
    ("apiextensions.k8s.io/v1", "customresourcedefinitions"),
    *(("v1", plural) for plural in ("namespaces", "configmaps", "secrets")),
    *((f"{RBAC}/v1", plural) for plural in ("roles", "rolebindings")),
    (INFO_API_VERSION, INFO_PLURAL),
    *((ARGO, plural) for plural in ("appprojects", "applicationsets")),
)
_SET_BY_THE_SERVER = ("uid", "resourceVersion", "creationTimestamp", "generation")
_FOREIGN_CLUSTER = {
    "apiVersion": "v1",
    "kind": "Secret",
    "metadata": {
        "name": "theirs",
        "namespace": NAMESPACE,
        "labels": {SECRET_TYPE_LABEL: "cluster", "owner": "them"},
    },
    "stringData": {"name": "theirs", "server": "https://theirs.example.com", "config": "{}"},
}


def main(name: str = __version__) -> None:
    with Sandbox() as sandbox, tempfile.TemporaryDirectory() as temporary:
        client = sandbox.hub.client
        installed = {
            each["metadata"]["uid"]
            for version, plural in _KINDS
            if plural != INFO_PLURAL
            for each in client.list(version, plural, None)
        }
        client.apply(_FOREIGN_CLUSTER, "secrets", manager="them")
        export = _deploy(Path(temporary), sandbox.hub.kubeconfig)
        text = json.dumps({"export": export, "hub": _added(client, installed)}, indent=1)
    text = text.replace(f'"{provider_version()}"', f'"{PROVIDER_VERSION}"')
    (FOLDER / f"stack-{name}.json").write_text(text + "\n")


def _deploy(temporary: Path, kubeconfig: Path) -> Any:
    project = shutil.copytree(FOLDER / "project", temporary / "project")
    env = os.environ | {
        "KUBECONFIG": str(kubeconfig),
        "PULUMI_BACKEND_URL": temporary.as_uri(),
        "PULUMI_CONFIG_PASSPHRASE": "test",
    }

    def pulumi(*arguments: str) -> bytes:
        command = ["pulumi", "--non-interactive", *arguments, "--stack", "dev"]
        return subprocess.check_output(command, cwd=project, env=env, timeout=1800)

    pulumi("stack", "init")
    pulumi("up", "--yes", "--skip-preview")
    export = json.loads(pulumi("stack", "export", "--show-secrets"))
    for resource in export["deployment"]["resources"]:
        resource.pop("sourcePosition", None)  # a path on this machine
    return export


def _added(client: Client, installed: set[str]) -> list[tuple[str, Manifest]]:
    found = []
    for version, plural in _KINDS:
        for each in client.list(version, plural, None):
            if each["metadata"]["uid"] not in installed:
                for key in _SET_BY_THE_SERVER:
                    each["metadata"].pop(key, None)
                if plural != INFO_PLURAL:  # whose status is its content
                    each.pop("status", None)
                found.append((plural, each))
    return found


if __name__ == "__main__":
    main(*sys.argv[1:])
