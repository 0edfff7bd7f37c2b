"""The virtual environment: one for each set of pins, shared by every clone that has those pins."""

import hashlib
import importlib.util
import os
import subprocess
import sys
from pathlib import Path

from appset_bridge._sandbox.conda import SetupError, building, cache_directory, is_built, say

ROOT = Path(__file__).resolve().parent.parent
PINS = ROOT / "tools" / "requirements.txt"
CLONE_VARIABLE = "APPSET_BRIDGE_CLONE"

# Unlike PYTHONPATH, a .pth file does not leak the clone into other environments.
_FIND_CLONE = (
    f"import os, sys; clone = os.environ.get({CLONE_VARIABLE!r}); "
    "clone and sys.path.extend([os.path.join(clone, 'components'), clone])\n"
    # Under PYTHONDONTWRITEBYTECODE every run would compile Pulumi, pydantic and us again.
    "import sys; sys.dont_write_bytecode = False\n"
)
_COMMAND = """#!/bin/sh
exec "${0%/*}/python" -P -c 'import sys; from appset_bridge._cli.main import main
sys.argv[0] = "appset-bridge"; sys.exit(main())' "$@"
"""


def digest(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:12]


def write_script(path: Path, text: str) -> None:
    path.write_text(text)
    path.chmod(0o755)


def call(*command: str | Path, cwd: Path | None = None, env: dict[str, str] | None = None) -> None:
    """Run a set-up step, leaving the caller's stdin and stdout alone."""
    done = subprocess.run(
        command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, stdout=sys.stderr, timeout=5400
    )
    if done.returncode:
        raise SetupError(f"this step failed: {' '.join(map(str, command))}")


def environment() -> Path:
    """The environment for the current pins. uv's cache supplies all that an earlier one had."""
    version = f"python{sys.version_info.major}.{sys.version_info.minor}"
    key = digest(PINS.read_text(), sys.base_prefix, _FIND_CLONE, _COMMAND)
    venv = cache_directory() / "python" / f"{version}-{key}"
    if not is_built(venv):
        with building(venv) as needed:
            if needed:
                say("Installing the Python packages")
                call(sys.executable, "-m", "venv", "--without-pip", venv)
                _uv("install", "--python", venv / "bin" / "python", "--requirement", PINS)
                (venv / "lib" / version / "site-packages" / "clone.pth").write_text(_FIND_CLONE)
                write_script(venv / "bin" / "appset-bridge", _COMMAND)
    return venv


def lock() -> None:
    """Pin what pyproject.toml asks for, keeping the pins that still fit."""
    everything = ("--all-extras", "--group", "dev", "--universal", "--python-version", "3.11")
    bare = ("--quiet", "--no-header", "--no-annotate")
    _uv("compile", "pyproject.toml", *everything, *bare, "--output-file", PINS)


def _uv(*arguments: str | Path) -> None:
    pin = next(line for line in PINS.read_text().splitlines() if line.startswith("uv=="))
    home = cache_directory() / "python" / pin.replace("==", "-")
    with building(home) as needed:
        if needed:
            _pip_install(pin, home)
    env = dict(os.environ)
    if index := env.get("PIP_INDEX_URL"):
        env.setdefault("UV_DEFAULT_INDEX", index)
    call(home / "bin" / "uv", "pip", *arguments, cwd=ROOT, env=env)


def _pip_install(pin: str, home: Path) -> None:
    install = ("-m", "pip", "install", "--quiet", "--disable-pip-version-check", pin)
    if importlib.util.find_spec("ensurepip"):
        call(sys.executable, "-m", "venv", home)
        call(home / "bin" / "python", *install)
    elif importlib.util.find_spec("pip"):
        call(sys.executable, *install, "--target", home)
    else:
        raise SetupError("this Python has no pip; on Debian or Ubuntu, install python3-venv")
