"""Secrets with no mark reach the hub, and neither an output nor the clear text of the state."""

import json

from support.bridge_hub import leaks
from support.fleets import CHART, addon, appset, cluster


def fleet(secret):
    login = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "login"}}
    written = appset("raw", {"clusters": {"selector": {"matchLabels": {"env": "a"}}}})
    written["spec"]["template"]["spec"]["source"]["repoURL"] = f"https://{secret}@charts.test"
    return {
        "manifestsChart": CHART,
        "clusters": [cluster("eu", env="a")],
        "addons": {
            "a": addon(
                helm={"valueFiles": [f"https://me:{secret}@files.test/v.yaml"]},
                manifests=[login | {"stringData": {"password": secret}}],
            )
        },
        "applicationSets": [written],
    }


def test_literal_secrets_are_deployed_and_never_shown(hub, make_project):
    project = make_project({"fleet.yaml": fleet("CANARY-old")}, hub)
    stack = project.stack()
    shown = stack.up().output + json.dumps(stack.export())
    assert all("CANARY-old" in json.dumps(app["spec"]) for app in hub.applications(2).values())
    shown += stack.cli("plan", "--live", "--detailed-exitcode").ok().output

    project.write({"fleet.yaml": fleet("CANARY-new")})
    plan = stack.cli("plan", "--live").ok().output
    assert "stringData.password: (sensitive, changed)" in plan
    shown += plan + stack.preview().output + stack.cli("apps", "--live", "-o", "json").ok().output
    assert leaks(shown) == []
