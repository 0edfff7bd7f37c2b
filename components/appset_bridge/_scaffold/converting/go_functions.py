"""Go template functions, applied to values that may depend on the cluster."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from appset_bridge._core.marks import Value
from appset_bridge._core.names import CLUSTER_NAME_LABEL
from appset_bridge._engine.run import SetEvaluation
from appset_bridge._engine.template.compiler import compile_template
from appset_bridge._scaffold.converting.symbols import (
    UNSET,
    CannotConvert,
    Kind,
    Symbol,
    Symbols,
    is_symbolic,
)
from appset_bridge._selectors.selector import LabelRule, Node, all_of

Decide = Callable[[Node], bool]  # whether the cluster's labels meet a condition

NO_VALUE = "<no value>"
# These only move or wrap the texts that they are given, so a placeholder passes through them.
_TRANSPARENT = {
    *("print", "printf", "println", "cat", "quote", "squote", "toString", "indent", "nindent"),
    *("list", "dict", "append", "prepend", "concat", "first", "last", "join", "keys"),
    *("set", "get", "dig", "hasKey", "merge", "mergeOverwrite", "deepCopy", "toJson", "toYaml"),
}
# Our expression for a function of texts. {0} is its first argument.
_TEXT_FUNCTIONS = {
    ("lower", 1): "{0} | lower",
    ("upper", 1): "{0} | upper",
    ("trim", 1): "{0} | trim",
    ("b64enc", 1): "{0} | b64encode",
    ("b64dec", 1): "{0} | b64decode",
    ("sha256sum", 1): "{0} | sha256",
    ("replace", 3): "{2} | replace({0}, {1})",
    ("trimPrefix", 2): "{1}.removeprefix({0})",
    ("trimSuffix", 2): "{1}.removesuffix({0})",
    ("trimAll", 2): "{1}.strip({0})",
}
_TEXT_TESTS = {
    ("contains", 2): "{0} in {1}",
    ("hasPrefix", 2): "{1}.startswith({0})",
    ("hasSuffix", 2): "{1}.endswith({0})",
}


@dataclass(frozen=True, slots=True)
class Metadata:
    """All of the cluster's labels, or all of its annotations."""

    kind: Kind


@dataclass(frozen=True, slots=True)
class Flag:
    """A truth value that depends on the cluster in a way that no selector can say."""

    code: str


def rule_on(symbol: Symbol | None, values: list[str]) -> LabelRule | None:
    """The rule that a label or the cluster's name has one of these values."""
    if symbol and symbol.code == "cluster.name":
        return LabelRule(CLUSTER_NAME_LABEL, frozenset(values))
    if symbol and symbol.kind == "labels" and (symbol.absent is not None or "" not in values):
        return LabelRule(symbol.key, frozenset(values), exact=True)
    return None


class Functions:
    def __init__(self, symbols: Symbols, decide: Decide) -> None:
        self._symbols = symbols
        self._decide = decide

    def truth(self, value: Value) -> bool | Flag:
        if isinstance(value, Flag):
            return value
        if isinstance(value, Metadata):
            return True
        if not isinstance(value, str) or not is_symbolic(value):
            return bool(value)
        symbol = self._symbols.whole(value)
        if symbol and symbol.kind == "labels":
            return self._decide(
                all_of([LabelRule(symbol.key), LabelRule(symbol.key, frozenset([""]), True)])
            )
        return Flag(f"{self._symbols.code(value, optional=True)} != ''")

    def chosen(self, flag: Flag, then: Value, otherwise: Value) -> str:
        """A placeholder for one of two texts, depending on the flag."""
        if not all(isinstance(text, str) and "\n" not in text for text in (then, otherwise)):
            raise CannotConvert(
                "whole lines depend on a condition that is no comparison of a label",
                "make the condition a label that is compared with eq, and convert again",
            )
        first, second = map(self._symbols.code, (then, otherwise))
        return self._symbols.computed(f"{first} if {flag.code} else {second}")

    def printed(self, value: Value) -> str:
        if isinstance(value, Flag):
            return self.chosen(value, "true", "false")
        if value is None:
            return UNSET
        return value if isinstance(value, str) else str(self.call("toString", [value]))

    def call(self, name: str, arguments: list[Value]) -> Value:
        if name == "index":
            return self._index(arguments)
        if _holds_metadata(arguments):
            raise CannotConvert(f"it gives all of a cluster's labels or annotations to {name}")
        has_flag = any(isinstance(each, Flag) for each in arguments)
        if not has_flag and (name in _TRANSPARENT or not is_symbolic(arguments)):
            return _evaluated(name, arguments)
        result = self._logic(name, arguments)
        if result is None and all(isinstance(each, str) for each in arguments):
            result = self._of_texts(name, arguments)
        if result is None:
            cause = f"it applies {name} to a fact of the cluster, which convert cannot translate"
            raise CannotConvert(cause, "put the result in an annotation, and read that")
        return result

    def _index(self, arguments: list[Value]) -> Value:
        value, *keys = arguments or [None]
        for key in keys:
            if is_symbolic(key) or (isinstance(value, str) and is_symbolic(value)):
                raise CannotConvert("it looks a value up by a fact of the cluster")
            if isinstance(value, Metadata):
                symbol = self._symbols.whole(self._symbols.metadata(value.kind, str(key), ""))
                assert symbol
                code = f"({symbol.code} | default(''))"
                value = self._symbols.placeholder(Symbol(code, symbol.kind, symbol.key))
            elif isinstance(value, dict) and key in value:
                value = value[key]
            else:
                value = _evaluated("index", [value, key])
        return value

    def _logic(self, name: str, arguments: list[Value]) -> Value:
        """Apply a function such as `default`, `not` or `ternary`. None for one not handled here."""
        match name, arguments:
            case "default", [fallback, str(text)] if not is_symbolic(text):
                return text or fallback
            case "default", [fallback, None]:
                return fallback
            case "default", [fallback, str(text)]:
                symbol = self._symbols.whole(text)
                code = symbol.code if symbol else self._symbols.code(text)
                other = self._symbols.code(self.printed(fallback))
                return self._symbols.computed(f"{code} | default({other}, true)")
            case "not" | "empty", [value]:
                return _negated(self.truth(value))
            case "ternary", [then, otherwise, bool(holds)]:
                return then if holds else otherwise
            case "ternary", [then, otherwise, Flag() as flag]:
                return self.chosen(flag, self.printed(then), self.printed(otherwise))
            case "eq" | "ne", [str(first), *others] if all(isinstance(o, str) for o in others):
                equal = self._equal(first, others)
                return equal if name == "eq" else _negated(equal)
            case "has", [str(text), list(items)] if all(isinstance(i, str) for i in items):
                return self._equal(text, items)
            case "trunc", [int(length), str(text)]:
                part = f":{length}" if length >= 0 else f"{length}:"
                return self._symbols.computed(f"{self._symbols.code(text)}[{part}]")
        return None

    def _equal(self, first: str, others: list[str]) -> bool | Flag:
        if not others:
            return False
        if len(others) == 1 and not is_symbolic(first):
            first, others = others[0], [first]
        if not is_symbolic(others) and (rule := rule_on(self._symbols.whole(first), others)):
            return self._decide(rule)
        left, *rights = (self._symbols.code(each, optional=True) for each in (first, *others))
        return Flag(f"{left} in [{', '.join(rights)}]" if rights[1:] else f"{left} == {rights[0]}")

    def _of_texts(self, name: str, texts: list[str]) -> Value:
        key, codes = (name, len(texts)), [self._symbols.code(text) for text in texts]
        if key in _TEXT_FUNCTIONS:
            return self._symbols.computed(_TEXT_FUNCTIONS[key].format(*codes))
        return Flag(_TEXT_TESTS[key].format(*codes)) if key in _TEXT_TESTS else None


def _negated(truth: bool | Flag) -> bool | Flag:
    return Flag(f"not ({truth.code})") if isinstance(truth, Flag) else not truth


def _holds_metadata(value: Value) -> bool:
    if isinstance(value, dict | list):
        return any(map(_holds_metadata, value.values() if isinstance(value, dict) else value))
    return isinstance(value, Metadata)


def _evaluated(name: str, arguments: list[Value]) -> Value:
    """Call a function in the prediction engine, and keep the Go type of its result."""
    row: dict[str, Value] = {f"a{number}": each for number, each in enumerate(arguments)}
    call = " ".join([name, *(f".{key}" for key in row)])
    row["out"] = {}
    compile_template(f'{{{{ $_ := set .out "result" ({call}) }}}}', SetEvaluation(), "default")(row)
    return row["out"]["result"]
