"""Placeholders for what differs from cluster to cluster, and the expressions that replace them.

A set's template is rendered once, for a symbolic cluster whose name, labels and other facts are
placeholders. Each is a plain word, so it passes unchanged through concatenation, YAML and JSON.
"""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from appset_bridge._core.marks import Value
from appset_bridge._core.problems import Location, Problem, Step
from appset_bridge._expr.template import compile_tree
from appset_bridge._fleet.model import FleetCluster
from appset_bridge._scaffold.importing.references import step_text

Kind = Literal["labels", "annotations"]

UNSET = "zqunsetqz"  # stands where the template prints a parameter that no generator has set
_PLACEHOLDER = re.compile(r"zqfact([0-9]+)qz")


class CannotConvert(Exception):
    """No add-on can express a part of a set. ``path`` is the location in the set."""

    def __init__(self, cause: str, fix: str = "", path: Sequence[Step] = ()) -> None:
        super().__init__(cause)
        self.cause = cause
        self.fix = fix
        self.path = tuple(path)


@dataclass(frozen=True, slots=True)
class Symbol:
    """A text that depends on the cluster."""

    code: str  # an expression that a filter or a method may follow
    kind: Kind | None = None  # with `key`: the text is this label or annotation, unchanged
    key: str = ""
    absent: str | None = None  # what Argo CD prints if the cluster lacks it; None if code says so


def literal(text: str) -> str:
    """A text as a string literal in an expression."""
    is_plain = text.isprintable() and "'" not in text and "\\" not in text
    return f"'{text}'" if is_plain else json.dumps(text, ensure_ascii=False)


def is_symbolic(value: Value) -> bool:
    if isinstance(value, dict):
        return any(map(is_symbolic, (*value, *value.values())))
    if isinstance(value, list):
        return any(map(is_symbolic, value))
    return isinstance(value, str) and bool(_PLACEHOLDER.search(value))


class Symbols:
    """The placeholders of one set."""

    def __init__(self, clusters: Sequence[FleetCluster]) -> None:
        self._clusters = clusters
        self._numbers: dict[Symbol, int] = {}
        self._symbols: list[Symbol] = []
        self._texts: dict[tuple[str, ...], frozenset[str]] = {}
        self.read: set[tuple[Kind, str]] = set()
        self.required: set[tuple[Kind, str]] = set()  # those that a written expression needs

    def placeholder(self, symbol: Symbol) -> str:
        if symbol not in self._numbers:
            self._numbers[symbol] = len(self._symbols)
            self._symbols.append(symbol)
        return f"zqfact{self._numbers[symbol]}qz"

    def computed(self, code: str) -> str:
        return self.placeholder(Symbol(f"({code})"))

    def field(self, name: str) -> str:
        """The cluster's name, nameNormalized, server or project."""
        return self.placeholder(Symbol(f"cluster.{name}"))

    def metadata(self, kind: Kind, key: str, absent: str) -> str:
        """A label or annotation. An annotation that the fleet writes from `info` is read there."""
        self.read.add((kind, key))
        code = f"cluster.{kind}{step_text(key)}"
        if kind == "annotations":
            facts = [c.scope["info"][key] for c in self._clusters if key in c.scope["info"]]
            if facts:
                code = f"cluster.info{step_text(key)}"
            if not all(isinstance(fact, str) for fact in facts):
                code = f"({code} | tojson)"
        return self.placeholder(Symbol(code, kind, key, absent))

    def whole(self, text: Value) -> Symbol | None:
        """The symbol of a text that is one placeholder and nothing else."""
        parts = self._parts(text) if isinstance(text, str) else []
        return parts[0] if len(parts) == 1 and isinstance(parts[0], Symbol) else None

    def within(self, text: str) -> list[Symbol]:
        return [part for part in self._parts(text) if isinstance(part, Symbol)]

    def as_glob(self, text: str) -> str:
        return "".join(part if isinstance(part, str) else "*" for part in self._parts(text))

    def code(self, text: str, *, optional: bool = False) -> str:
        """One expression for a text. With ``optional``, an absent label gives the empty text."""
        if optional and (symbol := self.whole(text)) and symbol.absent is not None:
            return f"({symbol.code} | default(''))"
        codes = [self._used(p) if isinstance(p, Symbol) else literal(p) for p in self._parts(text)]
        return codes[0] if len(codes) == 1 else f"({' ~ '.join(codes)})" if codes else "''"

    def tolerant(self, text: str, clusters: Sequence[FleetCluster]) -> str:
        """The same text, but as Argo CD prints it where one of these clusters lacks a key."""

        def changed(part: str | Symbol) -> str:
            if isinstance(part, str):
                return part
            if part.absent is not None and any(lacks(each, part) for each in clusters):
                return self.computed(f"{part.code} | default({literal(part.absent)})")
            return self.placeholder(part)

        return "".join(map(changed, self._parts(text)))

    def written(self, value: Value) -> Value:
        """The data for a fleet file, with each placeholder replaced by its ${{ }} expression."""
        if isinstance(value, dict):
            return {self.written(key): self.written(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.written(item) for item in value]
        if not isinstance(value, str):
            return value
        text = ""
        for part in self._parts(value):
            if isinstance(part, str):
                text += part.replace("${{", "$${{")
                continue
            stem = text.rstrip("$")  # a $ ahead of ${{ would make it literal
            code = self._used(part)
            if stem != text:
                code = f"{literal(text[len(stem) :])} ~ {code}"
            elif code.startswith("("):
                code = code[1:-1]
            text = f"{stem}${{{{ {code} }}}}"
        return text

    def texts_on(self, text: str, clusters: Sequence[FleetCluster]) -> set[str]:
        """The values that a text takes on these clusters, except where a look-up fails."""
        key = (text, *(each.name for each in clusters))
        if key not in self._texts:
            required = set(self.required)  # a text that is only tried out requires nothing
            template = compile_tree(self.written(text), Location(""))
            self.required = required
            errors: list[Problem] = []
            results = (template.evaluate({"cluster": each.scope}, errors) for each in clusters)
            self._texts[key] = frozenset(each for each in results if isinstance(each, str))
        return set(self._texts[key])

    def _used(self, symbol: Symbol) -> str:
        if symbol.kind and symbol.absent is not None:
            self.required.add((symbol.kind, symbol.key))
        return symbol.code

    def _parts(self, text: str) -> list[str | Symbol]:
        parts: list[str | Symbol] = []
        for position, part in enumerate(_PLACEHOLDER.split(text)):
            if position % 2 and int(part) >= len(self._symbols):
                raise CannotConvert(f'it holds the word "zqfact{part}qz", which convert reserves')
            if part:
                parts.append(self._symbols[int(part)] if position % 2 else part)
        return parts


def lacks(cluster: FleetCluster, symbol: Symbol) -> bool:
    return symbol.kind is not None and not has_key(cluster, symbol.kind, symbol.key)


def has_key(cluster: FleetCluster, kind: Kind, key: str) -> bool:
    return key in cluster.scope[kind] or (kind == "annotations" and key in cluster.annotations)
