"""The plan as JSON. docs/reference/pull-requests.md describes the shape."""

from __future__ import annotations

import json
from collections.abc import Iterator

from appset_bridge._core.marks import Value, to_json
from appset_bridge._core.problems import Problem, dotted
from appset_bridge._report.model import Category, Field, Plan, PlannedChange
from appset_bridge._report.rollout.order import order_data

FORMAT_VERSION = 1


def as_json(plan: Plan) -> Iterator[str]:
    """Yield the JSON in pieces with one change per line, since there may be tens of thousands."""
    yield from _object(plan)
    yield "\n"


def _object(plan: Plan) -> Iterator[str]:
    totals: Value = plan.totals()
    totals[Category.APPLICATION]["unchanged"] = plan.unchanged
    head = {
        "formatVersion": FORMAT_VERSION,
        "stack": plan.stack,
        "against": plan.against,
        "hasChanges": plan.has_any_changes,
        "totals": totals,
        "incomplete": [*plan.broken_base, *plan.incomplete],
        "notCompared": list(plan.not_compared),
        "stops": list(map(_problem, plan.stops)),
        "warnings": list(map(_problem, plan.warnings)),
        "failing": [row.as_data() for row in plan.failing],
        "safetyRules": [
            {"of": subject, **_field(each)} for subject, own in plan.safety.items() for each in own
        ],
        **order_data(plan.order),
    }
    yield "{\n" + ",\n".join(f'  "{key}": {to_json(value)}' for key, value in head.items())
    for category in Category:
        yield f',\n  "{category}": ['
        separator = "\n    "
        for change in plan.changes:
            if change.category is category:
                yield separator + to_json(_change(change))
                separator = ",\n    "
        yield "]"
    if plan.pending:
        yield ',\n  "pending": '
        yield from _object(plan.pending)
    yield "\n}"


def _change(change: PlannedChange) -> Value:
    causes = dict.fromkeys([change.cause, *(field.cause for field in change.fields)])
    return {
        "kind": change.kind,
        "name": change.name,
        "action": change.action,
        "cluster": change.cluster,
        "applicationSet": change.application_set,
        "application": change.application,
        "workloads": change.workloads,
        "allowed": change.allowed,
        "causes": [cause for cause in causes if cause],
        "fields": list(map(_field, change.fields)),
    }


def _field(field: Field) -> Value:
    sides = {"before": field.before, "after": field.after}
    return {
        "path": dotted(field.path),
        "action": field.action,
        **{key: json.loads(text) for key, text in sides.items() if text is not None},
        "sensitive": field.sensitive,
        "unknown": field.unknown,
        "cause": field.cause,
    }


def _problem(problem: Problem) -> Value:
    return {
        "code": problem.code,
        "file": problem.at.file,
        "line": problem.at.line,
        "path": dotted(problem.at.path),
        "cause": problem.cause,
        "fix": problem.fix,
        "clusters": list(problem.clusters),
    }
