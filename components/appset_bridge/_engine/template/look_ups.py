"""Notice when a Go template prints a look-up that finds nothing, with no default for it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from appset_bridge._engine.missing_parameters import Gaps
from appset_bridge._engine.template.arguments import Expression, Slots
from appset_bridge._engine.template.expressions import Expressions
from appset_bridge._engine.template.nodes import (
    Constant,
    Dot,
    Fields,
    Identifier,
    Operand,
    Pipeline,
    Variable,
)

# These only reshape text. Any other function, such as default or ternary, may expect it empty.
_RESHAPING = frozenset(
    {"quote", "squote", "upper", "lower", "title", "trim", "trimAll", "trimPrefix", "trimSuffix"}
    | {"replace", "trunc", "print", "printf", "cat", "toString", "indent", "nindent", "int"}
    | {"atoi", "b64enc", "b64dec", "sha256sum", "normalize", "slugify", "kebabcase", "snakecase"}
)


class _LookUp(NamedTuple):
    start: Operand
    keys: tuple[Operand, ...]


def printing(node: Pipeline, expressions: Expressions, gaps: Gaps) -> Expression:
    """Compile a printed pipeline so that it also records look-ups that find nothing."""
    value_of = expressions.pipeline(node)
    look_ups = [
        [expressions.pipeline(Pipeline(((operand,),))) for operand in (each.start, *each.keys)]
        for each in _look_ups(node)
    ]
    head = node.commands[0][0]
    is_bare = not node.commands[1:] and (
        not isinstance(head, Identifier | Pipeline) or head in (("index",), ("get",))
    )

    def value_and_gaps(dot: Any, slots: Slots) -> Any:
        value = value_of(dot, slots)
        if not (is_bare and value):
            for start, *keys in look_ups:
                _follow(start(dot, slots), [key(dot, slots) for key in keys], slots[0], gaps)
        return value

    return value_and_gaps if look_ups and not node.variables else value_of


def _follow(value: Any, keys: Sequence[Any], row: Any, gaps: Gaps) -> None:
    for key in keys:
        if not isinstance(value, dict) or not isinstance(key, str):
            return
        if key not in value:
            gaps.missed.append(".".join(map(str, keys)))
            return
        value = value[key]
    if value == "" and isinstance(row, dict):
        gaps.note_blank_value(row, ".".join(keys))


def _look_ups(node: Operand) -> Iterator[_LookUp]:
    """The look-ups in a pipeline whose result is printed as it is, or only reformatted."""
    if not isinstance(node, Pipeline):
        if isinstance(node, Fields) and isinstance(node.receiver, Dot | Variable):
            yield _LookUp(node.receiver, tuple(map(Constant, node.names)))
        return
    for position, (head, *arguments) in reversed(list(enumerate(node.commands))):
        name = head.name if isinstance(head, Identifier) else None
        if name in _RESHAPING:
            yield from (found for argument in arguments for found in _look_ups(argument))
            continue
        if position == 0 and not arguments:
            yield from _look_ups(head)
        elif position == 0 and name in ("index", "get"):
            holder, *keys = arguments
            if isinstance(holder, Dot | Variable):
                yield _LookUp(holder, tuple(keys))
            for found in _look_ups(holder) if isinstance(holder, Fields) else ():
                yield _LookUp(found.start, (*found.keys, *keys))
        return
