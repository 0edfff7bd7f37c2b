"""ExternalSecrets that Argo CD syncs to a cluster, whichever CRD that cluster has."""

import json

from appset_bridge._cli.main import main
from appset_bridge._core.marks import revealed
from appset_bridge._project.project import Project
from support.hub import wait_for
from support.kinds import manifest
from support.plans import commit
from support.project import write_files

API = "external-secrets.io/v1"
SYNC_OPTIONS = {
    "client": [],
    "server": ["ServerSideApply=true"],
    "respect": ["ServerSideApply=true", "RespectIgnoreDifferences=true"],
}


def addon_with(options, reference, can_merge):
    """One ExternalSecret in the short form, and one under `manifests` with no default spelt."""
    rewrite = [{"merge": {}} if can_merge else {"regexp": {"source": "a", "target": "b"}}]
    items = {"name": "t", "items": [{"key": "k"}]}
    short = {
        "store": "ClusterSecretStore/aws",
        "data": {"dsn": reference},
        "dataFrom": ["app", {"find": {"path": "a"}, "rewrite": rewrite}],
        "target": {"template": {"templateFrom": [{"configMap": items}]}},
    }
    spec = {"data": [{"secretKey": "dsn", "remoteRef": reference}]}
    return {
        "syncOptions": options,
        "externalSecrets": {"short": short},
        "manifests": [manifest("ExternalSecret", "long", API, spec=spec)],
    }


def check_synced(world, directory, definition):
    """Each way of syncing is Synced, and delivers changes in and beside the overlooked fields."""
    hub, fields = world.hub, json.dumps(definition)
    world.destination.apply(definition)
    assert main(["chart", str(directory / "git/manifests")]) == 0
    commit(directory / "git")
    chart = {"repo": (directory / "git").as_uri(), "path": "manifests", "version": "main"}

    def deploy(reference):
        addons = {
            name: addon_with(options, reference, '"conflictPolicy"' in fields)
            for name, options in SYNC_OPTIONS.items()
        }
        fleet = {"manifestsChart": chart, "clusters": [world.cluster("eso")], "addons": addons}
        write_files(directory, {"fleet.yaml": fleet})
        objects = Project.open(directory, None).bundle().objects
        hub.apply(*(revealed(each.manifest) for each in objects.values()))
        wanted = {"nullBytePolicy": "Ignore"} | reference
        wait_for(
            lambda: all(is_synced(name, wanted) for name in SYNC_OPTIONS),
            90,
            lambda: json.dumps({name: brief(name) for name in SYNC_OPTIONS}),
        )

    def status(name):
        return (hub.get("Application", f"{name}-eso") or {}).get("status", {})

    def brief(name):
        found = status(name)
        message = found.get("operationState", {}).get("message")
        return [found.get("conditions"), found.get("resources"), message]

    def is_synced(name, wanted):
        for secret in ("short", "long"):
            live = world.destination.client.get(API, "externalsecrets", name, secret)
            found = live["spec"]["data"][0]["remoteRef"] if live else {}
            if not wanted.items() <= ({"nullBytePolicy": "Ignore"} | found).items():
                return False
        phase = status(name).get("operationState", {}).get("phase")
        return (phase, status(name).get("sync", {}).get("status")) == ("Succeeded", "Synced")

    # The objects of an earlier check stay on the cluster, so each check has keys of its own.
    first, second = (f"{directory.name}/{word}" for word in ("first", "second"))
    deploy({"key": first})
    deploy({"key": second})
    if '"nullBytePolicy"' in fields:
        deploy({"key": second, "nullBytePolicy": "Fail"})
        deploy({"key": second})
