"""An add-on's sync policy, from the `syncPolicy` and `syncOptions` of its layers."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from appset_bridge._core.marks import Manifest, Value
from appset_bridge._core.problems import Location, Problem, warning

DEFAULT_SYNC_POLICY: Manifest = {
    "automated": {"selfHeal": True},
    "syncOptions": ["CreateNamespace=true"],
}


def is_automated(policy: Mapping[str, Value]) -> bool:
    automated = policy.get("automated")
    return automated is not None and automated.get("enabled") is not False


def sync_policy(
    layers: Iterable[tuple[Mapping[str, Value], Location]],
) -> tuple[Manifest, list[Problem]]:
    """The last `syncPolicy` with every layer's `syncOptions`, and the warnings about it.

    Where two layers set one option, the later one wins.
    """
    policy = DEFAULT_SYNC_POLICY
    added: dict[str, str] = {}
    warnings = []
    for settings, at in layers:
        if "syncPolicy" in settings:
            replaced, policy = policy, settings["syncPolicy"]
            own = _by_name(policy.get("syncOptions", ()))
            added = {name: option for name, option in added.items() if name not in own}
            if own and is_automated(replaced) and "automated" not in policy:
                warnings.append(_manual_sync(at.child("syncPolicy")))
        added |= _by_name(settings.get("syncOptions", ()))
    if added:
        options = _by_name(policy.get("syncOptions", ())) | added
        policy = policy | {"syncOptions": list(options.values())}
    return policy, warnings


def _by_name(options: Iterable[str]) -> dict[str, str]:
    return {option.partition("=")[0]: option for option in options}


def _manual_sync(at: Location) -> Problem:
    cause = 'this replaces the whole sync policy and has no "automated", so automatic sync is off'
    fix = (
        "to add options and keep the policy, write syncOptions: beside syncPolicy, not in it; "
        "to sync by hand, add automated: {enabled: false}"
    )
    return warning("manual-sync", at, cause, fix)
