"""Compile a `.j2` values file: ordinary Jinja2, except that a substituted value keeps its type."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from appset_bridge._core.marks import Unknown, Value
from appset_bridge._core.problems import BadInput, Location, Problem, Step
from appset_bridge._core.yaml_read import Document
from appset_bridge._expr.compiler import syntax_errors
from appset_bridge._expr.data_filters import ENVIRONMENT
from appset_bridge._expr.failures import Failure, check_text, too_deep
from appset_bridge._expr.j2_compiler import TemplateCompiler
from appset_bridge._expr.j2_output import Filler, Slot
from appset_bridge._expr.j2_runtime import Rendering, Statement
from appset_bridge._expr.paths import Path
from appset_bridge._expr.runtime import Marks, or_blank
from appset_bridge._expr.values_file import not_a_map


@dataclass(frozen=True, slots=True)
class J2:
    file: str
    names: frozenset[str]
    _reads: Mapping[int, list[Path]]
    _body: Statement
    _own_names: frozenset[str]

    def render(self, scope: Mapping[str, Value]) -> Document:
        """Render the values. The whole result is marked if a marked value decided its shape."""
        run = Rendering(scope)
        try:
            self._body(run)
            if not run.failures:
                return self._document(run)
        except Failure as failure:
            run.note(failure)
        except RecursionError:
            run.note(too_deep())
        if not run.failures:  # it failed on a path that an unknown condition may never take
            return self._document(run)
        raise BadInput(*dict.fromkeys(_problem(f, self.file, run.line) for f in run.failures))

    def references(
        self, line: int, scope: Mapping[str, Value] | None = None
    ) -> list[tuple[Step, ...]]:
        """The paths read on a line. A template variable is replaced by the paths it came from."""
        paths = [p for p in self._reads.get(line, ()) if scope is None or p.root in scope]
        return list(dict.fromkeys(path.reference(scope) for path in paths))

    def reads(self, scope: Mapping[str, Value]) -> set[tuple[Step, ...]]:
        """The paths read on any line. A path ends before a key that a template variable gives."""
        outside = {**scope, **dict.fromkeys(self._own_names, Unknown("a variable"))}
        return {path.reference(outside) for paths in self._reads.values() for path in paths}

    def _document(self, run: Rendering) -> Document:
        whole = Location(self.file, 1)
        if run.control.unknown is not None:
            values = [or_blank(piece.value) for piece in run.output if isinstance(piece, Slot)]
            return Document(run.control.over(run, values), whole)
        document = Filler(run, run.output, self.file).document()
        marks = Marks()
        if not isinstance(marks.lift(run, document.data), dict) and marks.unknown is None:
            raise BadInput(not_a_map(document))
        return (
            Document(run.control.over(run, document.data), whole) if run.control.found else document
        )


def compile_j2(text: str, file: str) -> J2:
    try:
        check_text(len(text))
        with syntax_errors(text):
            tree = ENVIRONMENT.parse(text)
            compiler = TemplateCompiler(tree)
            body = compiler.block(tree.body)
    except Failure as failure:
        raise BadInput(_problem(failure, file, 1)) from None
    if compiler.failures:
        raise BadInput(*(_problem(failure, file, 1) for failure in compiler.failures))
    reads = compiler.reads_by_line
    names = frozenset(str(path.root) for paths in reads.values() for path in paths)
    return J2(file, names, reads, body, compiler.own_names)


def _problem(failure: Failure, file: str, line: int) -> Problem:
    return failure.problem(Location(file, failure.line or line))
