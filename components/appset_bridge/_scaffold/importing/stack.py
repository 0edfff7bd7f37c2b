"""Store credentials as stack secrets, with the Pulumi CLI."""

from __future__ import annotations

import json
import os
import re
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from appset_bridge._core.marks import SENSITIVE_TEXT
from appset_bridge._core.problems import BadInput, Location, Problem, listed
from appset_bridge._project.passphrase import encrypted, key_for
from appset_bridge._project.progress import counting
from appset_bridge._project.stack_config import ProjectFiles
from appset_bridge._sources.files import Disk

_SECONDS = 120
_LOGIN = "run `pulumi login`, and set PULUMI_CONFIG_PASSPHRASE if the backend needs one"
_PLACE = "appset-bridge-import"


@dataclass(frozen=True)
class Stack:
    directory: Path
    name: str
    file: Path  # it must exist

    def store(self, secrets: Mapping[str, str], context: str | None) -> None:
        """Store the secrets, creating the stack if need be. A failure undoes all the changes."""
        before, created = self.file.read_bytes(), False
        try:
            created = b"Created stack" in self._pulumi("stack", "select", "--create")
            if context:
                self._pulumi("config", "set", "--plaintext", "kubernetes:context", stdin=context)
            if secrets:
                self._set(secrets)
                self._check(secrets)
        except BaseException:
            if created:
                with suppress(BadInput):
                    self._pulumi("stack", "rm", "--yes", "--preserve-config")
            self.file.write_bytes(before)
            raise

    def _set(self, secrets: Mapping[str, str]) -> None:
        """Pulumi takes one secret in a run, or several on its command line, where all can see them.

        So under a passphrase it only makes their place in the file, and they are encrypted here.
        """
        if key := self._passphrase_key():
            self._pulumi("config", "set", "--plaintext", "--path", f"secrets.{_PLACE}", stdin="x")
            ciphertexts = {name: encrypted(text, key) for name, text in secrets.items()}
            self.file.write_bytes(_in_place(self.file.read_bytes().decode(), ciphertexts).encode())
            return
        for name, text in counting(secrets.items(), "Stack secrets", len(secrets)):
            self._pulumi("config", "set", "--secret", "--path", f"secrets.{name}", stdin=text)

    def _passphrase_key(self) -> bytes | None:
        written = ProjectFiles(self.directory, Disk()).stack_file(self.name.rpartition("/")[2])
        settings = written.data if written else {}
        has_passphrase = settings.get("secretsprovider") in (None, "passphrase")
        return key_for(settings.get("encryptionsalt")) if has_passphrase else None

    def _check(self, secrets: Mapping[str, str]) -> None:
        """Read the secrets back, since an altered credential would lock Argo CD out."""
        stored = json.loads(self._pulumi("config", "get", "secrets"))
        if changed := [key for key, text in secrets.items() if stored.get(key) != text]:
            cause = f"Pulumi does not give back {listed(changed)} as it was stored"
            fix = "run this with another version of the Pulumi CLI"
            raise BadInput(Problem("pulumi", Location(f"stack {self.name}"), cause, fix))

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


def _in_place(stack_file: str, ciphertexts: Mapping[str, str]) -> str:
    """The file with these secrets for the entry that holds their place, and no other change."""
    entry = f"{_PLACE}: x"
    if line := re.search(rf"^( +){entry}(?=\r?$)", stack_file, re.MULTILINE):
        form, separator = "{}:\n" + line[1] + "  secure: {}", "\n" + line[1]
    else:
        form, separator = '{}: {{secure: "{}"}}', ", "
    entries = (form.format(json.dumps(name), text) for name, text in ciphertexts.items())
    return stack_file.replace(entry, separator.join(entries), 1)
