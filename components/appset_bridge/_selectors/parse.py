"""Read a selector in any of its forms."""

from collections.abc import Iterator

from appset_bridge._core.lost_digits import typed_text
from appset_bridge._core.marks import Sensitive, Unknown, Value, kind_of, marks_in
from appset_bridge._core.problems import BadInput, Location, Problem, Problems, suggestion
from appset_bridge._selectors.dialect import LABELS, Dialect, shortened
from appset_bridge._selectors.kubectl import parse_string
from appset_bridge._selectors.selector import (
    ALWAYS,
    LabelRule,
    Node,
    NumberRule,
    Selector,
    TemplatedList,
    Undecided,
    all_of,
    group,
    leaves,
    negation,
)

MAX_DEPTH = 20

OPERATORS = ("In", "NotIn", "Exists", "DoesNotExist")
EXCLUDING_KEYS = ("notMatchLabels", "unMatchLabels", "ignoreLabels")
_STOCK_KEYS = ("matchLabels", "matchExpressions")
_KEYS = (*_STOCK_KEYS, *EXCLUDING_KEYS, "anyOf", "allOf", "not")
_EXPRESSION_KEYS = ("key", "operator", "values", "valuesString")
_FORMS = f'a string such as "env in (prod,dev),!legacy", or a map with {", ".join(_KEYS)}'


def parse_selector(data: Value, at: Location, dialect: Dialect = LABELS) -> Selector:
    """Parse a selector whose ``${{ }}`` are evaluated, or raise ``BadInput`` with every problem."""
    if leaks := list(_sensitive_parts(data, at)):
        raise BadInput(*leaks)
    reader = _SelectorReader(dialect)
    root = reader.selector(data, at, 0)
    reader.problems.check()
    return Selector(root, at)


def is_stock(data: Value) -> bool:
    """Whether a selector is written in none of our forms, so that Argo CD can take it as it is."""
    if not isinstance(data, dict):
        return not isinstance(data, str)
    pairs, expressions = data.get("matchLabels"), data.get("matchExpressions")
    values = pairs.values() if isinstance(pairs, dict) else ()
    items = expressions if isinstance(expressions, list) else ()
    return not (
        any(key in _KEYS and key not in _STOCK_KEYS for key in data)
        or any(isinstance(value, str) and value.startswith("!") for value in values)
        or any(isinstance(item, dict) and "valuesString" in item for item in items)
    )


def _sensitive_parts(data: Value, at: Location) -> Iterator[Problem]:
    for path, mark in marks_in(data):
        if isinstance(mark, Sensitive):
            cause = f"this comes from {mark.origin}, which is sensitive, and a selector is public"
            fix = "select by something else, or add | nonsensitive if it is no secret"
            yield Problem("sensitive", at.child(*path), cause, fix)


class _SelectorReader:
    """Notes each problem and reads on. What it returns after a problem is never used."""

    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        self.problems = Problems()

    def _bad(self, at: Location, cause: str, fix: str, code: str = "selector") -> Node:
        self.problems.add(Problem(code, at, cause, fix))
        return ALWAYS

    def _mistyped(self, data: Value, at: Location, expected: str, fix: str) -> Node:
        if isinstance(data, Unknown):
            return Undecided(data)
        return self._bad(at, f"this must be {expected}, but it is {kind_of(data)}", fix)

    def selector(self, data: Value, at: Location, depth: int) -> Node:
        if depth > MAX_DEPTH:
            cause = f"anyOf, allOf and not are nested past the limit of {MAX_DEPTH} levels"
            return self._bad(at, cause, "flatten the selector", "too-deep")
        if isinstance(data, str):
            with self.problems.caught():
                return all_of(parse_string(data, at, self._dialect))
            return ALWAYS
        if not isinstance(data, dict):
            return self._mistyped(data, at, "a selector", f"give {_FORMS}")
        return all_of([self._field(key, data[key], at.child(key), depth) for key in data])

    def _field(self, key: str, data: Value, at: Location, depth: int) -> Node:
        if key not in _KEYS:
            fix = suggestion(str(key), _KEYS, "The keys here")
            fix += " A label goes under matchLabels."
            return self._bad(at, f'a selector has no key "{key}"', fix, "unknown-key")
        if key == "not":
            return self._not(data, at, depth)
        if data is None and key in _STOCK_KEYS:
            return ALWAYS
        if key == "matchLabels" or key in EXCLUDING_KEYS:
            if not isinstance(data, dict):
                return self._mistyped(data, at, "a map", "give labels and values: {env: prod}")
            pair = self._matching_pair if key == "matchLabels" else self._excluding_pair
            return all_of([pair(str(name), data[name], at.child(name)) for name in data])
        if not isinstance(data, list):
            return self._mistyped(data, at, "a list", 'start each entry with "- "')
        items = [(item, at.child(index)) for index, item in enumerate(data)]
        if key == "matchExpressions":
            return all_of([self._expression(*item) for item in items])
        return group(key == "anyOf", [self.selector(*item, depth + 1) for item in items])

    def _not(self, data: Value, at: Location, depth: int) -> Node:
        inner = self.selector(data, at, depth + 1)
        if any(isinstance(leaf, NumberRule) for leaf in leaves(inner)):
            fix = "turn the comparison round, or list the values: key notin (1,2)"
            return self._bad(at, "Kubernetes cannot negate a comparison with > or <", fix)
        return negation(inner)

    def _matching_pair(self, key: str, value: Value, at: Location) -> Node:
        negated = isinstance(value, str) and value.startswith("!")
        self._check_key(key, at)
        return self._rule(key, [(value[1:] if negated else value, at)], negated, at)

    def _excluding_pair(self, key: str, value: Value, at: Location) -> Node:
        self._check_key(key, at)
        if not isinstance(value, list):
            return self._rule(key, [(value, at)], True, at)
        values = [(item, at.child(index)) for index, item in enumerate(value)]
        return self._rule(key, values, True, at) if values else ALWAYS

    def _expression(self, data: Value, at: Location) -> Node:
        example = "write {key: env, operator: In, values: [prod]}"
        if not isinstance(data, dict):
            return self._mistyped(data, at, "a map", example)
        strays = [name for name in data if name not in _EXPRESSION_KEYS]
        for name in strays:
            fix = suggestion(str(name), _EXPRESSION_KEYS, "The keys here")
            self._bad(at.child(name), f'an expression has no key "{name}"', fix, "unknown-key")
        if strays:
            return ALWAYS
        if missing := [name for name in ("key", "operator") if data.get(name) is None]:
            return self._bad(at, f"the expression has no {' and no '.join(missing)}", example)
        key = self._text(data["key"], at.child("key"))
        operator = self._text(data["operator"], at.child("operator"))
        if not isinstance(key, str):
            return key
        self._check_key(key, at.child("key"))
        if not isinstance(operator, str):
            return operator
        if operator not in OPERATORS:
            cause = f'there is no operator "{shortened(operator)}"'
            fix = suggestion(operator, OPERATORS, "The operators")
            return self._bad(at.child("operator"), cause, fix, "selector-operator")
        if operator.endswith("In"):
            return self._membership(key, operator, data, at)
        if data.get("values") not in (None, []) or data.get("valuesString") is not None:
            cause, fix = f'operator "{operator}" takes no values', 'remove them, or use "In"'
            return self._bad(at, cause, fix, "selector-values")
        return LabelRule(key, None, operator == "DoesNotExist", self._dialect.is_template(key), at)

    def _membership(self, key: str, operator: str, data: dict[str, Value], at: Location) -> Node:
        listed, joined, negated = data.get("values"), data.get("valuesString"), operator == "NotIn"
        here = at.child("values" if joined is None else "valuesString")
        if listed is not None and joined is not None:
            cause = "the expression has both values and valuesString"
            return self._bad(here, cause, "keep one of them", "selector-values")
        if joined is not None:
            if isinstance(joined, list):
                return self._mistyped(joined, here, "text", "a list goes under values")
            text = self._text(joined, here)
            if not isinstance(text, str):
                return text
            if "{{" in text:
                return self._templated_list(key, text, negated, here)
            values = [(part.strip(), here) for part in text.split(",") if part.strip()]
        elif isinstance(listed, list | None):
            values = [(item, here.child(index)) for index, item in enumerate(listed or ())]
        else:
            fix = 'write values: [prod, dev], or valuesString: "prod, dev"'
            return self._mistyped(listed, here, "a list", fix)
        if not values:
            cause = f'operator "{operator}" has no values to compare with'
            fix = f'list at least one, or use "Exists" to accept any value of "{key}"'
            return self._bad(here, cause, fix, "selector-values")
        return self._rule(key, values, negated, at, written_not_in=negated)

    def _templated_list(self, key: str, text: str, negated: bool, at: Location) -> Node:
        if self._dialect.templated_lists:
            return TemplatedList(key, text, negated, at)
        cause = "nothing fills in {{ }} here: only a matrix's first child can, for its second"
        fix = "use ${{ }}, or put this selector on the second child of a matrix"
        return self._bad(at, cause, fix, "selector-template")

    def _rule(
        self,
        key: str,
        values: list[tuple[Value, Location]],
        negated: bool,
        at: Location,
        *,
        written_not_in: bool = False,
    ) -> Node:
        read = [self._value(key, *value) for value in values]
        texts = frozenset(item for item in read if isinstance(item, str))
        templated = any(map(self._dialect.is_template, (key, *texts)))
        rule = LabelRule(key, texts, negated, templated, at, written_not_in)
        return next((item for item in read if not isinstance(item, str)), rule)

    def _value(self, key: str, data: Value, at: Location) -> str | Node:
        text = self._text(data, at)
        if isinstance(text, str) and (fault := self._dialect.value_fault(key, text)):
            return self._bad(at, fault, _value_fix(text), "selector-values")
        return text

    def _text(self, data: Value, at: Location) -> str | Node:
        if isinstance(data, str):
            return data
        if isinstance(data, int | float):
            return typed_text(data, at)
        fix = 'give one value, or "" for the empty one; several go in an In expression'
        return self._mistyped(data, at, "text", fix)

    def _check_key(self, key: str, at: Location) -> None:
        if fault := self._dialect.key_fault(key):
            self._bad(at, fault, "write it as name or example.com/name", "selector-key")


def _value_fix(value: str) -> str:
    if "{{" in value:
        return "use ${{ }}; Argo CD fills in {{ }} only in the second child of a matrix"
    if "," in value:
        return 'for several values, write {key: …, operator: In, valuesString: "a, b"}'
    if value.startswith("!"):
        return "one ! negates a value under matchLabels only; here, leave it out or use NotIn"
    if "*" in value:
        return 'a selector has no wildcards: list the values, or use "Exists" to accept any'
    return "write the value as the label has it"
