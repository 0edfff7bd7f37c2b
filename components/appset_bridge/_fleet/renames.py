"""`renamedFrom`: an add-on's new name is another name for the one under which it is deployed.

Its sets, Applications, Secrets and ledger stay under the first name, so a rename writes nothing.
Only the names that a user gives are translated.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from appset_bridge._core import names
from appset_bridge._core.problems import Problem, Problems
from appset_bridge._fleet.addons.layers import named_by
from appset_bridge._fleet.evaluation import resolved
from appset_bridge._fleet.inputs import Fragment, Scope
from appset_bridge._fleet.spec.addon import Renamed


@dataclass(frozen=True)
class Renames:
    old_by_new: Mapping[str, str] = field(default_factory=dict)

    def deployed_name(self, name: str) -> str:
        return self.old_by_new.get(name, name)

    def written_name(self, deployed: str) -> str:
        return next((new for new, old in self.old_by_new.items() if old == deployed), deployed)

    def widened(self, patterns: Sequence[str]) -> list[str]:
        """Names or globs, and the old name of each add-on that they match only by its new one."""
        matched = (old for new, old in self.old_by_new.items() if named_by(new, patterns))
        return [*patterns, *(old for old in matched if not named_by(old, patterns))]


def read_renames(addons: Mapping[str, Fragment], scope: Scope, problems: Problems) -> Renames:
    found: dict[str, str] = {}
    for name, fragment in addons.items():
        if "renamedFrom" not in fragment.data:
            continue
        spec = resolved(Renamed, fragment.only("renamedFrom"), scope, problems)
        old, at = spec.renamed_from if spec else None, fragment.at.child("renamedFrom")
        if old is None or old == name:
            continue
        if fault := names.object_name_fault(name, 63):
            cause = f'the add-on\'s name "{name}" {fault}'
            problems.add(Problem("name", fragment.at, cause, "choose another"))
        other = old if old in addons else Renames(found).written_name(old)
        if other in addons:
            cause = f'add-on "{other}" ({addons[other].at}) has the name "{old}" too'
            fix = "remove one of the two; a renamed add-on keeps its old name taken"
            problems.add(Problem("duplicate", at, cause, fix))
        else:
            found[name] = old
    return Renames(found)
