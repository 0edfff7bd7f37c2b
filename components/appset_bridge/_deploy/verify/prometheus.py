"""Ask Prometheus for a query's values over a span of time."""

from __future__ import annotations

import json
import math
from contextlib import suppress
from urllib.parse import urlencode

from appset_bridge._core.marks import revealed
from appset_bridge._deploy.endpoints import post
from appset_bridge._fleet.rollouts.checks import MetricCheck
from appset_bridge._net.http import RequestFailed, Unreachable
from appset_bridge._net.retries import is_transient, retried
from appset_bridge._rollout.samples import Span

_READ_SECONDS = 60


def values_in(span: Span, check: MetricCheck) -> list[list[float]]:
    """For each time of the span, the value of every series.

    Raises ``RequestFailed``, whose text may quote the server and so must be masked.
    """
    times = {"start": span.start, "end": span.end, "step": span.step}
    form = {"query": revealed(check.query)} | {k: f"{ms / 1000:.3f}" for k, ms in times.items()}
    body = retried(lambda: _answer(check, urlencode(form)))
    values: list[list[float]] = [[] for _ in range(span.points)]
    try:
        for series in json.loads(body)["data"]["result"]:
            for time, value in series["values"]:
                # A caching front end moves the times back, to multiples of the step.
                index = math.ceil((round(time * 1000) - span.start) / span.step)
                if 0 <= index < span.points:
                    values[index].append(float(value))
    except (ValueError, LookupError, TypeError):
        raise RequestFailed("its answer is not a range of numbers") from None
    return values


def _answer(check: MetricCheck, form: str) -> bytes:
    kind, path = "application/x-www-form-urlencoded", "/api/v1/query_range"
    answer = post(check.url, check.headers, kind, form, path=path, seconds=_READ_SECONDS)
    if answer.status == 200:
        return answer.data
    reason = f"it answers with status {answer.status}"
    with suppress(ValueError, LookupError, TypeError):
        reason += f": {json.loads(answer.data)['error']}"
    raise (Unreachable if is_transient(answer.status) else RequestFailed)(reason)
