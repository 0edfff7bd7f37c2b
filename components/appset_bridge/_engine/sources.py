"""Which of an Application's sources give objects."""

from collections.abc import Sequence

from appset_bridge._core.marks import Manifest


def gives_objects(source: Manifest) -> bool:
    """False for a source that only lends its values files to another."""
    return "ref" not in source or "chart" in source or "path" in source


def main_source(sources: Sequence[Manifest]) -> Manifest:
    """The source that stands for an Application in a table: a chart before anything else."""
    if len(sources) == 1:
        return sources[0]
    charts = (each for each in sources if "chart" in each or "helm" in each)
    return next(charts, None) or next(filter(gives_objects, sources), sources[0] if sources else {})
