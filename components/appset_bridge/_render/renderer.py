"""Render jobs on several threads, each distinct one only once."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import TypeVar

from appset_bridge._project.progress import counting
from appset_bridge._render.capabilities import Capabilities
from appset_bridge._render.failures import NotRendered
from appset_bridge._render.helm import CLOCK_TICK, HelmSource
from appset_bridge._render.jobs import Job
from appset_bridge._render.kustomize import KustomizeSource
from appset_bridge._render.objects import Objects, steady
from appset_bridge._render.sources import Source, Sources
from appset_bridge._render.variation import second_like

T = TypeVar("T")


class JobRenderer:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._admitted: dict[Job, Source] = {}
        self._first: dict[Job, Objects | NotRendered] = {}
        self._second: dict[Job, Objects | NotRendered] = {}
        self._steady: dict[Job, Objects | NotRendered] = {}
        self._samples: dict[Hashable, Job] = {}

    @property
    def helm_version(self) -> str | None:
        """The version of the Helm that has rendered a job, if one has."""
        sources = (self._admitted[job] for job, got in self._first.items() if isinstance(got, dict))
        return next((each.helm.version for each in sources if isinstance(each, HelmSource)), None)

    def source(self, job: Job) -> Source:
        """The fetched source. Raises ``NotRendered``, as do ``admit``, ``once`` and ``objects``."""
        return self._sources.of(self._sources.overridden(job))

    def admit(self, job: Job, cluster: Capabilities) -> Job:
        """Register a job, adjusted to its cluster and without what its tool ignores."""
        job = self.on_cluster(job, cluster)
        if job not in self._admitted:
            self._admitted[job] = self.source(job)
        return job

    def on_cluster(self, job: Job, cluster: Capabilities) -> Job:
        job = self._sources.overridden(job)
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
        if job not in self._steady:
            self.render_all([job])
        return _raised(self._steady[job])

    def render_all(self, jobs: Iterable[Job]) -> None:
        """Render the jobs, but not one whose further APIs changed nothing in a job like it."""
        wanted = [job for job in dict.fromkeys(jobs) if job not in self._steady]
        narrower = dict(_with_fewer_apis(wanted))
        first_alike: dict[Hashable, Job] = {}
        trials = {
            job: first_alike.setdefault((self._shape(other), job.capabilities), job)
            for job, other in narrower.items()
        }
        self._render([job for job in wanted if job not in narrower])
        tried = list(first_alike.values())
        results = each_of(tried, self._attempt, "Rendered with more APIs")
        unmoved = {job for job, _ in results if self._renders_as(job, narrower[job])}
        for job, other in narrower.items():
            if trials[job] in unmoved:
                self._first[job], self._steady[job] = self._first[other], self._steady[other]
        self._render([job for job in narrower if job not in self._steady])

    def _renders_as(self, job: Job, other: Job) -> bool:
        """Whether a job's first rendering differs from another job's only in what varies there."""
        own, first, settled = self._first[job], self._first[other], self._steady[other]
        if not (isinstance(own, dict) and isinstance(first, dict) and isinstance(settled, dict)):
            return False
        second = second_like(own, first, settled)
        return second is not None and steady(own, second) == settled

    def _render(self, wanted: list[Job]) -> None:
        """Render the jobs, and a few of them again, to find the values that vary by themselves."""
        first = dict(each_of(wanted, self._attempt, "Sources rendered"))
        samples = {job: self._sample(job) for job in wanted if self._may_vary(job)}
        self._render_again(samples.values())
        seconds = {job: self._second_from(sample, job) for job, sample in samples.items()}
        self._render_again(job for job, second in seconds.items() if second is None)
        for job, result in first.items():
            second = self._second.get(job, seconds.get(job))
            if isinstance(second, dict):
                self._steady[job] = steady(_raised(result), second)
            else:
                self._steady[job] = second or result

    def _may_vary(self, job: Job) -> bool:
        source = self._admitted[job]
        if isinstance(self._first[job], NotRendered):
            return False
        if isinstance(source, HelmSource):
            return source.may_vary(job)
        return isinstance(source, KustomizeSource) and source.has_charts

    def _sample(self, job: Job) -> Job:
        """The job whose second rendering shows what varies in this one."""
        return self._samples.setdefault(self._shape(job), job)

    def _shape(self, job: Job) -> Hashable:
        source = self._admitted[job]
        return source.shape(job) if isinstance(source, HelmSource) else job

    def _second_from(self, sample: Job, job: Job) -> Objects | None:
        second = self._second[sample]
        if isinstance(second, NotRendered):
            return None
        return second_like(self.once(job), self.once(sample), second)

    def _render_again(self, jobs: Iterable[Job]) -> None:
        wanted = [job for job in dict.fromkeys(jobs) if job not in self._second]
        if any(isinstance(self._admitted[job], KustomizeSource) for job in wanted):
            time.sleep(CLOCK_TICK)  # its charts cannot be searched for `now`
        self._second.update(each_of(wanted, partial(self._run, again=True), "Rendered again"))

    def _attempt(self, job: Job) -> Objects | NotRendered:
        if job not in self._first:
            self._first[job] = self._run(job)
        return self._first[job]

    def _run(self, job: Job, *, again: bool = False) -> Objects | NotRendered:
        source = self._admitted[job]
        try:
            if isinstance(source, HelmSource):
                return source.render(job, again=again)
            return source.render(job)
        except NotRendered as error:
            return error


def _with_fewer_apis(jobs: list[Job]) -> Iterator[tuple[Job, Job]]:
    """Each job that only adds APIs to an earlier one, with that one."""
    earliest: dict[Job, Job] = {}
    for job in jobs:
        bare = replace(job, capabilities=replace(job.capabilities, api_versions=frozenset()))
        other = earliest.setdefault(bare, job)
        if other.capabilities.api_versions < job.capabilities.api_versions:
            yield job, other


def each_of(jobs: list[Job], work: Callable[[Job], T], what: str) -> Iterator[tuple[Job, T]]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        yield from counting(zip(jobs, pool.map(work, jobs), strict=True), what, len(jobs))


def _raised(result: Objects | NotRendered) -> Objects:
    if isinstance(result, NotRendered):
        raise result.with_traceback(None)
    return result
