"""Sort clusters into the table's columns by the value of one label."""

from __future__ import annotations

import re
from collections.abc import Mapping

from appset_bridge._core.marks import masked
from appset_bridge._core.problems import BadInput, Location, Problem, suggestion
from appset_bridge._plan.deployed import is_cluster
from appset_bridge._plan.transition import Transition

NO_VALUE = "(none)"
_DEFAULT_LABEL = "env"
_MOST_BY_DEFAULT = 12
# The usual order of promotion. A value that is none of these stands before production.
_STAGES = ("sandbox|lab|dev", "test|qa|int", "uat|sta?g|pre|canary", "(?!pro?d|live)", "")


def cluster_columns(transition: Transition, by: str | None) -> Mapping[str, str]:
    """The column of each cluster, also of one that leaves. It is empty if one column holds all."""
    secrets = (each for side in (transition.before, transition.after) for each in side.values())
    labels = {
        masked(each["stringData"].get("name")): each["metadata"]["labels"]
        for each in secrets
        if is_cluster(each)
    }
    labels |= {name: cluster.labels for name, cluster in transition.bundle.clusters.items()}
    label = by or _DEFAULT_LABEL
    columns = {name: masked(own[label]) or '""' for name, own in labels.items() if label in own}
    if by and labels and not columns:
        fix = suggestion(by, {key for own in labels.values() for key in own}, "The labels")
        raise BadInput(Problem("usage", Location("--by"), f'no cluster has the label "{by}"', fix))
    return columns if by or len(set(columns.values())) <= _MOST_BY_DEFAULT else {}


def column_order(value: str) -> tuple[bool, int, str]:
    stage = next(n for n, start in enumerate(_STAGES) if re.match(start, value, re.IGNORECASE))
    return value == NO_VALUE, stage, value
