"""Stop for a misspelt name in a wave or a freeze, unless another stack has that name."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from appset_bridge._core.problems import Problem
from appset_bridge._fleet.addons.layers import named_by
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.rollouts.policy import Typo


def typo_errors(bundle: Bundle, other_stacks: Iterable[Bundle]) -> Iterator[Problem]:
    """``other_stacks`` is slow, so it is read only for as long as a typo is left."""
    is_ignored = "no-match" in bundle.settings.ignore_warnings
    typos = [] if is_ignored or bundle.undecided_parts else bundle.rollout_policy.typos
    stacks = iter(other_stacks)
    while typos and (other := next(stacks, None)):
        typos = [each for each in typos if not _is_in(each, other)]
    for each in typos:
        cause = (
            f'"{each.typed}" matches no {each.noun} and looks misspelt, so a change would reach'
            " clusters that are meant to wait"
        )
        fix = f'write "{each.meant}". If it is right as it is, set ignoreWarnings: [no-match]'
        yield Problem("no-match", each.at, cause, fix)


def _is_in(typo: Typo, bundle: Bundle) -> bool:
    if typo.noun == "label":
        pairs = (pair for each in bundle.clusters.values() for pair in each.labels.items())
        return any(typo.typed in (key, f"{key}={value}") for key, value in pairs)
    names = bundle.clusters if typo.noun == "cluster" else bundle.addons
    return any(named_by(name, [typo.typed]) for name in names)
