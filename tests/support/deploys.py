"""What the tests of unlucky deploys share: kills, refusals and the names of resources."""

import os
import subprocess
from contextlib import contextmanager

from appset_bridge._kube.client import KubeError
from support.fleets import writes
from support.hub import wait_for
from tools.demo_shell import kill_tree

_ADMISSION = "admissionregistration.k8s.io/v1"


def kill_up_when(stack, is_time):
    """Kill the engine and all its plugins as soon as ``is_time()``."""
    command = ["pulumi", "up", "--yes", "--skip-preview", "--parallel", "1", "--stack", stack.name]
    with subprocess.Popen(
        command,
        cwd=stack.project.directory,
        env=os.environ | stack.project.env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as process:
        try:
            wait_for(is_time, pause=0.01)  # with longer pauses, the run could end between two looks
        finally:
            kill_tree(process.pid)
    stack.pulumi("cancel", "--yes")  # releases the lock


def kill_up_after(stack, hub, count, plural="secrets"):
    """Kill it once it has written that many objects of a kind."""
    seen = set()
    hub.requests()
    kill_up_when(stack, lambda: seen.update(writes(hub, plural)) or len(seen) >= count)


def urns(stack):
    """The URNs of the stack's custom resources, by their names."""
    resources = stack.export()["deployment"]["resources"]
    return {each["urn"].rpartition("::")[2]: each["urn"] for each in resources if each["custom"]}


def flags(flag, values):
    return [word for value in values for word in (flag, value)]


def reachable(name, destination, **fields):
    """A fleet's entry for a cluster that really answers."""
    config = {"bearerToken": destination.token, "tlsClientConfig": {"caData": destination.ca_data}}
    return {"name": name, "server": destination.server, "config": config, **fields}


@contextmanager
def refusing_secret(hub, name):
    """An admission policy denies every write to the Secret of this name."""
    rule = {
        "apiGroups": [""],
        "apiVersions": ["v1"],
        "operations": ["CREATE", "UPDATE"],
        "resources": ["secrets"],
    }
    policy = {
        "matchConstraints": {"resourceRules": [rule]},
        "validations": [{"expression": f"object.metadata.name != '{name}'"}],
    }
    binding = {"policyName": "refuse", "validationActions": ["Deny"]}
    objects = {
        "validatingadmissionpolicies": ("ValidatingAdmissionPolicy", policy),
        "validatingadmissionpolicybindings": ("ValidatingAdmissionPolicyBinding", binding),
    }
    probe = {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": name, "namespace": "argocd"},
    }

    def is_refused():
        try:
            hub.client.create(probe, "secrets", dry_run=True)
        except KubeError as error:
            return error.status == 422
        return False

    try:
        for plural, (kind, spec) in objects.items():
            named = {"apiVersion": _ADMISSION, "kind": kind, "metadata": {"name": "refuse"}}
            hub.client.create(named | {"spec": spec}, plural)
        wait_for(is_refused)
        yield
    finally:
        for plural in objects:
            hub.client.delete(_ADMISSION, plural, None, "refuse")
        wait_for(lambda: not is_refused())
