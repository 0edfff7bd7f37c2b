"""The merge generator."""

from __future__ import annotations

from collections.abc import Hashable, Iterable

from appset_bridge._core.marks import Manifest
from appset_bridge._core.problems import listed
from appset_bridge._engine.generators.context import Context
from appset_bridge._engine.golang.json_text import to_json
from appset_bridge._engine.golang.mergo import merge_into
from appset_bridge._engine.golang.values import NilMap
from appset_bridge._engine.run import Panic, Path, Rejected, Row

_LEAK_FIX = "override a top-level parameter instead of a key inside a map"


def rows(context: Context, settings: Manifest, path: Path) -> list[Row]:
    children, keys = settings["generators"], settings["mergeKeys"]
    if len(children) < 2:
        raise Rejected("a merge takes two or more generators", "add one, or use this one alone")
    if not keys:
        raise Rejected("a merge needs mergeKeys", "list the parameters that identify a row")
    paths = [(*path, "generators", position) for position in range(len(children))]
    tables = [context.child(context, *pair)({}) for pair in zip(children, paths, strict=True)]
    base = _by_key(context, tables[0], keys, paths[0])
    shared = _shared_maps(tables[0]) if context.go and "matrix" in children[0] else []
    before = [dict(inner) for inner in shared]
    for table, at in zip(tables[1:], paths[1:], strict=True):
        overrides = _by_key(context, table, keys, at)
        for key in context.run.ordered(overrides):
            if key in base:
                base[key] = _overridden(base[key], overrides[key], context.go)
    if any(old != new for old, new in zip(before, shared, strict=True)):
        cause = (
            "an override of one row also changes the rows that share a map with it in the matrix"
        )
        context.run.warn(cause, _LEAK_FIX, path)
        context.run.depends_on("which of two overrides of a shared map is last", _LEAK_FIX, path)
    return list(base.values())


def _by_key(context: Context, table: list[Row], keys: list[str], path: Path) -> dict[Hashable, Row]:
    """Index rows by their merge keys. With Go templates a dotted key is null in every row."""
    if len(keys) == 1:
        found = {_identity(row.get(keys[0])): row for row in table}
    else:
        found = {tuple([_identity(row.get(key)) for key in keys]): row for row in table}
    if len(found) < len(table):
        nested = context.go and any("." in key for key in keys)
        fix = "with goTemplate, use a top-level parameter" if nested else "add a key that differs"
        raise Rejected(
            f"two rows have the same {listed(keys)}, which a merge needs unique", fix, path
        )
    return found


def _identity(value: object) -> Hashable:
    return value if type(value) is str else (to_json(value),)


def _overridden(row: Row, override: Row, go: bool) -> Row:
    if type(row) is NilMap and override:
        if not go:
            raise Panic("an empty element is overridden", "give the element its merge keys")
        row = {}
    if go:
        merge_into(row, override, overwrite=True)
    else:
        row.update(override)
    return row


def _shared_maps(table: Iterable[Row]) -> list[Row]:
    seen: set[int] = set()
    shared: dict[int, Row] = {}
    pending = [(row, False) for row in table]
    for outer, inside_shared in pending:
        for inner in outer.values():
            if isinstance(inner, dict) and id(inner) not in shared:
                if is_shared := inside_shared or id(inner) in seen:
                    shared[id(inner)] = inner
                seen.add(id(inner))
                pending.append((inner, is_shared))
    return list(shared.values())
