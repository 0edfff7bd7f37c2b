"""Ask Terragrunt for a unit's configuration, and read from it how Terraform would be run."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from appset_bridge._sources.declared import Declared
from appset_bridge._terraform.faults import Unreadable

_SECONDS = 120
_SELECTS = re.compile(r"""\bworkspace\s+(?:select|new)\s+(?:-\S+\s+)*["']?([^\s"';&|)]+)""")
_READ = re.compile(  # the variables that bear on where a state is, or on the login to it
    r"TF_(WORKSPACE|DATA_DIR|CLI_ARGS_init|CLI_CONFIG_FILE|CLOUD_|HTTP_|TOKEN_)"
    r"|ARM_|AWS_|CONSUL_|GOOGLE_|KUBE_|PG"
)
_ROLE = {  # the s3 backend's name for a setting: Terragrunt's attribute, and its variables
    "role_arn": ("iam_role", "TG_IAM_ASSUME_ROLE", "TERRAGRUNT_IAM_ROLE"),
    "session_name": ("iam_assume_role_session_name", "TG_IAM_ASSUME_ROLE_SESSION_NAME"),
    "web_identity_token": ("iam_web_identity_token", "TG_IAM_ASSUME_ROLE_WEB_IDENTITY_TOKEN"),
}


@dataclass(frozen=True, slots=True)
class Configuration:
    """What `terragrunt render --json` prints: the unit with its includes, all evaluated."""

    rendered: Mapping[str, Any] = field(repr=False)

    @property
    def remote_state(self) -> Declared | None:
        block = self.rendered.get("remote_state") or {}
        settings = block.get("config") or {}
        return Declared(block["backend"], settings) if block.get("backend") else None

    @property
    def backend_file(self) -> Mapping[str, Any]:
        """The file that `remote_state` is written to. With none, `init` is given its settings."""
        return (self.rendered.get("remote_state") or {}).get("generate") or {}

    @property
    def generated(self) -> list[Mapping[str, Any]]:
        blocks = (self.rendered.get("generate") or {}).values()
        return [block for block in blocks if not block.get("disable")]

    @property
    def source(self) -> str:
        return str(self._terraform.get("source") or "")

    @property
    def download_directory(self) -> str:
        return os.environ.get("TG_DOWNLOAD_DIR") or str(self.rendered.get("download_dir") or "")

    @property
    def role(self) -> dict[str, str]:
        """The AWS role that Terragrunt assumes before it runs Terraform."""
        role = {}
        for name, (attribute, *variables) in _ROLE.items():
            if given := next(filter(None, map(os.environ.get, variables)), None):
                role[name] = given
            elif self.rendered.get(attribute):
                role[name] = str(self.rendered[attribute])
        return role if "role_arn" in role else {}

    def environment(self, *commands: str) -> dict[str, str]:
        """The `env_vars` of these commands. Those of a later command win."""
        environment: dict[str, str] = {}
        for command in commands:
            environment |= merged(
                {name: str(text) for name, text in variables.items() if _READ.match(name)}
                for block in self._blocks("extra_arguments", command)
                if (variables := block.get("env_vars"))
            )
        return environment

    def init_arguments(self) -> list[list[str]]:
        """The arguments for `init`, by block."""
        blocks = self._blocks("extra_arguments", "init")
        return [list(map(str, block.get("arguments") or ())) for block in blocks]

    def workspaces_selected(self, command: str) -> list[str]:
        """What hooks give to `workspace select` or `workspace new` before a command, in order."""
        moments = (("before_hook", "init"), ("after_hook", "init"), ("before_hook", command))
        return [
            name
            for moment in moments
            for hook in self._blocks(*moment)
            if hook.get("if") is not False
            for name in _SELECTS.findall(" ".join(hook.get("execute") or ()))
        ]

    @property
    def _terraform(self) -> Mapping[str, Any]:
        return self.rendered.get("terraform") or {}

    def _blocks(self, kind: str, command: str) -> Iterator[Mapping[str, Any]]:
        blocks = (self._terraform.get(kind) or {}).values()
        return (block for block in blocks if command in (block.get("commands") or ()))


def merged(blocks: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """What several `extra_arguments` blocks set. The last would win, but `render` sorts them."""
    found: dict[str, Any] = {}
    for block in blocks:
        for name, value in block.items():
            if found.setdefault(name, value) != value:
                cause = f"is a Terragrunt unit whose extra_arguments give {name} two values"
                fix = "give the blocks one name, so that one replaces the other"
                raise Unreadable("terragrunt", cause, f"{fix}, or name the state by its URL")
    return found


def render(unit: Path) -> Configuration | None:
    """The unit's configuration, or None if Terragrunt is not installed."""
    if not (program := shutil.which("terragrunt")):
        return None
    try:
        done = subprocess.run(
            [program, "render", "--json", "--non-interactive"],
            cwd=unit,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS,
            check=True,
        )
        return Configuration(dict(json.loads(done.stdout)))
    except (OSError, subprocess.SubprocessError, TypeError, ValueError):
        cause = "is a Terragrunt unit for which `terragrunt render --json` fails"
        fix = "run that there to see why, or name the state by its URL"
        raise Unreadable("terragrunt", cause, fix) from None
