"""The models of `rules`, `allowEmpty` and `allowReplace`."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import Field, WithJsonSchema

from appset_bridge._core.validation import Model
from appset_bridge._fleet.spec.fields import Filled, Patterns, SelectorData


class RuleSpec(Model):
    """Something that the team asks of its Applications."""

    name: Filled
    """What messages call the rule."""
    select: SelectorData = None
    """The clusters whose Applications it holds for. By default, all."""
    require: Annotated[Any, WithJsonSchema({"type": ["string", "boolean"]})]
    """A ${{ }} that must be true. It reads application, cluster, addon, values and previous."""
    message: str | None = None
    """What to do about a breach. It may read the same names."""
    severity: Literal["error", "warning"] = "error"
    """An error stops the deploy."""


class Allowances(Model):
    allow_empty: Patterns = Field(default_factory=list)
    """The inputs, places and files that this change may empty, as paths or globs."""
    allow_replace: Patterns = Field(default_factory=list)
    """Clusters, as names or globs, that may get a new address. It never allows a removal."""


class Rules(Model):
    rules: list[RuleSpec] = Field(default_factory=list)
    """The team's own rules for Applications. A breach stops like the guard."""
