"""Run a kubeconfig's credential plugin, and let it talk to the user as it does under kubectl."""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from appset_bridge._kube.connection import Entry, KubeError

SECONDS = 120
SECONDS_AT_A_TERMINAL = 900  # time for a person to finish a login in a browser
_POLL_SECONDS = 0.5
_HIDDEN = "(hidden)"
# A prompt needs these to make sense, such as the address that the user has to open.
_PUBLIC_SETTING = re.compile(r"[-_](url|issuer|host|address|id|scope)$", re.IGNORECASE)


def run_plugin(plugin: Entry, cluster_info: Entry | None) -> Entry:
    """The ``status`` of the ExecCredential that the plugin prints."""
    command, arguments = str(plugin["command"]), [str(word) for word in plugin.get("args") or []]
    settings = {str(item["name"]): str(item["value"]) for item in plugin.get("env") or []}
    failed = f"cannot log in: the command {Path(command).name}"
    mode = plugin.get("interactiveMode")
    interactive = mode != "Never" and os.isatty(0)
    if mode == "Always" and not interactive:
        raise KubeError(f"{failed} needs a terminal, since its interactiveMode is Always")
    spec = {"interactive": interactive} | ({"cluster": cluster_info} if cluster_info else {})
    request = {"apiVersion": plugin.get("apiVersion"), "kind": "ExecCredential", "spec": spec}
    try:
        process = subprocess.Popen(
            [command, *arguments],
            env=os.environ | settings | {"KUBERNETES_EXEC_INFO": json.dumps(request)},
            stdin=None if interactive else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
    except OSError as error:
        hint = plugin.get("installHint") or ""
        raise KubeError(f"{failed} cannot be run: {error.strerror}. {hint}".strip()) from None
    messages = _Messages(arguments, settings)
    seconds = SECONDS_AT_A_TERMINAL if interactive else SECONDS
    with process:
        try:
            printed = _output(process, messages, seconds)
        finally:
            process.kill()
    if printed is None:
        raise KubeError(f"{failed} did not end within {seconds} s. {messages.last()}".strip())
    if process.returncode:
        raise KubeError(f"{failed} ended with {process.returncode}: {messages.last()}")
    messages.show()
    try:
        status: Entry = json.loads(printed)["status"]
        if status.get("token") or (status["clientCertificateData"] and status["clientKeyData"]):
            return status
    except (AttributeError, KeyError, TypeError, ValueError):
        pass
    raise KubeError(f"{failed} printed no ExecCredential with a token or a certificate")


class _Messages:
    """What a plugin has written to stderr, without the secrets among its own arguments."""

    def __init__(self, arguments: list[str], settings: dict[str, str]) -> None:
        self._secrets = sorted(set(_secrets(arguments, settings)), key=len, reverse=True)
        self._text = ""
        self._shown = 0

    def update(self, stderr: bytes | None, *, complete: bool) -> None:
        text = (stderr or b"").decode(errors="ignore")
        if not complete:  # the end may be the first half of a secret
            starts = (secret[:n] for secret in self._secrets for n in range(3, len(secret)))
            text = text.removesuffix(max(filter(text.endswith, starts), key=len, default=""))
        for secret in self._secrets:
            text = text.replace(secret, _HIDDEN)
        self._text = text

    def show(self) -> None:
        print(self._text[self._shown :], end="", file=sys.stderr, flush=True)
        self._shown = max(self._shown, len(self._text))

    def last(self) -> str:
        return self._text.strip()[-500:]


def _output(process: subprocess.Popen[bytes], messages: _Messages, seconds: float) -> bytes | None:
    """The plugin's stdout, or None if time runs out. Its prompts are shown while it waits."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        try:
            stdout, stderr = process.communicate(timeout=min(_POLL_SECONDS, seconds))
        except subprocess.TimeoutExpired as so_far:
            messages.update(so_far.stderr, complete=False)
            messages.show()
        else:
            messages.update(stderr, complete=True)
            return stdout
    return None


def _secrets(arguments: list[str], settings: dict[str, str]) -> Iterator[str]:
    named = list(settings.items())
    for before, word in pairwise(["", *arguments]):
        name, has_name, value = word.partition("=")
        named.append((name, value) if has_name else (before, word))
        if has_name and not word.startswith("-"):  # such as base64, with its padding
            named.append((before, word))
    for name, value in named:
        is_public = _PUBLIC_SETTING.search(name) and not set("@?") & set(value)
        if len(value) > 5 and not value.startswith("--") and not is_public:
            yield value
