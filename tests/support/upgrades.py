"""What the tests of upgrades share. They use only the Pulumi CLI and the API server."""

import os
import re
import subprocess

from support.hub import wait_for
from tools.demo_shell import kill_tree

HUB_KINDS = ("Secret", "ConfigMap", "ApplicationSet", "Application", "AppProject")
# The kinds of write that an upgrade can be killed at, as patterns of PLURAL/NAME.
KILL_POINTS = ("configmaps/", "applicationsets/", "applications/big-", "secrets/cluster-")


def deployer_writes(hub):
    """What anyone but Argo CD has written since the last look, as ``plural/name``."""
    return [
        f"{target['resource']}/{target.get('name')}"
        for event in hub.requests()
        if event["verb"] in ("create", "update", "patch", "delete")
        and "dryRun" not in event["requestURI"]
        and not event.get("userAgent", "").startswith("argocd")
        and not (target := event["objectRef"])["resource"].endswith("reviews")
    ]


def killed_runs(stack, hub):
    """Run ``pulumi up`` until a run ends by itself, and yield the kill point of each other one.

    Each run is killed once it has made a kind of write that no earlier run was killed at. So the
    order in which a release writes does not matter.
    """
    left = list(KILL_POINTS)
    while left and (point := _up_until(stack, hub, left)):
        left.remove(point)
        stack.pulumi("cancel", "--yes")  # releases the lock
        yield point


def _up_until(stack, hub, points):
    command = ["pulumi", "up", "--yes", "--skip-preview", "--parallel", "1", "--stack", stack.name]
    reached = []

    def is_over():
        reached.extend(it for key in deployer_writes(hub) for it in points if key.startswith(it))
        return reached or process.poll() is not None

    hub.requests()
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
            wait_for(is_over, timeout=400, pause=0.01)
        finally:
            if is_running := process.poll() is None:
                kill_tree(process.pid)
    return reached[0] if is_running else None


def settle(stack, hub, runs):
    """After at most that many plain runs, a further one changes nothing in Pulumi or on the hub."""
    for _ in range(runs + 1):
        hub.requests()
        output = stack.up().output
        changes = re.findall(r"\d+ (?:created|updated|deleted|replaced)", output)
        if not (changes := changes + deployer_writes(hub)):
            hub.wait_for_no_errors()
            return
    raise AssertionError(f"the last run still changed {changes}\n{output}")


def snapshot(hub, *destinations):
    """All that an upgrade must leave as it is, by object."""
    found = {f"uid of {key}": uid for key, uid in hub.uids(*HUB_KINDS).items()}
    for name, application in hub.applications().items():
        metadata = application["metadata"]
        found[f"spec of {name}"] = application["spec"]
        found[f"deletion of {name}"] = metadata.get("finalizers"), metadata.get("deletionTimestamp")
        owners = [each["name"] for each in metadata.get("ownerReferences", ())]
        if not name.startswith("big-"):  # which may move to a further set
            found[f"owner of {name}"] = owners
    for cluster in (hub, *destinations):
        for plural in ("secrets", "configmaps"):
            for each in cluster.client.list("v1", plural, None, metadata_only=True):
                metadata = each["metadata"]
                if not metadata["namespace"].startswith(("argocd", "kube-")):
                    key = f"{plural} {metadata['namespace']}/{metadata['name']}"
                    found[key] = metadata["uid"], metadata["resourceVersion"]
    return found


def assert_untouched(before, hub, *destinations, except_for=None):
    """The hub may have gained Secrets and ConfigMaps, and sets for the oversized add-on."""
    hub.wait_for(hub.is_idle)
    now = snapshot(hub, *destinations)
    new = ("uid of Secret/", "uid of ConfigMap/", "uid of ApplicationSet/dev-big")
    keys = before.keys() | {key for key in now if not key.startswith(new)}
    changed = [
        f"{key}: {before.get(key)!s:.400} -> {now.get(key)!s:.400}"
        for key in sorted(keys)
        if now.get(key) != before.get(key) and not (except_for and re.match(except_for, key))
    ]
    assert not changed, "\n".join(changed)
    assert hub.cascaded == []


def assert_destroyed(hub, *destinations, may_stay=()):
    """Only Argo CD's own objects, other people's and the shared ones are left."""
    hub.applications(0)
    kept = ("Secret/argocd-", "ConfigMap/argocd-", "Secret/theirs", "AppProject/default")
    shared = "ConfigMap/appset-bridge-cluster-info"
    hub.wait_for(lambda: not hub.list("ApplicationSet"))
    left = [key for key in hub.uids(*HUB_KINDS) if not key.startswith((*kept, shared))]
    left += [key for key in snapshot(hub, *destinations) if key.startswith("secrets ")]
    assert set(left) <= set(may_stay), left
    assert hub.get("Secret", "theirs")
