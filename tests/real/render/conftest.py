import pytest

from support.plans import commit, git
from support.rendering import URL


@pytest.fixture(autouse=True)
def render_cache(tmp_path, monkeypatch):
    """Each test starts with an empty one."""
    monkeypatch.setenv("APPSET_BRIDGE_RENDER_CACHE", str(tmp_path / "renderings"))
    return tmp_path / "renderings"


@pytest.fixture
def infra(workspace):
    """A workspace that is the repository at ``URL``, so that it holds its own charts."""
    commit(workspace.directory)
    git(workspace.directory, "remote", "add", "origin", URL)
    return workspace
