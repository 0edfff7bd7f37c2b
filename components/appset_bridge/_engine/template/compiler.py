"""Compile a Go template to a function from a row to text."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import repeat
from typing import Any, TypeAlias

from appset_bridge._engine.golang.fmt import show
from appset_bridge._engine.golang.values import is_integer, type_name
from appset_bridge._engine.run import BYTES_PER_STEP, Rejected, Row, SetEvaluation
from appset_bridge._engine.template.arguments import NULL, Slots
from appset_bridge._engine.template.expressions import Expressions, failing
from appset_bridge._engine.template.functions.library import NAMES
from appset_bridge._engine.template.look_ups import printing
from appset_bridge._engine.template.nodes import Body, Control, Include, Jump, Pipeline, Statement
from appset_bridge._engine.template.parser import MAIN, parse
from appset_bridge._engine.versions import Behaviour

Output: TypeAlias = list[str]
Step: TypeAlias = Callable[[Any, Slots, Output], None]
Template: TypeAlias = Callable[[Any, Output], None]

_SOURCE_PER_STEP = 32  # characters of a loop's body that count as one step of each round


class _Break(Exception):
    pass


class _Continue(Exception):
    pass


@lru_cache(maxsize=4096)
def _parsed(source: str, name: str) -> dict[str, Body]:
    return parse(source, NAMES, name)


def compile_template(source: str, run: SetEvaluation, missing_key: str) -> Callable[[Row], str]:
    """Compile a Go template, or raise ``Rejected`` if it does not parse."""
    own = "" if f'"{MAIN}"' in source and run.is_before(Behaviour.V3_3) else MAIN
    bodies = _parsed(source, own)
    if all(isinstance(node, str) or _only_prints(node) for node in bodies[own]):
        return _concatenation(bodies[own], run, missing_key)
    templates: dict[str, Template] = {}
    for name, body in bodies.items():
        templates[name] = _Statements(run, missing_key, templates, len(source)).template(body)
    main = templates[own]

    def render(row: Row) -> str:
        output: Output = []
        main(row, output)
        return run.joined(output)

    return render


def _only_prints(node: Statement) -> bool:
    return isinstance(node, Pipeline) and not node.variables


def _printed(value: Any, run: SetEvaluation) -> str:
    run.weigh(value)
    return "<no value>" if value is None else show(value)


def _concatenation(body: Body, run: SetEvaluation, missing_key: str) -> Callable[[Row], str]:
    """The fast path for a template that only prints values and has no control flow."""
    expressions = Expressions(run, missing_key)
    texts = [node if isinstance(node, str) else "" for node in body]
    holes = [
        (position, printing(node, expressions, run.gaps))
        for position, node in enumerate(body)
        if isinstance(node, Pipeline)
    ]
    spare_slots = [None] * (expressions.slot_count - 1)

    def render_one(row: Row) -> str:
        value = only(row, [row, *spare_slots])
        text = before + (value if type(value) is str else _printed(value, run)) + after
        if len(text) > BYTES_PER_STEP and text is not value:
            run.spend(len(text) // BYTES_PER_STEP)
        return text

    def render(row: Row) -> str:
        output, slots = texts.copy(), [row, *spare_slots]
        for position, hole in holes:
            value = hole(row, slots)
            output[position] = value if type(value) is str else _printed(value, run)
        return run.joined(output)

    if len(holes) != 1:
        return render
    place, only = holes[0]
    before, after = "".join(texts[:place]), "".join(texts[place:])
    return render_one


class _Statements:
    def __init__(
        self, run: SetEvaluation, missing_key: str, templates: dict[str, Template], size: int
    ) -> None:
        self._run = run
        self._expressions = Expressions(run, missing_key)
        self._templates = templates
        self._size = size

    def template(self, body: Body) -> Template:
        step = self._body(body)
        spare_slots = [None] * (self._expressions.slot_count - 1)
        return lambda dot, output: step(dot, [dot, *spare_slots], output)

    def _body(self, body: Body) -> Step:
        known = len(self._expressions.visible)
        steps = [self._statement(node) for node in body]
        del self._expressions.visible[known:]

        def each(dot: Any, slots: Slots, output: Output) -> None:
            for step in steps:
                step(dot, slots, output)

        return steps[0] if len(steps) == 1 else each

    def _statement(self, node: Statement) -> Step:
        if isinstance(node, str):
            return lambda dot, slots, output: output.append(node)
        if isinstance(node, Pipeline):
            return self._action(node)
        if isinstance(node, Include):
            return self._include(node)
        if isinstance(node, Jump):
            return self._jump(_Break if node.keyword == "break" else _Continue)
        known = len(self._expressions.visible)
        step = self._loop(node) if node.keyword == "range" else self._choice(node)
        del self._expressions.visible[known:]
        return step

    def _action(self, node: Pipeline) -> Step:
        run, prints = self._run, not node.variables
        expression = printing(node, self._expressions, run.gaps)

        def act(dot: Any, slots: Slots, output: Output) -> None:
            value = expression(dot, slots)
            if prints:
                output.append(value if type(value) is str else _printed(value, run))

        return act

    def _jump(self, signal: type[Exception]) -> Step:
        def jump(dot: Any, slots: Slots, output: Output) -> None:
            raise signal

        return jump

    def _include(self, node: Include) -> Step:
        argument = self._expressions.pipeline(node.pipeline) if node.pipeline else None
        undefined = failing(Rejected, f'no template is defined as "{node.name}"')

        def include(dot: Any, slots: Slots, output: Output) -> None:
            self._run.spend(1 + self._size // _SOURCE_PER_STEP)
            template = self._templates.get(node.name, undefined)
            template(argument(dot, slots) if argument else None, output)

        return include

    def _choice(self, node: Control) -> Step:
        condition, moves_dot = self._expressions.pipeline(node.pipeline), node.keyword == "with"
        then, otherwise = self._body(node.body), self._body(node.otherwise)

        def choose(dot: Any, slots: Slots, output: Output) -> None:
            if value := condition(dot, slots):
                then(value if moves_dot else dot, slots, output)
            else:
                otherwise(dot, slots, output)

        return choose

    def _loop(self, node: Control) -> Step:
        source = self._expressions.commands(node.pipeline)
        targets = self._expressions.bind(node.pipeline)
        body, otherwise = self._body(node.body), self._body(node.otherwise)
        run, cost = self._run, 1 + node.size // _SOURCE_PER_STEP
        if -1 in targets:
            return failing(Rejected, "range assigns to a variable that is not declared")

        def rounds(dot: Any, slots: Slots, output: Output) -> None:
            value, ran = source(dot, slots), False
            for target in targets:
                slots[target] = value
            for key, item in _entries(value, len(targets)):
                run.spend(cost)
                ran, item = True, NULL if item is None else item
                if targets:
                    slots[targets[0]] = key
                    slots[targets[-1]] = item
                try:
                    body(item, slots, output)
                except _Continue:
                    continue
            if not ran:
                otherwise(dot, slots, output)

        def loop(dot: Any, slots: Slots, output: Output) -> None:
            try:
                rounds(dot, slots, output)
            except _Break:
                return

        return loop


def _entries(value: Any, variables: int) -> Iterable[tuple[Any, Any]]:
    if isinstance(value, dict):
        return [(key, value[key]) for key in sorted(value)]
    if value is None or isinstance(value, list):
        return enumerate(value or ())
    if is_integer(value) and variables < 2:
        return zip(repeat(None), map(type(value), range(value)))
    raise Rejected(f"range cannot go over a {type_name(value)}")
