"""Resolve a source's address, which may be a glob, to the place of each state that it names."""

import errno
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

from appset_bridge._core.problems import suggestion
from appset_bridge._sources import remote, units
from appset_bridge._sources.access import Access
from appset_bridge._sources.files import Files, wildcard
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
    def is_glob(self) -> bool:
        listable = not is_url(self.text) or self.text.lower().startswith(("s3:", "gs:", "az:"))
        return listable and "*" in self.text

    def __repr__(self) -> str:  # it may hold credentials
        return "Address(…)"


@dataclass(frozen=True, slots=True)
class StateTarget:
    """One state. Finding its place can take a while, so that is left to a worker."""

    name: str  # for messages until the place is known
    find: Callable[[], Place]


def targets_of(address: Address, access: Access) -> dict[str, StateTarget]:
    """The states of an address, by the text that the glob matched. A single one has the key ""."""
    if "**" in address.text and address.is_glob:
        raise Unreadable("address", "has a **", "write one * for each level, as in */*.tfstate")
    found = _remote(address, access) if is_url(address.text) else _local(address, access)
    if not found:
        fix = "check the pattern, in which * does not match a /; or apply a configuration first"
        raise Unreadable("glob-no-match", "matches no state", fix)
    return dict(sorted(found.items()))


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


def _remote(address: Address, access: Access) -> dict[str, StateTarget]:
    place = place_of_url(address.text, address.workspace, address.settings)
    _check_settings(address, place)
    if not address.is_glob:
        return {"": _fixed(place)}
    pattern = cast(remote.ObjectStore, remote.backend_of(place)).object_name(place)
    try:
        names = remote.list_objects(place, pattern.partition("*")[0], access)
    except Unreadable as fault:
        cause = f"{fault.cause}, so the states that match could not be listed"
        raise Unreadable(fault.code, cause, fault.fix) from None
    form = wildcard(pattern)
    return {
        "/".join(found.groups()): _fixed(
            replace(place, settings={**place.settings, "key": name}, workspace=DEFAULT_WORKSPACE)
        )
        for name in names
        if (found := form.fullmatch(name))
    }


def _fixed(place: Place) -> StateTarget:
    return StateTarget("the state", lambda: place)


def _local(address: Address, access: Access) -> dict[str, StateTarget]:
    def target(path: Path) -> StateTarget:
        return StateTarget(
            shown(path, address.directory), lambda: _place_of_path(path, address, access)
        )

    pattern = os.path.expanduser(address.text)  # noqa: PTH111, which fails on an unknown user
    if not address.is_glob:
        return {"": target(address.directory / pattern)}
    with _file_faults():
        paths = access.files.glob(address.directory, pattern)
    parts = Path(pattern).parts
    depth = len(parts) - next(index for index, part in enumerate(parts) if "*" in part)
    form = wildcard("/".join(parts[-depth:]))
    return {
        "/".join(found.groups()): target(path)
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
