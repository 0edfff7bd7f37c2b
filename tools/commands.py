"""The commands of ./dev."""

import os
import signal
import subprocess
import sys
from typing import NoReturn

from appset_bridge._sandbox.conda import SetupError, say
from tools import programs, python
from tools.python import ROOT

USAGE = """\
usage: ./dev demo               Terraform state to Argo CD Applications, on a local hub
       ./dev demo --rollout     a bad version stopped at the canary; opens a metrics port
       ./dev test [ARGUMENT…]   ruff, mypy, import-linter, then pytest with these arguments
       ./dev compat [ARGUMENT…] tests/compat: slow checks against other versions and programs
       ./dev bench [NAME…]      the benchmarks, or the named ones
       ./dev run COMMAND…       a command, with the package and every tool on PATH
       ./dev generate           write the files that are derived from the models
       ./dev lock               pin the dependencies of pyproject.toml in tools/requirements.txt

What they need is installed on first use, under ~/.cache/appset-bridge or $APPSET_BRIDGE_CACHE."""

# Real tests mostly wait, so there are more workers than cores. They come first, and the quick
# tests fill the time until the last of them has ended.
WORKERS = ("-n", "5", "--dist", "loadfile", "--no-loadscope-reorder")
CHECKS = (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"])


def main(arguments: list[str]) -> int:
    try:
        match arguments:
            case ["run", *command] if command:
                activate()
                become(command)
            case ["demo" | "bench" as name, *rest]:
                activate()
                os.chdir(ROOT)
                become(["python", "-m", "tools.demo" if name == "demo" else "benchmarks", *rest])
            case ["test", *rest]:
                activate()
                return test(rest)
            case ["compat", *rest]:
                activate()
                os.chdir(ROOT)
                become(["pytest", "tests/compat", *rest])
            case ["generate"]:
                activate()
                os.chdir(ROOT)
                become(["python", "-m", "tools.generate"])
            case ["lock"]:
                python.lock()
                return 0
            case ["-h" | "--help" | "help"]:
                print(USAGE)
                return 0
            case _:
                say(USAGE)
                return 2
    except SetupError as error:
        say(f"./dev: {error}")
        return 1
    except KeyboardInterrupt:
        return 130


def activate() -> None:
    """Install what every command needs, and add it to this process's environment."""
    venv = python.environment()
    path = [venv / "bin", *programs.search_path()]
    os.environ["PATH"] = os.pathsep.join([*map(str, path), *os.get_exec_path()])
    os.environ[python.CLONE_VARIABLE] = str(ROOT)
    # A provider that was built here must not stand in for the released one in ~/.pulumi.
    os.environ.setdefault("PULUMI_HOME", str(programs.pulumi_home()))
    os.environ.setdefault("PULUMI_SKIP_UPDATE_CHECK", "true")
    if missing := programs.missing(programs.ESSENTIAL):
        install(*missing)


def install(*names: str) -> None:
    if subprocess.run(["python", "-P", "-m", "tools.install", *names], timeout=7200).returncode:
        raise SetupError("the set-up stopped; running the command again continues it")


def become(command: list[str]) -> NoReturn:
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        os.execvp(command[0], command)
    except OSError as error:
        say(f"./dev: cannot run {command[0]}: {error.strerror}")
        sys.exit(127)


def test(arguments: list[str]) -> int:
    """Run every check even after one fails, so that one run shows all there is to repair."""
    install(*programs.missing(programs.FOR_TESTS), "plugins")
    failed = []
    for command in (*CHECKS, ["pytest", *WORKERS, *arguments]):
        say(f"$ {' '.join(command)}")
        if subprocess.run(command, cwd=ROOT, timeout=7200).returncode:
            failed.append(" ".join(command))
    say(f"Failed: {'; '.join(failed)}" if failed else "All checks passed.")
    return 1 if failed else 0
