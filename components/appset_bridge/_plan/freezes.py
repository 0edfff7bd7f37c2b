"""Which clusters a freeze has caught. It keeps them while its item stands, through a relabel."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from appset_bridge._core.problems import Problem, listed
from appset_bridge._fleet.addons.layers import named_by
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.rollouts.policy import Freeze
from appset_bridge._ledger.ledger import Caught


def caught_by(bundle: Bundle, earlier: Mapping[str, Caught]) -> dict[str, Caught]:
    """What each item of `freeze` holds from now on, by its identity."""
    found: dict[str, Caught] = {}
    for freeze in bundle.rollout_policy.freezes:
        known = found.get(freeze.identity) or earlier.get(freeze.identity)
        twin = found.get(freeze.identity)  # another item for the same clusters
        found[freeze.identity] = Caught(
            clusters=freeze.clusters.members | (known.clusters if known else frozenset()),
            addons=(*(twin.addons if twin else ()), *freeze.addons),
            reason=freeze.reason,
            since=known.since if known else None,
        )
    return found


def freezes_on(bundle: Bundle, caught: Mapping[str, Caught]) -> dict[str, list[Freeze]]:
    """The items of `freeze` that hold each cluster."""
    found: dict[str, list[Freeze]] = {}
    for freeze in bundle.rollout_policy.freezes:
        for cluster in caught[freeze.identity].clusters:
            found.setdefault(cluster, []).append(freeze)
    return found


def warnings_that_stand(bundle: Bundle, caught: Mapping[str, Caught]) -> list[Problem]:
    """The fleet's warnings, less those that call a freeze idle while it keeps what it caught."""
    keeping = {
        (each.at.file, each.at.child("select").path)
        for each in bundle.rollout_policy.freezes
        if any(
            it in bundle.clusters for it in caught[each.identity].clusters - each.clusters.members
        )
    }
    return [
        each
        for each in bundle.warnings
        if each.code != "matches-nothing" or (each.at.file, each.at.path) not in keeping
    ]


def lifted_freezes(
    bundle: Bundle, earlier: Mapping[str, Caught], frozen: Mapping[str, list[Freeze]]
) -> Iterator[str]:
    """A sentence for each freeze that held something which no freeze holds now."""
    for each in earlier.values():
        addons = [name for name in bundle.addons if named_by(name, each.addons)]
        freed = [
            cluster
            for cluster in sorted(each.clusters & bundle.clusters.keys())
            for now in [{pattern for it in frozen.get(cluster, ()) for pattern in it.addons}]
            if not now.issuperset(each.addons) and not all(named_by(name, now) for name in addons)
        ]
        if freed:
            reason = f" ({each.reason})" if each.reason else ""
            yield f"the freeze of {listed(each.addons)} on {listed(freed)}{reason} is lifted"
