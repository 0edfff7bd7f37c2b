"""A list generator that filters the rows of a matrix's first child, with legacy tags."""

from collections.abc import Sequence

from appset_bridge._appsets.stock import stock_generator, stock_selector
from appset_bridge._core.marks import Manifest, to_json
from appset_bridge._core.names import short_hash
from appset_bridge._selectors.branches import Branch
from appset_bridge._selectors.selector import LabelRule

_NOT_ASKED = "(any)"


def legacy_filter(alternatives: Sequence[Branch]) -> Manifest:
    """A list generator that yields one element for the alternative that a row passes, if any.

    Legacy tags have no conditions, but a post-selector does. So each test gets a parameter. An
    alternative's element fills it from the row if it has that test, and otherwise lets it pass.
    """
    tests = list(
        dict.fromkeys(t for each in alternatives for t in each if isinstance(t, LabelRule))
    )
    # In a matrix, two generators must not give one parameter different values.
    prefix = f"appset-bridge/{short_hash(to_json(stock_selector(tests)), 6)}"
    keys = {test: f"{prefix}-{number}" for number, test in enumerate(tests)}
    rules = [_rule(key, test) for test, key in keys.items()]
    passing = {rule.key: _NOT_ASKED for rule in rules if not rule.negated}
    elements = [
        passing | {key: _tag(test) for test, key in keys.items() if test in each}
        for each in alternatives
    ]
    return stock_generator("list", {"elements": elements}, rules)


def _tag(test: LabelRule) -> str:
    return f"{{{{{test.key}}}}}"


def _rule(key: str, test: LabelRule) -> LabelRule:
    values, negated = test.values, test.negated
    if values is None:  # the tag of an absent parameter stays as it is written
        values, negated = frozenset({_tag(test)}), not negated
    return LabelRule(key, values if negated else values | {_NOT_ASKED}, negated)
