"""Find the state of a Terragrunt unit: the one that Terragrunt would have Terraform use."""

import base64
import hashlib
import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from appset_bridge._core.problems import BadInput
from appset_bridge._core.text import decode
from appset_bridge._sources import remote, terragrunt
from appset_bridge._sources.access import Access
from appset_bridge._sources.declared import Declared, Module, is_override, texts_in, values_in
from appset_bridge._sources.files import Disk, Files
from appset_bridge._sources.hcl_values import is_evaluated
from appset_bridge._sources.place import Place
from appset_bridge._sources.workdir import WorkingDirectory
from appset_bridge._terraform.faults import Unreadable

_DEEPEST_MODULE = 5  # folders below a source's root, as in source = "repo//modules/eks"
_CHOOSES_A_STATE = re.compile(rb"env_vars|iam_role|\bworkspace\W+(?:select|new)\b")
_NAMED_FILE = re.compile(rb"[\w./-]+\.hcl\b")
_BY_URL = "or name the state by its URL"


def is_unit(directory: Path, files: Files) -> bool:
    return bool(
        files.glob(directory, "terragrunt.hcl") + files.glob(directory, "terragrunt.hcl.json")
    )


def place_of_unit(
    path: Path, workspace: str | None, overrides: Mapping[str, Any], access: Access
) -> Place:
    """Terragrunt is asked first, since its cache can be stale."""
    access.reach_out()  # Terragrunt reads the states of the units that this one depends on
    configuration = access.once(("terragrunt", path.resolve()), lambda: terragrunt.render(path))
    if configuration is None:
        copies = _cached_without_terragrunt(path, access.files)
        return _agreed([copy.place(workspace, overrides) for copy in copies])
    unit = _Unit(path, configuration, access.files)
    written, read = (unit.place(command, workspace, overrides) for command in ("apply", "output"))
    if _address(written) != _address(read):
        cause = "is a Terragrunt unit in which `apply` and `output` use different states"
        fix = f"list both under commands in its blocks, or give the source a workspace, {_BY_URL}"
        raise Unreadable("terragrunt", cause, fix)
    # Many units give their login only to the commands that take variables.
    return replace(read, environment={**written.environment, **read.environment}, role=unit.role)


@dataclass(frozen=True, slots=True)
class _Unit:
    path: Path
    configuration: terragrunt.Configuration
    files: Files

    @property
    def role(self) -> Mapping[str, str]:
        """The unit's AWS role, with a web identity token that may be given as a file's name."""
        role = self.configuration.role
        token = role.get("web_identity_token")
        if token and os.path.isfile(self.path / token):  # noqa: PTH113 (it raises on a long token)
            role["web_identity_token_file"] = str(self.path / role.pop("web_identity_token"))
        return role

    def place(self, command: str, workspace: str | None, overrides: Mapping[str, Any]) -> Place:
        environment = self.configuration.environment("init", command)
        copies = _working_copies(self.path, self.files, self.configuration.download_directory)
        places = []
        for path in copies or [self.path]:
            directory = WorkingDirectory(path, self.files, environment)
            chosen = workspace or self._workspace(command, directory)
            places.append(self._place(directory, chosen, overrides))
        return _agreed(places)

    def _workspace(self, command: str, directory: WorkingDirectory) -> str | None:
        selected = self.configuration.workspaces_selected(command)
        if not selected or directory.variable("TF_WORKSPACE"):
            return None
        if len(set(selected)) > 1 or not re.fullmatch(r"[\w.-]+", selected[0]):
            cause = "is a Terragrunt unit whose hooks work out which workspace to use"
            raise Unreadable("terragrunt", cause, "give the source that workspace")
        return selected[0]

    def _place(
        self, directory: WorkingDirectory, workspace: str | None, overrides: Mapping[str, Any]
    ) -> Place:
        texts = self._texts(directory)
        declared = self._declared(texts)
        stated = self.configuration.remote_state
        arguments = self.configuration.init_arguments()
        settings = {
            **(declared.settings if declared else {}),
            **self._given_to_init(_arguments_in_environment(directory), directory),
            **(stated.settings if stated and not self.configuration.backend_file else {}),
            **terragrunt.merged(self._given_to_init(each, directory) for each in arguments),
        }
        backend = declared.backend if declared else "local"
        pointer = directory.pointer()
        if pointer and not (stated and is_evaluated(settings)):
            # The flags of a `terragrunt init` that was run by hand are recorded only here.
            block = declared.settings if declared else {}
            if pointer.backend != backend:
                cause = f'was initialised for the backend "{pointer.backend}", and has another now'
                raise directory.needs_init(cause, " -reconfigure")
            directory.check_settings(pointer, block)
            given = {key: item for key, item in settings.items() if item is not block.get(key)}
            directory.check_settings(replace(pointer, checksum=None), given)
            settings = dict(pointer.settings)
        elif not is_evaluated(settings) or not (declared or self._has_module(directory)):
            raise directory.needs_init("is a Terragrunt unit whose backend is not known yet")
        return directory.place_in(backend, settings, workspace, overrides)

    def _declared(self, texts: Mapping[str, str]) -> Declared | None:
        stated, file = self.configuration.remote_state, self.configuration.backend_file
        name = str(file.get("path"))
        if stated is None or (file.get("if_exists") == "skip" and name in texts):
            return Module(texts).declared
        if not file:
            own = Module(texts).declared
            return own if own and own.backend == stated.backend else Declared(stated.backend, {})
        overriding = {
            other: texts[other] for other in texts if other != name and is_override(other)
        }
        return Module(overriding).declared or stated

    def _texts(self, directory: WorkingDirectory) -> dict[str, str]:
        """The files that Terraform would find after Terragrunt has copied and generated them."""
        module = self._local_module() or directory.path
        texts = texts_in(module, Disk()) | texts_in(self.path, Disk())
        for block in self.configuration.generated:
            name = os.path.normpath(block["path"])
            if "/" not in name and not (block.get("if_exists") == "skip" and name in texts):
                texts[name] = block["contents"]
        return texts

    def _local_module(self) -> Path | None:
        folder = self.path / self.configuration.source
        return folder if os.path.isdir(folder) else None  # noqa: PTH112 (it raises on a long URL)

    def _has_module(self, directory: WorkingDirectory) -> bool:
        return directory.path != self.path or self._local_module() is not None

    def _given_to_init(
        self, arguments: Sequence[str], directory: WorkingDirectory
    ) -> dict[str, Any]:
        settings: dict[str, Any] = {}
        for given in _backend_configs(arguments):
            name, is_pair, text = given.partition("=")
            if not is_pair:
                settings |= self._settings_in(given, directory)
            elif text.lstrip().startswith(("{", "[")) and name != "credentials":
                settings |= values_in("a -backend-config", f"{name} = {text}")
            else:
                settings[name] = text
        return settings

    def _settings_in(self, name: str, directory: WorkingDirectory) -> dict[str, Any]:
        for folder in filter(None, (self.path, self._local_module(), directory.path)):
            try:
                return values_in(name, decode(Disk().read(folder / name), name))
            except (OSError, BadInput):
                continue
        cause = "is a Terragrunt unit that gives `init` a -backend-config file which cannot be read"
        raise Unreadable("terragrunt", cause, f"check the path in its extra_arguments, {_BY_URL}")


def _arguments_in_environment(directory: WorkingDirectory) -> list[str]:
    try:
        return shlex.split(directory.variable("TF_CLI_ARGS_init"))
    except ValueError:
        cause = "has a TF_CLI_ARGS_init with a quote that is not closed"
        raise Unreadable("terragrunt", cause, "repair that variable") from None


def _backend_configs(arguments: Sequence[str]) -> Iterator[str]:
    rest = iter(arguments)
    for argument in rest:
        flag, has_value, value = argument.partition("=")
        if flag in ("-backend-config", "--backend-config"):
            yield value if has_value else next(rest, "")


def _address(place: Place) -> object:
    return place.settings if place.backend == "local" else remote.backend_of(place).describe(place)


def _agreed(places: Sequence[Place]) -> Place:
    if any(place != places[0] for place in places):
        cause = "has several copies in .terragrunt-cache, which name different states"
        raise Unreadable("terragrunt", cause, f"remove the old copies, {_BY_URL}")
    return places[0]


def _working_copies(unit: Path, files: Files, download_directory: str = "") -> list[Path]:
    """The folders of the cache in which Terragrunt ran Terraform. It leaves a manifest in each."""
    cache, own = unit / ".terragrunt-cache", "*"
    if download_directory and (unit / download_directory).resolve() != cache.resolve():
        # Units may share such a folder. Each has one in it, named after the hash of its path.
        digest = hashlib.sha1(os.fsencode(unit.resolve()), usedforsecurity=False).digest()
        cache, own = unit / download_directory, base64.urlsafe_b64encode(digest).decode().strip("=")
    patterns = [
        f"{own}/*/{'*/' * depth}.terragrunt-module-manifest" for depth in range(_DEEPEST_MODULE + 1)
    ]
    folders = [path.parent for pattern in patterns for path in files.glob(cache, pattern)]
    return [folder for folder in folders if is_unit(folder, files)]


def _cached_without_terragrunt(unit: Path, files: Files) -> list[WorkingDirectory]:
    """The unit's initialised copies, if they alone can tell which state it has."""
    fix = f"put terragrunt on PATH, {_BY_URL}"
    copies = [WorkingDirectory(path, files, {}) for path in _working_copies(unit, files)]
    in_place = WorkingDirectory(unit, files, {})  # as older versions ran
    if not (copies := copies or ([in_place] if in_place.pointer() else [])):
        cause = "is a Terragrunt unit whose backend is not known yet"
        raise Unreadable("not-initialised", cause, fix)
    traces = [path for copy in copies for path in Disk().glob(copy.path, ".terra*")]
    last_run = max((path.lstat().st_mtime for path in traces), default=0)
    for path, content in _configuration_files(unit.resolve()).items():
        if _CHOOSES_A_STATE.search(content):
            cause = f"is a Terragrunt unit whose {path.name} may choose a workspace or a login"
            raise Unreadable("terragrunt", cause, fix)
        if path.stat().st_mtime > last_run:
            cause = f"is a Terragrunt unit whose {path.name} is newer than its cache"
            raise Unreadable("terragrunt", cause, fix)
    return copies


def _configuration_files(unit: Path) -> dict[Path, bytes]:
    """The unit's file, and each that one of these names, from the unit or from a folder above."""
    found: dict[Path, bytes] = {}
    names = ["terragrunt.hcl", "terragrunt.hcl.json"]
    for name in names:
        for path in (folder / name for folder in (unit, *unit.parents)):
            if path not in found and path.is_file():
                found[path] = path.read_bytes()
                named = {os.fsdecode(each).lstrip("/") for each in _NAMED_FILE.findall(found[path])}
                names += sorted(named - set(names))
    return found
