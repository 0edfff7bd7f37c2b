"""A list generator that filters the rows of a matrix's first child, with a Go template."""

import json
import re
from collections.abc import Iterator, Sequence

from appset_bridge._appsets.context import refuse
from appset_bridge._core.marks import Manifest
from appset_bridge._core.problems import Location
from appset_bridge._selectors.branches import Branch
from appset_bridge._selectors.selector import LabelRule, TemplatedList, Test

_QUOTED = r"""`[^`]*`|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_ACTION = re.compile(rf"""\{{\{{(-\s)?(/\*.*?\*/|(?:{_QUOTED}|[^"`'])*?)(\s-)?\}}\}}""", re.DOTALL)
_SILENT = re.compile(r"(if|else|end|range|with|break|continue)\b|\$\w*\s*:?=")
_NAMED_TEMPLATE = re.compile(r"(define|block|template)\b")
_MAPS_OF_TEXT = re.compile(r"(metadata)\.(labels|annotations)\.(.+)|(values)\.(.+)", re.DOTALL)
_MOST_CHARACTERS = 2000
_ABSENT = '"(absent)"'


def escaped(text: str) -> str:
    """A template that renders as this text."""
    return text.replace("{{", '{{"{{"}}')


def has_one_path(key: str) -> bool:
    """Whether a flattened key can stand for only one place in a row."""
    return "." not in key or _MAPS_OF_TEXT.fullmatch(key) is not None


def go_filter(alternatives: Sequence[Branch], *, two_passes: bool) -> Manifest:
    """A list generator that yields one empty row if a row passes some alternative, else none.

    With two passes, the first sees an outer matrix's first child and fills in the user's templates,
    and the second sees the row to test. What the first filled in is quoted for the second, so no
    parameter can become template code.
    """
    writer = _Writer()
    options = " ".join(f"(and {' '.join(map(writer.condition, each))})" for each in alternatives)
    # dig refuses the typed maps that labels and values are, hence the trip through JSON.
    verdict = (
        f"{{{{ $row := toJson . | fromJson }}}}"
        f"{{{{ if or {options} }}}}[{{}}]{{{{ else }}}}[]{{{{ end }}}}"
    )
    if two_passes:
        names = writer.variables.values()
        handover = (f"{escaped('{{')} {name} := {{{{ quote {name} }}}} }}}}" for name in names)
        verdict = "".join(handover) + escaped(verdict)
    return {"list": {"elements": [], "elementsYaml": "".join(writer.prelude) + verdict}}


class _Writer:
    def __init__(self) -> None:
        self.variables: dict[str, str] = {}  # by the user's template whose text each one holds
        self.prelude: list[str] = []

    def condition(self, test: Test) -> str:
        known = _MAPS_OF_TEXT.fullmatch(test.key)
        path = [step for step in known.groups() if step] if known else test.key.split(".")
        if not known and any(map(str.isdigit, path[1:])):
            cause = "a templated valuesString cannot go with a key that indexes a list"
            refuse("selector-template", test.at, cause, "copy the item into values, and test that")
        steps = " ".join(self._text(step, test) for step in path)
        value = f"(dig {steps} {_ABSENT} $row | toString)"
        if isinstance(test, TemplatedList):
            text = self._variable(test.template, test.at)
            holds = rf"(has {value} (regexSplit `\s*,\s*` (trim {text}) -1 | compact))"
        elif isinstance(test, LabelRule) and test.values:
            choices = " ".join(self._text(each, test) for each in sorted(test.values))
            holds = f"(has {value} (list {choices}))"
        else:
            holds = f"(ne {value} {_ABSENT})"
        return f"(not {holds})" if test.negated else holds

    def _text(self, text: str, test: Test) -> str:
        templated = "{{" in text and (not isinstance(test, LabelRule) or test.templated)
        return self._variable(text, test.at) if templated else _literal(text)

    def _variable(self, template: str, at: Location) -> str:
        if template not in self.variables:
            name = self.variables[template] = f"$text{len(self.variables)}"
            self.prelude += _capture(template, name, at)
        return self.variables[template]


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _capture(template: str, name: str, at: Location) -> Iterator[str]:
    """The user's template, with what it would print gathered in a variable instead."""
    yield f'{{{{ {name} := "" }}}}'
    for is_action, text in _pieces(template, at):
        if not is_action:
            yield f"{{{{ {name} = print {name} {_literal(text)} }}}}"
        elif _SILENT.match(text):
            yield f"{{{{ {text} }}}}"
        else:
            # Printed, a missing parameter would match nothing and so delete Applications.
            missing = _literal(f"a selector reads a missing parameter: {text}")
            yield f"{{{{ $piece := {text} }}}}"
            yield f'{{{{ if kindIs "invalid" $piece }}}}{{{{ fail {missing} }}}}{{{{ end }}}}'
            yield f'{{{{ {name} = print {name} (join "," $piece) }}}}'


def _pieces(rest: str, at: Location) -> Iterator[tuple[bool, str]]:
    if len(rest) > _MOST_CHARACTERS:
        cause = f"a template in a selector is over the limit of {_MOST_CHARACTERS:,} characters"
        refuse("too-large", at, cause, "move the list into the matrix's first child")
    while (start := rest.find("{{")) >= 0:
        action = _ACTION.match(rest, start)
        code = action[2].strip() if action else ""
        if action is None or not code or _NAMED_TEMPLATE.match(code):
            cause = "a {{ here is not closed, is empty, or uses a named template"
            refuse("selector-template", at, cause, 'write it as "{{ .parameter }}"')
        if text := rest[:start].rstrip() if action[1] else rest[:start]:
            yield False, text
        if not code.startswith("/*"):
            yield True, code
        rest = rest[action.end() :].lstrip() if action[3] else rest[action.end() :]
    if rest:
        yield False, rest
