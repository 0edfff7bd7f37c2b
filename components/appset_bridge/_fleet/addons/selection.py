"""Which clusters an add-on or an override applies to."""

from __future__ import annotations

from collections.abc import Mapping

from appset_bridge._core.problems import Problem, Problems, suggestion, warning
from appset_bridge._fleet.addons.layers import named_by
from appset_bridge._fleet.evaluation import evaluated, resolved
from appset_bridge._fleet.inputs import Fragment, Scope
from appset_bridge._fleet.model import Cluster
from appset_bridge._fleet.spec.addon import Defaults, Override
from appset_bridge._selectors.parse import parse_selector
from appset_bridge._selectors.surprises import surprises

# By cluster name: True, or None where it depends on something unknown. The others are absent.
Selection = dict[str, bool | None]


def addon_selection(
    fragments: list[Fragment], clusters: Mapping[str, Cluster], scope: Scope, problems: Problems
) -> Selection:
    """Of the defaults and the add-on, the last `select` counts, and every `exclude`."""
    selecting = [fragment for fragment in fragments if "select" in fragment.data]
    selection: Selection = dict.fromkeys(clusters, True)
    if selecting:
        selection = _selected(selecting[-1].child("select"), clusters, scope, problems)
    for fragment in fragments:
        spec = resolved(Defaults, fragment.only("exclude"), scope, problems)
        if spec and spec.exclude:
            for name in _named(spec.exclude, fragment.child("exclude"), clusters, problems):
                selection.pop(name, None)
    return selection


def override_selection(
    fragment: Fragment, clusters: Mapping[str, Cluster], scope: Scope, problems: Problems
) -> Selection:
    if fragment.data.get("clusters") is None and "select" not in fragment.data:
        cause = "the override does not say which clusters it is for"
        problems.add(Problem("missing-key", fragment.at, cause, "add clusters: or select:"))
    selection: Selection = dict.fromkeys(clusters, True)
    if "select" in fragment.data:
        selection = _selected(fragment.child("select"), clusters, scope, problems)
    spec = resolved(Override, fragment.only("clusters"), scope, problems)
    if spec and spec.clusters is None and fragment.data.get("clusters") is not None:
        fix = "give a list, which may be empty: add | default([], true)"
        at = fragment.at.child("clusters")
        problems.add(Problem("type", at, "this gives null, which names no clusters", fix))
    elif spec and spec.clusters is not None:
        named = _named(spec.clusters, fragment.child("clusters"), clusters, problems)
        selection = {name: state for name, state in selection.items() if name in named}
    return selection


def _selected(
    fragment: Fragment, clusters: Mapping[str, Cluster], scope: Scope, problems: Problems
) -> Selection:
    with problems.caught():
        selector = parse_selector(evaluated(fragment, scope, problems), fragment.at)
        labels = {name: cluster.labels for name, cluster in clusters.items()}
        if labels:
            problems.extend(surprises(selector, labels, fragment.at))
        states = ((name, selector.matches(each)) for name, each in labels.items())
        return {name: state for name, state in states if state is not False}
    return {}


def _named(
    patterns: list[str], fragment: Fragment, clusters: Mapping[str, Cluster], problems: Problems
) -> set[str]:
    named: set[str] = set()
    for index, pattern in enumerate(patterns):
        found = (
            [pattern] if pattern in clusters else [n for n in clusters if named_by(n, [pattern])]
        )
        named.update(found)
        if clusters and not found:
            at = fragment.at.child(index) if isinstance(fragment.data, list) else fragment.at
            fix = suggestion(pattern, clusters, "The clusters")
            problems.add(warning("no-match", at, f'"{pattern}" matches no cluster', fix))
    return named
