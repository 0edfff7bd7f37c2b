"""Store credentials as stack secrets, through the Pulumi CLI."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from appset_bridge._core.marks import SENSITIVE_TEXT
from appset_bridge._core.problems import BadInput, Location, Problem, listed
from appset_bridge._project.progress import counting

_SECONDS = 120
_LOGIN = "run `pulumi login`, and set PULUMI_CONFIG_PASSPHRASE if the backend needs one"


@dataclass(frozen=True)
class Stack:
    directory: Path
    name: str
    file: Path  # it must exist

    def store(self, secrets: Mapping[str, str], context: str | None) -> None:
        """Store the secrets, creating the stack if need be. A failure undoes all the changes."""
        before, created = self.file.read_bytes(), False
        try:
            if not self._exists():
                self._pulumi("stack", "init")
                created = True
            if context:
                self._pulumi("config", "set", "--plaintext", "kubernetes:context", stdin=context)
            for key, text in counting(secrets.items(), "Stack secrets", len(secrets)):
                self._pulumi("config", "set", "--secret", "--path", f"secrets.{key}", stdin=text)
            if secrets:
                self._check(secrets)
        except BaseException:
            if created:
                with suppress(BadInput):
                    self._pulumi("stack", "rm", "--yes", "--preserve-config")
            self.file.write_bytes(before)
            raise

    def _check(self, secrets: Mapping[str, str]) -> None:
        """Read the secrets back, since an altered credential would lock Argo CD out."""
        stored = json.loads(self._pulumi("config", "get", "secrets"))
        if changed := [key for key, text in secrets.items() if stored.get(key) != text]:
            cause = f"Pulumi does not give back {listed(changed)} as it was stored"
            fix = "run this with another version of the Pulumi CLI"
            raise BadInput(Problem("pulumi", Location(f"stack {self.name}"), cause, fix))

    def _exists(self) -> bool:
        with suppress(BadInput):
            self._pulumi("stack", "select")
            return True
        return False

    def _pulumi(self, *arguments: str, stdin: str = "") -> bytes:
        try:
            done = subprocess.run(
                ["pulumi", *arguments, f"--stack={self.name}", "--non-interactive"],
                cwd=self.directory,
                env=os.environ | {"PULUMI_SKIP_UPDATE_CHECK": "true"},
                input=f"{stdin}\n".encode(),  # Pulumi strips one newline
                capture_output=True,
                timeout=_SECONDS,
            )
        except OSError as error:
            cause, fix = f"pulumi cannot be run: {error.strerror}", "install the Pulumi CLI"
        except subprocess.TimeoutExpired:
            cause, fix = f"pulumi did not answer in {_SECONDS} s", "check its backend"
        else:
            if done.returncode == 0:
                return done.stdout
            said = done.stderr.decode(errors="replace").strip()
            said = said.replace(stdin.strip(), SENSITIVE_TEXT) if stdin.strip() else said
            cause, fix = f"`pulumi {' '.join(arguments[:2])}` failed: {said}", _LOGIN
        raise BadInput(Problem("pulumi", Location(f"stack {self.name}"), cause, fix))
