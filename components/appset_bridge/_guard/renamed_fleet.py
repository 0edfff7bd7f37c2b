"""Stop a new name for the fleet from carrying a change past the waves."""

from __future__ import annotations

from collections.abc import Iterator

from appset_bridge._core.problems import Problem
from appset_bridge._ledger.fields import deploys_the_same
from appset_bridge._plan.comparison import Comparison


def changes_under_a_new_name(comparison: Comparison) -> Iterator[Problem]:
    """A new name remakes all of an add-on's Applications at once, so no wave can go first."""
    bundle, deployed = comparison.bundle, comparison.deployed
    rollouts = bundle.rollout_policy.rollouts
    wanted = {each.addon: each for each in bundle.addon_sets.values() if each.addon in rollouts}
    remade = {it.before.set_name for it in comparison.changes if it.before and it.removal}
    for name in sorted((deployed.addon_set_names.keys() & remade) - bundle.addon_sets.keys()):
        old = deployed.addon_set(name)
        if old is None or old.addon not in wanted or old.addon in bundle.allow_unproven:
            continue
        if any(
            not deploys_the_same(old.entries.get(application), entry)
            for application, entry in wanted[old.addon].entries.items()
        ):
            cause = f"a new name for the fleet would take a change to {old.addon} past its waves"
            fix = f'deploy the change with name: "{old.fleet}", and the new name in a later run'
            yield Problem("rename-with-change", bundle.at.child("name"), cause, fix)
