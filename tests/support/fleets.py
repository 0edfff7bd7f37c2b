"""Small fleets for tests, and ways to hold the hub against a prediction."""

import json
import shutil

from appset_bridge._engine.application import normalized
from support.paths import ROOT

CHART = {"repo": "https://charts.example.com", "name": "chart", "version": "1.0.0"}


def cluster(name, **labels):
    config = {"bearerToken": f"CANARY-{name}"}
    return {"name": name, "server": f"https://{name}.test", "config": config, "labels": labels}


def addon(**fields):
    return {"chart": CHART, **fields}


def appset(name, *generators, app=None, destination=None, **spec):
    template = {
        "metadata": {"name": app or f"{name}-{{{{ .name }}}}"},
        "spec": {
            "project": "default",
            "source": {"repoURL": CHART["repo"], "chart": name, "targetRevision": "1.0.0"},
            "destination": destination or {"server": "{{ .server }}", "namespace": name},
        },
    }
    return {
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "ApplicationSet",
        "metadata": {"name": name},
        "spec": {"goTemplate": True, "generators": list(generators), "template": template, **spec},
    }


def selecting(**labels):
    return {"clusters": {"selector": {"matchLabels": labels}}}


def state(serial=1, lineage="lineage-1", sensitive=(), **outputs):
    """A raw Terraform state with these outputs."""
    entries = {
        name: {"value": value, "type": "dynamic", "sensitive": name in sensitive}
        for name, value in outputs.items()
    }
    return {"version": 4, "serial": serial, "lineage": lineage, "outputs": entries, "resources": []}


def values_of(application):
    spec = application["spec"]
    return json.loads((spec.get("source") or spec["sources"][0])["helm"]["values"])


def settled(stack, hub):
    """Wait until the hub's Applications are exactly the predicted ones, and give them."""
    predicted = {
        app["metadata"]["name"]: app for app in stack.cli("apps", "-o", "json").ok().json()
    }
    live = {}

    def agrees():
        live.clear()
        live.update({name: normalized(app) for name, app in hub.applications().items()})
        return live == predicted

    try:
        hub.wait_for(agrees)
    except AssertionError:
        assert live == predicted, hub.errors()
    return live


def writes(hub, *plurals):
    """What the deployer has written since the last look, as ``verb plural/name``.

    Each is listed once: the provider sends an empty patch ahead of every update.
    """
    found = {
        f"{event['verb']} {target['resource']}/{target.get('name')}"
        for event in hub.requests()
        if event["verb"] in ("create", "update", "patch", "delete")
        and "dryRun" not in event["requestURI"]
        and not event["user"]["username"].startswith("system:")
        and (target := event.get("objectRef", {})).get("resource") in plurals
    }
    return sorted(found)


def own_project(directory):
    """A copy of the repository's own infra files."""
    for name in ("stacks", "addons", "values", "terraform"):
        shutil.copytree(ROOT / name, directory / name)
    for name in ("Pulumi.yaml", "__main__.py", "fleet.yaml"):
        shutil.copy(ROOT / name, directory)
    return directory
