import pytest

from support.kinds import by_name, fleet


@pytest.fixture
def built(workspace):
    """``built(addon, files, **fleet)`` gives the Applications of add-on "a", by name."""

    def run(addon, files=None, **keys):
        workspace.write({"fleet.yaml": fleet(addons={"a": addon}, **keys), **(files or {})})
        done = workspace.run("apps", "-o", "json").ok()
        run.warnings = done.stderr
        return by_name(done.json())

    return run


@pytest.fixture
def refused(workspace):
    """The same, for an add-on with exactly one mistake. It gives the error."""

    def run(addon, files=None, **keys):
        workspace.write({"fleet.yaml": fleet(addons={"a": addon}, **keys), **(files or {})})
        done = workspace.run("apps")
        assert (done.code, done.stdout) == (1, "")
        assert done.stderr.endswith("1 error. Nothing was changed.\n"), done.stderr
        assert "CANARY" not in done.stderr
        return done.stderr

    return run
