"""Fixtures that run the command in the test's own process."""

import pytest

from appset_bridge._cli.main import main
from support.plans import workspace
from support.project import Run, write_files

__all__ = ["workspace"]


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """``cli(files, "apps")`` runs the command in this process, in a folder with those files."""
    monkeypatch.chdir(tmp_path)

    def run(files, *arguments):
        write_files(tmp_path, files if isinstance(files, dict) else {"fleet.yaml": files})
        code = main(arguments)
        return Run(code, *capsys.readouterr())

    return run
