"""Convert a selector into `labelSelector` queries for the API server."""

from dataclasses import replace

from appset_bridge._selectors.branches import branches
from appset_bridge._selectors.selector import LabelRule, NumberRule, Selector, Test, rewritten


def server_queries(selector: Selector) -> list[str]:
    """``labelSelector`` strings whose union is the selector, which must have no unknown part.

    No string means that nothing matches, and an empty one that everything does.
    """
    return [
        ",".join(filter(None, map(_requirement, branch)))
        for branch in branches(rewritten(selector, _by_label_values))
    ]


def _by_label_values(test: Test) -> Test:
    if isinstance(test, LabelRule) and test.values:
        return replace(test, values=test.label_values)
    return test


def _requirement(test: Test) -> str:
    if isinstance(test, NumberRule):
        # A negated one only keeps two branches apart, and a union does not need that.
        return "" if test.negated else f"{test.key}{test.sign}{test.bound}"
    assert isinstance(test, LabelRule)
    if test.values is None:
        return f"!{test.key}" if test.negated else test.key
    values = ",".join(sorted(test.values))
    if len(test.values) == 1:
        return f"{test.key}{'!=' if test.negated else '='}{values}"
    return f"{test.key} {'notin' if test.negated else 'in'} ({values})"
