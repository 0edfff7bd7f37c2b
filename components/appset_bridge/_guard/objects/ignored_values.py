"""Find Helm `values` beside a `valuesObject`, of which Argo CD reads only the second."""

from __future__ import annotations

from collections.abc import Iterable

from appset_bridge._core.marks import Manifest
from appset_bridge._core.problems import Location, Problem, warning
from appset_bridge._guard.objects.model import field


def has_ignored_values(sources: Iterable[Manifest]) -> bool:
    for source in sources:
        text, data = (field(source, "helm", key) for key in ("values", "valuesObject"))
        if data is not None and text is not None and not (type(text) is str and not text.strip()):
            return True
    return False


def ignored_values(at: Location) -> Problem:
    cause = "Argo CD ignores helm.values, because the source has a valuesObject too"
    return warning("no-effect", at, cause, "move what helm.values holds into valuesObject")
