"""Run `plan` between two versions of a project, and serve things on loopback for it."""

import threading
from contextlib import contextmanager
from http.server import ThreadingHTTPServer

import pytest

from appset_bridge._cli.main import main
from support.project import Run, run, write_files


def git(directory, *arguments):
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    return run("git", *author, "-c", "commit.gpgsign=false", *arguments, cwd=directory).ok().stdout


def commit(directory):
    if not (directory / ".git").exists():
        git(directory, "init", "--quiet", "--initial-branch=main")
    git(directory, "add", "--all")
    git(directory, "commit", "--quiet", "--allow-empty", "--message=Change")


class Workspace:
    """A folder in which the command runs in this process. Files are a map, or one fleet."""

    def __init__(self, directory, capsys):
        self.directory = directory
        self._capsys = capsys

    def write(self, files):
        is_fleet = isinstance(files, str) or "clusters" in files
        write_files(self.directory, {"fleet.yaml": files} if is_fleet else files)

    def run(self, *arguments):
        code = main(arguments)
        return Run(code, *self._capsys.readouterr())

    def plan(self, before, after, *arguments):
        """``before`` is committed, and ``after`` is written over it."""
        self.write(before)
        commit(self.directory)
        self.write(after)
        return self.run("plan", "--base", "main", *arguments)


@pytest.fixture
def workspace(tmp_path, monkeypatch, capsys):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    return Workspace(tmp_path / "project", capsys)


def changes_of(text):
    """The lines of a text plan between its table and its problems."""
    sections = [each for each in text.split("\n\n") if not each.startswith("add-on  ")]
    return sections[1].rstrip("\n").split("\n")


@contextmanager
def serving(handler, tls=None):
    """Gives HOST:PORT. ``tls`` is a server's SSL context."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def table_of(text):
    """The lines of a text plan's first table."""
    return next(each for each in text.split("\n\n") if each.startswith("add-on  ")).splitlines()
