"""The program writes nothing unless Pulumi has agreed, and it has every right that it needs."""

import re
import sys

from appset_bridge._sandbox.conda import building, cache_directory
from support.deploys import reachable, urns
from support.fleets import CHART, addon, writes
from support.hub import decoded
from support.project import run

POLICY_SDK = "pulumi-policy==1.21.0"
POLICY = """
from pulumi_policy import EnforcementLevel, PolicyPack, ResourceValidationPolicy

def validate(resource, report):
    if resource.name.endswith("-rollout"):
        for name, addon in resource.props["addons"].items():
            if count := addon["versions"].get("6.6.6"):
                report(f"{name} would run a banned version on {count:.0f} cluster")

PolicyPack(
    "versions",
    [ResourceValidationPolicy("banned", "No banned versions", validate)],
    EnforcementLevel.MANDATORY,
)
"""
READING = {
    "apiGroups": ["", "argoproj.io", "appset-bridge.internal"],
    "resources": ["*"],
    "verbs": ["get", "list", "watch"],
}
LEDGER = {"apiGroups": [""], "resources": ["secrets", "configmaps"], "verbs": ["*"]}


def policy_pack():
    """Its SDK lies outside our environment, where it would force an older protobuf on all."""
    folder = cache_directory() / "python" / POLICY_SDK.replace("==", "-")
    with building(folder) as needed:
        if needed:
            pip = (sys.executable, "-m", "pip", "install", "--no-deps")
            run(*pip, "--target", folder, POLICY_SDK).ok()
    program = f"import sys\nsys.path.append({str(folder)!r})\n{POLICY}"
    return {"policy/PulumiPolicy.yaml": "runtime: python\n", "policy/__main__.py": program}


def test_a_policy_a_saved_plan_a_target_and_a_missing_right(
    hub, destination, make_project, tmp_path
):
    def fleet(version, password):
        secrets = {"login": {"password": f"CANARY-{password}"}}
        addons = {"dns": addon(chart=CHART | {"version": version}, secrets=secrets)}
        return {"fleet.yaml": {"clusters": [reachable("eu", destination)], "addons": addons}}

    def password():
        return decoded(destination.get("Secret", "login", "dns"))["password"]

    def refused(*flags, env=None):
        before = password()
        hub.requests()
        done = stack.up(*flags, check=False, env=env)
        assert done.code != 0, done.output
        assert writes(hub, "applicationsets", "secrets", "configmaps", ledger=True) == []
        assert password() == before
        assert "CANARY" not in done.output
        assert "Traceback" not in done.output
        return done.output

    project = make_project(
        fleet("1.0.0", "one") | policy_pack(), hub, env={"PULUMI_EXPERIMENTAL": "1"}
    )
    stack, plan = project.stack(), tmp_path / "plan.json"
    stack.up()

    project.write(fleet("6.6.6", "two"))
    assert "dns would run a banned version on 1 cluster" in refused("--policy-pack", "policy")

    project.write(fleet("2.0.0", "two"))
    shown = stack.preview("--save-plan", plan).output
    assert re.search(r"- 1\.0\.0 *: 1\n", shown), shown
    assert re.search(r"\+ 2\.0\.0 *: 1\n", shown), shown
    assert "elementsYaml" not in shown
    assert "CANARY" not in shown + plan.read_text()
    project.write(fleet("2.0.0", "unplanned"))
    assert "violates plan" in refused("--plan", plan)
    project.write(fleet("2.0.0", "two"))
    stack.up("--plan", plan, "--policy-pack", "policy")
    assert password() == "CANARY-two"
    hub.wait_for(
        lambda: hub.applications(1)["dns-eu"]["spec"]["source"]["targetRevision"] == "2.0.0"
    )

    hub.patch("ApplicationSet", "dev-dns", {"spec": {"goTemplateOptions": ["missingkey=zero"]}})
    hub.requests()
    targeted = stack.up("--target", urns(stack)["fleet-cluster-eu"])
    assert "Pulumi has skipped the rollout resource" in targeted.output
    assert writes(hub, "applicationsets", "secrets", "configmaps", ledger=True) == []

    project.write(fleet("3.0.0", "three"))
    said = refused(env=hub.account("deployer", [READING, LEDGER], tmp_path))
    assert "patch on applicationsets in namespace argocd of the hub" in said
