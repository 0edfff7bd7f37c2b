"""A stock LabelSelector, exactly as Kubernetes and Argo CD read it."""

from appset_bridge._core.marks import Value, first_unknown, kind_of
from appset_bridge._core.names import label_key_fault, label_value_fault
from appset_bridge._selectors.selector import LabelRule, Selector, Undecided, all_of


def label_selector(data: Value, *, validate_values: bool) -> Selector:
    """Read a LabelSelector, or raise ``ValueError`` if Kubernetes would reject it.

    Null selects everything. A cluster generator validates values, and a post-selector does not.
    Both ignore unknown keys.
    """
    unknown = first_unknown(data)
    if unknown is not None:
        return Selector(Undecided(unknown))
    fields = _typed(data, dict, "a selector")
    pairs = _typed(fields.get("matchLabels"), dict, "matchLabels")
    rules = [_rule(key, "In", [value], validate_values) for key, value in pairs.items()]
    for item in _typed(fields.get("matchExpressions"), list, "matchExpressions"):
        expression = _typed(item, dict, "an expression")
        key = _typed(expression.get("key"), str, "a key")
        operator = _typed(expression.get("operator"), str, "an operator")
        values = _typed(expression.get("values"), list, "values")
        rules.append(_rule(key, operator, values, validate_values))
    return Selector(all_of(rules))


def _typed(data: Value, kind: type, what: str) -> Value:
    """Check a field's type. As in Go, null becomes the type's empty value."""
    if data is None:
        return kind()
    if not isinstance(data, kind):
        raise ValueError(f"{what} must be {kind_of(kind())}, but it is {kind_of(data)}")
    return data


def _rule(key: str, operator: str, values: list[Value], validate_values: bool) -> LabelRule:
    if operator not in ("In", "NotIn", "Exists", "DoesNotExist"):
        raise ValueError(f'"{operator}" is not a valid label selector operator')
    if fault := label_key_fault(key):
        raise ValueError(f'the label key "{key}" {fault}')
    if operator.endswith("In") != bool(values):
        raise ValueError(f'operator "{operator}" {"takes no" if values else "needs"} values')
    texts = [_typed(value, str, "a label value") for value in values]
    for text in texts if validate_values else ():
        if fault := label_value_fault(text):
            raise ValueError(f'the label value "{text}" {fault}')
    return LabelRule(key, frozenset(texts) or None, "Not" in operator, exact=True)
