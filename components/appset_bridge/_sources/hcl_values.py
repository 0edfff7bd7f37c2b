"""Evaluate the simple expressions of HCL: literals, collections, references and templates."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tree_sitter import Node

Scope = Callable[[str, str], Any]  # gives the value of var.NAME or local.NAME

_REFERENCE = re.compile(r"(var|local)\.([\w-]+)")
_WRAPPERS = ("expression", "literal_value", "collection_value", "template_expr")


@dataclass(frozen=True, slots=True)
class Unevaluated:
    """A value that needs a function or an input that we lack. Its text matches ``pattern``."""

    pattern: str = ".*"

    def may_be(self, value: Any) -> bool:
        return re.fullmatch(self.pattern, as_text(value), re.DOTALL) is not None


def no_scope(kind: str, name: str) -> Unevaluated:
    return Unevaluated()


def as_text(value: Any) -> str:
    """The text to which Terraform converts a string, a number or a bool."""
    return value if isinstance(value, str) else json.dumps(value, default=repr)


def is_evaluated(value: Any) -> bool:
    if isinstance(value, dict | list):
        return all(map(is_evaluated, value.values() if isinstance(value, dict) else value))
    return not isinstance(value, Unevaluated)


def evaluate(node: Node, scope: Scope) -> Any:
    parts = [part for part in node.named_children if part.type != "comment"]
    if reference := _REFERENCE.fullmatch(_source(node)):
        return scope(*reference.groups())
    if node.type in _WRAPPERS and len(parts) == 1:
        return evaluate(parts[0], scope)
    try:
        match node.type:
            case "numeric_lit" | "bool_lit" | "null_lit":
                return json.loads(_source(node))
            case "string_lit" | "quoted_template":
                return _template(node, scope)
            case "tuple":
                return [evaluate(part, scope) for part in parts if part.type == "expression"]
            case "object":
                pairs = (part.named_children for part in parts if part.type == "object_elem")
                return {_key(key): evaluate(value, scope) for key, *_, value in pairs}
    except ValueError:  # a form that JSON lacks, or a computed key
        pass
    return Unevaluated()


def _key(node: Node) -> str:
    source = _source(node)
    return source if re.fullmatch(r"[\w-]+", source) else _unescaped(source[1:-1], source[0])


def _template(node: Node, scope: Scope) -> Any:
    source, position = node.text or b"", 1
    pieces: list[Any] = []
    for part in node.named_children[1:-1]:
        if part.type == "template_literal":
            continue  # the parser leaves the spaces around it out, so it is cut from the source
        inner = part.named_children
        if part.type != "template_interpolation" or len(inner) != 3:
            return Unevaluated()
        start = source.index(b"${", part.start_byte - node.start_byte)
        pieces += _unescaped(source[position:start].decode()), evaluate(inner[1], scope)
        position = part.end_byte - node.start_byte
    pieces.append(_unescaped(source[position:-1].decode()))
    if len(pieces) == 3 and pieces[0] == pieces[2] == "":
        return pieces[1]
    if is_evaluated(pieces):
        return "".join(map(as_text, pieces))
    return Unevaluated(
        "".join(p.pattern if isinstance(p, Unevaluated) else re.escape(as_text(p)) for p in pieces)
    )


def _unescaped(text: str, quote: str = '"') -> str:
    if re.search(r"(?<!\$)\$\{", text):
        raise ValueError("this is a template")
    plain = json.loads(f"{quote}{text}{quote}", strict=False)
    return str(plain).replace("$${", "${").replace("%%{", "%{")


def _source(node: Node) -> str:
    return (node.text or b"").decode()
