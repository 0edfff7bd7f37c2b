"""Render a chart with the real Helm, and tell whether a failure would be Argo CD's too."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Hashable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from appset_bridge._core.helm_text import padded
from appset_bridge._core.marks import Manifest
from appset_bridge._core.problems import listed
from appset_bridge._render import programs
from appset_bridge._render.cache import RenderCache, digest_of
from appset_bridge._render.capabilities import Capabilities, asked_apis
from appset_bridge._render.chart import Chart, read_map
from appset_bridge._render.failures import NotRendered, WillNotSync
from appset_bridge._render.jobs import Job
from appset_bridge._render.objects import Objects
from appset_bridge._render.programs import Refused
from appset_bridge._render.unknown_keys import Keys
from appset_bridge._render.variation import TemplateText, shape_of

SKIP_SCHEMA = "--skip-schema-validation"
_OTHER_VERSIONS = ("1.21.0", "1.28.0", "1.33.0", "1.40.0")  # tried for a cluster that gives none
CLOCK_TICK = 1.0  # a chart's `now` counts seconds


class Helm:
    """The Helm on PATH, and the cache of what it has rendered."""

    def __init__(self, cache: RenderCache) -> None:
        self.cache = cache
        self.last_first_rendering = -CLOCK_TICK  # when it ended, by the monotonic clock

    @cached_property
    def version(self) -> str:
        try:
            return programs.run("helm", "version", "--template={{.Version}}")
        except Refused as error:  # which is no fault of a chart
            raise NotRendered(f"`helm version` failed: {error}") from None


class LocalChart:
    """A chart on this machine, with its dependencies."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        paths = (path for path in directory.rglob("*") if path.is_file())
        self.chart = Chart({p.relative_to(directory).as_posix(): p.read_bytes() for p in paths})
        self.unused_by_shape: dict[Hashable, Future[list[Keys]]] = {}

    @cached_property
    def asked_apis(self) -> list[str]:
        return asked_apis(self.chart.templates, self.chart.values_text)

    @cached_property
    def text(self) -> TemplateText:
        """Of all its files, since `tpl` can run any of them."""
        return TemplateText(self.chart.all_text)

    @cached_property
    def asks_a_server(self) -> bool:
        return bool(re.search(r'"\$ref"\s*:\s*"https?:', self.chart.schemas))


@dataclass(frozen=True, eq=False)
class HelmSource:
    """A chart, and the files that some jobs give it."""

    helm: Helm
    local: LocalChart
    values_files: Sequence[Path]
    file_parameters: Sequence[tuple[str, Path]]

    @cached_property
    def _files(self) -> dict[str, bytes]:
        files = {str(index): path for index, path in enumerate(self.values_files)}
        files |= {f"--set-file={name}": path for name, path in self.file_parameters}
        return {name: path.read_bytes() for name, path in files.items()}

    @cached_property
    def _digests(self) -> list[str]:
        return [self.helm.version, self.local.chart.digest, digest_of(self._files)]

    @cached_property
    def _text_of_files(self) -> TemplateText:
        return TemplateText(b"\n".join(self._files.values()).decode(errors="replace"))

    @cached_property
    def values_of_files(self) -> list[Manifest]:
        return [read_map(path.read_bytes()) for path in self.values_files]

    def _texts(self, job: Job) -> list[TemplateText]:
        given = "\n".join([job.values, *(each.value for each in job.parameters)])
        return [self.local.text, self._text_of_files, TemplateText(given)]

    def may_vary(self, job: Job) -> bool:
        return any(text.may_vary for text in self._texts(job))

    def shape(self, job: Job) -> Hashable:
        """What is equal for the jobs that the chart treats alike."""
        parameters = [{each.name: each.value} for each in job.parameters]
        given = [*self.values_of_files, json.loads(job.values), *parameters, job.release]
        shape = shape_of([*given, job.namespace], self.local.text.literals)
        return self.local, tuple(self.file_parameters), job.capabilities, job.flags, shape

    def asked_apis(self, job: Job) -> list[str]:
        return list(dict.fromkeys([*self.local.asked_apis, *asked_apis("", job.values)]))

    def capabilities_seen(self, job: Job, capabilities: Capabilities) -> Capabilities:
        """The capabilities that matter to this chart, so that more clusters share a rendering."""
        if not (self.local.chart.reads_capabilities or "Capabilities" in job.values):
            return Capabilities()
        asked = self.asked_apis(job)
        # The user lists a version, and the chart may ask for one of its kinds.
        return capabilities.plus(set(asked) - set(capabilities.lacks(asked)))

    def render(self, job: Job, *, again: bool = False) -> Objects:
        try:
            return self.template(job, again=again)
        except Refused as error:
            if doubt := self._doubt(job, error):
                raise NotRendered(f"{doubt}: {error}") from None
            fix = "correct the values, or use a version of the chart that fits the cluster"
            raise WillNotSync(f"Helm refuses chart {job.place}: {error}", fix) from None

    def template(self, job: Job, *, again: bool = False) -> Objects:
        """With ``again``, a second rendering, which is made at a later time than the first."""
        version = job.capabilities.kube_version
        flags = [
            *("--skip-tests", f"--namespace={job.namespace}", *job.flags),
            *([f"--kube-version={version}"] if version else []),
            f"--api-versions={','.join(job.capabilities.all_api_versions())}",
            *(f"{flag}={name}={value}" for flag, name, value in job.parameters),
        ]
        reads_clock = any(text.reads_clock for text in self._texts(job))

        def run() -> str:
            if again and reads_clock:
                time.sleep(max(0, self.helm.last_first_rendering + CLOCK_TICK - time.monotonic()))
            text = programs.run(
                *("helm", "template", *flags),
                *(f"--set-file={name}={path}" for name, path in self.file_parameters),
                *(f"--values={path}" for path in self.values_files),
                *("--values=-", "--", job.release, self.local.directory),
                given=padded(job.values),
            )
            if not again:
                self.helm.last_first_rendering = time.monotonic()
            return text

        # Else a date that the chart prints would differ between a kept side and a new one.
        day = time.strftime("%F") if reads_clock else ""
        inputs = [self._digests, flags, job.release, job.values, day, again]
        kept = None if self.local.asks_a_server else inputs
        return self.helm.cache.objects(kept, job.namespace, run)

    def _doubt(self, job: Job, error: Refused) -> str | None:
        """Why Argo CD may succeed where Helm failed here, found by varying each assumption."""
        if not job.exact:
            return "Helm failed, with stand-ins for values that are sensitive or not known"
        for doubt, others in self._other_assumptions(job):
            results = [self._failure(other) for other in others]
            if None in results or str(error) not in results:
                return doubt
        return None

    def _other_assumptions(self, job: Job) -> Iterator[tuple[str, list[Job]]]:
        known, chart = job.capabilities, self.local.chart
        if not known.complete and (missing := known.lacks(self.asked_apis(job))):
            doubt = f"Helm failed without {listed(missing, 3)}, which the cluster may have"
            yield f"{doubt} (set its apiVersions)", [replace(job, capabilities=known.plus(missing))]
        if not known.kube_version and chart.reads_capabilities:
            others = (replace(known, kube_version=each) for each in _OTHER_VERSIONS)
            doubt = "Helm failed for its default Kubernetes version (set the cluster's kubeVersion)"
            yield doubt, [replace(job, capabilities=each) for each in others]
        if self.local.asks_a_server:
            doubt = "Helm failed on a values schema that refers to a server"
            yield doubt, [replace(job, flags=(*job.flags, SKIP_SCHEMA))]

    def _failure(self, job: Job) -> str | None:
        try:
            self.template(job)
        except Refused as error:
            return str(error)
        return None
