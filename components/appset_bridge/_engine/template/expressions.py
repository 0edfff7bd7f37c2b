"""Compile pipelines to closures."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NoReturn

from appset_bridge._engine.golang.values import Object, StringMap, type_name
from appset_bridge._engine.run import (
    BYTES_PER_STEP,
    Halt,
    MissingKey,
    Rejected,
    SetEvaluation,
    Unpredictable,
    check_text_size,
)
from appset_bridge._engine.template.arguments import NULL, Expression, Slots, checked, typed
from appset_bridge._engine.template.functions.library import FUNCTIONS, UNPREDICTABLE
from appset_bridge._engine.template.functions.table import Function
from appset_bridge._engine.template.nodes import (
    Constant,
    Dot,
    Fields,
    Identifier,
    Number,
    Operand,
    Pipeline,
    Variable,
)


def failing(error: type[Halt], cause: str, fix: str = "") -> Callable[..., NoReturn]:
    """Code that raises an error when it runs, since Go reports most mistakes only then."""

    def fail(*_: Any) -> NoReturn:
        raise error(cause, fix)

    return fail


def _constant(value: Any) -> Expression:
    return lambda dot, slots: value


def _label_lookup(receiver: Expression, key: str, general: Expression) -> Expression:
    """The fast path for ``index .metadata.labels "key"``, the commonest call in real sets."""

    def look_up(dot: Any, slots: Slots) -> Any:
        entries = receiver(dot, slots)
        return entries.get(key, "") if type(entries) is StringMap else general(dot, slots)

    return look_up


class Expressions:
    """Compiles the pipelines of one template, and gives its variables their slots."""

    def __init__(self, run: SetEvaluation, missing_key: str) -> None:
        self._run = run
        self._missing_key = missing_key
        self.visible = [("$", 0)]
        self.slot_count = 1

    def pipeline(self, node: Pipeline) -> Expression:
        value = self.commands(node)
        if not node.variables:
            return value
        targets = self.bind(node)

        def assign(dot: Any, slots: Slots) -> Any:
            result = value(dot, slots)
            for target in targets:
                slots[target] = result
            return result

        return self._undeclared(node.variables[0]) if -1 in targets else assign

    def commands(self, node: Pipeline) -> Expression:
        value = self._command(node.commands[0], None)
        for command in node.commands[1:]:
            value = self._command(command, value)
        return value

    def bind(self, node: Pipeline) -> list[int]:
        """The slot of each variable that the pipeline sets, or -1 for one never declared."""
        if not node.assigns:
            self.visible += ((name, self.slot_count + i) for i, name in enumerate(node.variables))
            self.slot_count += len(node.variables)
            return list(range(self.slot_count - len(node.variables), self.slot_count))
        return [self._slot(name) for name in node.variables]

    def _slot(self, name: str) -> int:
        return next((slot for known, slot in reversed(self.visible) if known == name), -1)

    def _undeclared(self, name: str) -> Expression:
        return failing(Rejected, f"the variable {name} is not declared", "declare it with :=")

    def _command(self, command: Sequence[Operand], piped: Expression | None) -> Expression:
        head, arguments = command[0], command[1:]
        if isinstance(head, Identifier):
            return self._function(head.name, arguments, piped)
        if isinstance(head, Fields) and (arguments or piped):
            return self._method(head, arguments, piped)
        if arguments or piped:
            return failing(Rejected, "arguments are given to something that is not a function")
        if isinstance(head, Constant) and head.value is None:
            return failing(Rejected, "nil is not a command")
        return self._value(head)

    def _value(self, node: Operand, *, nulls: bool = False) -> Expression:
        """With ``nulls``, a null comes out as ``NULL``."""
        if isinstance(node, Fields):
            return self._fields(node, nulls)
        if isinstance(node, Pipeline):
            return self.pipeline(node)
        if isinstance(node, Identifier):
            return self._function(node.name, (), None)
        if isinstance(node, Constant):
            return _constant(node.value)
        if isinstance(node, Number):
            too_large = failing(Rejected, "a number does not fit an int")
            return too_large if node.natural is None else _constant(node.natural)
        null = NULL if nulls else None
        if isinstance(node, Dot):
            return lambda dot, slots: null if dot is NULL else dot
        if (slot := self._slot(node.name)) < 0:
            return self._undeclared(node.name)
        return lambda dot, slots: null if slots[slot] is NULL else slots[slot]

    def _fields(self, node: Fields, nulls: bool) -> Expression:
        names, field = node.names, self._field
        receiver = self._value(node.receiver, nulls=True)

        def walk(value: Any) -> Any:
            for name in names:
                value = field(value, name)
            return None if value is NULL and not nulls else value

        def general(dot: Any, slots: Slots) -> Any:
            return walk(receiver(dot, slots))

        def one_from_dot(dot: Any, slots: Slots) -> Any:
            return dot[first] if type(dot) is dict and first in dot else walk(dot)

        def many_from_dot(dot: Any, slots: Slots) -> Any:
            value = dot
            try:
                for name in names:
                    value = value[name]
            except (KeyError, TypeError):
                return walk(dot)
            return value

        first = names[0]
        if nulls or not isinstance(node.receiver, Dot):
            return general
        return one_from_dot if len(names) == 1 else many_from_dot

    def _field(self, receiver: Any, name: str) -> Any:
        if isinstance(receiver, dict) and name in receiver:
            return NULL if receiver[name] is None else receiver[name]
        if receiver is None or isinstance(receiver, dict):
            if self._missing_key == "error":
                fix = f'give every row that key, or write index … "{name}" | default …'
                raise MissingKey(f'there is no key "{name}", and missingkey=error is set', fix)
            if self._missing_key == "zero" and receiver is not None:
                return "" if type(receiver) is StringMap else NULL
            return None
        if isinstance(receiver, Object):
            return self._invoke(receiver, name, [])
        if receiver is NULL:
            raise Rejected(f'null has no field "{name}"')
        raise MissingKey(f'a {type_name(receiver)} has no field "{name}"')

    def _method(
        self, node: Fields, nodes: Sequence[Operand], piped: Expression | None
    ) -> Expression:
        receiver = (
            self._fields(node._replace(names=node.names[:-1]), True) if node.names[1:] else None
        )
        receiver = receiver or self._value(node.receiver, nulls=True)
        arguments, name = [self._value(argument) for argument in nodes], node.names[-1]

        def call(dot: Any, slots: Slots) -> Any:
            last = [piped(dot, slots)] if piped else []
            value = receiver(dot, slots)
            if isinstance(value, Object):
                return self._invoke(value, name, [*(a(dot, slots) for a in arguments), *last])
            if value is not None:
                raise Rejected(f".{name} is given arguments, but it is not a function")
            return self._field(value, name)

        return call

    def _invoke(self, receiver: Object, name: str, arguments: list[Any]) -> Any:
        if not name[0].isupper():
            raise Rejected(f'a {receiver.type_name} has no field "{name}"')
        if not hasattr(receiver, name):
            raise Unpredictable(f"the method {name} of {receiver.type_name} is not modelled")
        method = Function.of(getattr(receiver, name))
        if len(arguments) != len(method.fixed):
            raise Rejected(f"{name} takes {len(method.fixed)} arguments")
        return method.body(*map(partial(checked, function=name), arguments, method.fixed))

    def _function(
        self, name: str, nodes: Sequence[Operand], piped: Expression | None
    ) -> Expression:
        if name in UNPREDICTABLE:
            return failing(Unpredictable, f"the function {name} uses {UNPREDICTABLE[name]}")
        if name in ("and", "or"):
            return self._short_circuit(name, nodes, piped)
        function, count = FUNCTIONS[name], len(nodes) + bool(piped)
        kinds = function.kinds_for(count)
        if kinds is None:
            wanted = f"{'at least ' * bool(function.rest)}{len(function.fixed)}"
            return failing(Rejected, f"{name} takes {wanted} arguments, and got {count}")
        body = partial(function.body, self._run) if function.takes_run else function.body
        arguments = [self._argument(*pair, name) for pair in zip(nodes, kinds, strict=False)]
        last = typed(piped, kinds[-1], name, self._run) if piped else None
        call = self._call(name, body, arguments, last)
        match nodes:
            case [Fields(Dot() | Variable()), Constant(str() as key)] if (
                name == "index" and not piped
            ):
                return _label_lookup(arguments[0], key, call)
        return call

    def _call(
        self, name: str, body: Callable[..., Any], given: list[Expression], last: Expression | None
    ) -> Expression:
        run, makes_new_values = self._run, name not in ("index", "default", "get", "dig", "set")

        def call(dot: Any, slots: Slots) -> Any:
            piped = (last(dot, slots),) if last else ()  # Go evaluates it first
            values = [argument(dot, slots) for argument in given]
            try:
                result = body(*values, *piped)
            except Halt as error:
                error.cause = f"{name}: {error.cause}"
                raise
            if makes_new_values and isinstance(result, (str, list, dict)) and len(result) > 64:
                check_text_size(len(result))
                run.spend(len(result) // (BYTES_PER_STEP if type(result) is str else 16))
            return result

        return call

    def _short_circuit(
        self, name: str, nodes: Sequence[Operand], piped: Expression | None
    ) -> Expression:
        if not nodes and not piped:
            return failing(Rejected, f"{name} takes at least 1 argument")
        arguments, stops_at = [self._value(node) for node in nodes], name == "or"

        def decide(dot: Any, slots: Slots) -> Any:
            value = last = piped(dot, slots) if piped else None
            for argument in arguments:
                if bool(value := argument(dot, slots)) is stops_at:
                    return value
            return last if piped else value

        return decide

    def _argument(self, node: Operand, kind: str, function: str) -> Expression:
        if isinstance(node, Number) and kind == "int" and node.integer is not None:
            return _constant(node.integer)
        if isinstance(node, Number) and kind == "float":
            return _constant(float(node.real))
        if isinstance(node, Constant) and kind in ("str", "Deep") and type(node.value) is str:
            return _constant(node.value)
        return typed(self._value(node, nulls=kind == "Map"), kind, function, self._run)
