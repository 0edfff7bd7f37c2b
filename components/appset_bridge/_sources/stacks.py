"""The outputs of another Pulumi stack."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

from appset_bridge._core.marks import Sensitive, Unknown, Value, first_unknown, transformed
from appset_bridge._core.problems import Problem, Problems
from appset_bridge._sources.access import Access, SourceRequest
from appset_bridge._sources.files import wildcard
from appset_bridge._sources.objects import out_of_reach
from appset_bridge._terraform.masks import below, marked

HOW_TO_DECRYPT = "set PULUMI_CONFIG_PASSPHRASE, or gain access to the stack's secrets provider"

_SECONDS = 60
# How Pulumi tags a secret in a stack's state.
_SIGNATURE_KEY = "4dabf18193072939515e22adb298388d"
_SECRET_SIGNATURE = "1b47061264138c4ac30d75fd1eb44270"


class StackOutOfReach(Exception):
    pass


def read_stack(
    request: SourceRequest, origin: str, access: Access, problems: Problems
) -> dict[str, Value] | Unknown:
    """A stack's marked outputs. Unknown after an error or a warning."""
    name, at = str(request.spec.stack), request.at.child("stack")
    try:
        if access.read_stack:
            given = access.read_stack(name)
        else:
            given = access.once(("stack", name), lambda: exported_outputs(name, request.directory))
    except StackOutOfReach as error:
        fix = f"log in to its backend, and check that `pulumi stack output -s {name}` works"
        problems.add(out_of_reach(f"stack {name} cannot be read: {error}", fix, at, access))
        return Unknown(origin, pending=False)
    if not given:
        cause = f"stack {name} has no outputs: it was destroyed, or never deployed"
        problems.add(Problem("source-empty", at, cause, "run pulumi up there, or drop the source"))
        return Unknown(origin, pending=False)
    outputs: dict[str, Value] = _with_origins(given, origin)
    # A deploy gets this far with the stack's plain outputs. It stops if it reads a locked one.
    if not access.read_stack and first_unknown(outputs) is not None:
        cause = f"the secret outputs of stack {name} cannot be decrypted"
        problems.add(out_of_reach(cause, HOW_TO_DECRYPT, at, access))
    return outputs


def matching_stacks(pattern: str, directory: Path) -> dict[str, str]:
    """The stacks that a name with stars matches, by what those matched."""
    filters = zip(("--organization", "--project"), pattern.split("/"), strict=False)
    flags = [f"{flag}={name}" for flag, name in filters if "*" not in name]
    stacks = _pulumi(directory, "ls", "--all", "--json", "--fully-qualify-stack-names", *flags)
    if stacks is None:
        raise StackOutOfReach("`pulumi stack ls --all` fails")
    matches = (wildcard(pattern).fullmatch(each["name"]) for each in stacks)
    return {"/".join(found.groups()): found[0] for found in matches if found}


def has_resources(name: str, directory: Path) -> bool:
    return bool(_resources(name, directory))


def exported_outputs(name: str, directory: Path) -> dict[str, Value]:
    """A stack's outputs from `pulumi stack export`, which shows which of them are secret."""
    resources = _resources(name, directory)
    if resources is None:
        raise StackOutOfReach("`pulumi stack export` fails for it")
    outputs = _outputs(resources)
    if _SECRET_SIGNATURE in json.dumps(outputs):
        return _outputs(_resources(name, directory, "--show-secrets") or resources)
    return outputs


def _resources(name: str, directory: Path, *flags: str) -> list[dict[str, Any]] | None:
    exported = _pulumi(directory, "export", f"--stack={name}", *flags)
    if exported is None:
        return None
    return list((exported.get("deployment") or {}).get("resources") or ())


def _pulumi(directory: Path, *arguments: str) -> Any:
    """The JSON that a `pulumi stack` command prints, or None if it fails."""
    if not (program := shutil.which("pulumi")):
        raise StackOutOfReach("the pulumi command is not installed")
    try:
        done = subprocess.run(
            [program, "stack", *arguments, "--non-interactive"],
            cwd=directory,
            env=os.environ | {"PULUMI_SKIP_UPDATE_CHECK": "true"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS,
            check=True,
        )
        return json.loads(done.stdout)
    except subprocess.TimeoutExpired:
        raise StackOutOfReach(f"pulumi did not answer in {_SECONDS} seconds") from None
    except (OSError, subprocess.SubprocessError, ValueError):
        return None


def _outputs(resources: list[dict[str, Any]]) -> dict[str, Any]:
    roots = (each for each in resources if each["type"] == "pulumi:pulumi:Stack")
    return next((root.get("outputs") or {} for root in roots if not root.get("parent")), {})


def _with_origins(value: Value, origin: str) -> Value:
    """The value with marks on its leaves, each named by its path in expressions."""
    if isinstance(value, Sensitive):
        named = transformed(value, lambda item: _with_origins(item, origin), keep_unknown=True)
        return marked(named, origin, True)
    if isinstance(value, Unknown):
        return Unknown(origin, value.pending)
    if isinstance(value, list):
        return [_with_origins(item, below(origin, index)) for index, item in enumerate(value)]
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value)  # Pulumi has only floats
    if not isinstance(value, dict):
        return value
    signature = value.get(_SIGNATURE_KEY)
    if isinstance(signature, str) and signature == _SECRET_SIGNATURE:
        locked = "plaintext" not in value
        content = Unknown(origin, pending=False) if locked else json.loads(value["plaintext"])
        return _with_origins(Sensitive(content, origin), origin)
    return {key: _with_origins(item, below(origin, key)) for key, item in value.items()}
