"""Read which clusters a wave or a freeze is for."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from appset_bridge._core.problems import BadInput, Location, Problem, Problems, warning
from appset_bridge._fleet.model import FleetCluster
from appset_bridge._fleet.rollouts.policy import ClusterChoice
from appset_bridge._fleet.spec.rollout import FreezeSpec, WaveSpec
from appset_bridge._selectors.names import KnownNames
from appset_bridge._selectors.parse import parse_selector
from appset_bridge._selectors.surprises import surprises


def cluster_choice(
    spec: WaveSpec | FreezeSpec,
    at: Location,
    clusters: Mapping[str, FleetCluster],
    problems: Problems,
) -> ClusterChoice:
    """Read the `clusters` and `select` of a wave or a freeze. Raises ``BadInput``.

    Matching no cluster is only a warning, since several stacks may share a fleet file.
    """
    for key in ("clusters", "select"):
        if key in spec.model_fields_set and getattr(spec, key) is None:
            cause = "this gives null, which would stand for every cluster"
            fix = "give it a value, or remove the key if you mean them all"
            raise BadInput(Problem("type", at.child(key), cause, fix))
    selector = None
    if spec.select is not None:
        selector = parse_selector(spec.select, at.child("select"))
        labels = {name: cluster.labels for name, cluster in clusters.items()}
        problems.extend(surprises(selector, labels, at.child("select")))
    problems.extend(unmatched(spec.clusters or [], at.child("clusters"), clusters, "cluster"))
    return ClusterChoice(spec.clusters, selector)


def unmatched(
    patterns: list[str], at: Location, known: Mapping[str, object], noun: str
) -> Iterator[Problem]:
    """A warning for each name or glob that matches none of the known names."""
    names = KnownNames(known, noun)
    for index, pattern in enumerate(patterns if known else ()):
        if not names.matching(pattern):
            fix = names.fix_for(pattern)
            yield warning("no-match", at.child(index), f'"{pattern}" matches no {noun}', fix)
