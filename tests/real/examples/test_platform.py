"""examples/platform, through a rollout, a rotation and a retirement."""

from support.fleets import settled, writes
from support.paths import ROOT


def test_a_rollout_a_rotation_and_a_retirement(hub, make_project):
    project = make_project(ROOT / "examples/platform", hub)
    listed = [
        project.cli("clusters", "-s", name, "-o", "json").ok()
        for name in ("dev", "staging", "prod")
    ]
    assert [len(each.json()) for each in listed] == [2, 3, 7]
    stack = project.stack("prod")
    stack.up()
    assert len(settled(stack, hub)) == 50
    uids = hub.uids()

    def apply(*variables):
        common = (
            "-auto-approve",
            "-state=prod.tfstate",
            "-var=env=prod",
            "-var=token_generation=2",
        )
        project.run("tofu", "-chdir=terraform", "apply", *common, *variables).ok()

    stack.config("vars.certManager", "v1.19.1")
    assert stack.cli("plan", "--live").ok().stdout.count('"v1.18.2" -> "v1.19.1"') == 1
    apply()
    hub.requests()
    stack.up()
    assert len(writes(hub, "secrets", "applicationsets")) == 7
    assert (
        settled(stack, hub)["cert-manager-prod-ap"]["spec"]["source"]["targetRevision"] == "v1.19.1"
    )
    assert hub.uids() == uids

    apply('-var=retired=["prod-edge-3"]')
    refused = stack.cli("plan", "--live")
    assert refused.code == 3
    [line] = {each.strip() for each in refused.output.splitlines() if "allowDelete: [" in each}
    fleet = project.directory / "fleet.yaml"
    fleet.write_text(f"{fleet.read_text()}{line}\n")
    stack.up()
    assert len(settled(stack, hub)) == 44
    assert hub.uids().items() <= uids.items()
