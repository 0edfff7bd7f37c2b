"""examples/estate through a cluster's life, with Terragrunt, OpenTofu, S3 and a syncing Argo CD."""

import json

import pytest
import yaml

from appset_bridge._sandbox import manifests
from support.hub import decoded
from support.paths import ROOT
from tools.s3_server import CREDENTIALS, s3_server

ACCOUNTS = ("prod", "staging")


class Estate:
    """The example, with the test's chart and clusters. Each deploy also changes every workload."""

    def __init__(self, project, world):
        self.project, self.world, self.stack = project, world, project.stack("main")
        self.fleet = yaml.safe_load((project.directory / "fleet.yaml").read_text())
        self.addon = self.fleet["addons"]["external-dns"]
        self.addon |= world.addon()
        self.addon["values"]["data"] = {"role": "${{ cluster.info.dnsRole }}"}
        self.deploys = 0
        self.grant(*ACCOUNTS)

    def grant(self, *accounts):
        """Only these accounts' profiles have the right key."""
        keys = dict.fromkeys(ACCOUNTS, "wrong")
        keys |= dict.fromkeys(accounts, CREDENTIALS["AWS_SECRET_ACCESS_KEY"])
        profiles = (
            f"[{name}]\naws_access_key_id=test\naws_secret_access_key={key}\n"
            for name, key in keys.items()
        )
        self.project.write({"../credentials": "".join(profiles)})

    def unit(self, key, port=None, token=None):
        folder, destination = f"terraform/live/{key}/eks", self.world.destination
        text = (self.project.directory / "terraform/live/prod/eu/eks/terragrunt.hcl").read_text()
        inputs = {
            "endpoint": self.world.port(port or key).server,
            "certificate_authority_data": destination.ca_data,
            "token": token or destination.token,
        }
        self.project.write(
            {f"{folder}/terragrunt.hcl": text, f"{folder}/a.auto.tfvars.json": inputs}
        )

    def terragrunt(self, key, *arguments):
        options = ("--non-interactive", "--working-dir", f"terraform/live/{key}/eks")
        return self.project.run("terragrunt", "run", *options, "--", *arguments).ok().stdout

    def apply(self, key, *flags):
        self.terragrunt(key, "apply", "-auto-approve", *flags)

    def plan(self, key, *flags):
        """Our plan for Terraform's plan of one unit."""
        self.terragrunt(key, "plan", "-out=plan", *flags)
        shown = self.terragrunt(key, "show", "-json", "plan")
        self.project.write({"plan.json": shown, "fleet.yaml": self.fleet})
        return self.stack.cli("plan", "--live", "--tf-plan", f"eks/{key}=plan.json")

    def deploy(self, *clusters, check=True):
        """Run `pulumi up`, and see its change arrive on these clusters."""
        self.deploys += 1
        self.addon["values"]["message"] = message = f"deploy {self.deploys}"
        self.addon["secrets"] = {"login": {"password": f"CANARY-{self.deploys}"}}
        self.project.write({"fleet.yaml": self.fleet})
        done = self.stack.up(check=check)
        assert "CANARY" not in done.output
        for name in clusters:
            assert self.password(name) == f"CANARY-{self.deploys}", done.output
            self.world.hub.wait_for(lambda n=name: self.workload(n).get("message") == message, 240)
        return done

    def workload(self, cluster):
        return self.world.workload("external-dns", cluster)

    def password(self, cluster):
        return decoded(self.world.destination.get("Secret", "login", cluster))["password"]

    def secret(self, cluster):
        return self.world.hub.get("Secret", f"cluster-{cluster}")


@pytest.fixture
def estate(world, make_project):
    with s3_server() as server:
        for account in ACCOUNTS:
            server.client.create_bucket(Bucket=f"acme-{account}-tfstate")
        project = make_project(ROOT / "examples/estate", world.hub)
        project.env |= {
            "AWS_ENDPOINT_URL_S3": server.url,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_SHARED_CREDENTIALS_FILE": str(project.directory.parent / "credentials"),
        }
        yield Estate(project, world)


def new_token(destination):
    account = {"kind": "ServiceAccount", "name": "rotated", "namespace": "default"}
    role = {"apiGroup": manifests.RBAC, "kind": "ClusterRole", "name": "cluster-admin"}
    binding = {"apiVersion": f"{manifests.RBAC}/v1", "kind": "ClusterRoleBinding"}
    binding |= {"metadata": {"name": "rotated"}, "roleRef": role, "subjects": [account]}
    destination.apply(
        {"kind": "ServiceAccount", "metadata": {"name": "rotated", "namespace": "default"}}
    )
    destination.client.apply(binding, "clusterrolebindings", manager="test", force=True)
    return destination.client.request_token("default", "rotated", seconds=3600)


def test_the_life_of_a_cluster(estate, world):
    hub, others = world.hub, ("prod-eu", "staging-eu")
    for key in ("prod/eu", "staging/eu", "prod/us"):
        estate.unit(key)
    estate.apply("prod/eu")
    estate.apply("staging/eu")

    # Onboard it. While it is half applied, it holds nobody up.
    estate.apply("prod/us", "-target=terraform_data.dns_role")
    assert "prod/us: without cluster_endpoint" in estate.deploy(*others).output
    assert estate.secret("prod-us") is None
    estate.apply("prod/us")
    estate.deploy(*others, "prod-us")
    assert estate.workload("prod-us")["role"].endswith("role/prod-us-external-dns")

    # An account that cannot be read stays as it is, the other goes on, and the run fails.
    estate.grant("staging")
    before = [estate.secret("prod-us"), hub.get("Application", "external-dns-prod-us")["spec"]]
    held = estate.deploy("staging-eu", check=False)
    assert held.code != 0 and "error[state-forbidden]" in held.output, held.output
    assert [
        estate.secret("prod-us"),
        hub.get("Application", "external-dns-prod-us")["spec"],
    ] == before
    assert estate.password("prod-us") == "CANARY-2"
    estate.grant(*ACCOUNTS)

    # Replace it.
    estate.unit("prod/us", port="the new prod/us")
    refused = estate.plan("prod/us")
    assert refused.code == 3 and "external-dns-prod-us" in refused.output, refused.output
    estate.fleet["allowReplace"] = ["prod-us"]
    estate.apply("prod/us")
    world.port("prod/us").stop()
    world.destination.delete("ConfigMap", "external-dns", "prod-us")
    estate.deploy(*others, "prod-us")
    assert decoded(estate.secret("prod-us"))["server"] == world.port("the new prod/us").server
    del estate.fleet["allowReplace"]

    # Rotate its credentials, and rename an output in Terraform and in the fleet.
    estate.unit("prod/us", port="the new prod/us", token=(token := new_token(world.destination)))
    module = estate.project.directory / "terraform/modules/eks/main.tf"
    module.write_text(module.read_text().replace('"dns_role_arn"', '"external_dns_role_arn"'))
    estate.fleet["clusters"][0]["info"]["dnsRole"] = (
        "${{ each.value.outputs.external_dns_role_arn }}"
    )
    for key in ("prod/eu", "staging/eu", "prod/us"):
        estate.apply(key)
    assert token not in estate.deploy(*others, "prod-us").output
    assert json.loads(decoded(estate.secret("prod-us"))["config"])["bearerToken"] == token

    # Retire it, and only then destroy it.
    assert estate.plan("prod/us", "-destroy").code == 3
    estate.stack.config("vars.retired[0]", "prod/us")
    estate.fleet["allowDelete"] = ["*-prod-us"]
    hub.synced("external-dns-prod-us")
    estate.deploy(*others)
    assert (estate.secret("prod-us"), estate.workload("prod-us")) == (None, {})
    del estate.fleet["allowDelete"]
    estate.terragrunt("prod/us", "destroy", "-auto-approve")
    assert "prod/us: destroyed, or never applied" in estate.deploy(*others).output
    estate.stack.cli("status").ok()
