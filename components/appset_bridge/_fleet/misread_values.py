"""Warn of values that a chart reads otherwise than they were meant: 1.10, and the text "false"."""

from __future__ import annotations

import re
from collections.abc import Iterator

from appset_bridge._core.lost_digits import loses_digits
from appset_bridge._core.marks import Value
from appset_bridge._core.problems import Layout, Location, Problem, Step, warning
from appset_bridge._expr.template import has_expression
from appset_bridge._expr.truth import FALSE_TEXTS

_Path = tuple[Step, ...]

_SWITCH = re.compile("(enable|create|install)([A-Z_].*)?|.*([eE]nabled|[dD]isabled)")
_HOLDS_TEXT = re.compile("(annotations|labels|selector|env|envs|envvars|tolerations|data)$", re.I)
_ASKS_FOR_TEXT = re.compile(r"\|\s*(string|lower|tojson)\b")


def lost_digits(data: Value, at: Location) -> Iterator[Problem]:
    """Warn of each bare number in free-form data that has lost some of its typed digits."""
    key = at.path[-1] if at.path else ""
    for path in _shortened(data, at.layout, key) if at.layout else ():
        cause = "YAML reads this as a number, which does not keep its digits as they are typed"
        fix = "put it in quotes; or, if it is a number, write it with no zero at either end"
        yield warning("lost-digits", at.child(*path), cause, fix)


def _shortened(data: Value, layout: Layout, key: Step) -> Iterator[_Path]:
    if layout.typed and type(data) in (int, float) and loses_digits(layout.typed, data, key):
        yield ()
    elif layout.children and isinstance(data, dict | list):
        for step, item in data.items() if isinstance(data, dict) else enumerate(data):
            if type(item) is not str and (below := layout.children.get(step)):
                name = step if isinstance(step, str) else key
                yield from ((step, *path) for path in _shortened(item, below, name))


def false_texts(data: Value, at: Location, written: Value) -> Iterator[Problem]:
    """Warn of Helm values that say false as text, which is true to a chart's `if`.

    ``written`` is the data before evaluation, or None for a template. Text that the user has asked
    for, with quotes or a filter, counts only under a key that is named like a switch.
    """
    for path, text, source in _false_texts(data, written, ()):
        is_computed = source is None or has_expression(source)
        if is_computed and _ASKS_FOR_TEXT.search(source or ""):
            continue
        here = at.child(*path)
        is_quoted = source is None and here.layout and here.layout.style
        is_plain_false = is_computed and not is_quoted and text.lower() == "false"
        if is_plain_false or _SWITCH.fullmatch(str(path[-1])):
            cause = f'this is the text "{text}", which is true to a chart\'s `if`'
            fix = "add | bool, or | string if text is meant" if is_computed else "remove the quotes"
            yield warning("text-false", here, cause, fix)


def _false_texts(data: Value, written: Value, path: _Path) -> Iterator[tuple[_Path, str, Value]]:
    """Each such text in nested maps, with its path and what is written for it."""
    for key, item in data.items() if isinstance(data, dict) else ():
        source = written.get(key) if isinstance(written, dict) else written
        if type(item) is str and item in FALSE_TEXTS:
            yield (*path, key), item, source
        elif type(item) is dict and not _HOLDS_TEXT.search(key):
            yield from _false_texts(item, source, (*path, key))
