"""A backup's file shows nothing, and each way of getting it wrong has its own error."""

import pytest

from appset_bridge._core.problems import BadInput, Location
from appset_bridge._deploy.commands import backup_file
from appset_bridge._deploy.commands.backup import Backup, check_origin
from appset_bridge._deploy.commands.backup_file import read_backup, write_backup
from appset_bridge._ledger.head import Head

BACKUP = Backup(
    time=1,
    owner="urn:pulumi:prod::demo::appset-bridge:index:Fleet::fleet",
    record="record",
    namespace="argocd",
    head=Head(fleet="edge"),
    parts=[],
    sets=[],
    key={"data": {"key": "CANARY"}},
)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("backup") / "file"
    path.touch()
    write_backup(path, BACKUP, "pässword")
    return path


def test_it_is_read_back_and_shows_nothing(saved):
    assert read_backup(saved, "pässword") == BACKUP
    assert b"CANARY" not in saved.read_bytes()
    assert (saved.stat().st_mode & 0o777, [*saved.parent.iterdir()]) == (0o600, [saved])


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda content: content, "the passphrase is wrong"),
        (lambda content: content[:-1], "damaged"),
        (lambda content: content[:30], "damaged"),
        (lambda content: content[:-1] + bytes([content[-1] ^ 1]), "damaged"),
        (lambda content: content.replace(b"backup 1", b"backup 2"), "newer version"),
        (lambda _: b"", "not a backup"),
    ],
)
def test_a_bad_file_or_passphrase(saved, tmp_path, damage, said):
    (tmp_path / "file").write_bytes(damage(saved.read_bytes()))
    with pytest.raises(BadInput, match=said):
        read_backup(tmp_path / "file", "wrong")


def test_it_replaces_no_other_file(tmp_path):
    (tmp_path / "fleet.yaml").write_text("addons: {}")
    with pytest.raises(BadInput, match="is not a backup"):
        write_backup(tmp_path / "fleet.yaml", BACKUP, "password")
    assert (tmp_path / "fleet.yaml").read_text() == "addons: {}"


def test_an_empty_passphrase_is_none(monkeypatch):
    monkeypatch.setenv(backup_file.PASSPHRASE, "")
    with pytest.raises(BadInput, match="not set"):
        backup_file.passphrase()


def test_it_is_for_its_own_stack_and_fleet():
    for fleet in (None, "edge", "fleet"):
        check_origin(BACKUP, "demo", "prod", fleet, Location("file"))
    for other in (("demo", "dev", None), ("other", "prod", None), ("demo", "prod", "core")):
        with pytest.raises(BadInput, match="this is a backup of"):
            check_origin(BACKUP, *other, Location("file"))
