"""An edit to any field shows in the plan and never breaks it, since `pulumi up` plans too."""

from dataclasses import replace

import pytest

from appset_bridge._core.marks import revealed
from appset_bridge._core.problems import BadInput
from appset_bridge._guard.verdict import guard
from appset_bridge._plan.comparison import compare
from appset_bridge._plan.deployed import deployed_from
from appset_bridge._project.project import Project
from appset_bridge._report.build import make_plan
from appset_bridge._report.json_output import as_json
from appset_bridge._report.text import as_text
from support.fleets import FULL_FLEET_FILES, FULL_FLEETS, places, replaced
from support.project import write_files


def edits(fleet):
    """Each key removed, and each text changed."""
    for path in places(fleet):
        parent = fleet
        for step in path[:-1]:
            parent = parent[step]
        if isinstance(parent, dict):
            yield path, replaced(fleet, path[:-1], {k: parent[k] for k in parent if k != path[-1]})
        if isinstance(value := parent[path[-1]], str):
            yield path, replaced(fleet, path, value + "x")


def built(directory, fleet):
    write_files(directory, {"fleet.yaml": fleet})
    project = Project.open(directory, "dev")
    return project, project.bundle()


def written(bundle):
    secrets = {key: each.data for key, (each, _) in bundle.destination_secrets.items()}
    return revealed([{key: item.manifest for key, item in bundle.objects.items()}, secrets])


@pytest.mark.parametrize("full", FULL_FLEETS.values(), ids=FULL_FLEETS)
def test_every_edit_gives_a_plan_with_causes(tmp_path, full):
    write_files(tmp_path, FULL_FLEET_FILES)
    original, planned = built(tmp_path, full), 0
    for path, fleet in edits(full):
        try:
            edited = built(tmp_path, fleet)
        except BadInput:
            continue
        for (base, old), (project, new) in ((original, edited), (edited, original)):
            deployed = deployed_from(old, base.git)
            for side in (deployed, replace(deployed, bundle=None)):  # the second, as a hub
                comparison = compare(side, new, project.git, thorough=side.live)
                plan = make_plan(comparison, guard(comparison), "base", project, base)
                assert "CANARY" not in as_text(plan) + "".join(as_json(plan)), path
                is_shown = plan.has_changes or plan.stops or plan.order.holds
                assert side.live or is_shown or written(old) == written(new), path
                for change in plan.changes:
                    causes = [field.cause for field in change.fields]
                    assert change.cause or (causes and all(causes)), (path, as_text(plan))
                planned += 1
    assert planned > 400
