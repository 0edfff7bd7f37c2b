"""Run `pulumi preview`, in which each component hands over its arguments and does nothing else."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from appset_bridge._core.problems import BadInput, Location, Problem
from appset_bridge._core.redaction import redacted
from appset_bridge._project.program.channel import Declared, listening

AT = Location("--program")

_SECONDS = 3600
_MESSAGE = "appset-bridge --program reads the fleet. The deletions listed here are not planned."
_REFUSED_DELETION = re.compile(r"cannot be deleted\s+because it is protected")
_STACK = "::pulumi:pulumi:Stack::"
_COLOURS = re.compile(r"<\{%.*?%\}>")


def declared_components(directory: Path, stack: str, version: str) -> list[Declared]:
    found: list[Declared] = []
    command = ["pulumi", "preview", f"--stack={stack}", f"--message={_MESSAGE}"]
    try:
        with listening(found, version) as variables:
            done = subprocess.run(
                [*command, "--json", "--non-interactive", "--color=never"],
                cwd=directory,
                env=os.environ | {"PULUMI_SKIP_UPDATE_CHECK": "true"} | variables,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_SECONDS,
            )
    except OSError as error:
        cause, fix = f"pulumi cannot be run: {error.strerror or error}", "install the Pulumi CLI"
        if error.filename != command[0]:
            fix = "point TMPDIR at a directory that you may write to, with a short path"
        raise BadInput(Problem("pulumi", AT, cause, fix)) from None
    except subprocess.TimeoutExpired:
        cause = f"the preview did not end in {_SECONDS // 60} minutes"
        raise BadInput(
            Problem("pulumi", AT, cause, "see what `pulumi preview` waits for")
        ) from None
    errors = _errors(done.stdout)
    if done.returncode == 0 or _only_deletions_failed(errors):
        return found
    texts = (_COLOURS.sub("", each["message"]).strip() for each in errors)
    # The program's words may hold a secret that we never saw, so they stay out of the error, which
    # a plan puts into the pull request.
    known = [[each.config.scope, each.fleet and each.fleet.data] for each in found]
    print(redacted("\n".join([*texts, done.stderr.strip()]).strip(), known), file=sys.stderr)
    cause = f"`pulumi preview` ended with {done.returncode}, and the log has its errors"
    fix = (
        f"make `pulumi preview -s {stack}` work here: it needs the backend's login, "
        "and PULUMI_CONFIG_PASSPHRASE if the stack has a passphrase"
    )
    raise BadInput(Problem("program", AT, cause, fix))


def _errors(digest: str) -> list[dict[str, str]]:
    with suppress(ValueError):
        diagnostics = json.loads(digest).get("diagnostics") or ()
        return [each for each in diagnostics if each.get("severity") == "error"]
    return []


def _only_deletions_failed(errors: list[dict[str, str]]) -> bool:
    """The components declare no children, so Pulumi refuses to delete the protected ones.

    It gets to deletions only after the program has succeeded.
    """
    of_resources = [each for each in errors if each.get("urn") and _STACK not in each["urn"]]
    return bool(of_resources) and all(_REFUSED_DELETION.search(e["message"]) for e in of_resources)
