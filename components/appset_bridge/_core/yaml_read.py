"""Read YAML as Helm reads it, and remember the line of every node."""

from __future__ import annotations

import base64
import math
import re
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, NoReturn

import yaml

from appset_bridge._core.invisible_spaces import INVISIBLE, character_name, misleading_character
from appset_bridge._core.lost_digits import loses_digits, remember
from appset_bridge._core.marks import Value
from appset_bridge._core.problems import BadInput, Layout, Location, Problem, Step, warning
from appset_bridge._core.yaml_scalars import key_text, parse, resolve

MAX_CHARACTERS = 64 * 1024 * 1024
MAX_DEPTH = 100
MAX_ALIASED_NODES = 1_000_000
_CHARACTERS_A_NODE = 64

_STANDARD_TAG = "tag:yaml.org,2002:"
_TYPED_TAGS: dict[str, tuple[type, ...]] = {
    _STANDARD_TAG + "int": (int,),
    _STANDARD_TAG + "float": (int, float),
    _STANDARD_TAG + "bool": (bool,),
    _STANDARD_TAG + "null": (type(None),),
}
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


def read_yaml(
    text: str, file: str, *, ours: bool = False, manifests: bool = False
) -> list[Document]:
    """Every document in the text, empty ones too.

    ``ours`` is for fleet files and manifests. There a bare ``!name`` is text, a key outside Helm
    values stays as it was typed, and a repeated key is an error, since it would drop an entry.
    Within an ApplicationSet, and with ``manifests`` within an object of any kind, the last of a
    repeated key wins as it does with kubectl, and the object's layout holds a warning.

    Text with no ``file`` is a program's, and is not searched for a person's mistakes.
    """
    if len(text) > MAX_CHARACTERS:
        cause = f"the file is over the limit of {MAX_CHARACTERS >> 20} MiB"
        raise BadInput(Problem("too-large", Location(file), cause, "split it into several files"))
    try:
        return _YamlReader(text.removeprefix("\ufeff"), file, ours, manifests).documents()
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
    is_key = "simple key" in str(error.context)  # which is missed only on a later line
    first = error.context_mark.line if is_key and error.context_mark else max(number - 1, 0)
    fix = "repair the YAML on or just above this line"
    if "nesting depth" in str(error.problem):  # the scanner looks ahead, and has its own limit
        return _too_deep(Location(file, number + 1))
    if line.lstrip(" ").startswith("\t"):
        fix = "indent with spaces, not tabs"
    elif found := INVISIBLE.search(text, _line_start(text, first), _line_start(text, number + 1)):
        number = text.count("\n", 0, found.start())
        fix = f"replace the {character_name(found[0])} on this line with a plain space, or nothing"
    elif re.match(r"[^\[{]*+[\[{].*[\s\[,]![^\s\"']", line):
        fix = 'inside {…} or […], put a value that starts with ! in quotes: {key: "!value"}'
    elif "{{" in line:
        fix = 'put the whole value in quotes: "${{ … }}"'
    cause = " ".join(filter(None, ("this is not valid YAML:", error.problem, error.context)))
    return Problem("yaml", Location(file, number + 1), cause, fix)


def _line_start(text: str, number: int) -> int:
    return sum(len(line) + 1 for line in text.split("\n", number)[:number])


def _too_deep(at: Location) -> Problem:
    cause = f"the nesting is over the limit of {MAX_DEPTH} levels"
    return Problem("too-deep", at, cause, "flatten the data")


def _is_merge_key(event: Any) -> bool:
    if type(event) is not yaml.ScalarEvent:
        return False
    return bool(event.tag == _STANDARD_TAG + "merge" or (event.tag is None and not event.style))


def _moved(layout: Layout, line: int) -> Layout:
    return Layout(line, layout.children, layout.typed, layout.style, layout.warnings)


class _YamlReader:
    def __init__(self, text: str, file: str, ours: bool, manifests: bool) -> None:
        self._text = text
        self._file = file
        self._ours = ours
        self._manifests = manifests
        self._next: Any = yaml.CSafeLoader(text).get_event
        self._anchors: dict[str, _Node | None] = {}  # None while its node is being read
        self._in_flow = False
        self._escapes_slash = "\\/" in text
        self._has_invisibles = bool(file and not text.isascii() and INVISIBLE.search(text))
        self._aliased = 0
        self._problems: list[Problem] = []
        self._repeated: list[Problem] = []  # keys written twice, outside any finished manifest

    def documents(self) -> list[Document]:
        documents = []
        while (event := self._next()) is not None:
            if type(event) is yaml.DocumentStartEvent:
                node = self._node(self._next(), 0, self._ours)
                at = Location(self._file, node.layout.line, (), node.layout)
                documents.append(Document(node.value, at))
        self._problems += [replace(problem, severity="error") for problem in self._repeated]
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
            raise BadInput(*self._problems, _too_deep(Location(self._file, line)))

    def _node(self, event: Any, depth: int, text_keys: bool, key: str | None = "") -> _Node:
        """``key`` is the nearest key above the node, or None if the node is itself a key."""
        line = event.start_mark.line + 1
        kind = type(event)
        if kind is yaml.ScalarEvent:
            node = self._scalar(event, line)
            if self._has_invisibles and not event.style:
                self._check_invisibles(event, line, is_key=key is None)
            if key and (typed := node.layout.typed) and type(node.value) in (int, float):
                self._note_lost_digits(typed, node.value, key, line)
            if event.anchor:
                self._anchors[event.anchor] = node
            return node
        if kind is yaml.AliasEvent:
            return self._alias(event.anchor, line, depth)
        self._check_depth(depth + 1, line)
        if event.anchor:
            self._anchors[event.anchor] = None
        outer, self._in_flow = self._in_flow, event.flow_style
        if kind is yaml.MappingStartEvent:
            node = self._mapping(line, depth + 1, text_keys)
        else:
            node = self._sequence(line, depth + 1, text_keys, key)
        self._in_flow = outer
        if event.anchor and self._anchors[event.anchor] is None:  # else a later one has the name
            self._anchors[event.anchor] = node
        return node

    def _alias(self, anchor: str, line: int, depth: int) -> _Node:
        node = self._anchors.get(anchor)
        if node is None:
            fix = "define the anchor above, or put a value that starts with * in quotes"
            self._refuse("yaml", line, "an alias names no finished anchor", fix)
        self._check_depth(depth + node.height, line)
        self._aliased += node.size
        if self._aliased > MAX_ALIASED_NODES:
            cause = f"aliases expand past the limit of {MAX_ALIASED_NODES:,} nodes"
            self._refuse("too-large", line, cause, "use fewer aliases of aliases")
        return node._replace(layout=_moved(node.layout, line))

    def _scalar(self, event: Any, line: int) -> _Node:
        text, tag = event.value, event.tag
        size = 1 + len(text) // _CHARACTERS_A_NODE
        if not self._ours and ("?" in text or "/" in text):
            self._check_as_go_does(event, line)
        if tag in _TYPED_TAGS and type(parse(text)) not in _TYPED_TAGS[tag]:
            self._note(
                "yaml", line, "a value is not of the type that its !!tag names", "remove the tag"
            )
        if tag in _TYPED_TAGS or (tag is None and not event.style):
            value = resolve(text)
            if isinstance(value, float) and not math.isfinite(value):
                self._note("yaml", line, "Helm cannot read infinity or NaN", "put it in quotes")
            return _Node(value, Layout(line, None, None if value is text else text), size)
        if tag == _STANDARD_TAG + "binary":
            try:
                text = base64.b64decode(text.replace("\n", ""), validate=True).decode(
                    errors="replace"
                )
            except ValueError:
                self._note("yaml", line, "a !!binary value is not base64", "encode it again")
        elif self._ours and tag and tag.startswith("!") and not event.style:
            text = " ".join(self._text[event.start_mark.index : event.end_mark.index].split())
            text = text[text.find("!") :]  # an anchor may stand before it
        return _Node(text, Layout(line, style=event.style or '"'), size)

    def _check_invisibles(self, event: Any, line: int, *, is_key: bool) -> None:
        written = self._text[event.start_mark.index : event.end_mark.index]
        if (index := misleading_character(written, is_key=is_key)) is not None:
            cause = (
                f"YAML takes the {character_name(written[index])} here for text, not for a space"
            )
            fix = (
                "replace it with a plain space, or nothing; if it is meant, put the text in quotes"
            )
            self._note("invisible-character", line + written.count("\n", 0, index), cause, fix)

    def _note_lost_digits(self, typed: str, number: float, key: str, line: int) -> None:
        if self._file and loses_digits(typed, number, key):
            remember(number, Location(self._file, line))

    def _check_as_go_does(self, event: Any, line: int) -> None:
        """Report two kinds of scalar that are valid YAML, but that Helm and Argo CD refuse."""
        if not event.style and self._in_flow and "?" in event.value:
            self._note(
                "yaml",
                line,
                "Helm cannot read a bare ? inside […] or {…}",
                "put the value in quotes",
            )
        elif event.style == '"' and self._escapes_slash:
            written = self._text[event.start_mark.index : event.end_mark.index]
            if "\\/" in written.replace("\\\\", ""):
                self._note("yaml", line, "Helm cannot read the escape \\/", "write / alone")

    def _sequence(self, line: int, depth: int, text_keys: bool, key: str | None) -> _Node:
        items: list[Value] = []
        children: dict[Step, Layout] = {}
        size, height = 1, 0
        while type(event := self._next()) is not yaml.SequenceEndEvent:
            node = self._node(event, depth, text_keys, key)
            children[len(items)] = node.layout
            items.append(node.value)
            size, height = size + node.size, max(height, node.height)
        return _Node(items, Layout(line, children), size, height + 1)

    def _mapping(self, line: int, depth: int, text_keys: bool) -> _Node:
        items: dict[str, Value] = {}
        children: dict[Step, Layout] = {}
        written: set[str] = set()
        repeated_before = len(self._repeated)
        size, height = 1, 0
        while type(event := self._next()) is not yaml.MappingEndEvent:
            key_node = self._node(event, depth, text_keys, None)
            key, key_line = self._key(key_node, text_keys), key_node.layout.line
            start = self._next()
            node = self._node(start, depth, text_keys and key not in _HELM_VALUE_KEYS, key)
            size, height = size + key_node.size + node.size, max(height, node.height)
            if key == "<<" and _is_merge_key(event):
                self._merge(node, type(start) is yaml.SequenceStartEvent, items, children)
                continue
            if text_keys and key in written:
                cause = f'the key "{key}" is written twice, and only the last would count'
                at, fix = Location(self._file, key_line), "join the two, or rename one"
                self._repeated.append(warning("duplicate-key", at, cause, fix))
            written.add(key)
            items[key] = node.value
            children[key] = _moved(node.layout, key_line)
        layout = Layout(line, children)
        if self._repeated and self._allows_repeats(items):
            layout.warnings = tuple(self._repeated[repeated_before:])
            del self._repeated[repeated_before:]
        return _Node(items, layout, size, height + 1)

    def _allows_repeats(self, items: dict[str, Value]) -> bool:
        is_manifest = "kind" in items and "metadata" in items
        return is_manifest and (self._manifests or items["kind"] == "ApplicationSet")

    def _key(self, node: _Node, text_keys: bool) -> str:
        if isinstance(node.value, str):
            return node.value
        typed = node.layout.typed
        key = typed if text_keys or not typed else key_text(typed)
        if not key:
            cause = "a key is null, a list, a map or too large a number"
            fix = "put the key in quotes; a value that starts with {{ needs quotes too"
            self._refuse("yaml", node.layout.line, cause, fix)
        return key

    def _merge(
        self, node: _Node, several: bool, items: dict[str, Value], children: dict[Step, Layout]
    ) -> None:
        """Apply a `<<` merge key as Helm does.

        The first of several merged maps wins, and a merged key replaces one that is written above
        it.
        """
        parts = [(node.value, node.layout)]
        if several:
            parts = list(zip(node.value, (node.layout.children or {}).values(), strict=True))
        for value, layout in reversed(parts):
            if not isinstance(value, dict):
                self._refuse("yaml", layout.line, "<< merges only maps", "give it a map's alias")
            items.update(value)
            children.update(layout.children or {})
