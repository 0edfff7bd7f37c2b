"""A backend block against what `init` recorded. tests/real compares more edits with OpenTofu."""

import json

import pytest

from appset_bridge._sources.files import Disk
from appset_bridge._sources.pointer import Pointer
from support.states import load, raw_state, small_outputs, write

CLOUD = {"organization": "acme", "workspaces": {"name": None, "tags": ["a", "b"]}, "token": None}


@pytest.mark.parametrize(
    ("workspaces", "fits"),
    [
        pytest.param({"tags": ["b", "a"]}, True, id="a set in another order"),
        pytest.param([{"tags": ["a", "b"]}], True, id="a block as a list of one"),
        pytest.param({"tags": ["a"]}, False, id="fewer tags"),
        pytest.param({"name": "prod"}, False, id="a name"),
    ],
)
def test_a_cloud_block(workspaces, fits):
    block = {"organization": "acme", "workspaces": workspaces}
    assert Pointer("cloud", CLOUD, checksum=1).fits(block) is fits


def test_an_older_commits_block_is_not_held_against_a_new_init(tmp_path):
    class BeforeTheEdit(Disk):
        def read(self, path):
            return super().read(path).replace(b'path = "new"', b'path = "old"')

    pointer = {"backend": {"type": "local", "config": {"path": "new"}, "hash": 1}}
    files = {"a.tf": 'terraform {\nbackend "local" {\npath = "new"\n}\n}', "new": raw_state()}
    write(tmp_path, files | {".terraform/terraform.tfstate": json.dumps(pointer)})
    assert load(tmp_path, files=BeforeTheEdit()).outputs == small_outputs()
