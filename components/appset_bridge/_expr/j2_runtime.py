"""The state of one `.j2` rendering, and its loops and macros."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

from appset_bridge._core.marks import Unknown, Value, kind_of
from appset_bridge._core.problems import counted, listed
from appset_bridge._expr.failures import Failure, check_text, over_limit, wrong_type
from appset_bridge._expr.filters import FILTERS
from appset_bridge._expr.j2_output import Fragment, LiteralText, Slot
from appset_bridge._expr.runtime import (
    BROKEN,
    STEPS_A_FAILURE,
    Code,
    EvaluationState,
    Marks,
    Missing,
    TemplateObject,
    concatenate,
    storable,
)

MAX_CALLS = 32
_MOST_FAILURES = 50


class Rendering(EvaluationState):
    __slots__ = ("calls", "control", "failures", "line", "output")
    scope: dict[str, Value]

    def __init__(self, scope: Mapping[str, Value]) -> None:
        super().__init__(dict(scope))
        self.output: list[LiteralText | Slot] = []
        self.control = Marks()  # of everything that decided which statements ran
        self.failures: list[Failure] = []
        self.calls = 0
        self.line = 1

    def attempt(self, code: Code, line: int) -> Value:
        """Evaluate, and carry on after a failure so that one run finds them all."""
        self.line = line
        try:
            self.charge(1)
            return code(self)
        except Failure as failure:
            failure.line = failure.line or line
            if failure.code == "expression-limit" or len(self.failures) >= _MOST_FAILURES:
                raise
            self.charge(STEPS_A_FAILURE)
            self.note(failure)
            return BROKEN if self.control.unknown is None else self.control.unknown

    def note(self, failure: Failure) -> None:
        # After an unknown condition every branch runs, so a failure there may never happen.
        if self.control.unknown is None:
            self.failures.append(self.control.hush(failure))

    def decide(self, value: Value) -> Value:
        """The content of a condition or a loop's items. Its marks are kept for the whole output."""
        marks = Marks()
        content = marks.lift(self, value)
        self.control.lift(self, value)
        return content if marks.unknown is None else marks.unknown

    def write(self, pieces: Sequence[LiteralText | Slot]) -> None:
        self.charge(len(pieces))
        self.output += pieces

    def within(self, scope: dict[str, Value], body: Statement) -> None:
        outer, self.scope = self.scope, scope
        try:
            body(self)
        finally:
            self.scope = outer

    def capture(self, scope: dict[str, Value], body: Statement) -> Fragment:
        outer, self.output = self.output, []
        try:
            self.within(scope, body)
            return Fragment(self.output)
        finally:
            self.output = outer


Statement: TypeAlias = Callable[[Rendering], None]


@dataclass(frozen=True, slots=True)
class Macro:
    name: str
    parameters: dict[str, Code | None]  # each with its default
    body: Statement
    scope: dict[str, Value]

    def call(self, run: Rendering, args: list[Value], kwargs: dict[str, Value]) -> Fragment:
        names = list(self.parameters)
        if len(args) > len(names) or kwargs.keys() - {"caller", *names[len(args) :]}:
            cause = f'the macro "{self.name}" does not take these arguments'
            raise wrong_type(cause, f"give it ({listed(names)})")
        if run.calls >= MAX_CALLS:
            raise over_limit("the depth of macro calls", str(MAX_CALLS))
        given = dict(zip(names, args, strict=False)) | kwargs

        def body(run: Rendering) -> None:
            for name, fallback in self.parameters.items():
                if name not in given:
                    run.scope[name] = (
                        fallback(run) if fallback else Missing(partial(_not_given, name))
                    )
            self.body(run)

        run.calls += 1
        try:
            return run.capture(self.scope | given, body)
        finally:
            run.calls -= 1


def _not_given(name: str) -> Failure:
    return Failure("unknown-name", f'the argument "{name}" was not given', "pass it to the macro")


def loop_record(items: list[Value], index: int) -> TemplateObject:
    count = len(items)
    fields = {
        "index": index + 1,
        "index0": index,
        "revindex": count - index,
        "revindex0": count - index - 1,
        "first": index == 0,
        "last": index == count - 1,
        "length": count,
    }
    neighbours = {"previtem": index - 1, "nextitem": index + 1}
    return TemplateObject(
        "loop", fields | {k: items[i] for k, i in neighbours.items() if 0 <= i < count}
    )


def namespace(
    run: EvaluationState, start: Value = None, /, *more: Value, **fields: Value
) -> TemplateObject:
    if more or not (start is None or type(start) is dict):
        raise wrong_type(
            "namespace() takes a plain map, or names with values", "write namespace(a=1)"
        )
    return TemplateObject(
        "namespace", {k: storable(v) for k, v in ((start or {}) | fields).items()}
    )


def unpack(run: EvaluationState, value: Value, count: int) -> list[Value]:
    marks = Marks()
    items = marks.lift(run, value)
    if marks.unknown is not None:
        return [value] * count
    if not isinstance(items, list) or len(items) != count:
        cause = f"{kind_of(value)} cannot be unpacked into {counted(count, 'name')}"
        raise wrong_type(cause, "to go through a map's keys and values, add .items()")
    return [marks.over(run, item) for item in items]


def as_value(run: EvaluationState, value: Value) -> Value:
    return value.text(run) if type(value) is Fragment else value


def call_macro(
    run: Rendering, value: Value, args: list[Value], kwargs: dict[str, Value]
) -> Fragment:
    if type(value) is not Macro:
        raise wrong_type("this is not a macro here", "define the macro above, or use {% call %}")
    return value.call(run, args, kwargs)


def trim(run: EvaluationState, value: Value) -> Value:
    if type(value) is Fragment:
        run.charge(len(value.pieces))
        return value.trimmed(run)
    return FILTERS["trim"](run, as_value(run, value))


def indent(
    run: Rendering, value: Value, dumped: bool, args: list[Value], kwargs: dict[str, Value]
) -> Value:
    options = dict(zip(("width", "first"), args, strict=False)) | kwargs
    width, first = options.pop("width", 4), options.pop("first", False)
    if options or len(args) > 2 or type(width) is not int or type(first) is not bool:
        return FILTERS["indent"](run, as_value(run, value), *args, **kwargs)
    if type(value) is not Fragment:
        value = Fragment([Slot(concatenate(run, [value]), run.line, 0, dumped)])
    run.charge(len(value.pieces))
    check_text(width * len(value.pieces))
    return value.indented(width, first)


def set_field(run: EvaluationState, name: str, field: str, value: Value) -> None:
    holder = run.scope.get(name)
    if type(holder) is TemplateObject and holder.kind == "namespace":
        holder.fields[field] = storable(value)
    elif type(holder) is not Unknown:
        raise wrong_type(
            f'"{name}" is not a namespace', f"first write {{% set {name} = namespace() %}}"
        )
