"""Helm 4.2 reads all the values that the real controller hands it, whatever their length."""

import os
import sys

from appset_bridge._sandbox import conda
from support.fleets import settled
from support.project import run

HELM_4 = conda.HELM._replace(version="4.2.0")
PROGRAM = """
import os
from appset_bridge import Fleet
from appset_bridge._core import helm_text

if os.environ.get("UNPADDED"):  # as an earlier version deploys
    helm_text._BUFFER_BYTES = 10**9
Fleet.from_stack("fleet")
"""


def helm_4():
    # In a process of its own, because py-rattler's threads can crash an interpreter at its exit.
    install = f"conda.HELM._replace(version={HELM_4.version!r}).install(); os._exit(0)"
    run(
        sys.executable, "-c", f"import os; from appset_bridge._sandbox import conda; {install}"
    ).ok()
    return HELM_4.prefix / "bin"


def test_a_plain_up_mends_the_one_application_that_loses_its_values(world, make_project, tmp_path):
    programs = helm_4()
    fill = "x" * (4096 - len('{"message":"ab","fill":""}'))
    addon = world.addon(
        values={"message": "${{ cluster.name }}", "fill": fill},
        rollout={"waves": [{"name": "all"}]},
    )
    fleet = {"clusters": [world.cluster("ab"), world.cluster("abc")], "addons": {"x": addon}}
    stack = make_project({"fleet.yaml": fleet, "__main__.py": PROGRAM}, world.hub).stack()

    def read_by_helm_4():
        """The clusters whose values reach the chart, from a file as Argo CD writes it."""
        found = []
        for name in ("ab", "abc"):
            text = world.hub.get("Application", f"x-{name}")["spec"]["source"]["helm"]["values"]
            (tmp_path / "values").write_text(text)
            chart = f"{world.repo.removeprefix('file://')}/chart"
            done = run(programs / "helm", "template", chart, "--values", tmp_path / "values").ok()
            found += [name] if f'message: "{name}"' in done.stdout else []
        return found

    stack.up(env={"UNPADDED": "1"})
    assert read_by_helm_4() == ["abc"]
    other = world.hub.get("Application", "x-abc")["spec"]
    assert "Applications: 1 to change, 1 unchanged" in stack.cli("plan", "--live").ok().stdout

    stack.up()
    assert read_by_helm_4() == ["ab", "abc"]
    assert world.hub.get("Application", "x-abc")["spec"] == other
    assert world.workload("x", "ab")["message"] == "ab"
    settled(stack, world.hub)
    stack.cli("plan", "--live", "--detailed-exitcode").ok()

    addon["values"]["message"] = "cd"  # of the same length, for our own renderer
    stack.project.write({"fleet.yaml": fleet})
    path = os.pathsep.join([str(programs), *os.get_exec_path()])
    plan = stack.cli("plan", "--live", "--manifests", env={"PATH": path}).ok()
    assert "Objects in charts: 2 to change" in plan.stdout
