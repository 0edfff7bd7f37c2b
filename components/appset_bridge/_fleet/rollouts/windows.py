"""Evaluate the `window` of each of an add-on's waves, for each cluster."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from appset_bridge._core.problems import BadInput, Location, Problem, Problems
from appset_bridge._core.validation import NotKnown, validate
from appset_bridge._core.windows import Window
from appset_bridge._expr.template import Template
from appset_bridge._fleet.addons.addon import Addon
from appset_bridge._fleet.evaluation import compiled
from appset_bridge._fleet.model import FleetCluster
from appset_bridge._fleet.rollouts.policy import AddonRollout
from appset_bridge._fleet.spec.rollout import WindowSpec, seconds_in


class WindowReader:
    """A window in `defaults` is evaluated once for a cluster, unless it reads `addon`."""

    def __init__(self, clusters: Mapping[str, FleetCluster], problems: Problems) -> None:
        self._clusters, self._problems = clusters, problems
        self._known: dict[tuple[Location, str | None], dict[str, Window | None]] = {}

    def read(self, addon: Addon, rollout: AddonRollout) -> dict[str, Window]:
        """By cluster."""
        found: dict[str, Window] = {}
        specs = addon.rollout.get("waves") or ()
        for index, (wave, spec) in enumerate(zip(rollout.waves, specs, strict=True)):
            if spec.window:  # the whole list of waves is one expression
                found |= dict.fromkeys(wave.clusters, _window(spec.window))
            elif fragment := addon.rollout.per_cluster.get((index, "window")):
                template = compiled(fragment, self._problems)
                if "cluster" not in template.names:
                    if own := self._evaluated(template, fragment.at, addon, None):
                        found |= dict.fromkeys(wave.clusters, own)
                    continue
                key = fragment.at, addon.name if "addon" in template.names else None
                known = self._known.setdefault(key, {})
                members = wave.clusters & addon.selection.keys()
                for cluster in sorted(members - known.keys()):
                    known[cluster] = self._evaluated(template, fragment.at, addon, cluster)
                found |= {cluster: own for cluster in members if (own := known[cluster])}
        return found

    def _evaluated(
        self, template: Template, at: Location, addon: Addon, cluster: str | None
    ) -> Window | None:
        errors: list[Problem] = []
        scope = addon.scope_on(self._clusters[cluster], None) if cluster else addon.scope
        data = template.evaluate(scope, errors)
        try:
            if data is not None and not errors:
                return _window(validate(WindowSpec, data, at))
        except BadInput as error:
            errors += error.problems
        except NotKnown:  # as in a preview. It is known by the time that anything is written
            pass
        self._problems.extend(
            replace(each, clusters=(cluster,)) if cluster else each for each in errors
        )
        return None


def _window(spec: WindowSpec) -> Window:
    return Window(spec.schedule, seconds_in(spec.duration), spec.time_zone or "UTC")
