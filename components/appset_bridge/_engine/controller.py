"""Run a set's generators and render its Applications, which are not validated here."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from appset_bridge._core.marks import Manifest
from appset_bridge._core.names import RESOURCES_FINALIZER
from appset_bridge._engine.application import written
from appset_bridge._engine.generators import dispatch
from appset_bridge._engine.generators.context import Context
from appset_bridge._engine.patch import apply_patch, read_patch
from appset_bridge._engine.render import Builder, TemplateRenderer
from appset_bridge._engine.run import (
    STEPS_PER_ROW,
    Halt,
    OverLimit,
    Path,
    Row,
    SetEvaluation,
    Unpredictable,
    check_row_count,
)
from appset_bridge._engine.schema import APPLICATION
from appset_bridge._engine.shapes import Reader
from appset_bridge._engine.world import World

_TEMPLATE = ("spec", "template")
_PATCH = ("spec", "templatePatch")


class Controller:
    def __init__(self, spec: Manifest, namespace: str, world: World, run: SetEvaluation) -> None:
        self._spec = spec
        self._namespace = namespace
        self._run = run
        options = spec.get("goTemplateOptions", ())
        self._renderer = TemplateRenderer(run, go=spec.get("goTemplate", False), options=options)
        project = spec["template"]["spec"]["project"]
        self._context = Context(world, run, self._renderer, project, dispatch.child, {})
        self._patches: dict[str, Manifest] = {}

    def applications(self) -> list[Manifest]:
        found: list[Manifest] = []
        unpredictable = None
        for position, generator in enumerate(self._spec["generators"]):
            try:
                found += self._from_generator(generator, ("spec", "generators", position))
                check_row_count(len(found))
            except OverLimit:
                raise
            except Unpredictable as reason:  # a later error would still stop the set for certain
                unpredictable = unpredictable or reason
        if unpredictable:
            raise unpredictable
        return found

    def _from_generator(self, generator: Manifest, path: Path) -> Iterator[Manifest]:
        kinds = dispatch.kinds_of(generator)
        keep = dispatch.row_filter(self._context, generator, path)
        if not kinds:
            fix = "name a generator, such as clusters: {}"
            self._run.warn("this item names no generator, so it makes nothing", fix, path)
        for kind in kinds:
            rows = keep(dispatch.rows_of(self._context, kind, generator[kind], path))
            template = generator_template(generator[kind], self._spec["template"])
            yield from self._rendered(template, rows)

    def _rendered(self, template: Manifest, rows: list[Row]) -> Iterator[Manifest]:
        build = self._renderer.builder(APPLICATION, template, _TEMPLATE) if any(rows) else None
        cascades = not self._spec.get("syncPolicy", {}).get("preserveResourcesOnDeletion")
        has_patch = "templatePatch" in self._spec
        self._run.steps_left += STEPS_PER_ROW * len(rows)
        for row in rows:
            # An empty row gets the template as it is, without even the finalizer.
            application = build(row) if build and row else template
            metadata, spec = application["metadata"].copy(), application["spec"]
            if cascades and row and "finalizers" not in metadata:
                metadata["finalizers"] = [RESOURCES_FINALIZER]
            if has_patch:
                application = self._patched({"metadata": metadata, "spec": spec}, row)
                metadata, spec = application["metadata"], application["spec"]
            metadata.pop("namespace", None)
            first = {"name": metadata.get("name", ""), "namespace": self._namespace}
            self._run.gaps.end_row(first["name"], row, rows)
            yield written(first | metadata if self._namespace else metadata, spec)

    @cached_property
    def _patch_text(self) -> Builder:
        return self._renderer.builder(str, self._spec["templatePatch"], _PATCH)

    def _patched(self, application: Manifest, row: Row) -> Manifest:
        text = self._patch_text(row)
        try:
            if text not in self._patches:
                self._patches[text] = read_patch(text)
            return apply_patch(application, self._patches[text])
        except Halt as error:
            error.locate(_PATCH, row)
            raise


def generator_template(settings: Manifest, template: Manifest) -> Manifest:
    """The template that a generator's rows are rendered with, given the set's."""
    if own := settings.get("template"):
        merged: Manifest = Reader().read(APPLICATION, _filled(own, template))
        return merged
    return template


def _filled(own: Manifest, base: Manifest) -> Manifest:
    """A generator's template, with the set's wherever it is empty or false."""
    result = dict(own)
    for key, value in base.items():
        held = own.get(key)
        if isinstance(held, dict):
            result[key] = held if key == "valuesObject" else _filled(held, value)
        elif not held:
            result[key] = value
    return result
