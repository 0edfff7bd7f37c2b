"""Run a generator of any kind, and filter its rows with its post-selector."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from appset_bridge._core.marks import Manifest
from appset_bridge._engine.generators import clusters, decisions, git, lists, matrix, merge
from appset_bridge._engine.generators.context import Context, flattened, selector_of
from appset_bridge._engine.render import Builder
from appset_bridge._engine.run import (
    Halt,
    Path,
    Rejected,
    Row,
    Unpredictable,
    check_row_count,
)
from appset_bridge._engine.schema import CHILD, NESTED
from appset_bridge._engine.shapes import Reader
from appset_bridge._engine.versions import Behaviour

_STRING_MAPS = ("metadata.labels", "metadata.annotations", "values")
_GENERATORS = {
    "list": lists.rows,
    "clusters": clusters.rows,
    "git": git.rows,
    "clusterDecisionResource": decisions.rows,
    "matrix": matrix.rows,
    "merge": merge.rows,
}


def kinds_of(generator: Manifest) -> list[str]:
    return [key for key in generator if key != "selector"]


def row_filter(
    context: Context, generator: Manifest, path: Path
) -> Callable[[list[Row]], list[Row]]:
    if not generator.get("selector"):
        return lambda rows: rows
    selector = selector_of(generator["selector"], (*path, "selector"), validate_values=False)
    maps = True
    if context.go and any(key.startswith(_STRING_MAPS) for key in selector.keys):
        maps = not context.run.is_before(Behaviour.V3_4, (*path, "selector"))
    return lambda rows: [row for row in rows if selector.matches(flattened(row, string_maps=maps))]


def rows_of(context: Context, kind: str, settings: Manifest, path: Path) -> list[Row]:
    path = (*path, kind)
    try:
        if kind not in _GENERATORS:
            raise Unpredictable(f"its {kind} generator needs live data")
        rows = _GENERATORS[kind](context, settings, path)
        check_row_count(len(rows))
        context.run.spend(len(rows) // 4)
    except Halt as error:
        error.locate(path)
        raise
    return rows


def child(context: Context, generator: Manifest, path: Path) -> Callable[[Row], list[Row]]:
    reader = Reader()
    nested = {
        k: reader.strictly(NESTED[k], generator[k], (*path, k)) for k in generator if k in NESTED
    }
    generator = generator | nested
    for field in reader.unknown:
        if field.path[-1] in NESTED:
            cause = "a matrix or merge is nested three deep, and Argo CD stops at two"
            raise Rejected(cause, "move one level into another ApplicationSet", field.path)
        context.run.warn(field.cause, field.fix, field.path)
    kinds, keep = kinds_of(generator), row_filter(context, generator, path)
    if len(kinds) != 1:
        cause = f"a child must be exactly one generator, and this is {len(kinds)}"
        raise Rejected(cause, "write each generator as its own item of the list", path)

    @cache
    def interpolation() -> Builder:
        return context.renderer.builder(CHILD, generator, path, in_generator=True)

    def rows(outer: Row) -> list[Row]:
        settings = interpolation()(outer) if outer else generator
        return keep(rows_of(context, kinds[0], settings[kinds[0]], path))

    return rows
