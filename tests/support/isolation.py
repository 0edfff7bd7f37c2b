"""Keeps tests away from the user's clusters, clouds and Pulumi account."""

import os
import tempfile
from pathlib import Path

import pytest

FOREIGN = ("AWS_", "AZURE_", "ARM_", "GOOGLE_", "CLOUDSDK_", "KUBE", "TF_", "TFE_", "CONSUL_", "PG")
KEPT = ("PULUMI_HOME",)
_settings = {}


def isolate():
    """Change this process's environment, and return the function that changes it back."""
    folder = tempfile.TemporaryDirectory(prefix="isolated-")
    nothing = Path(folder.name)
    (nothing / "kubeconfig").write_text("apiVersion: v1\nkind: Config\n")
    (nothing / "backend").mkdir()
    _settings.update(
        KUBECONFIG=str(nothing / "kubeconfig"),
        AWS_ACCESS_KEY_ID="test",
        AWS_SECRET_ACCESS_KEY="test",
        AWS_CONFIG_FILE=str(nothing / "absent"),
        AWS_SHARED_CREDENTIALS_FILE=str(nothing / "absent"),
        AWS_EC2_METADATA_DISABLED="true",
        CLOUDSDK_CONFIG=str(nothing),
        NO_GCE_CHECK="true",
        AZURE_CONFIG_DIR=str(nothing),
        AZURE_TOKEN_CREDENTIALS="EnvironmentCredential",  # leaves out the managed identity
        APPSET_BRIDGE_RENDER_CACHE=str(nothing / "renderings"),
        CHECKPOINT_DISABLE="1",
        PULUMI_BACKEND_URL=(nothing / "backend").as_uri(),
        PULUMI_CREDENTIALS_PATH=str(nothing),
        PULUMI_SKIP_UPDATE_CHECK="true",
        PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION="true",
    )
    patch = pytest.MonkeyPatch()
    for name in list(os.environ):
        if name.startswith((*FOREIGN, "PULUMI_")) and name not in KEPT:
            patch.delenv(name)
    for name, value in _settings.items():
        patch.setenv(name, value)

    def restore():
        patch.undo()
        folder.cleanup()

    return restore


def check():
    for name in ("KUBECONFIG", "AWS_EC2_METADATA_DISABLED", "NO_GCE_CHECK"):
        assert os.environ.get(name), f"{name} was unset; change it with monkeypatch only"
