import pytest

from support.plans import commit, git
from support.rendering import URL


@pytest.fixture
def infra(workspace):
    """A workspace that is the repository at ``URL``, so that it holds its own charts."""
    commit(workspace.directory)
    git(workspace.directory, "remote", "add", "origin", URL)
    return workspace
