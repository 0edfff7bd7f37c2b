"""The models of a wave's `verify`."""

from __future__ import annotations

from typing import Annotated

from pydantic import Field

from appset_bridge._core.validation import Model
from appset_bridge._fleet.spec.endpoints import Headers, Url
from appset_bridge._fleet.spec.fields import Filled, Hidden


class PrometheusSpec(Model):
    """A query to a server with Prometheus's HTTP API."""

    url: Url
    """The server, without /api/v1."""
    query: Hidden
    """PromQL. A ${{ }} between its quotes is escaped."""
    headers: Headers | None = None
    """More headers, such as Authorization or X-Scope-OrgID."""


class CheckSpec(Model):
    """Something that each cluster of a wave must pass. It may read `cluster`."""

    name: Filled
    """The check's name in plans and errors."""
    prometheus: PrometheusSpec | None = None
    """A metric that is judged through the whole soak. No data, or NaN, never passes."""
    min: Annotated[float, Field(allow_inf_nan=False)] | None = None
    """The least value that each of the metric's series may have."""
    max: Annotated[float, Field(allow_inf_nan=False)] | None = None
    """The greatest value that each of the metric's series may have."""
    interval: str | None = None
    """The time between two samples. By default 1m, or a tenth of a soak under 10m."""
    failure_limit: Annotated[int, Field(ge=0)] | None = None
    """How many samples may miss. By default, none. One must pass in any case."""
    run: Annotated[list[Hidden], Field(min_length=1)] | None = None
    """A program and its arguments, run with no shell at the soak's end. It must exit with 0."""
    timeout: str | None = None
    """How long the program may take. By default, 5m."""
