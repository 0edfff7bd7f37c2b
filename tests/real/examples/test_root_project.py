"""The repository's own project, deployed to a real hub."""

import json

from support.fleets import own_project, settled, values_of, writes
from support.hub import decoded
from support.paths import ROOT


def test_state_reaches_applications_and_survives_a_rotation(each_hub, make_project, tmp_path):
    hub = each_hub
    project = make_project(own_project(tmp_path), hub)
    stack = project.stack("dev")
    first = stack.up()
    patches = [each for each in hub.requests() if each["verb"] == "patch"]
    kinds = [
        each["objectRef"]["resource"] for each in patches if "dryRun" not in each["requestURI"]
    ]
    assert "secrets" not in kinds[kinds.index("applicationsets") :]

    apps = settled(stack, hub)
    assert sorted(apps) == [
        "external-dns-dev-eu",
        "external-dns-dev-us",
        "podinfo-dev-edge",
        "podinfo-dev-eu",
        "podinfo-dev-us",
    ]
    assert values_of(apps["external-dns-dev-eu"]) == {
        "baseDomain": "example.com",
        "policy": "upsert-only",
        "domainFilters": ["dev-eu.example.com"],
        "accountId": "012345678901",
        "privateZone": True,
        "region": "eu-west-1",
    }
    assert values_of(apps["podinfo-dev-us"]) == {
        "replicaCount": 1,
        "ui": {"message": "Hello from dev 🚀"},
        "rootCa": (ROOT / "terraform/root-ca.crt").read_text(),
    }
    metadata = hub.get("Secret", "cluster-dev-edge")["metadata"]
    assert metadata["labels"] == {
        "appset-bridge/fleet": "dev",
        "argocd.argoproj.io/cluster-name": "dev-edge",
        "argocd.argoproj.io/secret-type": "cluster",
        "env": "dev",
        "tier": "edge",
    }
    assert (metadata["annotations"]["region"], metadata["annotations"]["nodes"]) == (
        "ap-south-1",
        "1",
    )
    assert metadata["annotations"]["appset-bridge/owner"] == (
        "urn:pulumi:dev::appset-bridge::appset-bridge:index:Fleet::fleet"
    )

    uids = hub.uids()
    path = project.directory / "terraform/dev.tfstate"
    path.write_text(path.read_text().replace("token-dev-eu-1", "token-dev-eu-2"))
    hub.requests()
    second = stack.up()
    assert writes(hub, "secrets", "applicationsets") == ["patch secrets/cluster-dev-eu"]
    config = json.loads(decoded(hub.get("Secret", "cluster-dev-eu"))["config"])
    assert config["bearerToken"] == "made-up-token-dev-eu-2"
    assert hub.uids() == uids
    assert "made-up-token" not in first.output + second.output + json.dumps(stack.export())
    assert "warning" not in second.output
