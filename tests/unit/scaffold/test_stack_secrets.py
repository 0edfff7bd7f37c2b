"""Imported secrets take the place that Pulumi has made for them, in either style of YAML."""

import os

import pytest
import yaml

from appset_bridge._core.problems import BadInput
from appset_bridge._project.passphrase import decrypted, encrypted, key_for
from appset_bridge._scaffold.importing.stack import Stack, _in_place
from support.project import write_files


@pytest.mark.parametrize(
    "text",
    [
        "# Mine\nconfig:\n  p:secrets:\n    old: a\n    appset-bridge-import: x\n  p:z: b\n",
        "# Mine\r\nconfig:\r\n  p:secrets:\r\n    appset-bridge-import: x\r\n    old: a\r\n"
        "  p:z: b",
        "# Mine\nconfig: {'p:secrets': {old: a, appset-bridge-import: x}, 'p:z': b}\n",
    ],
)
def test_the_rest_of_the_file_stays(text):
    written = _in_place(text, {"no": "v1:a+/=:b", "eu": "v1:c:d"})
    secrets = {"old": "a", "no": {"secure": "v1:a+/=:b"}, "eu": {"secure": "v1:c:d"}}
    assert yaml.safe_load(written) == {"config": {"p:secrets": secrets, "p:z": "b"}}
    assert written.startswith("# Mine")


def test_no_two_ciphertexts_are_alike(monkeypatch):
    monkeypatch.setenv("PULUMI_CONFIG_PASSPHRASE", "test")
    salt, text = "v1:c2FsdHNhbHQ=:v1:a:b", "ü\n"
    both = {encrypted(text, key_for(salt)) for _ in range(2)}
    assert [decrypted(each, salt) for each in both] == [text, text]


def test_another_provider_gets_each_secret_on_stdin(tmp_path, monkeypatch):
    fake = '#!/bin/sh\necho "$@" >> arguments\ncase "$*" in *--secret*) cat >&2; exit 1 ;; esac\n'
    settings = {"secretsprovider": "awskms://key", "encryptionsalt": "v1:c2FsdHNhbHQ=:v1:a:b"}
    write_files(tmp_path, {"pulumi": fake, "Pulumi.dev.yaml": settings})
    (tmp_path / "pulumi").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("PULUMI_CONFIG_PASSPHRASE", "of another stack")
    with pytest.raises(BadInput, match=r"`pulumi config set` failed: \(sensitive\)"):
        Stack(tmp_path, "dev", tmp_path / "Pulumi.dev.yaml").store({"eu": "CANARY"}, None)
    assert "CANARY" not in (tmp_path / "arguments").read_text()
