"""Stop a stack that has deployed and finds no ledger, because its holds are gone."""

from __future__ import annotations

from collections.abc import Iterator

from appset_bridge._core.problems import Problem, warning
from appset_bridge._plan.transition import Transition


def lost_ledger(transition: Transition) -> Iterator[Problem]:
    bundle, deployed = transition.bundle, transition.deployed
    is_allowed = bundle.settings.allow_lost_ledger
    if deployed.has_lost_ledger and not is_allowed:
        cause = (
            "this stack has deployed, and the hub has no ledger for it. "
            "What was held, stopped or had failed is no longer known"
        )
        fix = (
            "check the context, or run `appset-bridge restore` with a backup. Or,\n"
            "to go on with no cluster counted as new, put this line in the fleet:\n"
            "allowLostLedger: true"
        )
        yield Problem("lost-ledger", bundle.at, cause, fix)
    elif is_allowed and deployed.ledger.is_stored:
        cause, at = "the hub has the fleet's ledger", bundle.at.child("allowLostLedger")
        yield warning(
            "unused-allow-lost-ledger", at, cause, "remove it, so it allows no later accident"
        )
