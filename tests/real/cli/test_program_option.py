"""`--program` gets the fleet from a real preview, with clusters that the same program makes."""

import json
import shutil

from support.bridge_hub import files_of
from support.fleets import CHART, values_of, writes
from support.programs import LATE
from support.project import DEFAULT_FILES, Stack

PROGRAM = """
from appset_bridge import Cluster, Fleet
from late import late

made = {name: {"server": late(name), "token": late("token", secret=True)} for name in ["eu"]}
Fleet.from_stack(inputs={"clusters": made, "domain": "${{ stays text }}"})
Cluster("lab", server="https://lab.test")
"""
VALUES = {"host": "${{ inputs.domain }}", "api": "${{ inputs.clusters[cluster.name].server }}"}
CLUSTERS = {
    "forEach": "${{ inputs.clusters }}",
    "name": "${{ each.key }}",
    "server": "${{ each.value.server }}",
    "config": {"bearerToken": "${{ each.value.token }}"},
}
MADE = {"eu": "https://eu.test", "token": "CANARY-first-token"}


def fleet(**values):
    return {"clusters": [CLUSTERS], "addons": {"web": {"chart": CHART, "values": VALUES | values}}}


def test_a_review_of_clusters_that_the_program_makes(hub, make_project):
    files = {"__main__.py": PROGRAM, "late.py": LATE, "late.json": MADE, "fleet.yaml": fleet()}
    project = make_project(files, hub)
    stack = project.stack()

    first = stack.cli("plan", "--program", "-o", "markdown", "--detailed-exitcode")
    assert first.code == 2, first.output
    assert "web-eu" in first.stdout
    assert "--fleet NAME picks one" in first.stdout
    shown = first.output + stack.up().output
    [application] = hub.applications(1).values()
    assert values_of(application) == {"host": "${{ stays text }}", "api": "https://eu.test"}

    def stored():
        everything = files_of(project.directory.parent)  # with the backend
        return {path: text for path, text in everything.items() if "__pycache__" not in path}

    def plan(changed):
        nonlocal shown
        project.write(changed)
        before = stored()
        done = stack.cli("plan", "--program", "--fleet", "fleet", "--detailed-exitcode")
        assert stored() == before
        shown += done.output
        return done

    hub.requests()
    unchanged = plan({})
    assert (unchanged.code, "No changes" in unchanged.stdout) == (0, True), unchanged.output

    rotated = plan({"late.json": MADE | {"token": "CANARY-2"}, "fleet.yaml": fleet(replicas=2)})
    assert rotated.code == 2, rotated.output
    assert "replicas" in rotated.stdout
    assert "bearerToken" in rotated.stdout

    emptied = PROGRAM.replace("${{ stays text }}", "")
    stopped = plan({"late.json": MADE, "fleet.yaml": fleet(), "__main__.py": emptied})
    assert (stopped.code, "inputs.domain" in stopped.stdout) == (3, True), stopped.output

    leaking = fleet(token="${{ inputs.clusters.eu.token }}")
    refused = plan({"fleet.yaml": leaking, "__main__.py": PROGRAM})
    assert (refused.code, "error[sensitive]" in refused.stderr) == (1, True), refused.output

    # The fleet has been handed over by then, and must not pass for the whole program.
    failed = plan({"fleet.yaml": fleet(), "__main__.py": f"{PROGRAM}\nraise KeyError('typo')"})
    assert (failed.code, failed.stdout) == (1, "")
    assert "KeyError: 'typo'" in failed.stderr

    assert writes(hub, "secrets", "applicationsets", "configmaps") == []
    assert "CANARY" not in shown + json.dumps(stack.export())


def test_a_new_python_project(make_project, tmp_path):
    project = make_project({}, env={"KUBECONFIG": str(tmp_path / "absent")})
    project.write(dict.fromkeys(DEFAULT_FILES))
    project.cli("init", "--python").ok()
    project.run("git", "init", "--quiet").ok()
    assert "Found 0 errors in 5 files" in project.run("actionlint", "-verbose").ok().stderr
    shutil.rmtree(project.directory / ".git")
    project.run("pulumi", "stack", "select", "--create", "dev").ok()

    values = project.cli("values", "--program", "podinfo", "dev-eu", "-o", "json").ok()
    assert values.json()["ui"]["message"] == "Hello from dev-eu.made-up.invalid"

    locked = Stack(project, "dev").cli("apps", "--program", env={"PULUMI_CONFIG_PASSPHRASE": "no"})
    assert (locked.code, locked.stdout) == (1, "")
    assert "incorrect passphrase" in locked.stderr
