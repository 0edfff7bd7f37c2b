"""Deploys syncing_project and stores the result. `tools/stored_stack.py` runs this file."""

import json
import lzma
import os
import re
import zlib
from pathlib import Path

import yaml

from appset_bridge._appsets.info_objects import INFO_API_VERSION, INFO_PLURAL
from appset_bridge._sandbox.manifests import ARGO, RBAC
from support.hub import cluster_secret
from support.rollouts import versions
from support.stored_stacks import (
    local_values,
    project_files,
    substituted,
    wait_until_synced,
    with_ledger_part,
)
from tools.python import CLONE_VARIABLE, ROOT
from tools.stored_stack import CODE_VARIABLE, FILE_VARIABLE

# Argo CD makes the Applications and their workloads again, so those are not stored.
DESTINATION_KINDS = [("v1", "namespaces"), ("v1", "secrets")]
HUB_KINDS = [
    ("apiextensions.k8s.io/v1", "customresourcedefinitions"),
    *(("v1", plural) for plural in ("namespaces", "configmaps", "secrets")),
    *((f"{RBAC}/v1", plural) for plural in ("roles", "rolebindings")),
    (INFO_API_VERSION, INFO_PLURAL),
    *((ARGO, plural) for plural in ("appprojects", "applicationsets")),
]
# Goes ahead of the program. The digests cover addresses, so a test must compute them again.
NOTE_HASHED_TEXTS = """
import pathlib
from appset_bridge._core import names

def short_hash(text, *length, original=names.short_hash):
    digest = original(text, *length)
    pathlib.Path("hashed", digest).write_text(text)
    return digest

names.short_hash = short_hash
"""


def first_run(text):
    """Every add-on is healthy at its first version, and nothing is held."""
    fleet = yaml.safe_load(text.replace("2.0.0", "1.0.0").replace(".rotated", ".password"))
    del fleet["freeze"], fleet["addons"]["web"]["rollout"]["until"]
    for name in ("dns", "cache"):
        del fleet["addons"][name]["values"], fleet["addons"][name]["rollout"]["timeout"]
    return json.dumps(fleet)


def second_run(text):
    """The freeze and ``until`` each hold a change, and the run succeeds."""
    fleet, first = yaml.safe_load(text), json.loads(first_run(text))
    fleet["addons"] |= {name: first["addons"][name] for name in ("dns", "mesh", "cache")}
    return json.dumps(fleet)


def uids(cluster, kinds):
    served = [kind for kind in kinds if INFO_PLURAL not in kind]
    return {it["metadata"]["uid"] for kind in served for it in cluster.client.list(*kind, None)}


def added(cluster, kinds, installed):
    for version, plural in kinds:
        for each in cluster.client.list(version, plural, None):
            if each["metadata"]["uid"] not in installed:
                for key in ("uid", "resourceVersion", "creationTimestamp", "generation"):
                    each["metadata"].pop(key, None)
                if plural != INFO_PLURAL:  # whose status is its content
                    each.pop("status", None)
                yield plural, with_ledger_part(each, zlib.decompress)


def test_store(world, make_project, tmp_path_factory):
    hub, destination, code = world.hub, world.destination, os.environ[CODE_VARIABLE]
    installed = uids(hub, HUB_KINDS) | uids(destination, DESTINATION_KINDS)
    theirs = world.cluster("theirs")
    config = json.dumps(theirs["config"])
    secret = cluster_secret(
        "theirs", theirs["server"], {"owner": "them"}, secret_name="theirs", config=config
    )
    hub.apply(secret, manager="them")

    files = project_files(world)
    files["__main__.py"] = NOTE_HASHED_TEXTS + files["__main__.py"]
    stack = make_project(files, hub, env={CLONE_VARIABLE: code, "GITHUB_ACTOR": "ci"}).stack()
    (hashed := stack.project.directory / "hashed").mkdir()
    assert code in stack.project.run("python", "-c", "import appset_bridge as a; print(a)").stdout
    for earlier in (first_run, second_run):
        stack.project.write({"fleet.yaml": earlier(files["fleet.yaml"])})
        stack.up()
        wait_until_synced(hub)
    stack.project.write(files)
    halted = stack.up(check=False)
    assert "dns: stopped at wave canary" in halted.output, halted.output
    hub.wait_for(lambda: versions(world, "dns", "abc") + versions(world, "cache", "a") == "2112")

    export = stack.export("--show-secrets")
    for resource in export["deployment"]["resources"]:
        resource.pop("sourcePosition", None)  # a path on this machine
    stored = {
        "export": export,
        "hub": list(added(hub, HUB_KINDS, installed)),
        "destination": list(added(destination, DESTINATION_KINDS, installed)),
    }
    digests = re.findall(r'"appset-bridge/digest": "(\w+)"', json.dumps(stored))
    stored["hashed"] = {digest: (hashed / digest).read_text() for digest in sorted(set(digests))}
    words = {value: word for word, value in local_values(world).items()}
    text = substituted(json.dumps(stored, indent=1), words)
    paths = (ROOT, code, tmp_path_factory.getbasetemp(), hub.kubeconfig.parent)
    assert not re.search(r"127\.0\.0\.1:\d", text), "the stack holds a port"
    for local in ("BEGIN CERTIFICATE", hub.token, *map(str, paths)):
        is_absent = substituted(text, {local: ""}) == text
        assert is_absent, f"the stack holds {local}, which no test would substitute"
    Path(os.environ[FILE_VARIABLE]).write_bytes(lzma.compress(text.encode()))
