"""``appset-bridge diff``: how two stacks' add-ons differ, and which var or line makes it so."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from os.path import commonprefix

from appset_bridge._cli.common import built, open_project
from appset_bridge._cli.names import unknown_addons
from appset_bridge._cli.output import print_table
from appset_bridge._core.marks import Manifest, Value, to_json
from appset_bridge._core.problems import BadInput, counted, dotted, listed, printable
from appset_bridge._core.yaml_scalars import resolve
from appset_bridge._fleet.explain import ABSENT
from appset_bridge._report.origins import place_data
from appset_bridge._report.stack_diff.causes import Cause, Stack
from appset_bridge._report.stack_diff.compare import Difference, Spread, StackDiff, compare

_WIDEST = 36  # characters of one value
_MOST_VALUES = 3  # in one cell
_MOST_CAUSES = 3


def run(args: argparse.Namespace) -> int:
    stacks = (_stack(args, args.stacks[0]), _stack(args, args.stacks[1]))
    if problems := list(unknown_addons(args.addons, *(stack.bundle for stack in stacks))):
        raise BadInput(*problems)
    found = compare(stacks, args.addons)
    if args.output == "json":
        print(to_json(_as_data(stacks, found)))
    else:
        _print_text(stacks, found)
    return 0


def _stack(args: argparse.Namespace, name: str) -> Stack:
    try:
        project = open_project(argparse.Namespace(**vars(args), stack=name))
        bundle, config = built(project), project.config
    except BadInput:
        print(printable(f"Stack {name} cannot be compared:"), file=sys.stderr)
        raise
    return Stack(config.stack, bundle, config.vars, config.vars_at)


def _as_data(stacks: Sequence[Stack], found: StackDiff) -> Manifest:
    def spread(each: Spread) -> Value:
        return ({} if each.value is ABSENT else {"value": each.value}) | {"clusters": each.clusters}

    differences = [
        {
            "addon": each.addon,
            "instance": each.instance,
            "field": _field(each),
            "values": [list(map(spread, side)) for side in each.sides],
            "causes": [
                {"name": cause.name, "at": [place_data(at) or None for at in cause.places]}
                for cause in each.causes
            ],
        }
        for each in found.differences
    ]
    return {
        "stacks": [stack.name for stack in stacks],
        "differences": differences,
        "equal": found.equal,
        "namedAfterClusters": found.named_after_clusters,
        "notCompared": sorted(found.not_compared),
    }


def _print_text(stacks: Sequence[Stack], found: StackDiff) -> None:
    if found.differences:
        titles = (f"{s.name} ({counted(len(s.bundle.clusters), 'cluster')})" for s in stacks)
        rows = (_row(each, stacks) for each in found.differences)
        print_table(("ADD-ON", "FIELD", *titles, "FROM"), rows)
    notes = []
    if found.equal:
        notes.append(f"No difference: {listed(found.equal)}.")
    elif not found.differences:
        notes.append("Neither stack has an add-on.")
    if found.named_after_clusters:
        fields = counted(found.named_after_clusters, "field")
        notes.append(f"Left out: {fields} where only the cluster's name differs.")
    if found.not_compared:
        notes.append(f"Not compared: {listed(sorted(found.not_compared))}.")
    if notes:
        print("\n" * bool(found.differences) + "\n".join(map(printable, notes)))


def _field(difference: Difference) -> str:
    return dotted(difference.path) or "clusters"


def _row(difference: Difference, stacks: Sequence[Stack]) -> list[str]:
    name = difference.addon + (f"[{difference.instance}]" if difference.instance else "")
    cells = _cells(difference.sides)
    if not difference.path:
        counts = zip((len(side[0].clusters) for side in difference.sides), stacks, strict=True)
        cells = [f"{count:,} of {len(stack.bundle.clusters):,}" for count, stack in counts]
    causes = list(dict.fromkeys(_cause(each, stacks) for each in difference.causes))
    more = [f"and {len(causes) - _MOST_CAUSES} more"] if len(causes) > _MOST_CAUSES else []
    return [name, _field(difference), *cells, "; ".join(causes[:_MOST_CAUSES] + more) or "-"]


def _cells(sides: Sequence[Sequence[Spread]]) -> list[str]:
    """Each stack's values. Long ones lose the start that they share, and then their end."""
    texts = [[_text(each.value) for each in side[:_MOST_VALUES]] for side in sides]
    long = [text for side in texts for text in side if len(text) > _WIDEST]
    shared = len(commonprefix(long)) if len(set(long)) > 1 else 0  # noqa: RUF071
    start = max(0, min(shared - _WIDEST // 4, max(map(len, long), default=0) - _WIDEST + 1))

    def short(text: str) -> str:
        text = "…" + text[start:] if start and len(text) > _WIDEST else text
        return text if len(text) <= _WIDEST else text[: _WIDEST - 1] + "…"

    def cell(side: Sequence[Spread], shown: list[str]) -> str:
        if len(side) == 1:
            return short(shown[0])
        if len(side) > _MOST_VALUES or sum(map(len, shown)) > _WIDEST:
            return f"{short(shown[0])} and {len(side) - 1:,} more"
        return ", ".join(
            f"{t} ({len(each.clusters):,})" for t, each in zip(shown, side, strict=True)
        )

    return list(map(cell, sides, texts))


def _text(value: Value) -> str:
    """A value as JSON, and a text bare unless that could be taken for something else."""
    if value is ABSENT:
        return "(not set)"
    is_bare = isinstance(value, str) and value.strip() == value and resolve(value) is value
    return value if is_bare and value[:1] not in '[{"' else to_json(value)


def _cause(cause: Cause, stacks: Sequence[Stack]) -> str:
    places = list(dict.fromkeys(str(at) for at in cause.places if at))
    if cause.name:
        return cause.name + (f" ({', '.join(places)})" if places else "")
    pairs = zip(cause.places, stacks, strict=True)
    return ", ".join(f"{at} in {stack.name}" for at, stack in pairs if at) or "-"
