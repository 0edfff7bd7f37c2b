"""`status`, and an incident, on a fleet that the shipped workflows deploy and Argo CD syncs."""

from support.fleets import appset, selecting, state
from support.workflows import github_step, gitlab_job, gitlab_script

PAUSE = {"spec": {"syncPolicy": {"automated": None}}}


def test_status_through_a_deploy_a_failure_and_an_incident(world, make_project, tmp_path):
    hub = world.hub
    by_hand = appset("by-hand", selecting(ring="prod"))
    by_hand["spec"]["template"]["spec"] |= {
        "source": {"repoURL": world.repo, "path": "chart", "targetRevision": "3.0.0"},
        "syncPolicy": {"automated": {}, "syncOptions": ["CreateNamespace=true"]},
    }
    fleet = {
        "sources": {"infra": {"terraform": "infra.tfstate"}},
        "clusters": [world.cluster("canary", ring="canary"), world.cluster("prod", ring="prod")],
        "defaults": {
            "ignoreApplicationDifferences": [{"jsonPointers": ["/spec/syncPolicy"]}],
            "preservedFields": {"annotations": ["incident"]},
        },
        "addons": {"web": world.addon(), "dns": world.addon(select="ring=prod")},
        "applicationSets": [by_hand],
    }
    infra = state(key="CANARY-key", sensitive=["key"])
    project = make_project({"fleet.yaml": fleet, "infra.tfstate": infra}, hub)
    stack = project.stack()

    def script(text):
        kubeconfigs = dict.fromkeys(["HUB_KUBECONFIG", "HUB_READ_KUBECONFIG"], str(hub.kubeconfig))
        env = {"STACK": "dev", "GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md")} | kubeconfigs
        return project.run("bash", "-eo", "pipefail", "-c", text, env=env)

    before = stack.cli("status", "-o", "json")
    assert (before.code, {row["state"] for row in before.json()}) == (4, {"missing"})

    deployed = script(gitlab_script("appset-bridge-deploy-dev")).ok()
    assert deployed.stdout.endswith(
        "Applications: 4 ready.\n\n"
        "ADDON    canary  prod\n"
        "by-hand  -       3.0.0\n"
        "dns      -       1.0.0\n"
        "web      1.0.0   1.0.0\n"
    )
    assert world.workload("web", "prod")["version"] == "1.0.0"

    # Someone pauses one Application, and repairs its workload by hand.
    note = {"metadata": {"annotations": {"incident": "INC-42", "other": "undone"}}}
    hub.patch("Application", "dns-prod", PAUSE | note)
    world.destination.patch("ConfigMap", "dns", {"data": {"version": "by hand"}}, "prod")
    hub.wait_for(
        lambda: (
            hub.get("Application", "dns-prod")["metadata"]["annotations"] == {"incident": "INC-42"}
        )
    )
    plan = stack.cli("plan", "--live", "--detailed-exitcode").ok()
    assert plan.stdout.startswith("No changes.")

    # A deploy that fails on the canary, and quotes a secret as it does. It leaves the pause alone.
    failing = {"fail": "the key ${{ sources.infra.outputs.key }} is refused"}
    overrides = [{"select": "ring=canary", "values": failing}]
    fleet["addons"] = {
        "web": world.addon("2.0.0", overrides=overrides, inlineSensitive=True),
        "dns": world.addon("2.0.0", select="ring=prod"),
    }
    project.write({"fleet.yaml": fleet})
    script(github_step("github-up.yml", "Deploy")["run"]).ok()
    done = stack.cli("status", "-l", "appset-bridge/addon=web", "--wait", "-o", "json")
    canary, prod = done.json()
    assert (done.code, prod["state"], prod["running"]) == (4, "ready", "2.0.0")
    assert canary | {"reason": ""} == {
        "application": "web-canary",
        "addon": "web",
        "cluster": "canary",
        "wanted": "2.0.0",
        "running": "1.0.0",
        "state": "failed",
        "reason": "",
    }
    assert "(sensitive)" in canary["reason"]
    assert "CANARY-key" in str(hub.get("Application", "web-canary")["status"]["conditions"])

    hub.wait_for(lambda: "OutOfSync" in stack.cli("status").stdout)
    drift = script(gitlab_job("appset-bridge-drift")["script"][0].replace("5m", "0s"))
    assert drift.code == 4
    assert "No changes. Applications: 4 unchanged.\nFailing: web-canary: " in drift.stdout
    assert "web      1.0.0 -> 2.0.0 FAILED  2.0.0\n" in drift.stdout
    assert "dns-prod\n    OutOfSync: ConfigMap prod/dns; automatic sync is off\n" in drift.stdout
    assert world.workload("dns", "prod")["version"] == "by hand"
    summary = script(github_step("github-drift.yml", "Status")["run"].replace("5m", "0s"))
    assert summary.code == 4
    assert "| `web` | `1.0.0 -> 2.0.0 FAILED` | `2.0.0` |" in (tmp_path / "summary.md").read_text()
    assert "CANARY-key" not in done.output + drift.output + summary.output

    hub.patch(
        "Application", "dns-prod", {"spec": {"syncPolicy": {"automated": {"selfHeal": True}}}}
    )
    assert "3 ready" in stack.cli("status", "--wait", "-l", "ring=prod").ok().stdout
    assert world.workload("dns", "prod")["version"] == "2.0.0"
