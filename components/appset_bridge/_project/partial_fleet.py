"""Plan a fleet file that a Pulumi program adds to, without claiming what only the program knows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from appset_bridge._core.problems import BadInput, Location, Problem, listed
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.inputs import Fragment
from appset_bridge._fleet.model import UndecidedPart
from appset_bridge._plan.deployed import Deployed, is_cluster
from appset_bridge._plan.prediction import FROM_THE_PROGRAM
from appset_bridge._project.program.project import ProgramProject
from appset_bridge._project.program_source import Program, read_program
from appset_bridge._project.project import Project

# Without one of these, the objects that the fleet file gives are not those that are deployed.
_SHAPING_KEYS = {"name", "namespace", "shards", "defaults", "valuesRepo", "annotateInfo"}
_HOW_TO_SEE = "`plan --program` runs the program, and sees what it declares"


@dataclass(frozen=True, slots=True)
class PartialFleet:
    """The program on both sides of a plan. The earlier one is None where that side is the hub."""

    now: Program
    earlier: Program | None
    unseen: Sequence[str] = ()  # all that is left out, once the program has been run

    @classmethod
    def of(cls, project: Project, base: Project | None) -> PartialFleet:
        if isinstance(project, ProgramProject):
            return cls(Program(), None, project.unseen)
        now = read_program(project)
        if base is None and (keys := sorted(now.fleet_keys & _SHAPING_KEYS)):
            project.fleet_file()  # the lack of one is the plainer error
            cause = (
                f"the program sets the fleet's {listed(keys)}, "
                f"so {project.config.fleet} alone cannot be compared with the hub"
            )
            raise BadInput(Problem("python-only", Location(now.file), cause, _HOW_TO_SEE))
        return cls(now, read_program(base) if base else None)

    @property
    def _may_keep_more(self) -> bool:
        """Whether the program may give what the earlier side has and the fleet file lacks."""
        is_same = self.earlier is not None and self.earlier.source == self.now.source
        return self.now.builds_fleet and not is_same

    def root(self, project: Project) -> Fragment:
        """The fleet file, with an entry that stands for the clusters which the program may add."""
        root = project.fleet_file()
        if not (self._may_keep_more and isinstance(root.data, dict)):
            return root
        clusters = root.data.get("clusters") or []
        if not isinstance(clusters, list):
            return root
        entry = dict.fromkeys(("forEach", "name", "server"), FROM_THE_PROGRAM)
        return replace(root, data=root.data | {"clusters": [*clusters, entry]})

    def completed(self, bundle: Bundle, deployed: Deployed) -> Bundle:
        """The bundle, in which each other object that is deployed and missing is undecided."""
        parts = [
            UndecidedPart(bundle.at, FROM_THE_PROGRAM, key, key.removeprefix("ApplicationSet/"))
            for key, stored in (deployed.objects.items() if self._may_keep_more else ())
            if stored.ours and key not in bundle.objects and not is_cluster(stored.manifest)
        ]
        undecided = [*bundle.undecided_parts, *parts]
        return replace(bundle, undecided_parts=undecided) if parts else bundle

    def left_out(self, fleet_file: str) -> list[str]:
        """A sentence on what the plan does not see, if there is any."""
        for program, when in ((self.now, ""), (self.earlier or Program(), "before this change, ")):
            if program.builds_fleet:
                what = f"builds the fleet itself, and this plan sees only {fleet_file}"
            elif program.components:
                kinds = listed(sorted(program.components))
                what = f"declares components ({kinds}) that this plan does not see"
            else:
                continue
            return [f"{when}{program.file} {what}; {_HOW_TO_SEE}"]
        return list(self.unseen)
