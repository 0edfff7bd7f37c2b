"""What every generator is given, and the steps that several of them share."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from appset_bridge._core.marks import Manifest
from appset_bridge._engine.golang.fmt import show
from appset_bridge._engine.golang.values import StringMap
from appset_bridge._engine.render import TemplateRenderer
from appset_bridge._engine.run import Path, Rejected, Row, SetEvaluation
from appset_bridge._engine.world import World
from appset_bridge._selectors.kubernetes import label_selector
from appset_bridge._selectors.selector import Selector


class Context(NamedTuple):
    world: World
    run: SetEvaluation
    renderer: TemplateRenderer
    project: str  # as the set's template spells it
    # Given a matrix's or merge's child, a function from the row that it may refer to, to its rows.
    child: Callable[[Context, Manifest, Path], Callable[[Row], list[Row]]]
    remembered: dict[Any, Any]  # a matrix asks its second child the same thing many times

    @property
    def go(self) -> bool:
        return self.renderer.go

    def add_values(self, rows: list[Row], settings: Manifest, path: Path) -> None:
        """Add a generator's `values` to each row.

        A value sees its row, but not the other values.
        """
        if not rows or "values" not in settings:
            return
        texts = [
            (key, self.renderer.text(source, (*path, "values", key)))
            for key, source in settings["values"].items()
        ]
        is_constant = not any(callable(text) for _, text in texts)
        for row in rows:
            if is_constant:
                self.set_values(row, settings["values"])
            else:
                self.set_values(row, {k: t(row) if callable(t) else t for k, t in texts})

    def set_values(self, row: Row, values: dict[str, str]) -> None:
        if self.go:
            row["values"] = StringMap(values)
        else:
            for key, text in values.items():
                row["values." + key] = text


def selector_of(data: Manifest, path: Path, *, validate_values: bool) -> Selector:
    try:
        return label_selector(data, validate_values=validate_values)
    except ValueError as error:
        raise Rejected(f"the selector is not valid: {error}", "repair it", path) from None


def flattened(row: Row, *, string_maps: bool = True) -> dict[str, str]:
    """Dotted keys and text values, as post-selectors and legacy Git files see a row.

    Without ``string_maps``, a map of strings such as a cluster's labels stays one value.
    """
    flat: dict[str, str] = {}

    def add(prefix: str, entries: Iterable[tuple[Any, Any]], opaque: bool) -> None:
        for key, value in entries:
            if type(value) is str:
                flat[f"{prefix}{key}"] = value
            elif type(value) is list:
                add(f"{prefix}{key}.", enumerate(value), True)
            elif isinstance(value, dict) and not (opaque and type(value) is StringMap):
                add(f"{prefix}{key}.", value.items(), opaque)
            else:
                flat[f"{prefix}{key}"] = show(value)

    add("", row.items(), not string_maps)
    return flat
