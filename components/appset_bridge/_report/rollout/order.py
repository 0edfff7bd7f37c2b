"""The part of a plan that says in which order `pulumi up` goes, and what is held."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from appset_bridge._core.marks import Value
from appset_bridge._core.problems import counted, listed, printable
from appset_bridge._plan.hold_reasons import Why
from appset_bridge._plan.holds import Hold
from appset_bridge._report.lines import Block
from appset_bridge._report.model import RunOrder
from appset_bridge._rollout.order import AddonOrder, WaveOrder
from appset_bridge._rollout.wording import NAMES_IN_A_LINE, duration, timestamp


def order_blocks(run: RunOrder, *, full: bool = False) -> list[Block]:
    """The blocks on order and holds. Unless ``full``, long lists of names are shortened."""
    most = 1_000_000 if full else NAMES_IN_A_LINE
    blocks = [
        (f"Order for {listed([each.name for each in group], most)}:", [*_steps(group[0], most)])
        for group in alike(run.addons)
    ]
    if run.removals:
        stages = ", then ".join(" and ".join(stage) for stage in run.removals)
        blocks.append(("Order of removal:", [stages]))
    if run.holds:
        blocks.append(("Held, as the hub has them:", [*_held(run.holds, most)]))
    if run.lifted or run.lifted_holds:
        body = [f"{addon} on {listed(clusters, most)}" for addon, clusters in run.lifted.items()]
        advice = "whatever was held back there now goes out; `plan --live` shows what that is"
        blocks.append(("No longer held:", [*run.lifted_holds, *body, *[advice] * bool(body)]))
    return [
        Block(printable(head), [printable(f"    {line}") for line in body]) for head, body in blocks
    ]


def alike(orders: Sequence[AddonOrder]) -> list[list[AddonOrder]]:
    """The add-ons, in groups that take the same steps on the same clusters."""
    groups: dict[str, list[AddonOrder]] = {}
    for each in orders:
        steps = (each.unordered, each.waves, each.depends_on, each.timeout, each.rolls_back)
        groups.setdefault(repr(steps), []).append(each)
    return list(groups.values())


def _steps(order: AddonOrder, most: int) -> Iterator[str]:
    if order.depends_on:
        yield f"on each cluster, first wait for {listed(order.depends_on)}"
    if order.unordered:
        what = "at once, in no wave" if order.waves else "at once"
        yield f"{what}: {listed(order.unordered, most)}"
    for wave in order.waves:
        yield f"wave {wave.name}: {'; '.join(_wave(wave, most))}"
    then = "roll back" if order.rolls_back else "stop"
    yield f"{then} at a failure, or when a step is not ready after {duration(order.timeout)}"


def _wave(wave: WaveOrder, most: int) -> Iterator[str]:
    if wave.checked:
        yield f"check {listed(wave.checked, most)}"
    if wave.batches:
        clusters = [name for batch in wave.batches for name in batch]
        yield listed(clusters, most) + batching(wave)
    if wave.max_failures:
        yield f"go on past {counted(wave.max_failures, 'failure')}"
    if wave.soak:
        yield f"soak for {duration(wave.soak)}"
    if wave.check_names:
        yield f"verify {listed(wave.check_names, most)}"


def batching(wave: WaveOrder) -> str:
    return f", {len(wave.batches[0]):,} at a time" if len(wave.batches) > 1 else ""


def _held(holds: Mapping[str, Hold], most: int) -> Iterator[str]:
    groups: dict[tuple[str, str], list[str]] = {}
    for name, hold in sorted(holds.items()):
        groups.setdefault((hold.action, hold_text(hold.why)), []).append(name)
    for (action, reason), names in groups.items():
        yield f"{listed(names, most)}: not {action}d ({reason})"


def hold_text(why: Why) -> str:
    """What a hold is, since when, and what lifts it."""
    since = f"; since {timestamp(why.since)}" if why.since else ""
    return f"{why.reason}{since}; lifted by {why.lifted_by}"


def order_data(run: RunOrder) -> dict[str, Value]:
    """The order and the holds as data, for the plan's JSON."""
    return {
        "order": [
            {
                "addon": order.name,
                "dependsOn": list(order.depends_on),
                "timeoutSeconds": order.timeout,
                "onFailure": "rollback" if order.rolls_back else "halt",
                "atOnce": list(order.unordered),
                "waves": [
                    {
                        "name": wave.name,
                        "checked": list(wave.checked),
                        "batches": list(map(list, wave.batches)),
                        "maxFailures": wave.max_failures,
                        "soakSeconds": wave.soak,
                        "verify": list(wave.check_names),
                    }
                    for wave in order.waves
                ],
            }
            for order in run.addons
        ],
        "removalOrder": list(map(list, run.removals)),
        "held": [
            {
                "application": name,
                "addon": hold.addon,
                "cluster": hold.cluster,
                "action": hold.action,
                "reason": hold.why.reason,
                "since": hold.why.since and timestamp(hold.why.since),
                "liftedBy": hold.why.lifted_by,
            }
            for name, hold in sorted(run.holds.items())
        ],
        "noLongerHeld": {addon: list(clusters) for addon, clusters in run.lifted.items()},
        "liftedHolds": list(run.lifted_holds),
    }
