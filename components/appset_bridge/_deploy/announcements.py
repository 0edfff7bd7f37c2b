"""At a run's end, note in the ledger what the webhooks are to hear, so that they hear it once."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from appset_bridge._deploy.failure import DeployFailure
from appset_bridge._deploy.ledger_writer import RunEnded
from appset_bridge._deploy.notify import send
from appset_bridge._deploy.run import Run
from appset_bridge._kube.connection import KubeError
from appset_bridge._ledger.history import Outcome
from appset_bridge._plan.notices import RunResult, notices


@contextmanager
def announcing(run: Run, error: str | None = None) -> Iterator[None]:
    """Wrap the closing of the ledger. ``error`` is given if the run has failed.

    A run with no work opens the ledger here, and only if a state has changed.
    """
    audience, writer = run.audience, run.ledger
    if audience is None or not (error is None or writer.is_open or _was_stopped(run)):
        yield
        return
    result = RunResult(
        has_failed=error is not None,
        outcomes=run.outcomes | dict.fromkeys(run.unverified, Outcome.FAILED),
        written=run.entries.keys() - audience.delivery.staged,
        held=run.held,
        failed_soaks=run.failed_soaks,
    )
    found = {each.addon: each for each in notices(audience.delivery, result)}
    known = {name: each.notified for name, each in writer.ledger.addons.items()}
    states = dict.fromkeys(known if error is None else ()) | {
        n: it.state for n, it in found.items()
    }
    changed = {name: state for name, state in states.items() if state != known.get(name)}
    news = [each for name, each in found.items() if each.state is None or name in changed]
    if changed and error is None and not writer.is_open:
        try:
            writer.open(only_if_idle=True)
        except RunEnded:  # the run that has come between tells
            yield
            return
    for name, state in changed.items() if writer.is_open else ():
        writer.put_addon(name, writer.ledger.addon(name).model_copy(update={"notified": state}))
    run.audience = None
    try:
        yield
    finally:
        send(news, audience.webhooks, audience.fleet, error or "", run.log.warn)


def _was_stopped(run: Run) -> bool:
    """Whether a command has ended the run. If a later run has, that one tells how it goes on."""
    with suppress(DeployFailure, KubeError):
        head, me = run.ledger.store.read_head().head, run.ledger.writer
        if head.writer and (stop := head.writer.stopped):  # or the writer pins for that stop
            return head.writer.id == me.id or stop.since >= me.started
        return any(each.since >= me.started for each in head.rollbacks.values())
    return False
