"""The guard on Terraform's plan, with plans that OpenTofu wrote and charts that Helm renders."""

import json
import re

from support.project import run
from support.rendering import addon, chart, fleet
from support.terraform_plans import change, plan_of, state_of

ARN = "arn:aws:iam::123456789012:role/zone-writer"
TERRAFORM = """
variable "generation" { default = 1 }
variable "kubernetes" { default = "1.24" }
variable "has_role" { default = "yes" }
resource "terraform_data" "cluster" {
  triggers_replace = var.generation
  input            = { version = var.kubernetes, token = sensitive("CANARY-0123456789") }
}
resource "terraform_data" "role" {
  for_each = toset(var.has_role == "yes" ? ["dns"] : [])
  input    = { arn = "THE_ARN" }
}
output "server" { value = "https://${terraform_data.cluster.id}.k8s.test" }
output "kubernetes" { value = var.kubernetes }
""".replace("THE_ARN", ARN)
ACCOUNT = """
apiVersion: v1
kind: ServiceAccount
metadata:
  name: writer
  annotations: {eks.amazonaws.com/role-arn: "{{ .Values.role }}"}
"""


def files(cluster=None, namespace="dns", **more):
    addons = {"dns": addon("dns", namespace=namespace, values={"role": ARN})}
    sources = {"eks": {"terraform": "eks/terraform.tfstate"}}
    charts = chart("dns", ACCOUNT, {"role": ""}, kubeVersion="<1.26.0-0")
    return charts | fleet(
        addons, clusters={"eu": cluster or {"kubeVersion": "1.25"}}, sources=sources, **more
    )


def codes(done):
    assert "CANARY" not in done.output
    return done.code, sorted(set(re.findall(r"(?:error|warning)\[([\w-]+)", done.output)))


def test_plans_of_opentofu(infra):
    def tofu(*arguments):
        return run("tofu", *arguments, cwd=infra.directory / "eks").ok().stdout

    def planned(*arguments):
        tofu("plan", "-out=next", *arguments)
        infra.write({"next.json": tofu("show", "-json", "next")})

    def guarded(*arguments, **allowances):
        outputs = {"server": "server", "kubeVersion": "kubernetes"}
        cluster = {key: f"${{{{ sources.eks.outputs.{name} }}}}" for key, name in outputs.items()}
        infra.write(files(cluster, **allowances))
        return codes(infra.run("plan", "--tf-plan", "eks=next.json", *arguments))

    infra.write({"eks/main.tf": TERRAFORM})
    tofu("apply", "-auto-approve")

    planned("-var=generation=2")
    assert guarded() == (3, ["cluster-replaced"])
    assert guarded(allowReplace=["eu"]) == (0, [])

    planned("-var=has_role=no")
    assert guarded() == (3, ["destroyed-in-use"])
    assert guarded(allowDelete=['Terraform/terraform_data.role["dns"]']) == (0, [])

    planned("-destroy")
    assert guarded(allowReplace=["eu"]) == (
        3,
        ["cluster-destroyed", "destroyed-source", "unused-allow-replace"],
    )
    assert guarded(allowDelete=["dns-eu"]) == (0, ["destroyed-source"])

    planned("-var=kubernetes=1.25")
    assert guarded("--manifests") == (0, [])
    planned("-var=kubernetes=1.26")
    assert guarded("--manifests") == (1, ["will-not-sync"])


def role(subject):
    statement = {
        "Effect": "Allow",
        "Principal": {"Federated": "arn:provider"},
        "Action": "sts:AssumeRoleWithWebIdentity",
        "Condition": {"StringLike": {"oidc.test:sub": f"system:serviceaccount:{subject}"}},
    }
    return {"arn": ARN, "assume_role_policy": json.dumps({"Statement": statement})}


def test_an_identity_that_does_not_trust_its_account(infra):
    state = state_of({"aws_iam_role.dns": role("dns:writer")})
    before = files() | {"eks/terraform.tfstate": state}
    moved = files(namespace="other", allowDelete=["dns-eu"])
    done = infra.plan(before, moved, "--manifests")
    assert codes(done) == (0, ["untrusted-account"])
    assert "other/writer of dns-eu names aws_iam_role.dns, which trusts only dns/w" in done.stdout

    for subject, expected in (("dns:other", ["untrusted-account"]), ("dns:*", [])):
        changes = {"aws_iam_role.dns": change(role("dns:writer"), role(subject))}
        infra.write(before | {"next.json": plan_of(state, changes)})
        assert codes(infra.run("plan", "--tf-plan=eks=next.json", "--manifests")) == (0, expected)
