"""Turn the statements of a `.j2` template into closures."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import cast

from jinja2 import nodes

from appset_bridge._core.marks import Unknown, Value
from appset_bridge._expr.compiler import Compiler
from appset_bridge._expr.failures import Failure
from appset_bridge._expr.filters import elements
from appset_bridge._expr.j2_output import Fragment, LiteralText, Slot, source_lines
from appset_bridge._expr.j2_runtime import (
    Macro,
    Rendering,
    Statement,
    as_value,
    call_macro,
    indent,
    loop_record,
    namespace,
    set_field,
    trim,
    unpack,
)
from appset_bridge._expr.paths import Path
from appset_bridge._expr.runtime import Code, EvaluationState, Missing, settle
from appset_bridge._expr.truth import as_condition
from appset_bridge._expr.usage import OTHER_NAMES, sources_in

_BLOCK = "(block)"  # the name under which a block's filters find its output
_Assign = Callable[[Rendering, Value], None]


class TemplateCompiler(Compiler):
    def __init__(self, tree: nodes.Template) -> None:
        super().__init__()
        self.failures: list[Failure] = []
        self.reads_by_line: dict[int, list[Path]] = {}
        self._bound: dict[str, list[Path]] = {}  # the template's own names, and what each came from
        self._macros = {"caller", *(macro.name for macro in tree.find_all(nodes.Macro))}
        self._assigned = {_BLOCK, *(n.name for n in tree.find_all(nodes.Name) if n.ctx != "load")}

    @property
    def own_names(self) -> frozenset[str]:
        return frozenset({"loop", "varargs", "kwargs", *self._macros, *self._assigned})

    def block(self, body: list[nodes.Node]) -> Statement:
        statements = []
        for node in body:
            for part in node.nodes if isinstance(node, nodes.Output) else [node]:
                try:
                    statements.append(self._statement(part))
                except Failure as failure:
                    failure.line = part.lineno
                    self.failures.append(failure)

        def run_all(run: Rendering) -> None:
            run.charge(len(statements) + 1)
            for statement in statements:
                statement(run)

        return run_all

    def _statement(self, node: nodes.Node) -> Statement:
        match node:
            case nodes.TemplateData():
                lines = source_lines(node.data, node.lineno)
                return lambda run: run.write(lines)
            case nodes.Expr():
                return self._output(node, node.lineno)
            case nodes.If():
                return self._if(node)
            case nodes.For(recursive=False):
                return self._for(node)
            case nodes.Assign():
                return self._assign(node.target, node.node, node.lineno)
            case nodes.AssignBlock() | nodes.FilterBlock():
                return self._captured(node)
            case nodes.With():
                return self._with(node)
            case nodes.Macro():
                macro = self._macro(node.name, node)
                return lambda run: run.scope.update({node.name: macro(run)})
            case nodes.CallBlock():
                caller = self._macro("caller", node)
                node.call.kwargs.append(nodes.Keyword("caller", nodes.Name(_BLOCK, "load")))
                with self._scoped(**{_BLOCK: []}):
                    write = self._output(node.call, node.lineno)
                return lambda run: run.within(run.scope | {_BLOCK: caller(run)}, write)
            case nodes.For():
                raise Failure(
                    "j2-unsupported", "a loop cannot be recursive", "use a macro that calls itself"
                )
        cause = "include, import, extends, block and autoescape are not available here"
        raise Failure(
            "j2-unsupported", cause, "list each file under valuesFiles; they merge in order"
        )

    @contextmanager
    def _scoped(self, **names: list[Path]) -> Iterator[None]:
        outer, self._bound = self._bound, self._bound | names
        try:
            yield
        finally:
            self._bound = outer

    @contextmanager
    def _reading(self, line: int) -> Iterator[list[Path]]:
        """Gather the paths that a statement reads."""
        self.reads = []
        yield self.reads
        self.reads_by_line.setdefault(line, []).extend(self.reads)

    def name(self, path: Path) -> str | Code:
        name = str(path.root)
        self.reads += [p for p in self._bound.get(name, [path]) if p not in self.reads]
        if name not in self._assigned:
            return name
        read = Path(name).compile(noted=False)  # the look-up that starts here notes its whole path
        return lambda run: as_value(run, read(run))

    def condition(self, node: nodes.Expr, branches: list[nodes.Expr | None]) -> Code:
        code = self.expression(node)
        calls = nodes.List([branch for branch in branches if branch]).find_all(nodes.Call)
        if not any(map(self._calls_macro, calls)):
            return code

        def steering(run: EvaluationState) -> Value:  # a macro can change a namespace
            cast(Rendering, run).decide(value := code(run))
            return value

        return steering

    def _calls_macro(self, node: nodes.Call) -> bool:
        return isinstance(node.node, nodes.Name) and node.node.name in self._macros

    def call(self, node: nodes.Call) -> Code:
        match node.node:
            case nodes.Name() if self._calls_macro(node):
                written = self._written(node)
                return lambda run: as_value(run, written(run))
            case nodes.Name(name="namespace"):
                return self.calling(node, namespace)
            case nodes.Getattr(node=nodes.Name(name="loop") as loop, attr="cycle") if node.args:
                turn = nodes.Mod(nodes.Getattr(loop, "index0", "load"), nodes.Const(len(node.args)))
                return self.expression(nodes.Getitem(nodes.List(node.args), turn, "load"))
        return super().call(node)

    def _written(self, node: nodes.Node) -> Code:
        """Like ``expression``, but the output of a macro or a block stays template text."""
        match node:
            case nodes.Name():
                self.name(Path(node.name))
                return Path(node.name).compile()
            case nodes.Call(node=nodes.Name(name=name)) if name in self._macros:
                find, arguments = Path(name).compile(), self.arguments(node)
                return lambda run: call_macro(
                    cast(Rendering, run), find(run), *arguments(run, cast(Rendering, run).control)
                )
            case nodes.Filter(name="trim", args=[], kwargs=[], node=nodes.Expr() as subject):
                inner = self._written(subject)
                return lambda run: trim(run, inner(run))
            case nodes.Filter(name="indent", node=nodes.Expr() as subject):
                dumped = any(f.name == "toyaml" for f in node.find_all(nodes.Filter))
                inner, options = self._written(subject), self.arguments(node)

                def indented(run: EvaluationState) -> Value:
                    args, kwargs = options(run, cast(Rendering, run).control)
                    return indent(cast(Rendering, run), inner(run), dumped, args, kwargs)

                return indented
        return self.expression(node)

    def _output(self, node: nodes.Node, line: int) -> Statement:
        with self._reading(line):
            code = self._written(node)

        def evaluate(run: EvaluationState) -> Value:
            value = code(run)
            if type(value) is Fragment:
                return value.pieces
            if type(value) is Missing and value.blank:
                return [] if value.origin is None else [Slot(value, line)]
            return [Slot(settle(run, value), line)]

        def write(run: Rendering) -> None:
            pieces = run.attempt(evaluate, line)
            run.write([Slot(pieces, line)] if type(pieces) is Unknown else pieces)

        return write

    def _steering(
        self, node: nodes.Node, line: int, then: Callable[[EvaluationState, Value], Value]
    ) -> Callable[[Rendering], Value]:
        """Compile a condition or a loop's items, either of which may be unknown."""
        with self._reading(line):
            code = self.expression(node)

        def evaluate(run: EvaluationState) -> Value:
            value = code(run)
            content = cast(Rendering, run).decide(as_condition(value) if then is _truth else value)
            return content if type(content) is Unknown else then(run, content)

        return lambda run: run.decide(run.attempt(evaluate, line))

    def _if(self, node: nodes.If) -> Statement:
        branches = [
            (self._steering(branch.test, branch.lineno, _truth), self._branch(branch.body))
            for branch in (node, *node.elif_)
        ]
        otherwise = self._branch(node.else_)

        def run_if(run: Rendering) -> None:
            for test, body in branches:
                if (holds := test(run)) is not False:
                    body(run)
                if holds is True:
                    return
            otherwise(run)

        return run_if

    def _branch(self, body: list[nodes.Node]) -> Statement:
        """Compile a branch. A name that it sets may afterwards hold the old or the new value."""
        before = self._bound.copy()
        statement = self.block(body)
        for name, reads in self._bound.items():
            if reads is not before.get(name):
                self._bound[name] = list(dict.fromkeys(reads + before.get(name, [Path(name)])))
        return statement

    def _for(self, node: nodes.For) -> Statement:
        items_of = self._steering(node.iter, node.lineno, elements)
        uses_loop = any(name.name == "loop" for name in node.find_all(nodes.Name))
        with self._scoped(loop=[]):
            assign = self._target(node.target, self.reads, node.lineno)
            test = self._steering(node.test, node.lineno, _truth) if node.test else None
            body = self.block(node.body)
        with self._scoped():
            otherwise = self.block(node.else_)

        def each(run: Rendering, outer: dict[str, Value], items: list[Value]) -> Iterator[Value]:
            for item in items:
                run.scope = outer.copy()
                assign(run, item)
                yield item

        def run_for(run: Rendering) -> None:
            outer, items = run.scope, items_of(run)
            unknown = type(items) is Unknown
            items = [items] if unknown else items
            if test:
                items = [item for item in each(run, outer, items) if test(run) is not False]
            for index, _ in enumerate(each(run, outer, items)):
                if uses_loop:
                    run.scope["loop"] = loop_record(items, index)
                body(run)
            run.scope = outer
            if unknown or not items:
                run.within(outer.copy(), otherwise)

        return run_for

    def _target(self, node: nodes.Node, reads: list[Path], line: int) -> _Assign:
        if isinstance(node, nodes.Name):
            name = node.name
            self._bound[name] = reads
            return lambda run, value: run.scope.__setitem__(name, value)
        if isinstance(node, nodes.NSRef):
            holder, field = node.name, node.attr
            self._bound[holder] = self._bound.get(holder, []) + reads
            return lambda run, value: run.attempt(
                lambda run: set_field(run, holder, field, value), line
            )
        targets = [self._target(item, reads, line) for item in cast(nodes.Tuple, node).items]

        def assign_all(run: Rendering, value: Value) -> None:
            items = run.attempt(lambda run: unpack(run, value, len(targets)), line)
            for index, target in enumerate(targets):
                target(run, items if type(items) is Unknown else items[index])

        return assign_all

    def _assign(self, target: nodes.Node, node: nodes.Node, line: int) -> Statement:
        with self._reading(line) as reads:
            code = self._written(node) if isinstance(target, nodes.Name) else self.expression(node)
        assign = self._target(target, reads, line)
        is_followed = isinstance(target, nodes.Name) and target.name not in OTHER_NAMES

        def run_assign(run: Rendering) -> None:
            value = run.attempt(code, line)
            if is_followed and (sources := sources_in(run.scope)):
                sources.note_variable(value)
            assign(run, value)

        return run_assign

    def _captured(self, node: nodes.AssignBlock | nodes.FilterBlock) -> Statement:
        with self._scoped():
            body = self.block(node.body)
        names: list[nodes.Name] = list(node.filter.find_all(nodes.Name)) if node.filter else []
        result = _filtering(node.filter, nodes.Name(_BLOCK, "load"))
        self._bound[_BLOCK] = []
        if isinstance(node, nodes.AssignBlock):
            finish = self._assign(node.target, result, node.lineno)
        else:
            finish = self._output(result, node.lineno)
        own_text = isinstance(node, nodes.FilterBlock) and not names

        def run_captured(run: Rendering) -> None:
            fragment = run.scope[_BLOCK] = run.capture(run.scope.copy(), body)
            start = len(run.output)
            finish(run)
            del run.scope[_BLOCK]
            # Text that no value took part in is still the template's own.
            if own_text and all(isinstance(piece, LiteralText) for piece in fragment.pieces):
                match run.output[start:]:
                    case [Slot(value=str(text))]:
                        run.output[start:] = source_lines(text, node.lineno)

        return run_captured

    def _with(self, node: nodes.With) -> Statement:
        with self._reading(node.lineno) as reads:
            values = self.each(node.values)
        with self._scoped():
            targets = [self._target(target, reads, node.lineno) for target in node.targets]
            body = self.block(node.body)

        def run_with(run: Rendering) -> None:
            found = [run.attempt(value, node.lineno) for value in values]
            for target, value in zip(targets, found, strict=True):
                target(run, value)
            body(run)

        return lambda run: run.within(run.scope.copy(), run_with)

    def _macro(
        self, name: str, node: nodes.Macro | nodes.CallBlock
    ) -> Callable[[Rendering], Macro]:
        names = [parameter.name for parameter in node.args]
        defaults = [*[None] * (len(names) - len(node.defaults)), *node.defaults]
        parameters: dict[str, Code | None] = {}
        with self._scoped():
            for parameter, default in zip(names, defaults, strict=True):
                with self._reading(node.lineno):
                    parameters[parameter] = self.expression(default) if default else None
                self._bound[parameter] = []
            body = self.block(node.body)
        return lambda run: Macro(name, parameters, body, run.scope)


def _filtering(chain: nodes.Expr | None, subject: nodes.Expr) -> nodes.Expr:
    """Give a block's chain of filters its subject, which Jinja2's parser leaves empty."""
    if not isinstance(chain, nodes.Filter):
        return subject
    chain.node = _filtering(chain.node, subject)
    return chain


def _truth(run: EvaluationState, content: Value) -> bool:
    return bool(content)
