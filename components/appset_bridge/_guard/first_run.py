"""A Pulumi state that has never deployed deletes nothing that `allowDelete` does not name.

The hub knows an owner only by its project, stack and component. A second repository with the same
names would take the first one's objects for its own, and delete those that it does not declare.
"""

from __future__ import annotations

from collections.abc import Iterator

from appset_bridge._core.owner import Owner
from appset_bridge._core.problems import Problem, listed
from appset_bridge._guard.allow_delete import deleted_objects, fleet_line
from appset_bridge._plan.comparison import Comparison


def first_run_stops(comparison: Comparison) -> Iterator[Problem]:
    """The stops that apply if Pulumi's state has never deployed the component."""
    bundle = comparison.bundle
    if unnamed := [key for key in deleted_objects(comparison) if key not in bundle.allowed]:
        owner = Owner.of(bundle.owner)
        cause = (
            f"this Pulumi state has never deployed, and would delete {listed(unnamed, 30)}. "
            f"Another state of the stack {owner.project}/{owner.stack} put them on the hub"
        )
        line = fleet_line("allowDelete", [*bundle.allow_delete, *unnamed])
        fix = (
            "if that is another repository's, give this project or stack another name. If this "
            "state replaces a lost one, first deploy the commit that was deployed last. Or,\n"
            f"if this is meant, put this line in the fleet:\n{line}"
        )
        yield Problem("first-run", bundle.at, cause, fix)
