"""Evaluate a piece of a fleet file and check it against its model."""

from __future__ import annotations

from contextlib import suppress
from typing import TypeVar

from pydantic import BaseModel

from appset_bridge._argocd.application import GoStruct
from appset_bridge._core.marks import Sensitive, Value, kind_of, marks_in, masked, to_json
from appset_bridge._core.problems import BadInput, Location, Problem, Problems
from appset_bridge._core.validation import NotKnown, sensitive_problem, validate
from appset_bridge._expr.template import BROKEN, Template, compile_tree, has_expression
from appset_bridge._fleet.inputs import Fragment, Scope

M = TypeVar("M", bound=BaseModel)


def compiled(fragment: Fragment, problems: Problems) -> Template:
    template = compile_tree(fragment.data, fragment.at)
    problems.extend(template.problems)
    return template


def evaluated(fragment: Fragment, scope: Scope, problems: Problems) -> Value:
    return compiled(fragment, problems).evaluate(scope, problems.errors)


def resolved(model: type[M], fragment: Fragment, scope: Scope, problems: Problems) -> M | None:
    """Evaluate and validate a fragment that may hold no unknown value.

    If that fails, the reason is added to ``problems`` and the result is None.
    """
    with problems.caught():
        try:
            return validate(model, evaluated(fragment, scope, problems), fragment.at)
        except NotKnown as error:
            problems.extend(must_be_known(error))
    return None


def must_be_known(error: NotKnown) -> list[Problem]:
    if error.unknown is BROKEN:
        return []
    cause = f"this must be known before anything is deployed, but {error.unknown.origin} is not"
    return [Problem("not-known", error.at, cause, "write it out, or take it from vars")]


def given_fields(model: BaseModel) -> dict[str, Value]:
    """A model's data under the file's keys, with marks kept and nulls left out.

    The defaults of Argo CD's own types only stand for absent fields, and are left out too.
    """

    def data(value: Value) -> Value:
        if isinstance(value, list):
            return [data(item) for item in value]
        return given_fields(value) if isinstance(value, BaseModel) else value

    fields = type(model).model_fields
    only_written = isinstance(model, GoStruct)
    return {
        (fields[key].alias or key) if key in fields else key: data(value)
        for key, value in model
        if value is not None and (not only_written or key in model.model_fields_set)
    }


def check_shape(model: type[BaseModel], fragment: Fragment, problems: Problems) -> None:
    """Validate a fragment without its expressions, to find errors even if no cluster uses it."""
    with problems.caught(), suppress(NotKnown):
        validate(model, _without_expressions(fragment.data), fragment.at)


def _without_expressions(data: Value) -> Value:
    if isinstance(data, dict):
        return {k: _without_expressions(v) for k, v in data.items() if not has_expression(k)}
    if isinstance(data, list):
        return [_without_expressions(item) for item in data]
    return BROKEN if isinstance(data, str) and has_expression(data) else data


def binary_problems(value: Value, at: Location) -> list[Problem]:
    """Report bytes that are not UTF-8, which only a Secret's data can hold."""
    try:
        to_json(masked(value)).encode()
    except UnicodeEncodeError:
        fix = "add | b64encode, or put it under an add-on's secrets:"
        return [Problem("binary", at, "a value here holds binary data", fix)]
    return []


def refuse_sensitive(data: Value, at: Location) -> None:
    """Raise ``BadInput`` for each sensitive value in free-form data for an Application."""
    marks = ((path, mark) for path, mark in marks_in(data) if isinstance(mark, Sensitive))
    if found := [sensitive_problem(mark, at.child(*path)) for path, mark in marks]:
        raise BadInput(*found)


def wrong_type(value: Value, at: Location, wanted: str) -> Problem:
    if isinstance(value, Sensitive):
        return sensitive_problem(value, at)
    return Problem(
        "type", at, f"this must be {wanted}, but it is {kind_of(value)}", f"give {wanted}"
    )
