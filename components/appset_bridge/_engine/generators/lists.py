"""The list generator."""

from __future__ import annotations

from typing import Any

from appset_bridge._core.marks import Manifest, kind_of
from appset_bridge._engine.generators.context import Context
from appset_bridge._engine.golang.values import NilMap, from_json_data
from appset_bridge._engine.golang.yaml_text import from_yaml
from appset_bridge._engine.run import Path, Rejected, Row


def rows(context: Context, settings: Manifest, path: Path) -> list[Row]:
    found = []
    for position, element in enumerate(settings.get("elements", ())):
        at = (*path, "elements", position)
        if not isinstance(element, dict):
            raise Rejected(f"an element must be a map, not {kind_of(element)}", "write a map", at)
        found.append(from_json_data(element) if context.go else _legacy_row(element, at))
    if text := settings.get("elementsYaml"):
        found += _yaml_rows(context, text, (*path, "elementsYaml"))
    return found


def _legacy_row(element: Manifest, path: Path) -> Row:
    values = element.get("values", {})
    if not isinstance(values, dict):
        raise Rejected("values must be a map", "write a map of texts", (*path, "values"))
    entries: dict[Path, Any] = {(key,): item for key, item in element.items() if key != "values"}
    entries |= {("values", key): item for key, item in values.items()}
    for keys, item in entries.items():
        if not isinstance(item, str):
            cause = f"without goTemplate a parameter must be text, and this is {kind_of(item)}"
            raise Rejected(cause, "put it in quotes, or set goTemplate: true", (*path, *keys))
    return (
        {".".join(map(str, keys)): item for keys, item in entries.items()} if element else NilMap()
    )


def _yaml_rows(context: Context, text: str, path: Path) -> list[Row]:
    """The rows of `elementsYaml`, which are not checked or flattened, even without Go templates."""
    if text not in context.remembered:
        context.run.spend(len(text) // 8)
        try:
            context.remembered[text] = from_yaml(text)
        except Rejected as error:
            error.locate(path)
            raise
    found = rows_in(context.remembered[text])
    if found is None:
        raise Rejected("the text is not a YAML list of maps", "make it one, as toJson does", path)
    return found


def rows_in(data: Any) -> list[Row] | None:
    """Data as Go reads it into a list of maps, or None if it is something else."""
    if data is None:
        return []
    if not isinstance(data, list) or not all(isinstance(item, dict | None) for item in data):
        return None
    return [NilMap() if item is None else from_json_data(item) for item in data]
