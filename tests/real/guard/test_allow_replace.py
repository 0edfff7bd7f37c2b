"""A cluster is replaced: Terraform's plan against the hub, and then `pulumi up`."""

from support.fleets import cluster
from support.plans import commit, git
from support.project import write_files
from support.rendering import URL, addon, chart
from support.terraform_plans import change, plan_of, state_of

OLD, NEW = "https://old.test", "https://new.test"
THEIRS = {
    "apiVersion": "argoproj.io/v1alpha1",
    "kind": "Application",
    "metadata": {"name": "theirs"},
    "spec": {
        "project": "default",
        "source": {"repoURL": URL, "path": "dns"},
        "destination": {"name": "eu"},
    },
}


def state(server):
    return state_of({"aws_eks_cluster.eu": {"endpoint": server}}, server=server, version="1.25")


def test_applications_follow_their_cluster(hub, make_project, tmp_path):
    eu = cluster("eu") | {
        "server": "${{ sources.eks.outputs.server }}",
        "kubeVersion": "${{ sources.eks.outputs.version }}",
    }
    sources = {"eks": {"terraform": "eks.tfstate"}}
    fleet = {"sources": sources, "clusters": [eu], "addons": {"dns": addon("dns")}}
    replacing = {"aws_eks_cluster.eu": change({"endpoint": OLD}, {}, "delete", "create")}
    files = {
        "fleet.yaml": fleet,
        "eks.tfstate": state(OLD),
        "replace.json": plan_of(state(OLD), replacing, server=...),
        "upgrade.json": plan_of(state(OLD), {}, version="1.26"),
    }
    charts = tmp_path / "charts"
    write_files(charts, chart("dns", "", kubeVersion="<1.26.0-0"))
    commit(charts)
    git(charts, "remote", "add", "origin", URL)
    project = make_project(files, hub)
    stack = project.stack()
    stack.up()
    uid = hub.wait_for(lambda: hub.get("Application", "dns-eu"))["metadata"]["uid"]
    hub.apply(THEIRS)

    done = stack.cli("plan", "--live", "--tf-plan=eks=replace.json")
    assert done.code == 3 and "2 Applications: dns-eu, theirs" in done.stdout, done.output
    rendering = ("--manifests", f"--repo={URL}={charts}")
    done = stack.cli("plan", "--live", "--tf-plan=eks=upgrade.json", *rendering)
    assert done.code == 1 and "dns-eu would not sync" in done.output, done.output

    project.write({"fleet.yaml": fleet | {"allowReplace": ["eu"]}, "eks.tfstate": state(NEW)})
    assert "warning[" not in stack.up().output
    hub.wait_for(lambda: hub.get("Application", "dns-eu")["spec"]["destination"]["server"] == NEW)
    assert hub.get("Application", "dns-eu")["metadata"]["uid"] == uid
