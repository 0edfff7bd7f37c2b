"""``appset-bridge init``: a new repository."""

import argparse
import shlex
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

from appset_bridge._scaffold.new_files import check_absent, creating
from appset_bridge._scaffold.repository import (
    PROJECT_FILES,
    project_files,
    project_name,
    sample_files,
)
from appset_bridge._scaffold.requirement import installed_source


def run(args: argparse.Namespace) -> int:
    directory = Path(args.directory)
    name = project_name(directory, args.name)
    files = project_files(name) | sample_files(name, args.ci, python=args.python)
    check_absent(directory, {*files, *PROJECT_FILES})
    with creating(directory, files):
        pass
    print(f"Wrote the project {name}:", *sorted(files), sep="\n  ")
    if args.python:
        print_next(directory, "pulumi stack select --create dev", "appset-bridge apps --program")
    else:
        print_next(directory, "appset-bridge apps -s dev")
    warn_of_environment()
    return 0


def print_next(directory: Path, *commands: str) -> None:
    there = [] if directory == Path() else [f"cd {shlex.quote(str(directory))}"]
    print("Next:", *there, *commands, sep="\n  ")


def warn_of_environment() -> None:
    """Warn of what would stop `pulumi up` in a new project, here or on another machine."""
    warnings = []
    if installed_source() is None:
        warnings.append("the source of this installation is unknown: name it in requirements.txt")
    on_path = shutil.which("python3") or shutil.which("python") or ""
    if Path(on_path).parent.resolve() != Path(sys.executable).parent.resolve():
        warnings.append(
            "Pulumi runs the Python on PATH, which is not this one: before `pulumi up`, activate "
            f"this environment, or set PULUMI_PYTHON_CMD={shlex.quote(sys.executable)}"
        )
    if find_spec("pip") is None:
        warnings.append("Pulumi needs pip in this environment: run `python -m ensurepip`")
    sys.stdout.flush()
    for warning in warnings:
        print(f"warning: {warning}", file=sys.stderr)
