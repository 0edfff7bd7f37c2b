"""Evaluate and check a fleet's `wait`, `dependsOn`, `rollout` and `freeze`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from appset_bridge._core.marks import masked, to_json
from appset_bridge._core.names import short_hash
from appset_bridge._core.problems import Location
from appset_bridge._fleet.addons.addon import Addon, BuildContext
from appset_bridge._fleet.addons.rollout_keys import layers_with
from appset_bridge._fleet.evaluation import resolved
from appset_bridge._fleet.inputs import Fragment
from appset_bridge._fleet.rollouts.choices import cluster_choice, unmatched
from appset_bridge._fleet.rollouts.dependencies import checked_dependencies
from appset_bridge._fleet.rollouts.policy import (
    DEFAULT_TIMEOUT,
    AddonRollout,
    Freeze,
    RolloutPolicy,
)
from appset_bridge._fleet.rollouts.waves import RolloutReader
from appset_bridge._fleet.spec.rollout import Freezes, seconds_in


def rollout_policy(
    addons: Mapping[str, Addon], freezes: Sequence[Fragment], context: BuildContext
) -> RolloutPolicy:
    """The fleet's rollout policy. ``freezes`` holds the `freeze` key of each file with one."""
    problems, wait = context.problems, _wait_seconds(context.settings.wait)
    reader = RolloutReader(context.clusters, wait or DEFAULT_TIMEOUT, problems)
    rollouts: dict[str, AddonRollout] = {}
    depends_on: dict[str, tuple[Sequence[str], Location]] = {}
    ordered_at: dict[str, Location] = {}
    for name, addon in addons.items():
        if dependencies := _dependencies(addon):
            depends_on[name], ordered_at[name] = dependencies, dependencies[1]
        if layers := addon.rollout.layers:
            ordered_at[name] = layers[-1][1]
            with problems.caught():
                rollouts[name] = reader.read(addon.rollout, addon.selection)
    selections = {name: addon.selection for name, addon in addons.items()}
    return RolloutPolicy(
        wait=wait,
        rollouts=rollouts,
        dependencies=checked_dependencies(depends_on, selections, problems),
        freezes=[each for file in freezes for each in _freezes(file, addons, context)],
        ordered_at=ordered_at,
    )


def _wait_seconds(wait: bool | str) -> float | None:
    if isinstance(wait, str):
        return seconds_in(wait)
    return DEFAULT_TIMEOUT if wait else None


def _dependencies(addon: Addon) -> tuple[Sequence[str], Location] | None:
    """An add-on's `dependsOn` and its location. Its own list replaces that of `defaults`.

    The list in `defaults` does not apply to the add-ons that it names.
    """
    found, fragments = None, (addon.context.defaults, addon.fragment)
    for spec, fragment in layers_with("dependsOn", fragments, addon.scope, addon.context.problems):
        names = spec.depends_on and list(map(addon.context.renames.deployed_name, spec.depends_on))
        if names is not None and (fragment is addon.fragment or addon.name not in names):
            found = (names, fragment.at.child("dependsOn")) if names else None
    return found


def _freezes(
    file: Fragment, addons: Mapping[str, Addon], context: BuildContext
) -> Iterator[Freeze]:
    problems = context.problems
    names = {**addons, **context.renames.old_by_new}
    given = resolved(Freezes, file, context.scope, problems)
    for index, spec in enumerate(given.freeze or () if given else ()):
        at = file.at.child("freeze", index)
        problems.extend(unmatched(spec.addons or [], at.child("addons"), names, "add-on"))
        with problems.caught():
            clusters = cluster_choice(spec, at, context.clusters, problems)
            yield Freeze(
                clusters=clusters,
                addons=["*"] if spec.addons is None else context.renames.widened(spec.addons),
                reason=spec.reason,
                at=at,
                members=frozenset(
                    name
                    for name, it in context.clusters.items()
                    if clusters.includes(name, it.labels)
                ),
                identity=short_hash(to_json(masked([spec.clusters, spec.select])), 12),
            )
