"""What a deploy renders, and what a dry run on a real cluster answers."""

import os
import shutil
from pathlib import Path

from appset_bridge._kube.client import KubeError
from appset_bridge._kube.dry_run import DryRunClient
from support.objects import CLAIM, edited, made, widgets
from support.rendering import config_map

ADMISSION = "admissionregistration.k8s.io/v1"
UNCHECKED = {"argocd.argoproj.io/ignore-healthcheck": "true"}
VOLUME = made("PersistentVolumeClaim", "data", UNCHECKED, spec=CLAIM)
PRUNE = {"automated": {"prune": True}, "syncOptions": ["CreateNamespace=true"]}
FORBIDDEN = config_map("settings", debug="on")


def without_helm(directory):
    """An environment whose PATH has every program but Helm."""
    for folder in map(Path, os.get_exec_path()):
        for program in folder.iterdir() if (folder / "helm").exists() else ():
            if program.name != "helm" and not (directory / program.name).is_symlink():
                (directory / program.name).symlink_to(program)
    folders = (str(directory) if shutil.which("helm", path=p) else p for p in os.get_exec_path())
    return {"PATH": os.pathsep.join(folders)}


def forbid_debugging(cluster):
    """Install a policy, and wait until the server enforces it. Only FORBIDDEN breaks it."""
    rule = {
        "apiGroups": [""],
        "apiVersions": ["v1"],
        "operations": ["*"],
        "resources": ["configmaps"],
    }
    check = {"expression": "!has(object.data) || !('debug' in object.data)", "message": "no debug"}
    policy = {"matchConstraints": {"resourceRules": [rule | {"operations": ["CREATE", "UPDATE"]}]}}
    specs = {
        "ValidatingAdmissionPolicy": policy | {"validations": [check]},
        "ValidatingAdmissionPolicyBinding": {"policyName": "x", "validationActions": ["Deny"]},
    }
    trial = DryRunClient(cluster.connection)
    for kind, spec in specs.items():
        plural = trial.served_kinds(ADMISSION)[kind].plural
        cluster.client.apply(made(kind, spec=spec) | {"apiVersion": ADMISSION}, plural, manager="a")

    def is_enforced():
        try:
            trial.create(edited(FORBIDDEN, {"metadata.namespace": "default"}), "configmaps")
        except KubeError as error:
            return "no debug" in str(error)
        return False

    cluster.wait_for(is_enforced)


def test_a_deploy_stops_for_lost_data_and_for_what_the_cluster_refuses(
    world, make_project, tmp_path
):
    cluster = world.destination
    eu = world.cluster("kept")

    def fleet(*objects, data=None, more=None, **keys):
        db = world.addon(values={"objects": list(objects), "data": data or {}}, syncPolicy=PRUNE)
        return {"fleet.yaml": {"clusters": [eu], "addons": {"db": db} | (more or {})} | keys}

    project = make_project(fleet(VOLUME), world.hub)
    stack = project.stack()
    stack.up()
    forbid_debugging(cluster)
    world.hub.synced("db-kept")

    project.write(fleet(allowUnrendered=["db"]))
    stopped = stack.up(check=False)
    assert stopped.code != 0
    assert "db-kept would prune PersistentVolumeClaim data" in stopped.output

    project.write(fleet(VOLUME, data={"a": "1"}))
    bare = without_helm(tmp_path)
    stopped = stack.preview(check=False, env=bare)
    assert stopped.code != 0
    assert "db-kept may prune PersistentVolumeClaim data, and it cannot be" in stopped.output
    project.write(fleet(VOLUME, data={"a": "1"}, allowUnrendered=["db"]))
    stack.preview(env=bare)

    project.write(fleet(VOLUME, FORBIDDEN, preflight=True))
    stopped = stack.up(check=False)
    assert stopped.code != 0
    assert "the cluster refuses ConfigMap settings" in stopped.output

    # An update that the policy refuses, beside a new namespace and a new CRD that are sound.
    resource = edited(made("Widget"), {"metadata.namespace": "kept"})
    new = {"new": world.addon(values={"objects": [widgets({}), resource]}, namespace="unborn")}
    project.write(fleet(VOLUME, config_map("sound"), data={"debug": "on"}, more=new))
    result = stack.cli("plan", "--dry-run")
    assert (result.code, result.stdout.count("error[")) == (3, 1), result.output
    assert "the cluster refuses ConfigMap db:" in result.stdout and "no debug" in result.stdout
    assert "Incomplete:" not in result.stdout and "warning[" not in result.stdout
    assert cluster.get("ConfigMap", "sound", "kept") is None
    assert cluster.get("Namespace", "unborn") is None
    assert cluster.get("CustomResourceDefinition", "widgets.shop.example") is None
    assert (
        cluster.get("PersistentVolumeClaim", "data", "kept")["metadata"].get("deletionTimestamp")
        is None
    )

    world.port("kept").stop()
    result = stack.cli("plan", "--dry-run").ok()
    assert "Incomplete: db-kept, new-kept had no dry run on cluster kept" in result.stdout
