"""Tell an Application's sources that deploy objects from those that only hold values files."""

from collections.abc import Sequence

from appset_bridge._core.marks import Manifest


def gives_objects(source: Manifest) -> bool:
    """Whether a source deploys objects, rather than only providing values files to another."""
    return "ref" not in source or "chart" in source or "path" in source


def main_source(sources: Sequence[Manifest]) -> Manifest:
    """The source that stands for an Application in a table.

    One with a ``ref`` is there for its values files, even if it gives some objects too.
    """
    for source in sources:
        if "ref" not in source:
            return source
    return next(filter(gives_objects, sources), sources[0] if sources else {})
