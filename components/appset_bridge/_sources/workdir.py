"""Find the state of a working directory, as Terraform would there."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from appset_bridge._core.problems import BadInput
from appset_bridge._core.text import decode
from appset_bridge._sources import terragrunt
from appset_bridge._sources.access import Access
from appset_bridge._sources.declared import declared_backends
from appset_bridge._sources.files import Files
from appset_bridge._sources.place import DEFAULT_WORKSPACE, Place
from appset_bridge._terraform.faults import Unreadable

_CONFIGURATION = (".tf", ".tf.json", ".tofu", ".tofu.json")
_STATE_STORE = "state_store"
_INIT = "run `terraform init` there, or name the state by its URL"


def place_of_directory(
    directory: Path, workspace: str | None, overrides: Mapping[str, Any], access: Access
) -> Place:
    if terragrunt.is_unit(directory, access.files):
        return _place_of_unit(directory, workspace, overrides, access)
    return _place(directory, workspace, overrides, access.files)


def _place_of_unit(
    unit: Path, workspace: str | None, overrides: Mapping[str, Any], access: Access
) -> Place:
    """Where a Terragrunt unit's state is.

    Terragrunt is asked first, since its cache can be stale.
    """
    access.reach_out()  # Terragrunt reads the states of the units that this one depends on
    copies = terragrunt.working_copies(unit, access.files)
    stated = access.once(("terragrunt", unit.resolve()), lambda: terragrunt.remote_state(unit))
    if stated:
        backend, settings = stated
        chosen = {_workspace(copy, workspace, access.files) for copy in copies or [unit]}
        places = [Place(backend, {**settings, **overrides}, name) for name in chosen]
    else:
        places = [_place(copy, workspace, overrides, access.files) for copy in copies]
    if not places and _optional(_data_directory(unit) / "terraform.tfstate", access.files):
        return _place(unit, workspace, overrides, access.files)  # older versions ran in place
    if not places:
        cause = "is a Terragrunt unit whose backend is not known yet"
        fix = "put terragrunt on PATH, or run `terragrunt init` there, or name the state by its URL"
        raise Unreadable("not-initialised", cause, fix)
    if any(place != places[0] for place in places):
        cause = "has several copies in .terragrunt-cache, which name different states"
        raise Unreadable("terragrunt", cause, "remove the old copies, or name the state by its URL")
    return places[0]


def _place(
    directory: Path, workspace: str | None, overrides: Mapping[str, Any], files: Files
) -> Place:
    declared = _declared(directory, files)
    backend, settings = _pointer(directory, files)
    if _STATE_STORE in (declared if declared is not None else {backend}):
        cause = "keeps its state in a state_store, a kind of backend that cannot be read directly"
        fix = "run `terraform state pull > FILE` there, and name that file"
        raise Unreadable("backend-unsupported", cause, fix)
    if declared and backend is None:
        cause = f'declares the backend "{min(declared)}", but was never initialised'
        raise Unreadable("not-initialised", cause, _INIT)
    if backend and declared is not None and backend not in (declared or {"local"}):
        cause = f'was initialised for the backend "{backend}", which it no longer declares'
        raise Unreadable("not-initialised", cause, _INIT)
    settings = {**settings, **overrides}
    workspace = _workspace(directory, workspace, files)
    if backend not in (None, "local"):
        return Place(str(backend), settings, workspace)
    path = directory / str(settings.get("path") or "terraform.tfstate")
    if workspace != DEFAULT_WORKSPACE:
        folder = str(settings.get("workspace_dir") or "terraform.tfstate.d")
        path = directory / folder / workspace / "terraform.tfstate"
    return Place("local", {"path": str(path)})


def _declared(directory: Path, files: Files) -> set[str] | None:
    """The backend types that a directory declares, or None if it has no configuration."""
    paths = [path for path in files.glob(directory, "*") if path.name.endswith(_CONFIGURATION)]
    declared: set[str] = set()
    for path in paths:
        try:
            declared |= declared_backends(path.name, decode(files.read(path), path.name))
        except (BadInput, ValueError, RecursionError):
            cause = f"holds {path.name}, which cannot be read, so its backend is not known"
            raise Unreadable("configuration", cause, "repair that file") from None
    return declared if paths else None


def _pointer(directory: Path, files: Files) -> tuple[str | None, dict[str, Any]]:
    content = _optional(_data_directory(directory) / "terraform.tfstate", files)
    try:
        pointer = json.loads(content) if content else {}
        if pointer.get(_STATE_STORE):
            return _STATE_STORE, {}
        backend = pointer.get("backend") or {}
        return backend.get("type") or None, dict(backend.get("config") or {})
    except (AttributeError, TypeError, ValueError, RecursionError):
        cause = "has a damaged .terraform/terraform.tfstate"
        fix = "run `terraform init -reconfigure` there"
        raise Unreadable("not-initialised", cause, fix) from None


def _workspace(directory: Path, given: str | None, files: Files) -> str:
    if chosen := given or os.environ.get("TF_WORKSPACE"):
        return chosen
    selected = _optional(_data_directory(directory) / "environment", files)
    return selected.decode(json.detect_encoding(selected), "replace").strip() or DEFAULT_WORKSPACE


def _data_directory(directory: Path) -> Path:
    return directory / (os.environ.get("TF_DATA_DIR") or ".terraform")


def _optional(path: Path, files: Files) -> bytes:
    try:
        return files.read(path)
    except FileNotFoundError:
        return b""
