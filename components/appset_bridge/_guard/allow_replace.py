"""Advise on `allowReplace`, which lets a cluster's Applications follow it to a new address."""

from __future__ import annotations

from collections.abc import Iterator

from appset_bridge._core.patterns import NamePatterns
from appset_bridge._core.problems import Problem, warning
from appset_bridge._plan.transition import Transition


def _readdressed(transition: Transition) -> list[str]:
    """The clusters that stay, and whose server changes or is not known yet."""
    old, new = transition.old.servers, transition.new.servers
    return [name for name in old if name in new and old[name].rstrip("/") != new[name].rstrip("/")]


def unnamed_replacements(transition: Transition) -> list[str]:
    return [n for n in _readdressed(transition) if n not in transition.bundle.checks.replaceable]


def unused_replacements(transition: Transition) -> Iterator[Problem]:
    bundle, base = transition.bundle, transition.deployed.bundle
    for entry, at in () if bundle.undecided_parts else bundle.checks.allow_replace.items():
        # A pull request adds the entry before Terraform has replaced the cluster.
        is_new = base is not None and entry not in base.checks.allow_replace
        if not is_new and not any(map(NamePatterns([entry]).matching, _readdressed(transition))):
            cause = f'allowReplace entry "{entry}" matches no cluster that gets a new address'
            fix = "remove it once the cluster is replaced, so it allows no later accident"
            yield warning("unused-allow-replace", at, cause, fix)
