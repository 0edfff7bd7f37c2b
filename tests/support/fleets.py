"""Small fleets for tests, and ways to hold the hub against a prediction."""

import json
from pathlib import Path

import yaml

from appset_bridge._engine.application import normalized
from support.certificates import pem_in_base64
from tools.demo import copy_project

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


def writes(hub, *plurals, ledger=False):
    """What the deployer has written since the last look, as ``verb plural/name``.

    Each is listed once: the provider sends an empty patch ahead of every update.
    """
    found = {
        f"{event['verb']} {target['resource']}/{target.get('name')}"
        for event in hub.requests()
        if event["verb"] in ("create", "update", "patch", "delete")
        and "dryRun" not in event["requestURI"]
        and "argocd-applicationset-controller" not in event["user"]["username"]
        and (target := event.get("objectRef", {})).get("resource") in plurals
        and (ledger or "-ledger" not in target.get("name", ""))
    }
    return sorted(found)


def own_project(directory):
    """A copy of the repository's own infra files."""
    copy_project(directory)
    return directory


def places(data, path=()):
    """The path of every node below the root."""
    if isinstance(data, dict | list):
        for step, item in data.items() if isinstance(data, dict) else enumerate(data):
            yield (*path, step)
            yield from places(item, (*path, step))


def replaced(data, path, value):
    if not path:
        return value
    copy = data.copy()
    copy[path[0]] = replaced(data[path[0]], path[1:], value)
    return copy


FULL_FLEET_FILES = {
    "s.tfstate": state(token="CANARY", names=["a"], sensitive=["token"]),
    "Pulumi.yaml": {"name": "demo", "runtime": "python"},
    "Pulumi.dev.yaml": {"config": {"demo:secrets": {"locked": {"secure": "v1:eA==:eA=="}}}},
    "v.yaml": {"a": 1},
    "v.j2": "b: {{ cluster.name }}",
    "more.yaml": {"allowDelete": ["x"]},
}
_PLUGIN = {"command": "x", "apiVersion": "client.authentication.k8s.io/v1"}
_KUBECONFIG = {
    "current-context": "c",
    "contexts": [{"name": "c", "context": {"cluster": "k", "user": "u"}}],
    "clusters": [{"name": "k", "cluster": {"server": "https://k.test"}}],
    "users": [{"name": "u", "user": {"exec": _PLUGIN | {"env": [{"name": "A", "value": "b"}]}}}],
}
FULL_FLEET = {
    "name": "full",
    "namespace": "argocd",
    "shards": 2,
    "argocd": {"version": "3.4"},
    "include": ["more.yaml"],
    "adopt": ["Secret/x"],
    "sources": {"infra": {"terraform": "s.tfstate", "sensitive": ["token"]}},
    "clusters": [
        {
            "forEach": "${{ sources.infra.outputs.names }}",
            "name": "${{ each.value }}",
            "server": "https://a.test",
            "config": {
                "bearerToken": "t",
                "tlsClientConfig": {"caData": pem_in_base64(), "insecure": False},
            },
            "labels": {"env": "prod"},
            "annotations": {"a": "b"},
            "info": {"i": [1]},
            "namespaces": ["n"],
            "shard": 1,
            "access": {"context": "c"},
        },
        {"name": "k", "kubeconfig": _KUBECONFIG, "context": "c", "secretName": "k"},
    ],
    "defaults": {"labels": {"l": "m"}, "exclude": ["z"]},
    "addons": {
        "dns": addon(
            select={"matchLabels": {"env": "prod"}},
            namespace="dns",
            valuesFiles=["v.yaml", {"path": "v.j2", "optional": True}],
            valuesRepo={"url": "u", "revision": "r"},
            values={"x": {"y": 1}},
            secrets={"s": {"k": "v"}, "t": {"type": "Opaque", "data": {"k": "eA=="}}},
            restartOnRotation=["a.b"],
            inlineSensitive=True,
            syncPolicy={"syncOptions": ["A=b"]},
            annotations={"a": "b"},
            applicationName="${{ cluster.name }}-dns",
            overrides=[{"clusters": ["a"], "select": "env", "version": "2", "values": {"x": None}}],
        )
    },
    "applicationSets": [appset("raw", selecting(env="prod"))],
    "projects": {"p": {"sourceRepos": ["*"], "destinations": [{"server": "*"}]}},
    "repositories": {"r": {"url": "oci://r.test/c", "password": "p", "template": False}},
}
FULL_FLEETS = {
    "one chart": FULL_FLEET,
    "every kind": yaml.safe_load(Path(__file__).with_name("every_kind.yaml").read_text()),
}
