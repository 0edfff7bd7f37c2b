"""Build a plan from a comparison and the guard's verdict."""

from __future__ import annotations

from collections.abc import Iterator

from appset_bridge._core.marks import as_unknown, marks_in
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.inputs import Inputs
from appset_bridge._guard.verdict import Verdict
from appset_bridge._plan.comparison import Comparison
from appset_bridge._plan.unseen_sets import unseen_effects
from appset_bridge._report.applications import Applications
from appset_bridge._report.held import held_pairs
from appset_bridge._report.model import Action, Plan, RunOrder
from appset_bridge._report.objects import object_changes
from appset_bridge._report.safety import safety_changes
from appset_bridge._report.sides import Sides
from appset_bridge._report.table.columns import cluster_columns
from appset_bridge._report.table.overrides import overridden


def make_plan(
    comparison: Comparison,
    verdict: Verdict,
    against: str,
    inputs: Inputs,
    base_inputs: Inputs | None = None,
    *,
    by: str | None = None,
) -> Plan:
    """Build the plan.

    ``inputs`` and ``base_inputs`` are what each side was built from, and they provide the files and
    lines that causes point to. ``by`` is the label whose values are the table's columns.
    """
    bundle = comparison.bundle
    sides = Sides(comparison, verdict.warnings, inputs, base_inputs)
    objects = list(object_changes(sides))
    described = Applications(sides, objects)
    applications = list(described.changes())
    held = list(described.held(held_pairs(comparison)))
    remaining = sum(change.action is not Action.DELETE for change in applications)
    suspected = sum(pair.after is not None for pair in comparison.changes)
    doubts = [part.unknown for part in bundle.undecided_parts]
    doubts += [o.doubt for o in comparison.forecast.outcomes.values() if o.doubt is not None]
    return Plan(
        stack=bundle.scope["stack"],
        against=against,
        changes=[*applications, *objects],
        unchanged=comparison.unchanged + suspected - remaining,
        incomplete=[
            *comparison.not_predicted,
            *unseen_effects(comparison.transition),
            *verdict.undecided,
        ],
        not_compared=sorted({*sides.differ.not_compared, *_out_of_reach(bundle)}),
        undecided=any(unknown.pending for unknown in doubts),
        stops=verdict.stops,
        warnings=verdict.warnings,
        order=RunOrder.of(comparison.delivery),
        safety=safety_changes(sides.old, bundle) if sides.old else {},
        held=held,
        overridden=overridden(sides, [*applications, *held]),
        columns=cluster_columns(comparison.transition, by),
    )


def _out_of_reach(bundle: Bundle) -> Iterator[str]:
    """The origins of the values that cannot be read here.

    They look the same on both sides of a comparison with a revision, so the diff would not report
    them.
    """
    for _, mark in marks_in([bundle.scope[name] for name in ("vars", "secrets", "sources")]):
        if (unknown := as_unknown(mark)) is not None and not unknown.pending:
            yield unknown.origin
