import os

import pytest

from appset_bridge._render import cache
from appset_bridge._render.cache import RenderCache
from appset_bridge._render.objects import objects_in

TEXT = """\
---
kind: ConfigMap
metadata: {name: a}
data:
  file: |
    ---
    line\u2028
---
# nothing
--- # a comment
kind: List
items: [{kind: Service, metadata: {name: b, namespace: other}, port: 1.5}]
"""


@pytest.fixture
def directory(tmp_path, monkeypatch):
    monkeypatch.setenv(cache.SETTING, str(tmp_path / "cache"))
    return tmp_path / "cache"


def is_kept(inputs):
    calls = []
    found = RenderCache().objects(inputs, "web", lambda: calls.append(inputs) or TEXT)
    assert found == objects_in(TEXT, "web")
    return not calls


def test_only_an_equal_input_finds_an_entry(directory):
    assert [*map(is_kept, ("a", "a", "b", None, None))] == [False, True, False, False, False]


def test_a_cache_that_is_off_or_cannot_be_written_only_costs_time(directory, monkeypatch):
    directory.write_text("a file")
    assert [is_kept("a"), is_kept("a")] == [False, False]
    monkeypatch.setenv(cache.SETTING, "off")
    assert [is_kept("a"), is_kept("a")] == [False, False]


def test_the_entries_used_longest_ago_go_first(directory, monkeypatch):
    for inputs in "ab":
        is_kept(inputs)
    for entry in directory.iterdir():
        os.utime(entry, (0, 0))
    monkeypatch.setattr(cache, "MOST_BYTES", entry.stat().st_size)
    (directory / "mine").write_text("x" * 1000)
    assert [*map(is_kept, "acab")] == [True, False, True, False]
    assert (directory / "mine").exists()
