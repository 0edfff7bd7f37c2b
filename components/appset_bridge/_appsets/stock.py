"""Write rules as a stock selector."""

from collections.abc import Iterable, Sequence

from appset_bridge._core.marks import Manifest
from appset_bridge._selectors.selector import LabelRule


def stock_selector(rules: Iterable[LabelRule]) -> Manifest:
    return {"matchExpressions": [_expression(rule) for rule in rules]}


def stock_generator(kind: str, body: Manifest, post_selector: Sequence[LabelRule]) -> Manifest:
    return {kind: body} | ({"selector": stock_selector(post_selector)} if post_selector else {})


def _expression(rule: LabelRule) -> Manifest:
    if rule.values is None:
        return {"key": rule.key, "operator": "DoesNotExist" if rule.negated else "Exists"}
    operator = "NotIn" if rule.negated else "In"
    return {"key": rule.key, "operator": operator, "values": sorted(rule.values)}
