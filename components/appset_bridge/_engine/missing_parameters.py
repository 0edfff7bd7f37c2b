"""Places where a set's template asks for a parameter that a row lacks. Argo CD reports none."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from enum import StrEnum
from typing import Any, NamedTuple, TypeAlias

from appset_bridge._core.problems import Location, Problem, Step, listed, warning

_Row: TypeAlias = dict[str, Any]
_Path: TypeAlias = tuple[Step, ...]

_NO_VALUE = "<no value>"
_TAG = re.compile(r"\{\{\s*(?!(?:end|else)\s*\})(\.?[A-Za-z_][\w./\[\]-]*)\s*\}\}")
_OF_GENERATORS = ("metadata.", "values.", "path.", "path[")
_FREE_TEXT = {"values", "valuesObject", "patch"}  # a chart's own {{ }} may stand in these


class Rendered(StrEnum):
    """What takes the missing parameter's place."""

    NO_VALUE = f"the text {_NO_VALUE}"
    NOTHING = "empty text"
    TAG = "the tag itself"


class Gap(NamedTuple):
    """One place where a template asks for a parameter that its row lacks."""

    parameter: str  # empty if it went missing earlier, in a generator
    rendered: Rendered
    path: _Path  # of the field in the set
    is_certain: bool = True  # False: the tag may be meant for the chart
    application: str = ""
    cluster: str = ""


class Gaps:
    """Collects the missing parameters of one evaluation."""

    def __init__(self) -> None:
        self.found: list[Gap] = []
        self.missed: list[str] = []  # the printed look-ups that failed in the current text
        self._of_row: list[Gap] = []
        self._blank_values: dict[tuple[str, str], str] = {}  # by cluster and values.KEY: the cause
        self._filled_tags: set[str] = set()

    def watching(
        self, render: Callable[[_Row], str], source: str, path: _Path, *, go: bool
    ) -> Callable[[_Row], str]:
        """Wrap ``render`` so that it records missing parameters.

        ``render`` makes the text of the field at ``path`` from the template ``source``.
        """
        tags = [] if go else _TAG.findall(source)
        in_template = "generators" not in path[:2]

        def render_go(row: _Row) -> str:
            text = render(row)
            if self.missed or _NO_VALUE in text:
                self._note_look_ups(text, path, row)
            return text

        def render_tags(row: _Row) -> str:
            text = render(row)
            if "{{" in text:
                self._of_row += _unfilled_tags(tags, path, row)
            return text

        return render_go if go else render_tags if tags and in_template else render

    def note_blank_value(self, row: _Row, parameter: str) -> None:
        """Record a printed generator value that is empty because a look-up found nothing."""
        if cause := self._blank_values.get((_cluster(row), parameter)):
            self.missed.append(cause)

    def end_row(self, application: str, row: _Row, rows: Sequence[_Row]) -> None:
        """Assign a row's missing parameters to its Application.

        ``rows`` are all the generator's.
        """
        for gap in dict.fromkeys(self._of_row):
            is_certain = gap.is_certain or self._is_ever_filled(gap.parameter, rows)
            self.found.append(Gap(*gap[:3], is_certain, application, _cluster(row)))
        self._of_row.clear()

    def _is_ever_filled(self, tag: str, rows: Sequence[_Row]) -> bool:
        if not self._filled_tags:
            self._filled_tags = {key for row in rows for key in row}
        return tag in self._filled_tags

    def _note_look_ups(self, text: str, path: _Path, row: _Row) -> None:
        missed, self.missed = self.missed, []
        if "generators" not in path[:2]:
            rendered = Rendered.NO_VALUE if _NO_VALUE in text else Rendered.NOTHING
            self._of_row += (Gap(parameter, rendered, path) for parameter in missed or [""])
        elif (
            path[-2] == "values" and missed and not text
        ):  # it counts only where the template prints it
            self._blank_values[_cluster(row), f"values.{path[-1]}"] = missed[0]


def _cluster(row: _Row) -> str:
    name = row.get("name")
    return name if "server" in row and isinstance(name, str) else ""


def _unfilled_tags(tags: Iterable[str], path: _Path, row: _Row) -> Iterator[Gap]:
    for tag in tags:
        if isinstance(value := row.get(tag), str):
            inner = _TAG.findall(value) if tag.startswith("values.") else ()
            yield from (Gap(t, Rendered.TAG, path) for t in inner if t.startswith(_OF_GENERATORS))
        elif tag.removeprefix(".").startswith(_OF_GENERATORS) or tag.removeprefix(".") in row:
            yield Gap(tag, Rendered.TAG, path)
        elif not tag.startswith("."):  # as in {{ .Release.Name }}, which is Helm's
            yield Gap(tag, Rendered.TAG, path, is_certain=_FREE_TEXT.isdisjoint(path))


def gap_warnings(gaps: Iterable[Gap], at: Location) -> Iterator[Problem]:
    """One warning for each field and missing parameter. ``at`` is the set's location."""
    together: dict[tuple[str, Rendered, _Path], list[Gap]] = {}
    for gap in gaps:
        together.setdefault(gap[:3], []).append(gap)
    for (parameter, rendered, path), found in together.items():
        names = sorted(gap.application for gap in found)
        what = f'there is no "{parameter}"' if parameter else "a parameter is missing or null"
        cause = f"{what}, so Argo CD puts {rendered} into {listed(names)}"
        problem = warning("unfilled", at.child(*path), cause, _fix(parameter, rendered))
        yield replace(problem, clusters=tuple(sorted({gap.cluster for gap in found} - {""})))


def _fix(parameter: str, rendered: Rendered) -> str:
    if parameter.startswith("."):
        return "set goTemplate: true, or write the tag without its dot"
    kinds: Mapping[str, str] = {"metadata.labels.": "label", "metadata.annotations.": "annotation"}
    kind = next((kind for prefix, kind in kinds.items() if parameter.startswith(prefix)), None)
    give = f"give the cluster that {kind}" if kind else "have the generator give that parameter"
    if rendered is Rendered.TAG:
        return f"{give}, or leave it out with a selector"
    return f'{give}, leave it out with a selector, or add | default "…"'
