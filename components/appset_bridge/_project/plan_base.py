"""Build the earlier side of a plan, or as much of it as still builds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from appset_bridge._core.problems import BadInput, Location, Problem, arranged, listed
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.inputs import Fragment
from appset_bridge._project.project import Project
from appset_bridge._project.stack_config import ProjectFiles


@dataclass(frozen=True, slots=True)
class Base:
    """What a plan starts from. Where that does not build, the new fleet stands in for it."""

    project: Project
    bundle: Bundle
    errors: Sequence[Problem] = ()
    stand_ins: Sequence[str] = ()  # the add-ons that are not compared
    is_stand_in: bool = False  # as a whole

    def not_compared(self, name: str) -> str:
        """A sentence on what the errors keep from being compared."""
        errors = listed((f"error[{each.code}] at {each.at}" for each in self.errors), 3)
        what = "nothing is compared"
        if not self.is_stand_in:
            what = f"these add-ons are not compared: {listed(self.stand_ins)}"
        return f"{name} does not build ({errors}), so {what}. `plan --live` compares with the hub"


def read_base(project: Project, reference: str | None) -> Base:
    """The fleet at a Git revision, or without one, before the Terraform plans."""
    base = None
    try:
        base = project.at_revision(reference) if reference else replace(project, plans={}, notes=[])
        is_new = reference and (
            base.text(base.config.fleet) is None or _has_stack(project) > _has_stack(base)
        )
        return Base(
            base, base.bundle(Fragment({}, Location(base.config.fleet)) if is_new else None)
        )
    except BadInput as error:
        if all(problem.code == "base" for problem in error.problems):
            raise
        errors = [each for each in arranged(error.problems) if each.severity == "error"]
    bundle = project.bundle()  # a fault that is still there is one to repair here
    partly = base and _sound_part(base, bundle, errors)
    return partly or Base(project, bundle, errors, is_stand_in=True)


def _sound_part(base: Project, later: Bundle, errors: Sequence[Problem]) -> Base | None:
    """The base with its broken add-ons replaced, if all its errors lie in add-ons."""
    try:
        bundle = base.as_far_as_it_builds()
    except BadInput:
        return None
    incomplete = {n for n, a in bundle.addons.items() if a.selection.keys() - a.by_cluster.keys()}
    broken = set(incomplete)
    for error in errors:
        if len(path := error.at.path) > 1 and path[0] == "addons":
            broken.add(str(path[1]))
        elif not (incomplete and error.clusters and bundle.clusters.keys() >= {*error.clusters}):
            return None
    addons = {name: later.addons[name] for name in broken if name in later.addons}
    if addons.keys() >= bundle.addons.keys():
        return None
    sets = {each.set_name: later.addon_sets[each.set_name] for each in addons.values()}
    mended = replace(
        bundle, addons={**bundle.addons, **addons}, addon_sets={**bundle.addon_sets, **sets}
    )
    return Base(base, mended, errors, sorted(broken))


def _has_stack(project: Project) -> bool:
    files = ProjectFiles(project.root or project.directory, project.files)
    return files.stack_file(project.config.stack) is not None
