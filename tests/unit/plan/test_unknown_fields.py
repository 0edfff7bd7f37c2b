"""Any field may be known only after apply, and `plan --tf-plan` then gives a plan or an error."""

import re
from contextlib import suppress
from dataclasses import replace

import pytest

from appset_bridge._core.copies import Secrets
from appset_bridge._core.problems import BadInput
from appset_bridge._guard.verdict import guard
from appset_bridge._plan.comparison import compare
from appset_bridge._plan.deployed import deployed_from
from appset_bridge._project.project import Project
from appset_bridge._render.failures import NotRendered
from appset_bridge._render.jobs import jobs
from appset_bridge._report.build import make_plan
from appset_bridge._report.json_output import as_json
from appset_bridge._report.markdown import as_markdown
from appset_bridge._report.text import as_text
from support.fleets import FULL_FLEET_FILES, FULL_FLEETS, appset, places, replaced, selecting, state
from support.project import write_files

COMPUTED = "${{ sources.next.outputs.field }}"


def _hand_written():
    generators = [
        {"clusters": {"selector": {"matchLabels": {"env": "prod"}}, "values": {"a": "b"}}},
        {"list": {"elements": [{"name": "l", "server": "https://a.test"}]}},
    ]
    found = appset("raw", {"merge": {"mergeKeys": ["server"], "generators": generators}})
    found["metadata"] |= {"labels": {"team": "a"}, "annotations": {"note": "b"}}
    found["spec"] |= {"syncPolicy": {"preserveResourcesOnDeletion": True}, "templatePatch": "{}"}
    template = found["spec"]["template"]
    template["metadata"] |= {"labels": {"team": "a"}, "annotations": {"note": "b"}}
    template["spec"]["source"]["helm"] = {"valueFiles": ["a.yaml"], "values": "a: 1"}
    template["spec"]["syncPolicy"] = {"automated": {"prune": True}, "syncOptions": ["A=b"]}
    return found


_HELM = {
    "valueFiles": ["a.yaml"],
    "parameters": [{"name": "a.b", "value": "1", "forceString": True}],
    "fileParameters": [{"name": "c", "path": "c.txt"}],
    "namespace": "other",
    "apiVersions": ["a.test/v1"],
}
_KUSTOMIZE = {
    "repo": "https://git.test/a",
    "path": "a",
    "version": "1",
    "namePrefix": "a-",
    "commonLabels": {"a": "b"},
}
FLEETS = FULL_FLEETS | {
    "options and sets": {
        "manifestsChart": {"repo": "https://git.test/infra", "path": "chart", "version": "main"},
        "sources": {},
        "clusters": [{"name": "a", "server": "https://a.test", "labels": {"env": "prod"}}],
        "projects": {
            "own": {
                "sourceRepos": ["*"],
                "destinations": [{"server": "*", "namespace": "*"}],
                "namespaceResourceBlacklist": [{"group": "", "kind": "Secret"}],
            }
        },
        "addons": {
            "tree": {"kustomize": _KUSTOMIZE},
            "plain": {"directory": {"repo": "https://git.test/b", "path": "b", "version": "1"}},
            "web": {
                "chart": {"repo": "https://charts.test", "name": "web", "version": "1.0.0"},
                "project": "own",
                "namespace": "web",
                "helm": _HELM,
                "values": {"a": {"c": 1}},
                "secrets": {"db": {"password": "CANARY"}},
                "manifests": [{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "s"}}],
            },
        },
        "rules": [{"name": "r", "require": "${{ values is mapping }}"}],
        "applicationSets": [_hand_written()],
        "externalApplicationSets": [appset("theirs", selecting(env="prod"))],
    }
}
UNKNOWN = {
    "format_version": "1.2",
    "planned_values": {"outputs": {"field": {"sensitive": False}}},
    "output_changes": {"field": {"actions": ["update"], "after_unknown": True}},
}


def _at(data, path):
    return _at(data[path[0]], path[1:]) if path else data


def _with_each_field_computed(fleet):
    """The fleet with one field taken from Terraform, and the state that gives it as it was."""
    for path in places(fleet):
        if path[0] != "sources":
            edited = replaced(fleet, path, COMPUTED)
            edited["sources"] = fleet["sources"] | {"next": {"terraform": "next.tfstate"}}
            yield path, {"fleet.yaml": edited, "next.tfstate": state(field=_at(fleet, path))}


@pytest.mark.parametrize("fleet", FLEETS.values(), ids=FLEETS)
def test_each_field_may_be_unknown(tmp_path, fleet):
    write_files(tmp_path, FULL_FLEET_FILES | {"next.json": UNKNOWN, "fleet.yaml": {}})
    nothing, planned = Project.open(tmp_path, "dev").bundle(), 0
    for path, files in _with_each_field_computed(fleet):
        write_files(tmp_path, files)
        base, project = Project.open(tmp_path, "dev"), Project.open(tmp_path, "dev")
        project.plans = {"next": tmp_path / "next.json"}
        try:
            old = base.bundle()
            new = project.bundle(earlier=old)
        except BadInput:
            continue
        deployed = deployed_from(old, base.git, new)
        # As an earlier revision, as the hub, and as a first deploy.
        for side in (deployed, replace(deployed, bundle=None), deployed_from(nothing, None, new)):
            comparison = compare(side, new, project.git, thorough=side.live)
            plan = make_plan(comparison, guard(comparison), "base", project, base)
            assert not plan.stops, (path, as_text(plan))
            assert "CANARY" not in as_text(plan) + as_markdown(plan) + "".join(as_json(plan)), path
            for change in comparison.changes:  # what --manifests would render
                with suppress(NotRendered):
                    sides = jobs(change.before, change.after, Secrets())
                    assert "(" not in "".join(str(file) for job in sides[1] for file in job.files)
        planned += 1
    assert planned > 50


@pytest.mark.parametrize("output", ["text", "markdown", "json"])
@pytest.mark.parametrize(
    "path",
    [
        ("addons", "web", "namespace"),
        ("addons", "web", "helm", "valueFiles"),
        ("applicationSets", 0, "metadata", "labels"),
    ],
    ids=lambda path: path[-1],
)
def test_the_command_says_what_is_not_known(workspace, path, output):
    files = dict(_with_each_field_computed(FLEETS["options and sets"]))[path]
    workspace.write(files | {"next.json": UNKNOWN})
    done = workspace.run("plan", "--tf-plan", "next=next.json", "-o", output, "--detailed-exitcode")
    assert done.code == 2
    assert re.search(r'known after apply|is not known yet|"unknown": ?true', done.stdout)
