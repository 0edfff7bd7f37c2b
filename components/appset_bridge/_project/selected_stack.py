"""The stack that `pulumi stack select` chose, read from Pulumi's own files."""

from __future__ import annotations

import hashlib
import json
import os
from pathlib import Path
from typing import Any


def selected_stack(project_file: Path, project: str, project_backend: object) -> str:
    """The stack's name as Pulumi stored it, or nothing if no choice is certain.

    From version 3.256 Pulumi keeps one choice for each backend, under ``stacks``. It leaves an
    older choice under ``stack``, which counts only for a backend that has none of its own.
    """
    home = Path(os.environ.get("PULUMI_HOME") or Path.home() / ".pulumi")
    digest = hashlib.sha1(bytes(project_file), usedforsecurity=False).hexdigest()
    settings = _read(home / "workspaces" / f"{project}-{digest}-workspace.json")
    older, by_backend = str(settings.get("stack") or ""), settings.get("stacks")
    if not by_backend or not isinstance(by_backend, dict):
        return older
    logins = Path(os.environ.get("PULUMI_CREDENTIALS_PATH") or home) / "credentials.json"
    backend = (
        os.environ.get("PULUMI_BACKEND_URL") or project_backend or _read(logins).get("current")
    )
    if backend:
        by_key = {_backend_key(url): name for url, name in by_backend.items()}
        return str(by_key.get(_backend_key(str(backend)), older))
    names = set(map(str, by_backend.values()))
    return names.pop() if len(names) == 1 else ""


def _backend_key(url: str) -> str:
    """Normalize a backend URL. Pulumi Cloud is stored under the address of its API."""
    return url.rstrip("/").replace("https://app.pulumi.com", "https://api.pulumi.com")


def _read(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}
