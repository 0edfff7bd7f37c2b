"""The error with which a rollout ends: what failed, why, and how far each add-on got."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from appset_bridge._core.problems import counted, listed, printable
from appset_bridge._rollout.addon_run import AddonRun
from appset_bridge._rollout.failures import Failure, failures_of
from appset_bridge._rollout.progress import place_of
from appset_bridge._rollout.run import RolloutRun
from appset_bridge._rollout.wording import clusters_of, duration

_MOST_REASONS = 10  # for each add-on
ADVICE = (
    "Run `pulumi up` again to go on from here, after a fix or a revert."
    " `appset-bridge status` shows every Application."
)


def failure_text(run: RolloutRun, cause: str = "not everything became ready") -> str:
    lines = [cause]
    for name, addon in run.addons.items():
        failures = run.failures(name)
        if failures or addon.is_halted or addon.trouble or not addon.is_finished:
            lines.append(f"  {name}: {_how_far(addon)}")
            lines += (f"    {line}" for line in _details(addon, failures, run))
    return "\n".join(map(printable, [*lines, ADVICE]))


def _how_far(addon: AddonRun) -> str:
    order, wave = addon.order, addon.halted_at or addon.current_wave
    total = sum(bool(each.written) for each in order.installations.values())
    parts = [f"stopped at {place_of(addon, wave)}"] if wave else []
    if addon.halted_at and (allowed := addon.halted_at.order.max_failures):
        parts.append(f"more than {counted(allowed, 'failure')}")
    if total:
        parts.append(f"this run changed {len(addon.written):,} of {clusters_of(order, total)}")
    return "; ".join(parts) or "what an earlier run changed is not ready"


def _details(addon: AddonRun, failures: Sequence[Failure], run: RolloutRun) -> Iterator[str]:
    yield from _reasons(failures, addon.order.timeout)
    if addon.trouble:
        yield addon.trouble
        yield "that counts as no failure of the change, and the next run judges the same soak"
    if not failures and (halted := [e.order.name for e in addon.dependencies if e.is_halted]):
        yield f"it depends on {listed(halted)}, which stopped"
    written = {each.cluster for each in addon.written}
    pending = (name for name, each in addon.order.installations.items() if each.written)
    if unreached := sorted(name for name in pending if name not in written):
        yield f"not changed: {listed(unreached)}"
    if addon.restored:
        yield f"rolled back: {listed(each.cluster for each in addon.restored)}"
        for line in _reasons(failures_of(addon.restored, run.seen), addon.order.timeout):
            yield f"after the rollback, {line}"
    created = [name for each in addon.written for name in each.installation.created]
    if created and addon.is_halted and addon.order.rolls_back:
        yield f"not rolled back, since that would delete them: {listed(created)}"


def _reasons(failures: Sequence[Failure], timeout: float) -> Iterator[str]:
    """One line for each distinct reason, with the Applications that share it."""
    names: dict[str, list[str]] = {}
    for failure in failures:
        what = f"not ready after {duration(timeout)}" if failure.timed_out else "failed"
        if failure.waits_for:
            what = f"not started, since {failure.waits_for} is not ready there"
        text = ": ".join(filter(None, (what, failure.reason)))
        names.setdefault(text, []).append(failure.application)
    groups = list(names.items())
    yield from (f"{listed(own)} {text}" for text, own in groups[:_MOST_REASONS])
    if rest := [name for _, own in groups[_MOST_REASONS:] for name in own]:
        yield f"{listed(rest)} failed for other reasons"
