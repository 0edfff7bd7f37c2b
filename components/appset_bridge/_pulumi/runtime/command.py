"""Hand a component's arguments to `appset-bridge --program`, which has started this preview."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

import pulumi

from appset_bridge import __version__
from appset_bridge._core.problems import Location
from appset_bridge._fleet.inputs import Fragment
from appset_bridge._kube.connection import Connection, is_inline
from appset_bridge._project.program.channel import Declared, command_is_listening, send
from appset_bridge._project.project import Project


def is_read_by_command() -> bool:
    """Never in an update, where a component that declares nothing would have it all deleted."""
    return pulumi.runtime.is_dry_run() and command_is_listening()


def hand_to_command(
    project: Project, name: str, fleet: Fragment | None, at: Location, *, alone: bool
) -> None:
    config = project.config
    if isinstance(config.hub, Connection):  # Pulumi ESC, or the program, may have set KUBECONFIG
        kubeconfig = config.hub.kubeconfig or os.environ.get("KUBECONFIG")
        config = replace(config, hub=replace(config.hub, kubeconfig=_absolute(kubeconfig)))
    send(Declared(at, name, project.claim, config, fleet, alone), __version__)


def _absolute(kubeconfig: str | None) -> str | None:
    """The same kubeconfig for the command, whose directory may not be the program's."""
    if not kubeconfig or is_inline(kubeconfig):
        return kubeconfig or None
    names = kubeconfig.strip().split(os.pathsep)
    return os.pathsep.join(str(Path(n).absolute()) if os.path.lexists(n) else n for n in names)
