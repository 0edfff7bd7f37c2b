"""Render jobs on several threads, each distinct one only once."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TypeVar

from appset_bridge._project.progress import counting
from appset_bridge._render.capabilities import Capabilities
from appset_bridge._render.failures import NotRendered
from appset_bridge._render.helm import HelmSource
from appset_bridge._render.jobs import Job
from appset_bridge._render.kustomize import KustomizeSource
from appset_bridge._render.objects import Objects, steady
from appset_bridge._render.sources import Source, Sources

T = TypeVar("T")

MAX_RENDERINGS = 500
_CLOCK_TICK = 1.0  # a chart's `now` counts seconds


class JobRenderer:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._admitted: dict[Job, Source] = {}
        self._first: dict[Job, Objects | NotRendered] = {}
        self._steady: dict[Job, Objects | NotRendered] = {}

    def source(self, job: Job) -> Source:
        """The fetched source. Raises ``NotRendered``, as do ``admit``, ``once`` and ``objects``."""
        return self._admitted.get(job) or self._sources.of(job)

    def admit(self, job: Job, cluster: Capabilities) -> Job:
        """Register a job, adjusted to its cluster and without what its tool ignores."""
        job = self.on_cluster(job, cluster)
        if job not in self._admitted:
            if len(self._admitted) >= MAX_RENDERINGS:
                raise NotRendered(f"a plan renders at most {MAX_RENDERINGS} distinct inputs")
            self._admitted[job] = self.source(job)
        return job

    def on_cluster(self, job: Job, cluster: Capabilities) -> Job:
        source, capabilities = self.source(job), job.capabilities.over(cluster)
        if isinstance(source, HelmSource):
            return replace(job, capabilities=source.capabilities_seen(job, capabilities))
        if not (isinstance(source, KustomizeSource) and source.has_charts):
            capabilities = Capabilities()
        return replace(job, release="", capabilities=capabilities)

    def once(self, job: Job) -> Objects:
        """The first rendering of an admitted job, with its random values left in."""
        return _raised(self._attempt(job))

    def objects(self, job: Job) -> Objects:
        """The objects of an admitted job, with placeholders for random values and timestamps."""
        self.render_all([job])
        return _raised(self._steady[job])

    def render_all(self, jobs: Iterable[Job]) -> None:
        """Render the jobs.

        Each chart is rendered twice, to find the values that vary by themselves.
        """
        wanted = [job for job in dict.fromkeys(jobs) if job not in self._steady]
        self._steady.update(each_of(wanted, self._attempt, "Sources rendered"))
        again = [job for job in wanted if self._may_vary(job)]
        time.sleep(_CLOCK_TICK if again else 0)
        for job, second in each_of(again, self._run, "Charts rendered again"):
            self._steady[job] = (
                steady(self.once(job), second) if isinstance(second, dict) else second
            )

    def _may_vary(self, job: Job) -> bool:
        source = self._admitted[job]
        has_charts = isinstance(source, KustomizeSource) and source.has_charts
        return isinstance(self._first[job], dict) and (has_charts or isinstance(source, HelmSource))

    def _attempt(self, job: Job) -> Objects | NotRendered:
        if job not in self._first:
            self._first[job] = self._run(job)
        return self._first[job]

    def _run(self, job: Job) -> Objects | NotRendered:
        try:
            return self._admitted[job].render(job)
        except NotRendered as error:
            return error


def each_of(jobs: list[Job], work: Callable[[Job], T], what: str) -> Iterator[tuple[Job, T]]:
    with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
        yield from counting(zip(jobs, pool.map(work, jobs), strict=True), what, len(jobs))


def _raised(result: Objects | NotRendered) -> Objects:
    if isinstance(result, NotRendered):
        raise result.with_traceback(None)
    return result
