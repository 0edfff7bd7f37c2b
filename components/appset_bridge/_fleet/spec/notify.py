"""The models of `notify`."""

from __future__ import annotations

from typing import Annotated, Literal, TypeAlias

from pydantic import Field

from appset_bridge._core.validation import Model
from appset_bridge._fleet.spec.endpoints import Headers, Url

Event: TypeAlias = Literal["stopped", "finished", "held"]


class WebhookSpec(Model):
    """A server that hears how rollouts end."""

    webhook: Url
    """Gets a POST of JSON, with `text` as Slack takes it."""
    events: Annotated[list[Event], Field(min_length=1)] | None = None
    """What it hears of. By default, all three."""
    headers: Headers | None = None
    """More headers, such as Authorization."""


class Notifications(Model):
    notify: list[WebhookSpec] | None = None
    """Webhooks that are called once when an add-on's rollout stops, finishes or is held."""
