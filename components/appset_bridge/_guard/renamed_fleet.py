"""Stop a new name for the fleet from carrying a change past the waves."""

from __future__ import annotations

from collections.abc import Iterator

from appset_bridge._core.problems import Problem
from appset_bridge._ledger.fields import deploys_the_same
from appset_bridge._plan.transition import Transition


def changes_under_a_new_name(transition: Transition) -> Iterator[Problem]:
    """A new name remakes all of an add-on's Applications at once, so no wave can go first."""
    bundle, deployed = transition.bundle, transition.deployed
    rollouts = bundle.rollout_policy.rollouts
    wanted = {each.addon: each for each in bundle.addon_sets.values() if each.addon in rollouts}
    for name in sorted(deployed.addon_set_names.keys() - bundle.addon_sets.keys()):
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
