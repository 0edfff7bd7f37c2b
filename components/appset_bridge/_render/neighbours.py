"""Tell, without rendering it, whether an Application can have an object that a rule looks for."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Hashable
from functools import cache

from appset_bridge._applications.application import App
from appset_bridge._core.marks import masked
from appset_bridge._guard.objects.neighbours import Words
from appset_bridge._render.checkouts import KUSTOMIZATIONS
from appset_bridge._render.failures import NotRendered
from appset_bridge._render.helm import HelmSource
from appset_bridge._render.jobs import jobs
from appset_bridge._render.kustomize import KustomizeSource
from appset_bridge._render.renderer import JobRenderer
from appset_bridge._render.sources import Source
from appset_bridge._report.secrets import secrets_of

Mentions = Callable[[str], bool]


class Neighbours:
    def __init__(self, renderer: JobRenderer) -> None:
        self._renderer = renderer
        self._sources: dict[Hashable, Mentions | NotRendered] = {}
        self._left = cache(_left_to_settings)

    def may_have(self, app: App, needs: frozenset[Words]) -> bool:
        """Raises ``NotRendered`` if its source cannot be fetched."""
        left = self._left(self._mentions(app), needs)
        if frozenset() in left:
            return True
        if entry := app.entry:
            values = app.release.values if app.release else entry.values
            settings = [app.name, entry.namespace, entry.source, values, [*entry.further_sources]]
        else:
            settings = [app.name, app.manifest["spec"]]
        text = str(masked(settings))
        return any(all(word in text for word in words) for words in left)

    def _mentions(self, app: App) -> Mentions:
        key: Hashable = app.name
        if entry := app.entry:  # entries share a source that no cluster changes
            key = id(entry.source), *map(id, entry.further_sources)
        if key not in self._sources:
            try:
                own = jobs(None, app, secrets_of(app, None, None))[1]
                sources = [self._renderer.source(job) for job in own]
                self._sources[key] = cache(lambda word: any(_holds(s, word) for s in sources))
            except NotRendered as error:
                self._sources[key] = error
        if isinstance(found := self._sources[key], NotRendered):
            raise found.with_traceback(None)
        return found


def _left_to_settings(mentions: Mentions, needs: frozenset[Words]) -> set[Words]:
    """Of each need, the words that the source lacks."""
    return {frozenset(word for word in words if not mentions(word)) for words in needs}


def _holds(source: Source, word: str) -> bool:
    wanted = word.encode()
    if isinstance(source, HelmSource):
        files = (path.read_bytes() for path in source.values_files)
        return source.local.chart.mentions(word) or any(wanted in each for each in files)
    if not isinstance(source, KustomizeSource):
        return any(wanted in each for each in source.files.values())
    for name, content in source.tree.files.items():
        reads_others = any(each in content for each in (b"://", b"github.com/", b"helmCharts"))
        if wanted in content or (reads_others and posixpath.basename(name) in KUSTOMIZATIONS):
            return True
    return False
