"""The project that an import goes into: a new one, or one with no fleet file yet."""

from __future__ import annotations

import os
import posixpath
import re
from dataclasses import dataclass, replace
from pathlib import Path

from appset_bridge._core.problems import BadInput, Location, Problem
from appset_bridge._kube.connection import Connection
from appset_bridge._project.project import Project
from appset_bridge._project.stack_config import DEFAULT_STACK, ProjectFiles, StackConfig, is_secure
from appset_bridge._scaffold.importing.copies import COPY_FILES
from appset_bridge._scaffold.importing.draft import SET_FILES
from appset_bridge._scaffold.importing.stack import Stack
from appset_bridge._scaffold.new_files import check_absent
from appset_bridge._scaffold.repository import (
    PROJECT_FILES,
    STACK_DIRECTORY,
    project_files,
    project_name,
)
from appset_bridge._scaffold.schema import SCHEMA_FILE, schema_text
from appset_bridge._sources.files import Disk

_STACK_NAME = re.compile(r"([\w.-]+/){0,2}[\w.-]{1,100}", re.ASCII)


@dataclass(frozen=True)
class ImportTarget:
    directory: Path
    stack: Stack
    is_new: bool
    missing: dict[str, str]  # the files that it needs before it can be opened

    @classmethod
    def at(cls, directory: Path, stack: str | None) -> ImportTarget:
        if stack is not None and not _STACK_NAME.fullmatch(stack):
            fix = 'use up to 100 letters, digits, "-", "_" and "."'
            raise BadInput(Problem("name", Location("--stack"), "this cannot name a stack", fix))
        is_new = not any((directory / name).exists() for name in PROJECT_FILES)
        if is_new:
            stack, folder = stack or DEFAULT_STACK, Path(STACK_DIRECTORY)
            missing = project_files(project_name(directory, None))
            del missing[SCHEMA_FILE]  # it goes beside the fleet file
        else:
            files = ProjectFiles(directory, Disk())
            stack, folder, missing = stack or files.choose_stack(None), files.stack_directory, {}
            _check_secrets_are_a_map(files, stack.rpartition("/")[2])
        stem = folder / f"Pulumi.{stack.rpartition('/')[2]}"
        file = next(filter(Path.exists, [directory / f"{stem}.yml"]), directory / f"{stem}.yaml")
        if not file.exists():
            missing[f"{stem}.yaml"] = "config: {}\n"
        return cls(directory, Stack(directory, stack, file), is_new, missing)

    def open(self, context: str | None) -> Project:
        project = Project.open(self.directory.resolve(), self.stack.name, live=True)
        config = _with_context(project.config, context) if context else project.config
        config = replace(config, fleet=os.path.normpath(config.fleet))
        folder = posixpath.dirname(config.fleet)
        sets = [*project.glob(folder, SET_FILES), *project.glob(folder, COPY_FILES)]
        check_absent(project.directory, [config.fleet, *sets])
        return replace(project, config=config, strict=True)


def schema_file(project: Project) -> dict[str, str]:
    path = posixpath.join(posixpath.dirname(project.config.fleet), SCHEMA_FILE)
    return {} if os.path.lexists(project.directory / path) else {path: schema_text()}


def _check_secrets_are_a_map(files: ProjectFiles, stack: str) -> None:
    written, at = files.written(files.stack_file(stack), f"{files.name}:secrets")
    if written is not None and (is_secure(written) or not isinstance(written, dict)):
        cause = "the secrets are set as one value, which Pulumi would overwrite to add another"
        fix = "set each with `pulumi config set --secret --path secrets.NAME`"
        raise BadInput(Problem("config", at, cause, fix))


def _with_context(config: StackConfig, context: str) -> StackConfig:
    if not isinstance(config.hub, Connection):
        return config
    if config.hub.context not in (None, context):
        cause = f'the stack has the context "{config.hub.context}", and nothing is overwritten'
        raise BadInput(Problem("config", Location("--context"), cause, "leave the option out"))
    return replace(config, hub=replace(config.hub, context=context))
