"""Call `execute` from the program, if Pulumi has agreed, and show its progress in Pulumi's display.

A provider is unsuitable for that: it would have to store every entry, and it has only four threads.
"""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Mapping
from contextvars import copy_context
from functools import partial
from typing import TypeVar

import pulumi

from appset_bridge._core.marks import Unknown
from appset_bridge._deploy.clock import Clock
from appset_bridge._deploy.destinations import Destinations
from appset_bridge._deploy.execute import execute
from appset_bridge._deploy.failure import DeployFailure
from appset_bridge._deploy.ledger_writer import LedgerWriter
from appset_bridge._deploy.reader import View
from appset_bridge._deploy.run import Run
from appset_bridge._kube.client import Client
from appset_bridge._kube.connection import Connection, KubeError
from appset_bridge._ledger.head import Writer
from appset_bridge._plan.deployed import Deployed
from appset_bridge._plan.schedule.stages import Stage
from appset_bridge._pulumi.private_api import engine_is_running

T = TypeVar("T")


class PulumiLog:
    """Passes a run's lines to Pulumi, from whichever thread."""

    def __init__(self) -> None:
        self.component: pulumi.Resource | None = None
        self._loop, self._context = asyncio.get_event_loop(), copy_context()

    def say(self, text: str, *, is_status: bool = False) -> None:
        self._later(partial(pulumi.log.info, text, self.component, ephemeral=is_status))

    def warn(self, text: str) -> None:
        self._later(partial(pulumi.log.warn, text, self.component))

    def check_running(self) -> None:
        """The program outlives a `pulumi` that was cancelled or killed, and must stop too."""
        if not self._context.copy().run(engine_is_running):
            raise DeployFailure("the run was cancelled. The next `pulumi up` resumes it")

    def _later(self, call: Callable[[], None]) -> None:
        self._loop.call_soon_threadsafe(call, context=self._context.copy())


def new_run(
    view: View, deployed: Deployed, writer: Writer, logins: Mapping[str, Connection | Unknown]
) -> Run:
    def connect(cluster: str) -> Client:
        if not isinstance(login := logins.get(cluster), Connection):
            raise KubeError("no login for the cluster is left")
        return Client(login)

    return Run(
        hub=view.ledger_store.hub,
        clock=Clock(),
        log=PulumiLog(),
        owners=view.owners,
        ledger=LedgerWriter(view.ledger_store, deployed.ledger, writer),
        destinations=Destinations(connect),
        set_digests=deployed.set_digests,
    )


class Execution:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.is_agreed = not run.has_work  # a run with no work has nothing to ask

    async def take(self, stage: Stage) -> bool:
        """Carry out a stage. False if Pulumi has not agreed."""
        if self.is_agreed:
            await in_thread(partial(execute, stage, self.run))
        return self.is_agreed


async def in_thread(work: Callable[[], T]) -> T:
    try:
        return await asyncio.to_thread(work)
    except (KubeError, DeployFailure) as error:
        raise pulumi.RunError(str(error)) from None
