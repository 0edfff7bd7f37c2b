"""A stack's configuration, read from its files as Pulumi would, with no backend."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from appset_bridge._core.marks import Sensitive, Unknown, Value, has_type, mark_sensitive, revealed
from appset_bridge._core.problems import (
    BadInput,
    Location,
    Problem,
    Problems,
    dotted,
    suggestion,
    warning,
)
from appset_bridge._core.text import decode
from appset_bridge._core.yaml_read import Document, read_yaml
from appset_bridge._fleet.declared_vars import declares_vars
from appset_bridge._fleet.evaluation import wrong_type
from appset_bridge._fleet.misread_values import lost_digits
from appset_bridge._kube.connection import Connection
from appset_bridge._project.hidden_inputs import esc_warning
from appset_bridge._project.passphrase import decrypted
from appset_bridge._project.selected_stack import selected_stack
from appset_bridge._selectors.surprises import likely_meant
from appset_bridge._sources.files import Files

DEFAULT_STACK = "default"
_SUFFIXES = (".yaml", ".yml")
_DATE = re.compile(r"(\d{4}-\d\d-\d\d)(?:[Tt](\d\d:\d\d:\d\d)Z| (\d\d:\d\d:\d\d))?")


@dataclass(frozen=True)
class StackConfig:
    project: str
    stack: str
    fleet: str = "fleet.yaml"
    vars: Value = field(default_factory=dict)
    secrets: Value = field(default_factory=dict)
    hub: Connection | Unknown = field(default_factory=Connection)
    esc: Problem | None = None  # the warning that the stack has settings which were not read
    warnings: Sequence[Problem] = ()  # of its file, and how its vars are written
    vars_at: Location = field(default=Location("Pulumi.yaml"), compare=False)
    inputs: Value = None  # what the program hands to the fleet file

    @property
    def scope(self) -> dict[str, Value]:
        return {
            "project": self.project,
            "stack": self.stack,
            "vars": self.vars,
            "secrets": self.secrets,
            **({} if self.inputs is None else {"inputs": self.inputs}),
        }

    @classmethod
    def of(
        cls, project: str, stack: str, get: Callable[[str], tuple[Value, Location]]
    ) -> StackConfig:
        """Read and check the configuration.

        ``get`` returns a key's marked value, which is None if it is not set, and its location.
        """
        problems = Problems()

        def text(key: str) -> Value:
            value, at = get(key)
            content = revealed(value, keep_unknown=True)
            if not isinstance(content, str | Unknown | None):
                problems.add(wrong_type(content, at, "text"))
            return content

        def section(name: str) -> Value:
            value, at = get(f"{project}:{name}")
            if has_type(value, str):  # set whole, as JSON
                with suppress(ValueError):
                    parsed = json.loads(revealed(value))
                    value = mark_sensitive(parsed, name) if isinstance(value, Sensitive) else parsed
            if not has_type(value, dict | Unknown | None):
                problems.add(wrong_type(revealed(value, keep_unknown=True), at, "a map"))
            return {} if value is None else value

        login = [text(f"kubernetes:{key}") for key in ("kubeconfig", "context")]
        cluster, at = get("kubernetes:cluster")
        if cluster is not None:
            cause = "kubernetes:cluster is not supported, so the hub would be another than you mean"
            problems.add(Problem("config", at, cause, "set kubernetes:context instead"))
        fleet = text(f"{project}:fleet")
        variables, secrets = (
            section("vars"),
            _all_marked(revealed(section("secrets"), keep_unknown=True), ("secrets",)),
        )
        problems.check()
        unknown = next((each for each in login if isinstance(each, Unknown)), None)
        file = fleet if isinstance(fleet, str) else "fleet.yaml"
        hub = Connection(*login) if unknown is None else unknown
        return cls(project, stack, file, variables, secrets, hub, vars_at=get(f"{project}:vars")[1])


def _all_marked(value: Value, path: tuple[str, ...]) -> Value:
    if isinstance(value, dict):
        return {key: _all_marked(item, (*path, key)) for key, item in value.items()}
    return mark_sensitive(value, dotted(path))


class ProjectFiles:
    """Pulumi.yaml and the stack files beside it."""

    def __init__(self, directory: Path, files: Files) -> None:
        self.directory = directory
        self._files = files
        self.document = self._read(Path("Pulumi"))
        data = self.document.data if self.document else {}
        self.name = str(data.get("name") or directory.name)
        self.stack_directory = Path(str(data.get("stackConfigDir") or "."))
        main = directory / str(data.get("main") or ".")
        self.program = main if main.suffix == ".py" else main / "__main__.py"
        self.program_directory = main.parent if main.suffix == ".py" else main

    def _read(self, stem: Path) -> Document | None:
        for suffix in _SUFFIXES:
            name = f"{stem}{suffix}"
            try:
                content = self._files.read(self.directory / name)
            except FileNotFoundError:
                continue
            except OSError as error:
                raise BadInput(unreadable(name, error)) from None
            documents = read_yaml(decode(content, name), name, ours=True)
            if not documents or documents[0].data is None:
                return Document({}, Location(name, 1))
            for key in ((), ("config",)):
                data = documents[0].data.get(*key) or {} if key else documents[0].data
                if not isinstance(data, dict):
                    raise BadInput(wrong_type(data, documents[0].at.child(*key), "a map"))
            return documents[0]
        return None

    def stacks(self) -> list[str]:
        found = self._files.glob(self.directory / self.stack_directory, "Pulumi.*.y*ml")
        return sorted({path.stem.removeprefix("Pulumi.") for path in found})

    def stack_file(self, stack: str) -> Document | None:
        return self._read(self.stack_directory / f"Pulumi.{stack}")

    def choose_stack(self, asked: str | None) -> str:
        stacks = self.stacks()
        stack = (asked or os.environ.get("PULUMI_STACK") or self.selected()).rpartition("/")[2]
        if not stack and len(stacks) <= 1:
            return stacks[0] if stacks else DEFAULT_STACK
        if not stack:
            fix = f"add -s STACK. The stacks are {', '.join(stacks)}."
            raise BadInput(Problem("stack", self._at, "the project has several stacks", fix))
        if stacks and stack not in stacks and not self._declares_vars(stack):
            raise BadInput(Problem("stack", self._at, *self._no_file(stack)))
        return stack

    def _declares_vars(self, stack: str) -> bool:
        """Whether the fleet file declares its vars, so that a stack can do without a file."""
        name = self.config(stack).fleet
        try:
            content = self._files.read(self.program_directory / name)
        except OSError:
            return False
        documents = read_yaml(decode(content, name), name, ours=True)
        return any(declares_vars(each.data) for each in documents)

    def _no_file(self, stack: str) -> tuple[str, str]:
        """A problem's cause and fix."""
        cause = f"there is no file {self.stack_directory / f'Pulumi.{stack}.yaml'}"
        return cause, suggestion(stack, self.stacks(), "The stacks")

    @property
    def _at(self) -> Location:
        return Location(self.document.at.file if self.document else str(self.stack_directory))

    def selected(self) -> str:
        """The stack that Pulumi itself would use here, if there is one."""
        if not self.document:
            return ""
        backend = self.document.data.get("backend")
        url = backend.get("url") if isinstance(backend, dict) else None
        return selected_stack(self.directory / self.document.at.file, self.name, url)

    def config(self, stack: str) -> StackConfig:
        own = self.stack_file(stack)
        salt = own.data.get("encryptionsalt") if own else None

        def get(key: str) -> tuple[Value, Location]:
            value, at = self.setting(own, key)
            return _opened(value, (key.partition(":")[2],), salt), at

        found = StackConfig.of(self.name, stack, get)
        warnings = list(lost_digits(*self.written(own, f"{self.name}:vars")))
        if own is None and likely_meant(stack, self.stacks()):
            warnings.append(warning("no-stack-file", self._at, *self._no_file(stack)))
        return replace(found, esc=esc_warning(own), warnings=warnings)

    def setting(self, own: Document | None, key: str) -> tuple[Value, Location]:
        """A key in a stack's file, or else in Pulumi.yaml. Pulumi never merges the two."""
        value, at = self.written(own, key)
        if value is not None:
            return value, at
        value, at = self.written(self.document, key)
        if isinstance(value, dict):
            inner = "value" if "value" in value else "default"
            return value.get(inner), at.child(inner)
        return value, at

    def written(self, document: Document | None, key: str) -> tuple[Value, Location]:
        config = (document.data.get("config") if document else None) or {}
        for spelling in (key, key.removeprefix(f"{self.name}:")):
            if document and spelling in config:
                at = document.at.child("config", spelling)
                return _as_pulumi_reads(config[spelling], at), at
        return None, Location("Pulumi.yaml")


def unreadable(name: str, error: OSError) -> Problem:
    cause = f"the file cannot be read: {error.strerror}"
    return Problem(
        "unreadable", Location(name), cause, "check that it is a file which you may read"
    )


def _as_pulumi_reads(value: Value, at: Location) -> Value:
    """Convert a YAML value as Pulumi does.

    It sorts keys, keeps yes, no, on and off as text, and expands an unquoted date to a timestamp.
    """
    if isinstance(value, dict):
        return {key: _as_pulumi_reads(value[key], at.child(key)) for key in sorted(value)}
    if isinstance(value, list):
        return [_as_pulumi_reads(item, at.child(n)) for n, item in enumerate(value)]
    is_bare = isinstance(value, str) and at.layout and not at.layout.style
    if is_bare and (date := _DATE.fullmatch(value)):
        return f"{date[1]} {date[2] or date[3] or '00:00:00'} +0000 UTC"
    typed = at.layout.typed if at.layout else None
    return (
        typed
        if isinstance(value, bool) and typed and typed.lower() not in ("true", "false")
        else value
    )


def is_secure(value: Value) -> bool:
    return (
        isinstance(value, dict) and list(value) == ["secure"] and isinstance(value["secure"], str)
    )


def _opened(value: Value, path: tuple[str | int, ...], salt: Value) -> Value:
    if is_secure(value):
        text = decrypted(value["secure"], salt)
        return Sensitive(
            Unknown(dotted(path), pending=False) if text is None else text, dotted(path)
        )
    if isinstance(value, Mapping):
        return {key: _opened(item, (*path, key), salt) for key, item in value.items()}
    if isinstance(value, list):
        return [_opened(item, (*path, n), salt) for n, item in enumerate(value)]
    return value
