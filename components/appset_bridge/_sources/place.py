"""Where one state is stored, and the errors that backends raise when they read it.

A place is a backend, its settings under Terraform's own names, and a workspace.
"""

import importlib
import json
import os
import posixpath
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import ModuleType
from typing import Any

from appset_bridge._net.retries import Transient, is_transient
from appset_bridge._terraform.faults import Unreadable

DEFAULT_WORKSPACE = "default"


@dataclass(frozen=True, slots=True)
class Place:
    backend: str
    settings: Mapping[str, Any] = field(repr=False)
    workspace: str = DEFAULT_WORKSPACE
    # What Terragrunt gives Terraform: further environment variables, and an AWS role.
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)
    role: Mapping[str, str] = field(default_factory=dict, repr=False)

    def variable(self, name: str) -> str:
        return self.environment.get(name, os.environ.get(name, ""))

    def text(self, name: str, *variables: str) -> str:
        """A setting, else the first of the environment variables that is set, else nothing."""
        values = (self.settings.get(name), *map(self.variable, variables))
        return next((str(value) for value in values if value not in (None, "")), "")

    def required(self, name: str, *variables: str) -> str:
        if text := self.text(name, *variables):
            return text
        fix = " or set ".join((f"add {name} under backend:", *variables[:1]))
        raise bad_settings(f"lacks the {self.backend} backend's setting {name}", fix)

    def flag(self, name: str, *variables: str) -> bool:
        return self.text(name, *variables).lower() in ("true", "1")

    def file(self, name: str, *variables: str) -> str:
        """The text of the file that a setting names, or nothing if it names none."""
        if not (path := self.text(name, *variables)):
            return ""
        try:
            return Path(path).expanduser().read_text(encoding="utf-8-sig").strip()
        except (OSError, RuntimeError, ValueError):
            named = " or ".join((name, *variables))
            raise bad_settings(f"needs the file in {named}", "name a readable text file") from None

    def texts(self, name: str) -> list[str]:
        value = self.settings.get(name) or []
        return [str(item) for item in value] if isinstance(value, list) else [str(value)]

    def block(self, name: str) -> dict[str, Any]:
        """A nested setting, which some versions of Terraform store as a list of one."""
        value = self.settings.get(name) or {}
        value = value[0] if isinstance(value, list) else value
        if not isinstance(value, dict):
            raise bad_settings(f"has a setting {name} that is not a map", "give a map")
        return {key: item for key, item in value.items() if item is not None}

    def at(self, **settings: Any) -> "Place":
        """The same backend, where these settings alone name a state."""
        return replace(self, settings={**self.settings, **settings}, workspace=DEFAULT_WORKSPACE)

    def identity(self, *ignored: str) -> str:
        kept = {name: value for name, value in self.settings.items() if name not in ignored}
        return json.dumps([self.backend, kept, self.environment, self.role], sort_keys=True)


class Passing(Unreadable, Transient):
    """A temporary failure to read a state, which is worth another try."""


def joined(*parts: str) -> str:
    """An object's name as Go's path.Join makes it, with no empty, . or .. parts."""
    return posixpath.normpath("/".join(filter(None, parts)))


def bad_settings(cause: str, fix: str) -> Unreadable:
    return Unreadable("backend-settings", cause, fix)


def missing(detail: str = "") -> Unreadable:
    fix = "check the address and the workspace, or apply the configuration first"
    return Unreadable("state-missing", f"does not exist{detail}", fix)


def no_credentials(why: str, fix: str) -> Unreadable:
    return Unreadable("state-credentials", f"cannot be read: {why}", fix)


def unreachable(why: str) -> Passing:
    fix = "check the address, the network and any proxy, then try again"
    return Passing("state-unreachable", f"cannot be reached: {why}", fix)


def untrusted(setting: str) -> Unreadable:
    cause = "cannot be reached: the TLS connection failed, or its certificate is not trusted"
    return Unreadable("state-tls", cause, f"check the scheme and host, or give the CA in {setting}")


def refused(status: int, credentials: str) -> Unreadable:
    """The error for an HTTP status. ``credentials`` says how to gain access to this backend."""
    if status == 404:
        return missing()
    if status == 401:
        return no_credentials("the server wants other credentials (401)", credentials)
    if status == 403:
        return Unreadable("state-forbidden", "cannot be read: access is denied (403)", credentials)
    cause = f"cannot be read: the server answered {status}"
    if is_transient(status):
        return Passing("state-unavailable", cause, "try again later, or check the server")
    return Unreadable("state-refused", cause, "check the address and the backend's settings")


def check_no_workspace(place: Place, fix: str) -> None:
    if place.workspace != DEFAULT_WORKSPACE:
        raise bad_settings(f'cannot have the workspace "{place.workspace}"', fix)


def sdk(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError:
        cause = f"needs {module}, which is not installed"
        fix = f"pip install 'pulumi-appset-bridge[{extra}]'"
        raise Unreadable("missing-extra", cause, fix) from None
