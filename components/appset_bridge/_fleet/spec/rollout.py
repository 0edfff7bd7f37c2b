"""The models of `rollout`, `wait`, `promotion` and `freeze`."""

from __future__ import annotations

import re
from typing import Annotated, Literal, TypeAlias

from pydantic import AfterValidator, BeforeValidator, Field, GetPydanticSchema, WithJsonSchema
from pydantic_core import core_schema

from appset_bridge._core.durations import SECOND, parse_duration
from appset_bridge._core.marks import Sensitive, Unknown, Value
from appset_bridge._core.validation import Model, invalid
from appset_bridge._core.windows import is_schedule, is_time_zone
from appset_bridge._fleet.spec.fields import Filled, Patterns, SelectorData
from appset_bridge._fleet.spec.verify import CheckSpec

_PERCENTAGE = re.compile(r"(100|[1-9]?[0-9])%")
_STACK_NAME = re.compile(r"[A-Za-z0-9_.-]{0,100}")
_DAYS = re.compile(r"([0-9]{1,5}(?:\.[0-9]+)?)d(?![-+])")


def seconds_in(duration: str) -> float:
    """The length of a duration that is written as in Go and Argo CD, such as 1h30m, or 2d12h."""
    days = _DAYS.match(duration)
    if (nanoseconds := parse_duration(duration[days.end() :] or "0" if days else duration)) is None:
        raise ValueError("this is not a duration")
    return nanoseconds / SECOND + (float(days[1]) * 86400 if days else 0)


def _duration(text: str) -> str:
    try:
        if seconds_in(text) >= 0:
            return text
    except ValueError:
        pass
    fix = "write a number with its unit, such as 90s, 1h30m or 2d"
    raise invalid("duration", "this is not a length of time", fix)


def _time_limit(text: str) -> str:
    if seconds_in(_duration(text)) == 0:
        raise invalid("duration", "nothing gets ready in no time", "give a limit such as 10m")
    return text


def _window_length(text: str) -> str:
    if not 60 <= seconds_in(_duration(text)) <= 366 * 86400:
        raise invalid("duration", "a window lasts from a minute to a year", "write one such as 8h")
    return text


def _schedule(text: str) -> str:
    if not is_schedule(text):
        fix = 'give the minute, hour, day, month and weekday of a real date, such as "0 9 * * 1-4"'
        raise invalid("schedule", "this is not a cron schedule", fix)
    return text


def _time_zone(name: str) -> str:
    if not is_time_zone(name):
        fix = "give a name of the IANA database, such as Europe/Berlin or UTC"
        raise invalid("schedule", f'there is no time zone "{name}"', fix)
    return name


def _stack_name(name: str) -> str:
    if not _STACK_NAME.fullmatch(name):
        fix = "name a stack of this project, without its organization or project"
        raise invalid("name", f'"{name}" is not the name of a stack', fix)
    return name


def _or_flag(inner: object, *flags: bool) -> GetPydanticSchema:
    """Accepts these booleans beside ``inner``. A plain union would report each fault twice."""
    return GetPydanticSchema(
        lambda _, schema: core_schema.no_info_wrap_validator_function(
            lambda value, check: (
                value if isinstance(value, bool) and value in flags else check(value)
            ),
            schema(inner),
            json_schema_input_schema=core_schema.union_schema(
                [schema(inner), core_schema.bool_schema()]
            ),
        )
    )


def _amount_from(least: int) -> BeforeValidator:
    """A number of clusters or a percentage. Both are kept as text."""

    def check(value: Value) -> Value:
        if isinstance(value, Sensitive | Unknown):
            return value
        text = str(value) if type(value) in (int, str) else ""
        is_amount = _PERCENTAGE.fullmatch(text) or re.fullmatch("[0-9]{1,9}", text)
        if not is_amount or int(text.removesuffix("%")) < least:
            fix = f"write a whole number from {least} up, or a percentage such as 25%"
            raise invalid("amount", "this is not a number of clusters", fix)
        return text

    return BeforeValidator(check)


_AMOUNT_SCHEMA = WithJsonSchema({"anyOf": [{"type": "integer"}, {"type": "string"}]})
Duration: TypeAlias = Annotated[str, AfterValidator(_duration)]
_TimeLimit: TypeAlias = Annotated[str, AfterValidator(_time_limit)]


class WindowSpec(Model):
    """The times at which a wave's batches may start."""

    schedule: Annotated[str, AfterValidator(_schedule)]
    """When the window opens, as five cron fields, such as "0 9 * * 1-4"."""
    duration: Annotated[str, AfterValidator(_window_length)]
    """How long it stays open, such as 8h."""
    time_zone: Annotated[str, AfterValidator(_time_zone)] | None = None
    """The zone of `schedule`, such as Europe/Berlin. By default, UTC."""


class WaveSpec(Model):
    """Clusters that get a change together, before those of the next wave."""

    name: Filled
    """The wave's name in plans, in progress lines and in `until`."""
    select: SelectorData = None
    """The wave's clusters. With neither `select` nor `clusters`, it takes all that are left."""
    clusters: Patterns | None = None
    """Cluster names or globs, in place of `select` or beside it."""
    batch: Annotated[str, _amount_from(1), _AMOUNT_SCHEMA] | None = None
    """How many clusters change at once: a number or a percentage. By default, the whole wave."""
    soak: Duration | None = None
    """How long the wave must stay well before the next one starts, such as 10m."""
    max_failures: Annotated[str, _amount_from(0), _AMOUNT_SCHEMA] | None = None
    """How many of its clusters may fail before the rollout stops. By default, none."""
    verify: list[CheckSpec] | None = None
    """Metrics and commands that each of its clusters must pass, once it is ready."""
    window: WindowSpec | None = None
    """Outside it, a change to the wave's clusters is held. It may read `cluster`."""


class RolloutSpec(Model):
    """How a change to an add-on reaches its clusters."""

    waves: list[WaveSpec] | None = None
    """In order. A cluster is in the first wave that selects it."""
    timeout: _TimeLimit | None = None
    """How long each batch may take to get ready. By default, 10m."""
    on_failure: Literal["halt", "rollback"] | None = None
    """`halt`, the default, stops. `rollback` also puts back the entries that this run changed."""
    until: str | None = None
    """The last wave that gets changes. Those after it are held."""
    max_wait: Duration | None = None
    """A soak with more than this left is left to a later run. By default, a run waits it out."""
    pin: bool | None = None
    """Only the first wave follows a branch or range. Later ones get the revision that it proved."""
    secrets: Literal["first", "inWaves"] | None = None
    """`first`, the default, writes `secrets:` before any wave. `inWaves` sends them along."""


class PromotionSpec(Model):
    """Holds a new chart version or values file until another stack has proven it."""

    from_: Annotated[str, AfterValidator(_stack_name)] | None = Field(default=None, alias="from")
    """A stack of this project. Null or an empty text is none."""
    proven_for: Duration | None = None
    """How long ago that stack must have proven it, such as 24h. By default, 0."""
    context: str | None = None
    """The kubeconfig context of that stack's hub. By default, this stack's hub."""


class FreezeSpec(Model):
    """Holds add-ons on clusters as the hub has them."""

    clusters: Patterns | None = None
    """Cluster names or globs. With no `select` either, every cluster."""
    select: SelectorData = None
    """A selector, in place of `clusters` or beside it."""
    addons: Patterns | None = None
    """Add-on names or globs. By default, all."""
    reason: Filled | None = None
    """Shown in plans and by `status`, such as an incident's number."""


class Freezes(Model):
    freeze: list[FreezeSpec] | None = None
    """Add-ons and clusters that no run may change, for as long as they are listed."""


RolloutSetting: TypeAlias = Annotated[RolloutSpec | Literal[False], _or_flag(RolloutSpec, False)]
WaitSetting: TypeAlias = Annotated[bool | str, _or_flag(_TimeLimit, True, False)]
