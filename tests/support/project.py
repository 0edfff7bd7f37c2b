"""A Pulumi project in a temporary folder, driven by the real CLI on a file backend."""

import json
import os
import shutil
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

from appset_bridge._core.yaml_write import write_yaml

DEFAULT_FILES = {
    "Pulumi.yaml": "name: demo\nruntime: python\nstackConfigDir: stacks\n",
    "__main__.py": "from appset_bridge import Fleet\n\nFleet.from_stack()\n",
}


@dataclass(frozen=True)
class Run:
    code: int
    stdout: str
    stderr: str

    @property
    def output(self):
        return self.stdout + self.stderr

    def json(self):
        return json.loads(self.stdout)

    def ok(self):
        assert self.code == 0, self.output
        return self


def run(*command, cwd=None, env=None, timeout=400):
    """Run a command with ``env`` added. At the time limit its children end too."""
    with subprocess.Popen(
        [str(word) for word in command],
        cwd=cwd,
        env=os.environ | (env or {}),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            stdout, stderr = process.communicate(timeout=timeout)
        except BaseException:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    return Run(process.returncode, stdout, stderr)


def write_files(directory, files):
    """Write files, and remove those whose content is None."""
    for name, content in files.items():
        path = directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            path.unlink()
        elif isinstance(content, bytes):
            path.write_bytes(content)
        elif isinstance(content, str):
            path.write_text(content)
        else:
            is_json = path.suffix in (".json", ".tfstate")
            path.write_text(json.dumps(content) if is_json else write_yaml(content))


class Project:
    """``source`` is a folder to copy, or ``{path: text, bytes or data to write as YAML}``.

    A missing Pulumi.yaml (project "demo") or ``__main__.py`` (``Fleet.from_stack()``) is added.
    """

    def __init__(self, root, source, hub=None, *, env=None):
        self.directory = root / "project"
        (root / "backend").mkdir()
        self.env = {
            "PULUMI_BACKEND_URL": (root / "backend").as_uri(),
            "PULUMI_CONFIG_PASSPHRASE": "test",
            **(hub.env if hub else {}),
            **(env or {}),
        }
        if isinstance(source, Path):
            shutil.copytree(source, self.directory, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            self.write(source)
        self.write({k: v for k, v in DEFAULT_FILES.items() if not (self.directory / k).exists()})

    def write(self, files):
        write_files(self.directory, files)

    def run(self, *command, env=None):
        return run(*command, cwd=self.directory, env=self.env | (env or {}))

    def cli(self, *arguments, env=None):
        """Run ``appset-bridge``."""
        return self.run("appset-bridge", *arguments, env=env)

    def stack(self, name="dev"):
        if "stackConfigDir: stacks" in (self.directory / "Pulumi.yaml").read_text():
            (self.directory / "stacks").mkdir(exist_ok=True)
        self.run("pulumi", "stack", "init", name, "--non-interactive").ok()
        return Stack(self, name)


@dataclass(frozen=True)
class Stack:
    """Its commands assert success unless given ``check=False``."""

    project: Project
    name: str

    def pulumi(self, *arguments, check=True, env=None):
        common = ("--stack", self.name, "--non-interactive", "--color", "never")
        done = self.project.run("pulumi", *arguments, *common, env=env)
        return done.ok() if check else done

    def up(self, *flags, **options):
        return self.pulumi("up", "--yes", "--skip-preview", "--diff", *flags, **options)

    def preview(self, *flags, **options):
        return self.pulumi("preview", "--diff", *flags, **options)

    def destroy(self, *flags, **options):
        return self.pulumi("destroy", "--yes", "--skip-preview", *flags, **options)

    def export(self, *flags):
        """The state as ``pulumi stack export`` gives it."""
        return self.pulumi("stack", "export", *flags).json()

    def outputs(self):
        return self.pulumi("stack", "output", "--json", "--show-secrets").json()

    def config(self, key, value, *, secret=False):
        """Set a key, which may be a path such as ``vars.env``."""
        kind = "--secret" if secret else "--plaintext"
        flags = ("--stack", self.name, "--path", kind)
        self.project.run("pulumi", "config", "set", *flags, "--", key, value).ok()

    def cli(self, command, *arguments, env=None):
        """Run ``appset-bridge`` on this stack. The exit code is the caller's to check."""
        return self.project.cli(command, "-s", self.name, *arguments, env=env)
