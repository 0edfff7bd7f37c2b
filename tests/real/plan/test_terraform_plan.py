"""`plan --tf-plan` with a plan that OpenTofu wrote."""

from support.fleets import addon
from support.plans import changes_of
from support.project import run

TERRAFORM = """
variable "generation" {
  type    = number
  default = 1
}
resource "terraform_data" "vpc" { triggers_replace = var.generation }
output "vpc" { value = terraform_data.vpc.id }
output "token" {
  value     = "CANARY-${terraform_data.vpc.id}"
  sensitive = true
}
output "clusters" {
  value = { eu = { nodes = var.generation }, us = { nodes = 1 } }
}
output "late" { value = terraform_data.vpc.id != "" ? "yes" : "no" }
"""
OUTPUTS = "sources.net.outputs"
FLEET = {
    "sources": {"net": {"terraform": "net/terraform.tfstate"}},
    "clusters": [
        {
            "forEach": f"${{{{ {OUTPUTS}.clusters }}}}",
            "name": "${{ each.key }}",
            "server": "https://${{ each.key }}.test",
            "config": {"bearerToken": f"${{{{ {OUTPUTS}.token }}}}"},
            "info": {"nodes": "${{ each.value.nodes }}"},
        }
    ],
    "addons": {
        "cni": addon(
            values={"vpc": f"${{{{ {OUTPUTS}.vpc }}}}", "nodes": "${{ cluster.info.nodes }}"}
        )
    },
}


def test_a_terraform_change_is_shown_before_it_is_applied(workspace):
    def tofu(*arguments):
        return run("tofu", *arguments, cwd=workspace.directory / "net").ok().stdout

    workspace.write({"net/main.tf": TERRAFORM, "fleet.yaml": FLEET})
    tofu("apply", "-auto-approve")
    vpc = tofu("output", "-raw", "vpc")
    for name, generation in (("same", 1), ("next", 2)):
        tofu("plan", f"-var=generation={generation}", f"-out={name}")
        workspace.write({f"{name}.json": tofu("show", "-json", name)})

    same = workspace.run("plan", "--tf-plan", "net=same.json", "--detailed-exitcode").ok()
    assert same.stdout == "No changes. Applications: 2 unchanged.\n"

    done = workspace.run("plan", "--tf-plan", "net=next.json", "--detailed-exitcode")
    assert (done.code, done.stderr) == (2, "")
    assert changes_of(done.stdout) == [
        '~ 2 Applications (cni-eu, cni-us): output vpc changed in source "net"',
        f'    spec.source.helm.values.vpc: "{vpc}" -> (known after apply)',
        '~ Application cni-eu: output clusters.eu.nodes changed in source "net"',
        "    spec.source.helm.values.nodes: 1 -> 2",
        '~ 2 Secrets (cluster-eu, cluster-us): output token changed in source "net"',
        "    stringData.config.bearerToken: (sensitive, known after apply)",
        '~ Secret cluster-eu: output clusters.eu.nodes changed in source "net"',
        "    metadata.annotations.nodes: 1 -> 2",
    ]

    # What decides whether an Application exists is unknown: no deletion, and no "no changes".
    clusters = [
        {"name": "eu", "server": "https://eu.test", "labels": {"on": f"${{{{ {OUTPUTS}.late }}}}"}}
    ]
    workspace.write(FLEET | {"clusters": clusters, "addons": {"cni": addon(select="on=yes")}})
    done = workspace.run("plan", "--tf-plan", "net=next.json", "--detailed-exitcode")
    assert done.code == 2
    assert 'Incomplete: add-on "cni" on eu is not predicted' in done.stdout
    assert "delete" not in done.stdout.lower()
