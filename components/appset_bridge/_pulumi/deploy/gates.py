"""Hold back each stage of a run until the writes of the earlier stages have succeeded.

Pulumi's own dependencies cannot do this. They are stored, so every set would list every cluster,
and `--target` continues past a dependency that it has skipped.
"""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

import pulumi

from appset_bridge._core.problems import listed

Gate = list[pulumi.Output[Any]]  # for `depends_on`, where it waits and stores nothing


class Gates:
    """Runs the stages' preparations and checks in order. In a preview, nothing waits."""

    def __init__(self, on_stop: Callable[[], Awaitable[None]]) -> None:
        self._on_stop = on_stop
        self._is_preview = pulumi.runtime.is_dry_run()
        self._last: asyncio.Future[None] | None = None
        self._skipped: list[str] = []

    @property
    def has_skipped(self) -> bool:
        return bool(self._skipped)

    def open(
        self, changes: Sequence[str], prepare: Callable[[], Awaitable[None]] | None = None
    ) -> Gate:
        """Start a stage, and return a gate for `depends_on` that opens once ``prepare`` has run.

        ``changes`` names what the stage changes. If it changes anything, and an earlier write was
        skipped or failed, the program fails here. Pulumi then deletes nothing either.
        """

        async def opening() -> None:
            if changes and self._skipped:
                await self._on_stop()
                raise pulumi.RunError(_not_landed(self._skipped, changes))
            if prepare:
                await prepare()

        return self._then(opening)

    def close(self, check: Callable[[], Awaitable[Sequence[str]]]) -> None:
        """End a stage. ``check`` waits for its steps, and names those skipped or failed."""

        async def closing() -> None:
            self._skipped += await check()

        self._then(closing)

    def _then(self, work: Callable[[], Awaitable[None]]) -> Gate:
        if self._is_preview:
            return []
        earlier = self._last

        async def in_turn() -> None:
            if earlier:
                await earlier
            await work()

        self._last = asyncio.ensure_future(in_turn())
        return [pulumi.Output.from_input(self._last)]  # the program waits for every Output


def _not_landed(skipped: Sequence[str], held: Sequence[str]) -> str:
    return (
        f"the run stops before it changes {listed(held)}\n"
        f"  cause: the change to {listed(skipped)} must come first, and it was skipped or failed\n"
        "  fix:   correct any error above, and run `pulumi up` without --target or --exclude"
    )
