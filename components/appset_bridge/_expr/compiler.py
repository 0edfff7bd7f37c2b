"""Turn Jinja2's syntax tree for an expression into closures."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from jinja2 import TemplateSyntaxError, nodes
from jinja2.parser import Parser

from appset_bridge._core.marks import Value, kind_of
from appset_bridge._core.problems import Step, suggestion
from appset_bridge._expr.data_filters import ENVIRONMENT
from appset_bridge._expr.failures import Failure, check_items, too_deep, wrong_type
from appset_bridge._expr.filters import default, elements, find
from appset_bridge._expr.operators import METHODS, OPERATORS, call_method, negate, unknown_method
from appset_bridge._expr.paths import Path
from appset_bridge._expr.runtime import (
    CHARACTERS_A_STEP,
    Code,
    EvaluationState,
    Marks,
    Missing,
    apply,
    build_map,
    choose,
    concatenate,
    rearrange,
    settle,
    storable,
)
from appset_bridge._expr.truth import as_condition

Arguments = Callable[[EvaluationState, Marks], tuple[list[Value], dict[str, Value]]]

_COMPARISONS = {
    "eq": "==",
    "ne": "!=",
    "lt": "<",
    "lteq": "<=",
    "gt": ">",
    "gteq": ">=",
    "in": "in",
    "notin": "not in",
}
_GO_TEMPLATE = re.compile(r"(?:^|[\s(])\.[A-Za-z]")


def compile_expression(source: str) -> tuple[Code, tuple[Path, ...]]:
    """An expression's code, and the paths that it reads."""
    compiler = Compiler()
    with syntax_errors(source):
        parser = Parser(ENVIRONMENT, source, state="variable")
        tree = parser.parse_expression()
        if not parser.stream.eos:
            parser.fail("there is more after its end")
        return compiler.expression(tree), tuple(compiler.reads)


@contextmanager
def syntax_errors(source: str) -> Iterator[None]:
    try:
        yield
    except TemplateSyntaxError as error:
        fix = "write Jinja2, such as vars.env | upper"
        if _GO_TEMPLATE.search("".join(source.split("\n")[error.lineno - 1 : error.lineno])):
            fix = "a Go template takes a bare {{ }} in a fleet file, and {% raw %} in a .j2 file"
        failure = Failure("expression-syntax", f"this is not valid Jinja2: {error.message}", fix)
        failure.line = error.lineno
        raise failure from None
    except (RecursionError, MemoryError):
        raise too_deep() from None
    except (ValueError, SyntaxError):
        raise Failure("expression-syntax", "a number cannot be read", "put it in quotes") from None


def _no_else() -> Failure:
    cause = "the condition is false, and the if has no else"
    return Failure("expression", cause, "add else and the value for that case")


def _range(*bounds: int) -> range:
    numbers = range(*bounds)
    check_items((numbers.stop - numbers.start) // numbers.step)
    return numbers


def _dict(run: EvaluationState, base: Value = (), /, **entries: Value) -> Value:
    def extended(start: Value) -> Value:
        pairs = start.items() if isinstance(start, Mapping) else elements(run, start)
        if not all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in pairs):
            raise wrong_type("dict() takes a map or plain pairs", "give it [key, value] items")
        run.charge(len(pairs))
        return build_map(run, [*pairs, *entries.items()])

    return rearrange(run, "dict()", extended, {} if type(base) is tuple else base)


def _slice(run: EvaluationState, sequence: Value, *bounds: Value) -> Value:
    def cut(items: Value, *bounds: Value) -> Value:
        if not isinstance(items, str | list):
            raise wrong_type(f"{kind_of(items)} cannot be sliced", "give text or a list")
        part = items[slice(*bounds)]
        run.charge(len(part) if isinstance(part, list) else len(part) // CHARACTERS_A_STEP)
        return part

    return rearrange(run, "slicing", cut, sequence, *bounds)


def _get(run: EvaluationState, holder: Value, key: Value, fallback: Value = None, /) -> Value:
    marks = Marks()
    if not isinstance(marks.lift(run, holder), Mapping) and marks.unknown is None:
        raise wrong_type(f"{kind_of(holder)} has no method get()", "check what stands before it")
    return default(run, Path("", (lambda _: key,)).pluck(run, holder)[0], fallback)


FUNCTIONS: dict[str, Callable[..., Value]] = {
    "dict": _dict,
    "range": lambda run, /, *args, **kwargs: apply(run, "range()", _range, *args, **kwargs),
}


class Compiler:
    def __init__(self) -> None:
        self.reads: list[Path] = []

    def expression(self, node: nodes.Node | None) -> Code:
        match node:
            case None:
                return lambda run: None
            case nodes.Const():
                constant = settle(EvaluationState({}), node.value)
                return lambda run: constant
            case nodes.Getitem(arg=nodes.Slice() as span):
                parts = self.each([node.node, span.start, span.stop, span.step])
                return lambda run: _slice(run, *[part(run) for part in parts])
            case nodes.Name() | nodes.Getattr() | nodes.Getitem():
                return self.path(node).compile()
            case nodes.List() | nodes.Tuple():
                items = self.each(node.items)
                return lambda run: [storable(item(run)) for item in items]
            case nodes.Dict():
                pairs = [self.each([pair.key, pair.value]) for pair in node.items]
                return lambda run: build_map(run, [(key(run), item(run)) for key, item in pairs])
            case nodes.Concat():
                parts = self.each(node.nodes)
                return lambda run: concatenate(run, [part(run) for part in parts])
            case nodes.CondExpr():
                return self._conditional(node)
            case nodes.And() | nodes.Or():
                return self._logic(node)
            case nodes.BinExpr():
                operate, (left, right) = (
                    OPERATORS[node.operator],
                    self.each([node.left, node.right]),
                )
                return lambda run: operate(run, left(run), right(run))
            case nodes.UnaryExpr():
                return self._unary(node)
            case nodes.Compare():
                return self._comparison(node)
            case nodes.Filter():
                return self.filtered(node, self.expression(node.node))
            case nodes.Test():
                return self._test(node)
            case nodes.Call():
                return self.call(node)
        raise Failure("expression-syntax", "this syntax is not supported", "write it another way")

    def each(self, children: list[Value]) -> list[Code]:
        return [self.expression(child) for child in children]

    def condition(self, node: nodes.Expr, branches: list[nodes.Expr | None]) -> Code:
        """Compile an expression that decides which of the branches runs."""
        return self.expression(node)

    def path(self, node: nodes.Node, *, last: nodes.Expr | None = None) -> Path:
        """A chain of look-ups. ``last`` is a key that counts as read, but is not followed."""
        steps: list[Step | Code] = []
        while isinstance(node, nodes.Getattr | nodes.Getitem):
            if isinstance(node, nodes.Getattr):
                steps.append(node.attr)
            elif isinstance(node.arg, nodes.Slice):
                break
            else:
                steps.append(self._step(node.arg))
            node = node.node
        steps.reverse()
        if not isinstance(node, nodes.Name):
            return Path(self.expression(node), tuple(steps))
        read = (*steps, self._step(last)) if last else tuple(steps)
        return Path(self.name(Path(node.name, read)), tuple(steps))

    def name(self, path: Path) -> str | Code:
        """Note that a path is read, and give its root."""
        self.reads.append(path)
        return path.root

    def _step(self, node: nodes.Expr) -> Step | Code:
        if isinstance(node, nodes.Const) and type(node.value) in (str, int):
            step: Step = settle(EvaluationState({}), node.value)
            return step
        return self.expression(node)

    def _conditional(self, node: nodes.CondExpr) -> Code:
        blank = Missing(_no_else, blank=True)
        then = self.expression(node.expr1)
        test = self.condition(node.test, [node.expr1, node.expr2])
        otherwise = self.expression(node.expr2) if node.expr2 else lambda run: blank
        return lambda run: choose(run, as_condition(test(run)), then, otherwise)

    def _logic(self, node: nodes.And | nodes.Or) -> Code:
        left, right = self.condition(node.left, [node.right]), self.expression(node.right)

        def both(run: EvaluationState) -> Value:
            value = left(run)
            return choose(run, as_condition(value), right, lambda _: value)

        def either(run: EvaluationState) -> Value:
            value = left(run)
            return choose(run, value, lambda _: value, right)

        return both if isinstance(node, nodes.And) else either

    def _unary(self, node: nodes.UnaryExpr) -> Code:
        operand = self.expression(node.node)
        if isinstance(node, nodes.Not):
            return lambda run: negate(run, as_condition(operand(run)))
        sign = operator.neg if isinstance(node, nodes.Neg) else operator.pos
        return lambda run: apply(run, "a sign", sign, operand(run))

    def _comparison(self, node: nodes.Compare) -> Code:
        skippable: list[nodes.Expr | None] = [link.expr for link in node.ops[1:]]
        first = self.condition(node.expr, skippable)
        links = [
            (OPERATORS[_COMPARISONS[o.op]], self.condition(o.expr, skippable)) for o in node.ops
        ]

        def compare(run: EvaluationState, left: Value, index: int) -> Value:
            operate, operand = links[index]
            right = operand(run)
            holds = operate(run, left, right)
            if index + 1 == len(links):
                return holds
            return choose(run, holds, lambda run: compare(run, right, index + 1), lambda _: False)

        return lambda run: compare(run, first(run), 0)

    def _test(self, node: nodes.Test) -> Code:
        if node.name in ("defined", "undefined") and not (node.args or node.kwargs):
            exists = self.path(node.node).exists
            return exists if node.name == "defined" else lambda run: negate(run, exists(run))
        return self.filtered(node, self.expression(node.node))

    def filtered(self, node: nodes.Filter | nodes.Test, subject: Code) -> Code:
        if node.dyn_args or node.dyn_kwargs:
            raise Failure("expression-syntax", "a filter takes no * or **", "list its arguments")
        kind = "filter" if isinstance(node, nodes.Filter) else "test"
        named = {str(keyword.key): self.expression(keyword.value) for keyword in node.kwargs}
        function, args = find(kind, node.name, len(node.args), tuple(named)), self.each(node.args)
        if not args and not named:
            return lambda run: function(run, subject(run))
        return lambda run: function(
            run, subject(run), *[arg(run) for arg in args], **{k: v(run) for k, v in named.items()}
        )

    def arguments(self, node: nodes.Call | nodes.Filter) -> Arguments:
        """Compile a call's arguments. A mark on a whole `*list` or `**map` goes into ``Marks``."""
        listed = self.each(node.args)
        named = {str(keyword.key): self.expression(keyword.value) for keyword in node.kwargs}
        more = self.expression(node.dyn_args or nodes.List([]))
        more_named = self.expression(node.dyn_kwargs) if node.dyn_kwargs else lambda run: {}

        def evaluate(run: EvaluationState, marks: Marks) -> tuple[list[Value], dict[str, Value]]:
            extra, extra_named = marks.lift(run, more(run)), marks.lift(run, more_named(run))
            if type(extra) is not list or type(extra_named) is not dict:
                if marks.unknown is None:
                    raise wrong_type("* takes a list, and ** a map", "check what stands after it")
                extra, extra_named = [], {}
            kwargs = {key: code(run) for key, code in named.items()}
            return [code(run) for code in listed] + extra, kwargs | extra_named

        return evaluate

    def call(self, node: nodes.Call) -> Code:
        match node.node:
            case nodes.Getattr(attr="get") as method if (
                1 <= len(node.args) <= 2 and not node.kwargs
            ):
                holder = self.path(method.node, last=node.args[0]).compile()
                args = self.each(node.args)
                return lambda run: _get(run, holder(run), *[arg(run) for arg in args])
            case nodes.Getattr(attr="get"):
                cause = "get() takes a key and, if you like, a fallback"
                raise Failure("expression-syntax", cause, "write .get('key', fallback)")
            case nodes.Getattr(attr=name) as method:
                if name not in METHODS:
                    raise unknown_method(name)
                subject = self.expression(method.node)
                return self.calling(
                    node, lambda run, /, *a, **k: call_method(run, name, subject(run), *a, **k)
                )
            case nodes.Name(name=name) if name in FUNCTIONS:
                return self.calling(node, FUNCTIONS[name])
            case nodes.Name(name=name):
                fix = "a filter comes after its value, as in x | upper. "
                fix += suggestion(name, FUNCTIONS, "The functions")
                raise Failure("unknown-function", f'there is no function "{name}"', fix)
        raise Failure("expression-syntax", "this cannot be called", "remove the ()")

    def calling(self, node: nodes.Call, function: Callable[..., Value]) -> Code:
        arguments = self.arguments(node)

        def call(run: EvaluationState) -> Value:
            args, kwargs = arguments(run, spread := Marks())
            if spread.unknown is not None:
                return spread.over(run, [args, kwargs])
            return spread.operate(run, "the call", lambda: function(run, *args, **kwargs))

        return call
