"""Join an Application's rendered objects with its inline ones, as the rules read them."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from appset_bridge._applications.application import App
from appset_bridge._core.marks import Manifest
from appset_bridge._guard.objects.inline import InlineContents, minor_of
from appset_bridge._guard.objects.model import Contents, field, list_at
from appset_bridge._render.capabilities import Capabilities
from appset_bridge._render.chart import read_map
from appset_bridge._render.checkouts import KUSTOMIZATIONS
from appset_bridge._render.jobs import Job
from appset_bridge._render.kustomize import KustomizeSource
from appset_bridge._render.renderer import JobRenderer


class RenderedContents:
    def __init__(self, renderer: JobRenderer) -> None:
        self._renderer = renderer
        self._inline = InlineContents()
        self._joined = cache(self._join)

    def inline(self, app: App, cluster: Capabilities) -> Contents:
        return self._inline.of(app, minor_of(cluster.kube_version))

    def whole(self, app: App, cluster: Capabilities, jobs: Sequence[Job]) -> Contents:
        """Raises ``NotRendered``."""
        inline = self.inline(app, cluster)
        return self._joined(inline, tuple(jobs)) if jobs else inline

    def _join(self, inline: Contents, jobs: tuple[Job, ...]) -> Contents:
        objects = {key: data for job in jobs for key, data in self._renderer.objects(job).items()}
        return replace(
            inline,
            objects={**objects, **inline.objects},
            is_rendered=True,
            kustomizations=[each for job in jobs for each in self._kustomization(job)],
        )

    def _kustomization(self, job: Job) -> Iterator[Manifest]:
        """The images and patches of the source's own kustomization, and of its settings.

        Those of a base are left out, since a base may serve overlays that have other objects.
        """
        if not isinstance(source := self._renderer.source(job), KustomizeSource):
            return
        files = source.tree.below(source.path)
        own = next((read_map(files[name]) for name in KUSTOMIZATIONS if name in files), {})
        layers = own, json.loads(job.settings)
        patches = [each for layer in layers for each in list_at(layer, "patches")]
        yield {
            "images": [each for layer in layers for each in list_at(layer, "images")],
            "patches": [
                each | {"patch": files.get(str(each["path"]), b"").decode(errors="replace")}
                if field(each, "path")
                else each
                for each in patches
            ],
        }
