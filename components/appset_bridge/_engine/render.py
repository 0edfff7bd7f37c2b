"""Render every string and key of a structure against a row, compiling each template once."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

from appset_bridge._engine.golang.json_text import stored_number
from appset_bridge._engine.golang.values import valid_text
from appset_bridge._engine.run import Halt, MissingKey, Panic, Path, Row, SetEvaluation
from appset_bridge._engine.shapes import ListOf, MapOf, Shape, Struct
from appset_bridge._engine.tags import compile_tags, has_tags
from appset_bridge._engine.versions import Behaviour

Builder: TypeAlias = Callable[[Row], Any]

_MISSING_KEY_OPTIONS = {f"missingkey={mode}" for mode in ("invalid", "default", "zero", "error")}


class TemplateRenderer:
    """Compiles the templates in a structure.

    ``compile`` gives a builder, or the finished value where nothing in it is a template. Results
    share those finished parts with each other, so nothing may change them in place.
    """

    def __init__(self, run: SetEvaluation, *, go: bool, options: Sequence[str]) -> None:
        self._run = run
        self.go = go
        self._options = options
        self._texts: dict[tuple[str, Path], str | Builder] = {}

    def builder(
        self, shape: Shape, data: Any, path: Path, *, in_generator: bool = False
    ) -> Builder:
        compiled = self._compile(shape, data, path, in_generator)
        return compiled if callable(compiled) else lambda row: compiled

    def text(self, source: str, path: Path) -> str | Builder:
        if self.go and not _MISSING_KEY_OPTIONS.issuperset(self._options):
            fix = f"use one of {', '.join(sorted(_MISSING_KEY_OPTIONS))}"
            raise Panic("Go does not know this option", fix, ("spec", "goTemplateOptions"))
        if "{{" not in source or not (self.go or has_tags(source)):
            return source
        if (source, path) not in self._texts:
            render = self._template(source, path)
            self._texts[source, path] = self._run.gaps.watching(render, source, path, go=self.go)
        return self._texts[source, path]

    def _template(self, source: str, path: Path) -> Builder:
        try:
            if not self.go:
                return compile_tags(source, self._run)
            from appset_bridge._engine.template.compiler import compile_template

            missing_key = self._options[-1].partition("=")[2] if self._options else "default"
            template = compile_template(source, self._run, missing_key)
        except Halt as error:
            error.locate(path)
            raise

        def render(row: Row) -> str:
            try:
                text = template(row)
            except Halt as error:
                error.locate(path, row)
                raise
            return text if text.isascii() else valid_text(text)

        return render

    def _compile(self, shape: Shape, data: Any, path: Path, in_generator: bool) -> Any:
        if isinstance(data, str):
            return self.text(data, path)
        if isinstance(shape, Struct):
            return self._struct(shape, data, path, in_generator)
        inner = shape.item if isinstance(shape, (ListOf, MapOf)) else None
        if isinstance(data, list):
            return _list(
                [self._compile(inner, v, (*path, i), in_generator) for i, v in enumerate(data)]
            )
        if isinstance(data, dict):
            return _map(
                [
                    (self.text(key, at := (*path, key)), self._compile(inner, item, at, False))
                    for key, item in data.items()
                    if item is not None
                ]
            )
        # Free-form JSON passes through Go's float64.
        is_number = type(data) in (int, float) and (shape is None or isinstance(shape, str))
        return stored_number(float(data)) if is_number else data

    def _struct(self, shape: Struct, data: Row, path: Path, in_generator: bool) -> Any:
        base, holes = dict(data), []
        for name, item in data.items():
            field = shape.fields[name]
            if in_generator and name == "values" and isinstance(field.shape, MapOf):
                base[name] = self._generator_values(item, (*path, name))
            else:
                base[name] = self._compile(field.shape, item, (*path, name), in_generator)
            if callable(base[name]):
                holes.append((name, base[name], field.keeps_empty))

        def build(row: Row) -> Row:
            result = base.copy()
            for name, hole, keeps_empty in holes:
                if (value := hole(row)) or keeps_empty:
                    result[name] = value
                else:
                    del result[name]
            return result

        return build if holes else base

    def _generator_values(self, values: dict[str, str], path: Path) -> Any:
        """What a matrix fills in before its second child renders the values for its own rows."""
        if not any("{{" in key + text for key, text in values.items()):
            return values
        if self._run.is_before(Behaviour.V3_4, path):
            return self._compile(MapOf(str), values, path, False)
        if self._run.is_before(Behaviour.V3_4_4, path):
            return values
        others = [option for option in self._options if not option.startswith("missingkey=")]
        strict = TemplateRenderer(self._run, go=self.go, options=[*others, "missingkey=error"])
        texts = {key: strict.builder(str, text, (*path, key)) for key, text in values.items()}

        def filled(row: Row) -> dict[str, str]:
            result = dict(values)
            for key, text in texts.items():
                with suppress(MissingKey):
                    result[key] = text(row)
            return result

        return filled


def _list(items: list[Any]) -> Any:
    if not any(map(callable, items)):
        return items
    return lambda row: [item(row) if callable(item) else item for item in items]


def _map(entries: list[tuple[Any, Any]]) -> Any:
    if any(callable(key) for key, _ in entries):
        return lambda row: {
            key(row) if callable(key) else key: item(row) if callable(item) else item
            for key, item in entries
        }
    base = dict(entries)
    holes = [(key, item) for key, item in entries if callable(item)]

    def build(row: Row) -> Row:
        result = base.copy()
        for key, hole in holes:
            result[key] = hole(row)
        return result

    return build if holes else base
