"""Find the state of a working directory, as Terraform would there."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from appset_bridge._sources.declared import STATE_STORE, Module, texts_in
from appset_bridge._sources.files import Disk, Files
from appset_bridge._sources.place import DEFAULT_WORKSPACE, Place
from appset_bridge._sources.pointer import Pointer, read_pointer
from appset_bridge._terraform.faults import Unreadable

_FILE = re.compile(r"\w+_(files?|paths?)|custom_ca_bundle")  # the settings that name a file


@dataclass(frozen=True, slots=True)
class WorkingDirectory:
    path: Path
    files: Files
    # What Terragrunt adds to Terraform's environment. None: Terraform is run by itself.
    environment: Mapping[str, str] | None = field(default=None, repr=False)

    def place(self, workspace: str | None, overrides: Mapping[str, Any]) -> Place:
        """The state that the last `init` chose. It is an error if Terraform would want another."""
        pointer = self.pointer()
        self._check_backend(pointer)
        if pointer is None:
            return self.place_in("local", {}, workspace, overrides)
        # The pointer lies on the disk, so it is no older when the files are those of a commit.
        module = self._module(Disk(), pointer)
        if not module.is_empty:
            self.check_settings(pointer, module.declared.settings if module.declared else {})
        return self.place_in(pointer.backend, pointer.settings, workspace, overrides)

    def place_in(
        self,
        backend: str,
        settings: Mapping[str, Any],
        workspace: str | None,
        overrides: Mapping[str, Any],
    ) -> Place:
        named = {key: self._from_here(settings[key]) for key in filter(_FILE.fullmatch, settings)}
        settings = {**settings, **named, **overrides}
        workspace = workspace or self.selected_workspace() or DEFAULT_WORKSPACE
        if backend != "local":
            return Place(backend, settings, workspace, self.environment or {})
        path = self.path / str(settings.get("path") or "terraform.tfstate")
        if workspace != DEFAULT_WORKSPACE:
            folder = str(settings.get("workspace_dir") or "terraform.tfstate.d")
            path = self.path / folder / workspace / "terraform.tfstate"
        return Place("local", {"path": str(path)})

    def pointer(self) -> Pointer | None:
        return read_pointer(self._data("terraform.tfstate"))

    def selected_workspace(self) -> str:
        if chosen := self.variable("TF_WORKSPACE"):
            return chosen
        selected = self._data("environment")
        return selected.decode(json.detect_encoding(selected), "replace").strip()

    def check_settings(self, pointer: Pointer, block: Mapping[str, Any]) -> None:
        if not pointer.fits(block):
            cause = "was initialised with other backend settings than it declares now"
            raise self.needs_init(cause, " -reconfigure")

    def needs_init(self, cause: str, flag: str = "") -> Unreadable:
        program = "terraform" if self.environment is None else "terragrunt"
        fix = f"run `{program} init{flag}` there, or name the state by its URL"
        if flag:
            fix += (
                ". To move the state too, use -migrate-state. "
                "If the block reads a variable that you pass as a flag, set its TF_VAR_ instead"
            )
        return Unreadable("not-initialised", cause, fix)

    def _check_backend(self, pointer: Pointer | None) -> None:
        module = self._module(self.files, pointer)
        recorded = pointer.backend if pointer else None
        declared = module.declared.backend if module.declared else None
        if (recorded if module.is_empty else declared) == STATE_STORE:
            cause = (
                "keeps its state in a state_store, a kind of backend that cannot be read directly"
            )
            fix = "run `terraform state pull > FILE` there, and name that file"
            raise Unreadable("backend-unsupported", cause, fix)
        if declared and not recorded:
            raise self.needs_init(f'declares the backend "{declared}", but was never initialised')
        if recorded and not module.is_empty and recorded != (declared or "local"):
            cause = f'was initialised for the backend "{recorded}", which it no longer declares'
            raise self.needs_init(cause)

    def _from_here(self, path: Any) -> Any:
        if isinstance(path, list):
            return list(map(self._from_here, path))
        is_relative = isinstance(path, str) and path and not path.startswith(("~", "$"))
        return str(self.path / path) if is_relative else path

    def _module(self, files: Files, pointer: Pointer | None) -> Module:
        return Module(
            texts_in(self.path, files),
            os.environ if self.environment is None else None,  # Terragrunt has more ways to set one
            for_terraform=pointer is not None and pointer.by_terraform,
        )

    def variable(self, name: str) -> str:
        return (self.environment or {}).get(name, os.environ.get(name, ""))

    def _data(self, name: str) -> bytes:
        folder = self.path / (self.variable("TF_DATA_DIR") or ".terraform")
        try:
            return self.files.read(folder / name)
        except FileNotFoundError:
            return b""
