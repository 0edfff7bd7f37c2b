"""The state of one evaluation, and the rules by which marks pass from inputs to results."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TypeAlias

from appset_bridge._core.lost_digits import where_shortened
from appset_bridge._core.marks import (
    JsonText,
    Sensitive,
    Unknown,
    Value,
    as_text,
    kind_of,
    revealed,
    to_json,
)
from appset_bridge._expr.failures import (
    MAX_DEPTH,
    Failure,
    check_bits,
    check_text,
    over_limit,
    too_deep,
    wrong_type,
)

MAX_STEPS = 1_000_000
STEPS_A_FAILURE = 100
CHARACTERS_A_STEP = 32

BROKEN = Unknown("an expression that failed", pending=False)

_LIBRARY_ERRORS = (
    ArithmeticError,
    AssertionError,
    AttributeError,
    LookupError,
    TypeError,
    ValueError,
)


@dataclass(frozen=True, slots=True)
class Missing:
    """What a failed look-up gives. Only `default` and `is defined` take it without failing."""

    explain: Callable[[], Failure]
    origin: str | None = None  # the sensitive value that decided that this is missing
    blank: bool = False  # from an `if` with no `else`, which inside text is no text

    def failure(self) -> Failure:
        failure = self.explain()
        return failure if self.origin is None else failure.hushed(self.origin)


@dataclass(slots=True)
class TemplateObject:
    """A template's `loop` or `namespace()`: it has fields, but is not data."""

    kind: str
    fields: dict[str, Value]


class EvaluationState:
    """The state of one evaluation: the names in scope, and how many steps it may still take."""

    __slots__ = ("lazy", "scope", "steps")

    def __init__(self, scope: Mapping[str, Value], lazy: bool = False) -> None:
        self.scope = scope
        self.lazy = lazy  # whether a result may hold a map that is read on first use
        self.steps = MAX_STEPS

    def charge(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise over_limit("the work", f"{MAX_STEPS:,} steps")


Code: TypeAlias = Callable[[EvaluationState], Value]


class Marks:
    """The marks that were taken off an operation's inputs, and that its result must get."""

    __slots__ = ("origin", "unknown")

    def __init__(self) -> None:
        self.origin: str | None = None
        self.unknown: Unknown | None = None

    @property
    def found(self) -> bool:
        return self.origin is not None or self.unknown is not None

    def lift(self, run: EvaluationState, value: Value) -> Value:
        """Take the marks off a value itself, and leave those of its items."""
        kind = type(value)
        if kind is Sensitive:
            if self.origin is None:
                self.origin = value.origin
            return self.lift(run, revealed(value, keep_unknown=True))
        if kind is Unknown:
            held = self.unknown
            if (
                held is None
                or value is BROKEN
                or (held is not BROKEN and value.pending > held.pending)
            ):
                self.unknown = value
            return None
        if kind is JsonText:
            return to_json(self.strip(run, value.value))
        if kind is Missing:
            raise value.failure()
        return value

    def strip(self, run: EvaluationState, value: Value) -> Value:
        """Take the marks off at every depth."""
        kind = type(value)
        if kind is str:
            run.steps -= len(value) // CHARACTERS_A_STEP
            return value
        if kind is int or kind is bool or kind is float or value is None:
            return value
        if kind is Sensitive or kind is Unknown or kind is JsonText:
            return self.strip(run, self.lift(run, value))
        if kind is list or kind is tuple:
            run.charge(len(value) + 1)
            return [self.strip(run, item) for item in value]
        if isinstance(value, Mapping):
            run.charge(len(value) + 1)
            return {self.strip(run, key): self.strip(run, item) for key, item in value.items()}
        return settle(run, value)

    def over(self, run: EvaluationState, result: Value) -> Value:
        """Put the marks on a result, as a whole."""
        if not self.found:
            return result
        if type(result) is Missing:
            if self.unknown is None:
                return replace(result, origin=self.origin)
            result = None
        try:
            content = self.strip(run, result)
        except Failure as failure:
            if self.unknown is None:
                raise self.hush(failure) from None
        if self.unknown is not None:
            content = self.unknown
        if self.origin is None or content is BROKEN:
            return content
        return Sensitive(content, self.origin)

    def hush(self, failure: Failure) -> Failure:
        return failure if self.origin is None else failure.hushed(self.origin)

    def operate(self, run: EvaluationState, what: str, operation: Callable[[], Value]) -> Value:
        """Run an operation on inputs whose marks are held here."""
        run.charge(1)
        try:
            return self.over(run, operation())
        except Failure as failure:
            raise self.hush(failure) from None
        except _LIBRARY_ERRORS as error:
            quiet = f"{what} cannot work on what it was given"
            fix = "check the types and the arguments; | int, | string and | fromjson convert"
            raise self.hush(Failure("expression", f"{quiet}: {error}", fix, quiet)) from None


def apply(
    run: EvaluationState,
    what: str,
    function: Callable[..., Value],
    /,
    *args: Value,
    **kwargs: Value,
) -> Value:
    """Call a function on unmarked data. Its result gets every mark of every argument."""
    marks = Marks()
    plain = [marks.strip(run, argument) for argument in args]
    named = {name: marks.strip(run, argument) for name, argument in kwargs.items()}
    if marks.unknown is not None:
        return marks.over(run, None)
    return marks.operate(run, what, lambda: settle(run, function(*plain, **named)))


def rearrange(
    run: EvaluationState,
    what: str,
    function: Callable[..., Value],
    subject: Value,
    /,
    *args: Value,
    **kwargs: Value,
) -> Value:
    """Call a function that only counts or moves a collection's items, so they keep their marks."""
    marks = Marks()
    collection = marks.lift(run, subject)
    plain = [marks.strip(run, argument) for argument in args]
    named = {name: marks.strip(run, argument) for name, argument in kwargs.items()}
    if marks.unknown is not None:
        return marks.over(run, collection)
    return marks.operate(run, what, lambda: function(collection, *plain, **named))


def settle(run: EvaluationState, value: Value, depth: int = 0) -> Value:
    """Check that a result is JSON data within the limits. Marks stay where they are."""
    kind = type(value)
    if kind is str:
        if len(value) > CHARACTERS_A_STEP:
            check_text(len(value))
            run.charge(len(value) // CHARACTERS_A_STEP)
        return value if value.isascii() else _encodable(value)
    if kind is bool or value is None or kind is Sensitive or kind is Unknown or kind is JsonText:
        return value
    if kind is int:
        check_bits(value.bit_length())
        return value
    if kind is float:
        if not math.isfinite(value):
            raise wrong_type("the result is not a finite number", "check the arithmetic")
        return value
    if kind is Missing:
        raise value.failure()
    if isinstance(value, str):
        return settle(run, str(value))
    if depth > MAX_DEPTH:
        raise too_deep()
    if isinstance(value, Mapping):
        if run.lazy and not isinstance(value, dict):
            return value
        run.charge(len(value) + 1)
        return {settle(run, key): settle(run, item, depth + 1) for key, item in value.items()}
    if isinstance(value, Iterable):
        items = list(value)
        run.charge(len(items) + 1)
        return [settle(run, item, depth + 1) for item in items]
    name = value.kind if kind is TemplateObject else "the result"
    raise wrong_type(f"{name} is not data", "use text, a number, a boolean, a list or a map")


def _encodable(text: str) -> str:
    try:
        text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        cause = "the text holds half of a surrogate pair"
        raise wrong_type(cause, "write the character itself, not its \\u escapes") from None
    return text


def text_of(value: Value) -> str:
    """An unmarked value as it reads inside text."""
    if type(value) is str:
        return value
    if value is None:
        fix = "give it a fallback with | default('…', true), or let the expression stand alone"
        raise wrong_type("null cannot be part of text", fix)
    if isinstance(value, list | dict):
        fix = "add | tojson or | join(','), or let the expression stand alone to keep its type"
        raise wrong_type(f"{kind_of(value)} cannot be part of text", fix)
    if (at := where_shortened(value)) is not None:
        cause = f"the number at {at} is put into text, without the digits that YAML has dropped"
        raise Failure("lost-digits", cause, "put it in quotes there")
    return as_text(value)


def concatenate(run: EvaluationState, parts: list[Value]) -> Value:
    """Join values into text."""
    if all(type(part) is str for part in parts):
        length = sum(map(len, parts))
        check_text(length)
        run.charge(length // CHARACTERS_A_STEP)
        return settle(run, "".join(parts))
    spoken = [or_blank(part) for part in parts]
    return apply(run, "joining text", lambda items: "".join(map(text_of, items)), spoken)


def or_blank(value: Value) -> Value:
    if type(value) is Missing and value.blank:
        return "" if value.origin is None else Sensitive("", value.origin)
    return value


def storable(value: Value) -> Value:
    """Check that a value may go into an unmarked collection.

    One that is missing for a sensitive reason may not, since `is defined` would then disclose it.
    """
    if type(value) is Missing and value.origin is not None:
        raise value.failure()
    return value


def build_map(run: EvaluationState, pairs: Iterable[tuple[Value, Value]]) -> Value:
    """A map from computed keys. One marked key marks the whole map."""
    marks = Marks()
    entries = [(marks.lift(run, key), storable(item)) for key, item in pairs]
    if marks.unknown is not None:
        return marks.over(run, [item for _, item in entries])
    return marks.over(run, {_key(key): item for key, item in entries})


def _key(key: Value) -> str:
    if not isinstance(key, str | int | float):
        raise wrong_type(f"{kind_of(key)} cannot be a key", "use text as the key")
    return as_text(key)


def guess(run: EvaluationState, code: Code) -> Value:
    """Evaluate a branch that may not be taken. A failure in it gives None."""
    try:
        return settle(run, code(run))
    except Failure:
        run.charge(STEPS_A_FAILURE)
        return None


def choose(run: EvaluationState, condition: Value, then: Code, otherwise: Code) -> Value:
    """Take one branch. The result gets the marks of the condition."""
    if type(condition) is bool:
        return then(run) if condition else otherwise(run)
    marks = Marks()
    holds = marks.lift(run, condition)
    if marks.unknown is not None:
        return marks.over(run, [guess(run, then), guess(run, otherwise)])
    return marks.over(run, then(run) if holds else otherwise(run))
