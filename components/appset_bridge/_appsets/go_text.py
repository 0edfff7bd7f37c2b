"""Write Go templates: quoting, and the filter that stands for a templated ``valuesString``."""

import json
import re
from collections.abc import Iterator, Sequence

from appset_bridge._appsets.context import refuse
from appset_bridge._selectors.selector import TemplatedList

_ACTION = re.compile(
    r"""\{\{(-\s)?((?:/\*.*?\*/|"(?:[^"\\]|\\.)*"|`[^`]*`|'(?:[^'\\]|\\.)*'|[^"`'])*?)(\s-)?\}\}""",
    re.DOTALL,
)
_SILENT = re.compile(r"(if|else|end|range|with|break|continue)\b|\$\w*\s*:?=")
_NAMED_TEMPLATE = re.compile(r"(define|block|template)\b")
_MAPS_OF_TEXT = re.compile(r"(metadata)\.(labels|annotations)\.(.+)|(values)\.(.+)")
_MOST_CHARACTERS = 2000


def escaped(text: str) -> str:
    """A template that renders as this text."""
    return text.replace("{{", '{{"{{"}}')


def row_filter(tests: Sequence[TemplatedList], *, two_passes: bool) -> str:
    """An ``elementsYaml`` that yields one empty row if a row passes the tests, else none.

    With two passes, the first sees the matrix's first child and fills in the lists, and the second
    sees the row to test. The lists cross over quoted, so no parameter can become template code.
    """
    names = [f"$list{number}" for number in range(len(tests))]
    lists = "".join(text for pair in zip(tests, names, strict=True) for text in _capture(*pair))
    condition = " ".join(map(_condition, tests, names))
    verdict = f"{{{{ if and {condition} }}}}[{{}}]{{{{ else }}}}[]{{{{ end }}}}"
    if not two_passes:
        return lists + verdict
    handover = "".join(f"{escaped('{{')} {name} := {{{{ quote {name} }}}} }}}}" for name in names)
    return f"{lists}{handover}{escaped(verdict)}"


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _capture(test: TemplatedList, name: str) -> Iterator[str]:
    """The user's template, with what it would print gathered in a variable instead."""
    # Printed, a missing parameter would match nothing and so delete Applications.
    missing = _literal(f"the valuesString of {test.key} reads a missing parameter")
    yield f'{{{{ {name} := "" }}}}'
    for is_action, text in _pieces(test):
        if not is_action:
            yield f"{{{{ {name} = print {name} {_literal(text)} }}}}"
        elif _SILENT.match(text):
            yield f"{{{{ {text} }}}}"
        else:
            yield f"{{{{ $piece := {text} }}}}"
            yield f'{{{{ if kindIs "invalid" $piece }}}}{{{{ fail {missing} }}}}{{{{ end }}}}'
            yield f'{{{{ {name} = print {name} (join "," $piece) }}}}'


def _pieces(test: TemplatedList) -> Iterator[tuple[bool, str]]:
    rest = test.template
    if len(rest) > _MOST_CHARACTERS:
        cause = f"a templated valuesString is over the limit of {_MOST_CHARACTERS:,} characters"
        refuse("too-large", test.at, cause, "move the list into the matrix's first child")
    while (start := rest.find("{{")) >= 0:
        action = _ACTION.match(rest, start)
        code = action[2].strip() if action else ""
        if action is None or not code or _NAMED_TEMPLATE.match(code):
            cause = "a {{ here is not closed, is empty, or uses a named template"
            refuse("selector-template", test.at, cause, 'write it as "{{ .parameter }}"')
        if text := rest[:start].rstrip() if action[1] else rest[:start]:
            yield False, text
        if not code.startswith("/*"):
            yield True, code
        rest = rest[action.end() :].lstrip() if action[3] else rest[action.end() :]
    if rest:
        yield False, rest


def _condition(test: TemplatedList, name: str) -> str:
    known = _MAPS_OF_TEXT.fullmatch(test.key)
    path = [step for step in known.groups() if step] if known else test.key.split(".")
    if "{{" in test.key or (not known and any(map(str.isdigit, path[1:]))):
        cause = "a templated valuesString cannot go with a key that is templated or indexes a list"
        refuse("selector-template", test.at, cause, "copy the parameter into values, and test that")
    # dig refuses the typed maps that labels and values are, hence the trip through JSON. An absent
    # key reads as "", which compact has taken out of the list.
    value = f'(dig {" ".join(map(_literal, path))} "" (toJson . | fromJson) | toString)'
    member = rf"(has {value} (regexSplit `\s*,\s*` (trim {name}) -1 | compact))"
    return f"(not {member})" if test.negated else member
