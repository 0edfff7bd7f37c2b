"""Evaluate one entry of ``sources``, once for each item if it has `forEach`."""

from __future__ import annotations

from appset_bridge._core.problems import Problems, warning
from appset_bridge._core.validation import validate
from appset_bridge._fleet.addons.instances import Instances
from appset_bridge._fleet.evaluation import check_shape, compiled, evaluated
from appset_bridge._fleet.inputs import Fragment, Scope
from appset_bridge._fleet.misread_values import lost_digits
from appset_bridge._fleet.spec.source import SourceSpec

# They are about the source as a whole, so `each` is not in their scope.
_SHARED_KEYS = ("sensitive", "nonsensitive", "accept", "exclude", "requires", "onUnreadable")


def source_spec(fragment: Fragment, scope: Scope, problems: Problems) -> SourceSpec:
    """Raises ``BadInput`` or ``NotKnown``. See ``SourceSpec.items`` for a source with `forEach`."""
    if not isinstance(fragment.data, dict) or "forEach" not in fragment.data:
        return validate(SourceSpec, evaluated(fragment, scope, problems), fragment.at)
    for_each = fragment.child("forEach")
    problems.extend(lost_digits(for_each.data, for_each.at))
    shared = evaluated(fragment.only(*_SHARED_KEYS), scope, problems)
    template = compiled(fragment.without("forEach", *_SHARED_KEYS), problems)
    items = {}
    for item in Instances(for_each, problems).on(scope):
        own = template.evaluate({**scope, "each": item.scope}, problems.errors)
        items[item.key] = validate(SourceSpec, own | shared | {"forEach": {}}, fragment.at)
    if not items:
        check_shape(SourceSpec, fragment, problems)
        fix = "check it, if it should give some"
        problems.add(warning("empty", for_each.at, "this gives the source no members", fix))
    return next(iter(items.values()), SourceSpec.model_construct()).model_copy(
        update={"for_each": items}
    )
