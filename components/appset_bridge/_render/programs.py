"""Run Helm, Kustomize and Git."""

from __future__ import annotations

from pathlib import Path

from appset_bridge._render.failures import NotRendered
from appset_bridge._sources.git import Failed, NotRun, run_unattended

_SETTINGS = {
    "HELM_DEBUG": "",
    "GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh",
    "GOGC": "400",  # a run is short, and would spend much of its time collecting garbage
}


class Refused(NotRendered):
    """The program finished and reported an error."""


def run(*command: str | Path, given: str = "", directory: Path | None = None) -> str:
    try:
        output = run_unattended(command, _SETTINGS, given.encode(errors="replace"), directory)
    except NotRun as error:
        raise NotRendered(str(error)) from None
    except Failed as error:
        lines = str(error).splitlines()
        said = " ".join(" ".join(line for line in lines if "--debug" not in line).split())
        raise Refused(said.partition("Error: ")[2] or said) from None  # warnings come first
    return output.decode(errors="replace")


def succeeds(*command: str | Path) -> bool:
    try:
        run(*command)
    except Refused:
        return False
    return True
