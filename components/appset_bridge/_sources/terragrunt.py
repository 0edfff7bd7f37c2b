"""Where a Terragrunt unit keeps its state."""

import json
import shutil
import subprocess
from pathlib import Path
from typing import Any

from appset_bridge._sources.files import Files
from appset_bridge._terraform.faults import Unreadable

_SECONDS = 120
_DEEPEST_MODULE = 5  # folders below a source's root, as in source = "repo//modules/eks"


def is_unit(directory: Path, files: Files) -> bool:
    return bool(
        files.glob(directory, "terragrunt.hcl") + files.glob(directory, "terragrunt.hcl.json")
    )


def working_copies(unit: Path, files: Files) -> list[Path]:
    """The folders of the cache in which Terragrunt ran Terraform. It leaves a manifest in each."""
    patterns = [
        f".terragrunt-cache/*/*/{'*/' * depth}.terragrunt-module-manifest"
        for depth in range(_DEEPEST_MODULE + 1)
    ]
    folders = [path.parent for pattern in patterns for path in files.glob(unit, pattern)]
    return [folder for folder in folders if is_unit(folder, files)]


def remote_state(unit: Path) -> tuple[str, dict[str, Any]] | None:
    """The unit's remote_state block, if Terragrunt is installed and that block is remote."""
    if not (program := shutil.which("terragrunt")):
        return None
    command = [program, "render", "--json", "--non-interactive"]
    try:
        done = subprocess.run(
            command,
            cwd=unit,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS,
            check=True,
        )
        block = json.loads(done.stdout).get("remote_state") or {}
    except (OSError, subprocess.SubprocessError, ValueError):
        cause = "is a Terragrunt unit for which `terragrunt render --json` fails"
        fix = "run that there to see why, or name the state by its URL"
        raise Unreadable("terragrunt", cause, fix) from None
    if block.get("backend") in (None, "", "local"):
        return None
    return block["backend"], block.get("config") or {}
