"""Render a chart with the real Helm, and tell whether a failure would be Argo CD's too."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from appset_bridge._core.helm_text import padded
from appset_bridge._core.problems import listed
from appset_bridge._render import programs
from appset_bridge._render.capabilities import Capabilities, asked_apis
from appset_bridge._render.chart import Chart
from appset_bridge._render.failures import NotRendered, WillNotSync
from appset_bridge._render.jobs import Job
from appset_bridge._render.objects import Objects, objects_in
from appset_bridge._render.programs import Refused

SKIP_SCHEMA = "--skip-schema-validation"
_OTHER_VERSIONS = ("1.21.0", "1.28.0", "1.33.0", "1.40.0")  # tried for a cluster that gives none


@dataclass
class LocalChart:
    """A chart on this machine, with its dependencies."""

    directory: Path

    @cached_property
    def chart(self) -> Chart:
        paths = (path for path in self.directory.rglob("*") if path.is_file())
        return Chart({p.relative_to(self.directory).as_posix(): p.read_bytes() for p in paths})

    @cached_property
    def asked_apis(self) -> list[str]:
        return asked_apis(self.chart.templates, self.chart.values_text)


@dataclass(frozen=True)
class HelmSource:
    """A chart, and the files that one job gives it."""

    local: LocalChart
    values_files: Sequence[Path]
    file_parameters: Sequence[tuple[str, Path]]

    def asked_apis(self, job: Job) -> list[str]:
        return list(dict.fromkeys([*self.local.asked_apis, *asked_apis("", job.values)]))

    def capabilities_seen(self, job: Job, capabilities: Capabilities) -> Capabilities:
        """The capabilities that matter to this chart, so that more clusters share a rendering."""
        if not (self.local.chart.reads_capabilities or "Capabilities" in job.values):
            return Capabilities()
        asked = self.asked_apis(job)
        # The user lists a version, and the chart may ask for one of its kinds.
        return capabilities.plus(set(asked) - set(capabilities.lacks(asked)))

    def render(self, job: Job) -> Objects:
        try:
            return self.template(job)
        except Refused as error:
            if doubt := self._doubt(job, error):
                raise NotRendered(f"{doubt}: {error}") from None
            fix = "correct the values, or use a version of the chart that fits the cluster"
            raise WillNotSync(f"Helm refuses chart {job.place}: {error}", fix) from None

    def template(self, job: Job) -> Objects:
        version = job.capabilities.kube_version
        text = programs.run(
            *("helm", "template", "--skip-tests", f"--namespace={job.namespace}", *job.flags),
            *([f"--kube-version={version}"] if version else []),
            *(f"--api-versions={name}" for name in job.capabilities.all_api_versions()),
            *(f"{flag}={name}={value}" for flag, name, value in job.parameters),
            *(f"--set-file={name}={path}" for name, path in self.file_parameters),
            *(f"--values={path}" for path in self.values_files),
            *("--values=-", "--", job.release, self.local.directory),
            given=padded(job.values),
        )
        return objects_in(text, job.namespace)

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
        if re.search(r'"\$ref"\s*:\s*"https?:', chart.schemas):
            doubt = "Helm failed on a values schema that refers to a server"
            yield doubt, [replace(job, flags=(*job.flags, SKIP_SCHEMA))]

    def _failure(self, job: Job) -> str | None:
        try:
            self.template(job)
        except Refused as error:
            return str(error)
        return None
