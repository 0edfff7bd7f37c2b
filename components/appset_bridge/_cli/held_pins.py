"""The last step of `stop` and `rollback`: pin what they hold, and say what can still move."""

from __future__ import annotations

from collections.abc import Collection

from appset_bridge._cli.hub_only import CommandLog
from appset_bridge._cli.main import BAD_INPUT
from appset_bridge._core.problems import counted, listed
from appset_bridge._deploy.clock import Clock
from appset_bridge._deploy.commands.pins import pin_held
from appset_bridge._deploy.ledger_store import LedgerDamaged, LedgerStore
from appset_bridge._kube.connection import KubeError
from appset_bridge._ledger.head import CommandHold
from appset_bridge._project.commits import new_writer

_ADVICE = "The hold stands, but a branch or a range can move until `stop` or `pulumi up` pins it."


def pin_and_report(store: LedgerStore, addons: Collection[str], stop: CommandHold | None) -> int:
    """Returns the exit code. ``stop`` has ended a run, which may not have noticed that yet."""
    log, writer = CommandLog(), new_writer(None).model_copy(update={"stopped": stop})
    try:
        done = pin_held(store, Clock(), addons, writer, log)
    except (KubeError, LedgerDamaged) as error:
        log.say(f"error: could not pin {listed(addons) or 'any add-on'}: {error}\n{_ADVICE}")
        return BAD_INPUT
    if done.applications:
        print(f"Pinned to the running revision: {counted(len(done.applications), 'Application')}.")
    if done.unreported:
        log.warn(f"could not pin {listed(done.unreported, 30)}: Argo CD reports no revision yet")
    for why in dict.fromkeys(done.failures.values()):
        own = [addon for addon, each in done.failures.items() if each == why]
        log.say(f"error: could not pin {listed(own, len(own))}: {why}")
    if done.unreported or done.failures:
        log.say(_ADVICE)
    return BAD_INPUT if done.failures else 0
