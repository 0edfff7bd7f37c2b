"""Find the Helm values that do nothing, by rendering the chart with other values in their place."""

from __future__ import annotations

import json
import re
from concurrent.futures import Future
from dataclasses import replace
from functools import reduce

from appset_bridge._core.marks import Manifest, Value, to_json
from appset_bridge._expr.merge import merge_values
from appset_bridge._render.failures import NotRendered
from appset_bridge._render.helm import SKIP_SCHEMA, HelmSource
from appset_bridge._render.jobs import Job, Parameter
from appset_bridge._render.objects import Objects, steady
from appset_bridge._render.unknown_keys import Keys, unknown_keys

_OTHER_VALUES = (None, "appset-bridge-probe")  # one is false to a template, and one is true
_MOST_TRIALS = 16  # for one job


def unused_values(source: HelmSource, job: Job, first: Objects, settled: Objects) -> list[Keys]:
    """The unknown keys whose value has no effect on what the chart renders.

    ``first`` is one rendering of the job, and ``settled`` is the same with placeholders for random
    values. Jobs that the chart treats alike share one answer.
    """
    shape, mine = source.shape(job), Future[list[Keys]]()
    answer = source.local.unused_by_shape.setdefault(shape, mine)
    if answer is mine:
        try:
            mine.set_result(_tried(source, job, first, settled))
        except BaseException as error:  # the other threads wait for it
            mine.set_exception(error)
    return answer.result()


def _tried(source: HelmSource, job: Job, first: Objects, settled: Objects) -> list[Keys]:
    if source.local.chart.schemas:  # a trial's values need not fit them
        job = replace(job, flags=(*job.flags, SKIP_SCHEMA))

    def changes_nothing(paths: list[Keys]) -> bool:
        try:
            trials = (source.template(_with(job, paths, other)) for other in _OTHER_VALUES)
            return all(
                len(each) == len(first) and steady(first, each) == settled for each in trials
            )
        except NotRendered:
            return False

    unknown = unknown_keys(_given(source, job), source.local.chart)
    found, waiting = [], [unknown] if unknown else []
    for trial, paths in enumerate(waiting):
        if trial == _MOST_TRIALS:
            break
        if changes_nothing(paths):
            found += paths
        elif middle := len(paths) // 2:
            waiting += paths[:middle], paths[middle:]
    return found


def _given(source: HelmSource, job: Job) -> Manifest:
    layers = list(source.values_of_files)
    layers += json.loads(job.values), *(_nested(_keys(p), p.value) for p in job.parameters)
    return dict(reduce(merge_values, layers))


def _with(job: Job, paths: list[Keys], value: Value) -> Job:
    values = reduce(merge_values, (_nested(path, value) for path in paths), json.loads(job.values))
    kept = (p for p in job.parameters if not any(_keys(p)[: len(path)] == path for path in paths))
    return replace(job, values=to_json(values), parameters=tuple(kept))


def _keys(parameter: Parameter) -> Keys:
    """The keys in a name such as `a.b\\.c[0].d`, up to its first list."""
    steps = re.split(r"(?<!\\)\.", parameter.name.partition("[")[0])
    return tuple(step.replace("\\.", ".") for step in steps)


def _nested(path: Keys, value: Value) -> Value:
    return {path[0]: _nested(path[1:], value)} if path else value
