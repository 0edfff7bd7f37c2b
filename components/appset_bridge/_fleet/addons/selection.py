"""Which clusters an add-on or an override applies to."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

from appset_bridge._core.problems import Problem, Problems, warning
from appset_bridge._fleet.evaluation import evaluated, resolved
from appset_bridge._fleet.inputs import Fragment, Scope
from appset_bridge._fleet.model import FleetCluster
from appset_bridge._fleet.spec.addon import Defaults, Override
from appset_bridge._selectors.index import LabelIndex
from appset_bridge._selectors.names import KnownNames
from appset_bridge._selectors.parse import parse_selector
from appset_bridge._selectors.surprises import surprises

# By cluster name: True, or None where it depends on something unknown. The others are absent.
Selection = dict[str, bool | None]


class ClusterFinder:
    """Selects among a fleet's clusters, without a pass over all of them for each override."""

    def __init__(
        self, clusters: Mapping[str, FleetCluster], problems: Problems, *, vary: bool
    ) -> None:
        """``vary`` means that stacks may have different clusters, so any name may be valid."""
        self._clusters = clusters
        self._problems = problems
        self._vary = vary
        self._names = KnownNames(clusters, "cluster")

    @cached_property
    def _index(self) -> LabelIndex:
        return LabelIndex({name: cluster.labels for name, cluster in self._clusters.items()})

    def of_addon(self, fragments: list[Fragment], scope: Scope) -> Selection:
        """The clusters of an add-on.

        The last `select` among the layers and every `exclude` apply.
        """
        selecting = [fragment for fragment in fragments if "select" in fragment.data]
        selection: Selection = dict.fromkeys(self._clusters, True)
        if selecting:
            selection = self._selected(selecting[-1].child("select"), scope)
        for fragment in fragments:
            spec = resolved(Defaults, fragment.only("exclude"), scope, self._problems)
            if spec and spec.exclude:
                for name in self._named(spec.exclude, fragment.child("exclude")):
                    selection.pop(name, None)
        return selection

    def of_override(self, fragment: Fragment, scope: Scope) -> Selection:
        problems, selected = self._problems, None
        if "select" in fragment.data:
            selected = self._selected(fragment.child("select"), scope)
        elif fragment.data.get("clusters") is None:
            cause = "the override does not say which clusters it is for"
            problems.add(Problem("missing-key", fragment.at, cause, "add clusters: or select:"))
        spec = resolved(Override, fragment.only("clusters"), scope, problems)
        if spec and spec.clusters is not None:
            named = sorted(self._named(spec.clusters, fragment.child("clusters")))
            if selected is None:
                return dict.fromkeys(named, True)
            return {name: selected[name] for name in named if name in selected}
        if spec and fragment.data.get("clusters") is not None:
            fix = "give a list, which may be empty: add | default([], true)"
            at = fragment.at.child("clusters")
            problems.add(Problem("type", at, "this gives null, which names no clusters", fix))
        return dict.fromkeys(self._clusters, True) if selected is None else selected

    def _selected(self, fragment: Fragment, scope: Scope) -> Selection:
        with self._problems.caught():
            selector = parse_selector(evaluated(fragment, scope, self._problems), fragment.at)
            candidates = self._index.candidates(selector)
            states = ((name, selector.matches(each)) for name, each in candidates.items())
            selection: Selection = {name: state for name, state in states if state is not False}
            is_sound = selection and not any(surprises(selector, candidates, fragment.at))
            if self._clusters and not is_sound:
                every = self._index.labels
                self._problems.extend(
                    surprises(selector, every, fragment.at, has_others=self._vary)
                )
            return selection
        return {}

    def _named(self, patterns: list[str], fragment: Fragment) -> set[str]:
        named = set()
        for index, pattern in enumerate(patterns):
            found = self._names.matching(pattern)
            named.update(found)
            if (
                self._clusters
                and not found
                and (not self._vary or self._names.likely_meant(pattern))
            ):
                at = fragment.at.child(index) if isinstance(fragment.data, list) else fragment.at
                fix = self._names.fix_for(pattern)
                self._problems.add(warning("no-match", at, f'"{pattern}" matches no cluster', fix))
        return named
