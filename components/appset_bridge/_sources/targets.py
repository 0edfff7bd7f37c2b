"""Resolve a source's address, which may be a glob, to the place of each state that it names."""

import errno
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from appset_bridge._core.problems import suggestion
from appset_bridge._fleet.spec.source import has_star
from appset_bridge._sources import remote, units
from appset_bridge._sources.access import Access
from appset_bridge._sources.files import Files, wildcard
from appset_bridge._sources.listing import matching_places
from appset_bridge._sources.place import DEFAULT_WORKSPACE, Place, bad_settings, missing
from appset_bridge._sources.urls import is_url, place_of_url
from appset_bridge._sources.workdir import WorkingDirectory
from appset_bridge._terraform.faults import Unreadable, too_large

_LOCAL_SETTINGS = ("path", "workspace_dir")


@dataclass(frozen=True, slots=True)
class Address:
    """What a source says about where its state is, with no marks left."""

    text: str
    directory: Path
    workspace: str | None
    settings: Mapping[str, Any]

    @property
    def has_workspaces(self) -> bool:
        return "*" in (self.workspace or "")

    def __repr__(self) -> str:  # it may hold credentials
        return "Address(…)"


@dataclass(frozen=True, slots=True)
class StateTarget:
    """One state, or several. Finding them can take a while, so that is left to a worker."""

    name: str  # for messages until the place is known
    find: Callable[[], Place]
    members: Callable[[], dict[str, "StateTarget"]] | None = None  # by what the stars matched


def target_of(address: Address, access: Access) -> StateTarget:
    if is_url(address.text):
        find = partial(_place_of_url, address)
        is_many = has_star(address.text) or address.has_workspaces
        return StateTarget("", find, (lambda: _listed(find(), access)) if is_many else None)
    pattern = os.path.expanduser(address.text)  # noqa: PTH111, which fails on an unknown user
    target = _at_path(address.directory / pattern, address, access)
    if not has_star(address.text):
        return target
    return StateTarget(address.text, target.find, partial(_paths, pattern, address, access))


def describe(place: Place, directory: Path) -> str:
    if place.backend != "local":
        return remote.backend_of(place).describe(place)
    return shown(Path(place.text("path")), directory)


def shown(path: Path, directory: Path) -> str:
    return str(path.relative_to(directory) if path.is_relative_to(directory) else path)


def read(place: Place, access: Access) -> bytes:
    if place.backend == "local":
        return read_file(Path(place.text("path")), access.files)
    return remote.fetch(place, access)


def read_file(path: Path, files: Files) -> bytes:
    with _file_faults():
        return files.read(path)


def _place_of_url(address: Address) -> Place:
    if has_star(address.text):
        _check_stars(address)
    place = place_of_url(address.text, address.workspace, address.settings)
    _check_settings(address, place)
    return place


def _check_stars(address: Address) -> None:
    if "**" in address.text:
        raise Unreadable("address", "has a **", "write one * for each level, as in */*.tfstate")


def _listed(place: Place, access: Access) -> dict[str, StateTarget]:
    return {key: _fixed(each) for key, each in matching_places(place, access).items()}


def _fixed(place: Place) -> StateTarget:
    return StateTarget("the state", lambda: place)


def _at_path(path: Path, address: Address, access: Access) -> StateTarget:
    workspaces = partial(_workspaces, path, address, access) if address.has_workspaces else None
    find = partial(_place_of_path, path, address, access)
    return StateTarget(shown(path, address.directory), find, workspaces)


def _workspaces(path: Path, address: Address, access: Access) -> dict[str, StateTarget]:
    """The states of a working directory or a unit, in the workspaces that match."""
    place = _place_of_path(path, address, access)
    if place.backend != "local":
        return _listed(place, access)
    state = Path(place.text("path"))  # FOLDER/WORKSPACE/terraform.tfstate
    default = _place_of_path(path, replace(address, workspace=DEFAULT_WORKSPACE), access)
    first = Path(default.text("path"))
    with _file_faults():
        folders = access.files.glob(state.parent.parent, "*")
        files = {each.name: each / state.name for each in folders}
        if access.files.glob(first.parent, first.name):
            files[DEFAULT_WORKSPACE] = first
    form = wildcard(state.parent.name)
    return {
        "/".join(found.groups()): _fixed(Place("local", {"path": str(file)}))
        for name, file in files.items()
        if (found := form.fullmatch(name))
    }


def _paths(pattern: str, address: Address, access: Access) -> dict[str, StateTarget]:
    _check_stars(address)
    with _file_faults():
        paths = access.files.glob(address.directory, pattern)
    parts = Path(pattern).parts
    depth = len(parts) - next(index for index, part in enumerate(parts) if "*" in part)
    form = wildcard("/".join(parts[-depth:]))
    return {
        "/".join(found.groups()): _at_path(path, address, access)
        for path in paths
        if (found := form.fullmatch("/".join(path.parts[-depth:])))
        and (not pattern.endswith("/") or _is_directory(path, access.files))
    }


def _place_of_path(path: Path, address: Address, access: Access) -> Place:
    with _file_faults():
        if _is_directory(path, access.files):
            if units.is_unit(path, access.files):
                place = units.place_of_unit(path, address.workspace, address.settings, access)
            else:
                directory = WorkingDirectory(path, access.files)
                place = directory.place(address.workspace, address.settings)
            _check_settings(address, place)
            return place
    if address.workspace not in (None, DEFAULT_WORKSPACE) or address.settings:
        cause = "is not a working directory, so it has no workspaces and no backend"
        raise bad_settings(cause, "name the directory, or remove workspace: and backend:")
    if has_star(address.text) and path.is_symlink() and not os.path.exists(path):  # noqa: PTH110
        raise Unreadable("state-unreadable", "does not exist", "repair the link, or remove it")
    return Place("local", {"path": str(path)})


def _is_directory(path: Path, files: Files) -> bool:
    return path.is_dir() or bool(files.glob(path, "*"))


def _check_settings(address: Address, place: Place) -> None:
    known = _LOCAL_SETTINGS if place.backend == "local" else remote.backend_of(place).SETTINGS
    if unknown := sorted(address.settings.keys() - set(known)):
        cause = f'has the backend setting "{unknown[0]}", which reading does not use'
        raise bad_settings(cause, suggestion(unknown[0], known, f"The {place.backend} settings"))


@contextmanager
def _file_faults() -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, NotADirectoryError):
        raise missing() from None
    except OSError as error:
        if error.errno == errno.EFBIG:
            raise too_large() from None
        cause = f"cannot be read: {(error.strerror or 'the system refused').lower()}"
        raise Unreadable("state-unreadable", cause, "check the path and its permissions") from None
    except ValueError:
        raise Unreadable("address", "is not a usable path", "remove the null character") from None
