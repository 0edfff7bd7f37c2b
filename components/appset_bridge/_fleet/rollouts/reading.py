"""Evaluate and check a fleet's `wait`, `dependsOn`, `rollout`, `promotion` and `freeze`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from appset_bridge._core.marks import masked, to_json
from appset_bridge._core.names import short_hash
from appset_bridge._core.problems import Location, Problem, listed, warning
from appset_bridge._fleet.addons.addon import Addon
from appset_bridge._fleet.addons.context import BuildContext
from appset_bridge._fleet.addons.rollout_keys import layers_with
from appset_bridge._fleet.entries.pins import moving_versions
from appset_bridge._fleet.evaluation import resolved
from appset_bridge._fleet.inputs import Fragment
from appset_bridge._fleet.rollouts.choices import Choices
from appset_bridge._fleet.rollouts.dependencies import checked_dependencies
from appset_bridge._fleet.rollouts.policy import (
    DEFAULT_TIMEOUT,
    AddonRollout,
    Freeze,
    RolloutPolicy,
)
from appset_bridge._fleet.rollouts.promotion import promotion_of
from appset_bridge._fleet.rollouts.waves import RolloutReader
from appset_bridge._fleet.rollouts.windows import WindowReader
from appset_bridge._fleet.spec.rollout import Freezes, seconds_in
from appset_bridge._selectors.names import KnownNames


def rollout_policy(
    addons: Mapping[str, Addon], freezes: Sequence[Fragment], context: BuildContext
) -> RolloutPolicy:
    """The fleet's rollout policy. ``freezes`` holds the `freeze` key of each file with one."""
    problems, wait = context.problems, _wait_seconds(context.settings.wait)
    choices = Choices(context.clusters, problems)
    reader = RolloutReader(choices, wait or DEFAULT_TIMEOUT, problems, context.clusters)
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
    problems.extend(_without_a_canary(addons, rollouts))
    problems.extend(_moving_past_waves(addons, rollouts))
    names = KnownNames({*addons, *context.renames.old_by_new}, "add-on")
    windows = WindowReader(context.clusters, problems)
    return RolloutPolicy(
        wait=wait,
        rollouts=rollouts,
        dependencies=checked_dependencies(depends_on, selections, problems),
        freezes=[each for file in freezes for each in _freezes(file, choices, names, context)],
        typos=choices.typos,
        ordered_at=ordered_at,
        windows={n: own for n, it in rollouts.items() if (own := windows.read(addons[n], it))},
        promotions={n: given for n, it in addons.items() if (given := promotion_of(it))},
    )


def _without_a_canary(
    addons: Mapping[str, Addon], rollouts: Mapping[str, AddonRollout]
) -> Iterator[Problem]:
    names: dict[tuple[Location, str], list[str]] = {}
    for name, rollout in rollouts.items():
        selected, waves = addons[name].selection, rollout.waves
        if selected and len(waves) > 1 and waves[0].clusters.isdisjoint(selected):
            at = addons[name].rollout.place_of("waves").child("waves")
            names.setdefault((at, waves[0].name), []).append(name)
    for (at, wave), own in names.items():
        cause = (
            f"no cluster of wave {wave} has {listed(own)}, so a later wave is the first to try it"
        )
        fix = "put one of its clusters into that wave, or give the add-on waves of its own"
        yield warning("no-canary", at, cause, fix)


def _moving_past_waves(
    addons: Mapping[str, Addon], rollouts: Mapping[str, AddonRollout]
) -> Iterator[Problem]:
    for name, rollout in rollouts.items():
        addon = addons[name]
        if rollout.pins or len(rollout.waves) < 2:
            continue
        entries = (each.entry for each in addon.releases.values())
        later = (each for each in entries if each.cluster not in rollout.waves[0].clusters)
        distinct = {(id(it.source), it.values_repo, id(it.further_sources)): it for it in later}
        if found := {each.version for it in distinct.values() for each in moving_versions(it)}:
            cause = (
                f"{name} follows {listed(sorted(found))}, which can move, and a new revision would"
                " reach all its waves at once"
            )
            fix = "set pin: true in its rollout, or give an exact version, a tag or a commit"
            yield warning("moving-version", addon.fragment.at, cause, fix)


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
    file: Fragment, choices: Choices, addons: KnownNames, context: BuildContext
) -> Iterator[Freeze]:
    given = resolved(Freezes, file, context.scope, context.problems)
    for index, spec in enumerate(given.freeze or () if given else ()):
        at = file.at.child("freeze", index)
        with context.problems.caught():
            clusters = choices.read(spec, at)
            if spec.addons is not None:
                choices.named(
                    spec.addons, at.child("addons"), addons, matters=bool(clusters.members)
                )
            yield Freeze(
                clusters=clusters,
                addons=["*"] if spec.addons is None else context.renames.widened(spec.addons),
                reason=spec.reason,
                at=at,
                identity=short_hash(to_json(masked([spec.clusters, spec.select])), 12),
            )
