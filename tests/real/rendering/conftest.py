import pytest

from support.plans import commit, git, workspace  # noqa: F401
from support.rendering import URL


@pytest.fixture
def infra(workspace):  # noqa: F811
    """A workspace that is the repository at ``URL``, so that it holds its own charts."""
    commit(workspace.directory)
    git(workspace.directory, "remote", "add", "origin", URL)
    return workspace
