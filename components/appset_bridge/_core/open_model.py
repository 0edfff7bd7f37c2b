"""The base class for models of other projects' APIs, to which a later release may add fields.

A key that the model lacks is passed on, unless it looks like a misspelling of one that it has.
"""

# No postponed annotations here: pydantic 2.12 would look up the names in `__pydantic_extra__` in
# the module of each subclass.
import difflib
import typing
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationInfo, model_validator
from pydantic_core import PydanticCustomError

from appset_bridge._core.marks import Value, first_sensitive
from appset_bridge._core.problems import Location
from appset_bridge._core.validation import Model, invalid, keys_of, sensitive_problem

# The validation context of a caller that reports near misses itself.
ALLOW_NEAR_MISSES = "allow near misses"

_SIMILAR = 0.8
_SHORTEST_PART = 4


@dataclass(frozen=True, slots=True)
class _NearMiss:
    """Stands in for a misspelt key's value, so that its error comes along with all the others."""

    error: PydanticCustomError


def refuse_near_miss(value: Value) -> Value:
    if isinstance(value, _NearMiss):
        raise value.error
    return value


def _refuse_sensitive(value: Value) -> Value:
    if (mark := first_sensitive(value)) is not None:
        problem = sensitive_problem(mark, Location(""))
        raise invalid("sensitive", problem.cause, problem.fix)
    return value


class Open(Model):
    """A part of another project's API, in which a null field counts as absent."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[
        str, Annotated[Any, AfterValidator(refuse_near_miss), AfterValidator(_refuse_sensitive)]
    ]

    @classmethod
    def moved_keys(cls) -> dict[str, str]:
        """Keys that belong elsewhere in a fleet file, each with the fix."""
        return {}

    @model_validator(mode="before")
    @classmethod
    def _screen_keys(cls, data: Value, info: ValidationInfo) -> Value:
        if not isinstance(data, dict):
            return data
        screened = {key: item for key, item in data.items() if item is not None}
        if info.context != ALLOW_NEAR_MISSES:
            for key in data.keys() - _known_keys(cls):
                if fix := _correction(cls, str(key)):
                    cause = f'there is no key "{key}" here'
                    screened[key] = _NearMiss(invalid("unknown-key", cause, fix))
        return screened


@cache
def _known_keys(model: type[BaseModel]) -> frozenset[str]:
    return frozenset(keys_of(model))


def similar_key(key: str, known: typing.Iterable[str]) -> str | None:
    """The known key that is spelt almost like this one."""
    by_lower = {name.lower(): name for name in known}
    found = difflib.get_close_matches(key.lower(), by_lower, n=1, cutoff=_SIMILAR)
    return by_lower[found[0]] if found else None


@cache
def _correction(model: type[Open], key: str) -> str | None:
    """The fix for a key that is misspelt, cut short or at the wrong depth."""
    if key in model.moved_keys():
        return model.moved_keys()[key]
    for name, info in model.model_fields.items():
        inner = model_in(info.annotation)
        if inner and key in _known_keys(inner):
            return f"move it under {info.alias or name}:"
    known = keys_of(model)
    longer = (name for name in known if len(key) >= _SHORTEST_PART and key.lower() in name.lower())
    meant = similar_key(key, known) or next(longer, None)
    return meant and f'did you mean "{meant}"?'


def model_in(annotation: Any) -> type[BaseModel] | None:
    """The model in an annotation such as ``list[X] | None``."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(model_in, typing.get_args(annotation))), None)
