"""Carry a component's arguments from the previewed program to the command that started it.

They go through a local socket, with their marks on. Only a process that has inherited the
command's random key can use it.
"""

from __future__ import annotations

import os
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from appset_bridge._core.problems import BadInput, Location, Problem
from appset_bridge._deploy.reader import Claim
from appset_bridge._fleet.inputs import Fragment
from appset_bridge._project.stack_config import StackConfig

_VARIABLE = "APPSET_BRIDGE_COMMAND"  # its version, key and address


@dataclass(frozen=True)
class Declared:
    """One component, as the program declares it."""

    at: Location
    name: str
    claim: Claim
    config: StackConfig
    fleet: Fragment | None  # None stands for the stack's fleet file
    alone: bool


def command_is_listening() -> bool:
    return _VARIABLE in os.environ


def send(declared: Declared, version: str) -> None:
    """``version`` is the package's. The two sides exchange its objects, so it must be the same."""
    from multiprocessing.connection import Client

    theirs, key, address = os.environ[_VARIABLE].split(" ", 2)
    if version != theirs:
        cause = f"the program has appset-bridge {version}, and the command has {theirs}"
        fix = "run the command from the program's environment"
        raise BadInput(Problem("program", declared.at, cause, fix))
    with Client(address, authkey=key.encode()) as command:
        command.send(declared)


@contextmanager
def listening(received: list[Declared], version: str) -> Iterator[dict[str, str]]:
    """Give the environment variables for the program. ``received`` is whole on leaving."""
    from multiprocessing import AuthenticationError
    from multiprocessing.connection import Client, Listener

    key = secrets.token_hex(32)

    def receive() -> None:
        while True:
            with suppress(EOFError, ConnectionError, AuthenticationError), listener.accept() as one:
                if (declared := one.recv()) is None:
                    return
                received.append(declared)

    with Listener(authkey=key.encode(), backlog=64) as listener:
        receiver = threading.Thread(target=receive, daemon=True)
        receiver.start()
        try:
            yield {_VARIABLE: f"{version} {key} {listener.address}"}
        finally:
            with Client(listener.address, authkey=key.encode()) as last:
                last.send(None)
            receiver.join()
