"""Read YAML as Helm reads it, and remember the line of every node."""

from __future__ import annotations

import base64
import math
import re
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn

import yaml

from appset_bridge._core.marks import Value, to_json
from appset_bridge._core.problems import BadInput, Layout, Location, Problem, Step
from appset_bridge._core.yaml_scalars import resolve

MAX_CHARACTERS = 64 * 1024 * 1024
MAX_DEPTH = 100
MAX_ALIASED_NODES = 1_000_000

_STANDARD_TAG = "tag:yaml.org,2002:"
_TYPED_TAGS = {_STANDARD_TAG + name for name in ("int", "float", "bool", "null")}
_HELM_VALUE_KEYS = {"values", "valuesObject"}


@dataclass(frozen=True, slots=True)
class Document:
    data: Value
    at: Location


class _Node(NamedTuple):
    value: Value
    layout: Layout
    size: int = 1
    height: int = 0


def read_yaml(text: str, file: str, *, ours: bool = False) -> list[Document]:
    """Every document in the text, empty ones too.

    ``ours`` is for fleet files and manifests. There a bare ``!name`` is text, a key outside Helm
    values stays as it was typed, and a repeated key is an error, since it would drop an entry.
    """
    if len(text) > MAX_CHARACTERS:
        cause = f"the file is over the limit of {MAX_CHARACTERS >> 20} MiB"
        raise BadInput(Problem("too-large", Location(file), cause, "split it into several files"))
    try:
        return _Reader(text, file, ours).documents()
    except yaml.YAMLError as error:
        raise BadInput(_syntax_problem(error, text, file)) from None


def _syntax_problem(error: yaml.YAMLError, text: str, file: str) -> Problem:
    # Never str(error): it quotes the line, which may hold a secret.
    if isinstance(error, yaml.reader.ReaderError):
        at = Location(file, text.encode().count(b"\n", 0, error.position) + 1)
        return Problem("yaml", at, "the file holds a control character", "remove it")
    assert isinstance(error, yaml.MarkedYAMLError)
    number = error.problem_mark.line if error.problem_mark else 0
    line = "".join(text.split("\n")[number : number + 1])
    fix = "repair the YAML on or just above this line"
    if re.search(r"[\[{].*[\s\[,]![^\s\"']", line):
        fix = 'inside {…} or […], put a value that starts with ! in quotes: {key: "!value"}'
    elif "{{" in line:
        fix = 'put the whole value in quotes: "${{ … }}"'
    elif line.lstrip(" ").startswith("\t"):
        fix = "indent with spaces, not tabs"
    cause = " ".join(filter(None, ("this is not valid YAML:", error.problem, error.context)))
    return Problem("yaml", Location(file, number + 1), cause, fix)


def _moved(layout: Layout, line: int) -> Layout:
    return Layout(line, layout.children, layout.typed, layout.style)


class _Reader:
    def __init__(self, text: str, file: str, ours: bool) -> None:
        self._text = text
        self._file = file
        self._ours = ours
        self._next: Any = yaml.CSafeLoader(text).get_event
        self._anchors: dict[str, _Node] = {}
        self._aliased = 0
        self._problems: list[Problem] = []

    def documents(self) -> list[Document]:
        documents = []
        while (event := self._next()) is not None:
            if type(event) is yaml.DocumentStartEvent:
                node = self._node(self._next(), 0, self._ours)
                at = Location(self._file, node.layout.line, (), node.layout)
                documents.append(Document(node.value, at))
        if self._problems:
            raise BadInput(*self._problems)
        return documents

    def _note(self, code: str, line: int, cause: str, fix: str) -> None:
        self._problems.append(Problem(code, Location(self._file, line), cause, fix))

    def _refuse(self, code: str, line: int, cause: str, fix: str) -> NoReturn:
        self._note(code, line, cause, fix)
        raise BadInput(*self._problems)

    def _check_depth(self, depth: int, line: int) -> None:
        if depth > MAX_DEPTH:
            cause = f"the nesting is over the limit of {MAX_DEPTH} levels"
            self._refuse("too-deep", line, cause, "flatten the data")

    def _node(self, event: Any, depth: int, text_keys: bool) -> _Node:
        line = event.start_mark.line + 1
        kind = type(event)
        if kind is yaml.ScalarEvent:
            node = self._scalar(event, line)
        elif kind is yaml.AliasEvent:
            return self._alias(event.anchor, line, depth)
        else:
            self._check_depth(depth + 1, line)
            read = self._mapping if kind is yaml.MappingStartEvent else self._sequence
            node = read(line, depth + 1, text_keys)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _alias(self, anchor: str, line: int, depth: int) -> _Node:
        if anchor not in self._anchors:
            fix = "define the anchor above, or put a value that starts with * in quotes"
            self._refuse("yaml", line, "an alias names no finished anchor", fix)
        node = self._anchors[anchor]
        self._check_depth(depth + node.height, line)
        self._aliased += node.size
        if self._aliased > MAX_ALIASED_NODES:
            cause = f"aliases expand past the limit of {MAX_ALIASED_NODES:,} nodes"
            self._refuse("too-large", line, cause, "use fewer aliases of aliases")
        return node._replace(layout=_moved(node.layout, line))

    def _scalar(self, event: Any, line: int) -> _Node:
        text, tag = event.value, event.tag
        if tag in _TYPED_TAGS or (tag is None and not event.style):
            value = resolve(text)
            if isinstance(value, float) and not math.isfinite(value):
                self._note("yaml", line, "Helm cannot read infinity or NaN", "put it in quotes")
            return _Node(value, Layout(line, None, None if value is text else text))
        if tag == _STANDARD_TAG + "binary":
            try:
                text = base64.b64decode(text).decode(errors="replace")
            except ValueError:
                self._note("yaml", line, "a !!binary value is not base64", "encode it again")
        elif self._ours and tag and tag.startswith("!") and not event.style:
            text = " ".join(self._text[event.start_mark.index : event.end_mark.index].split())
            text = text[text.find("!") :]  # an anchor may stand before it
        return _Node(text, Layout(line, style=event.style or '"'))

    def _sequence(self, line: int, depth: int, text_keys: bool) -> _Node:
        items: list[Value] = []
        children: dict[Step, Layout] = {}
        size, height = 1, 0
        while type(event := self._next()) is not yaml.SequenceEndEvent:
            node = self._node(event, depth, text_keys)
            children[len(items)] = node.layout
            items.append(node.value)
            size, height = size + node.size, max(height, node.height)
        return _Node(items, Layout(line, children), size, height + 1)

    def _mapping(self, line: int, depth: int, text_keys: bool) -> _Node:
        items: dict[str, Value] = {}
        children: dict[Step, Layout] = {}
        written: set[str] = set()
        size, height = 1, 0
        while type(event := self._next()) is not yaml.MappingEndEvent:
            key_node = self._node(event, depth, text_keys)
            key, key_line = self._key(key_node, text_keys), key_node.layout.line
            node = self._node(self._next(), depth, text_keys and key not in _HELM_VALUE_KEYS)
            size, height = size + node.size, max(height, node.height)
            if key == "<<" and not getattr(event, "style", None):
                self._merge(node, items, children)
                continue
            if text_keys and key in written:
                cause = f'the key "{key}" is written twice, so the first would be dropped'
                self._note("duplicate-key", key_line, cause, "join the two, or rename one")
            written.add(key)
            items[key] = node.value
            children[key] = _moved(node.layout, key_line)
        return _Node(items, Layout(line, children), size, height + 1)

    def _key(self, node: _Node, text_keys: bool) -> str:
        if isinstance(node.value, str):
            return node.value
        if text_keys and node.layout.typed:
            return node.layout.typed
        if isinstance(node.value, int | float) and math.isfinite(node.value):
            return to_json(node.value)
        fix = "put the key in quotes; a value that starts with {{ needs quotes too"
        self._refuse("yaml", node.layout.line, "a key is null, a list or a map", fix)

    def _merge(self, node: _Node, items: dict[str, Value], children: dict[Step, Layout]) -> None:
        """As in Helm, the first of several maps wins, and so does `<<` over a key above it."""
        parts = [(node.value, node.layout)]
        if isinstance(node.value, list):
            parts = list(zip(node.value, (node.layout.children or {}).values(), strict=True))
        for value, layout in reversed(parts):
            if not isinstance(value, dict):
                self._refuse("yaml", layout.line, "<< merges only maps", "give it a map's alias")
            items.update(value)
            children.update(layout.children or {})
