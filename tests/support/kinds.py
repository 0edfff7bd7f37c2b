"""Add-ons of every kind for tests, and seeded random fleets that mix them."""

import json
from random import Random

from appset_bridge._applications.application import sources_of
from appset_bridge._fleet.kinds.manifests_source import objects_in, split_sources
from support.fleets import CHART, cluster

MANIFESTS_CHART = {"repo": "https://git.test/infra", "path": "charts/manifests", "version": "main"}
IN_GIT = {"repo": "https://git.test/apps", "path": "base", "version": "v1"}
AWKWARD_TEXTS = [
    *("{{ $labels.instance }}", "012345678901", "1.10", "true", "", "<no value>", "a\n---\nb\n"),
    *("😀 é \u2028 \t \x01", ',"values":', '`"\\', "$HOME ${x}"),
]


def manifest(kind="ConfigMap", name="settings", api="v1", metadata=None, **fields):
    return {
        "apiVersion": api,
        "kind": kind,
        "metadata": {"name": name, **(metadata or {})},
    } | fields


def fleet(clusters=("eu",), **keys):
    """With ``addons``, ``defaults`` and so on as keywords."""
    listed = [cluster(name, region=name) for name in clusters]
    return {"manifestsChart": MANIFESTS_CHART, "clusters": listed, **keys}


def objects_of(application):
    return objects_in(split_sources(sources_of(application))[1])


def by_name(applications):
    return {each["metadata"]["name"]: each for each in applications}


class RandomFleet:
    """``data`` is a fleet file. ``expected`` is worked out beside it, without the product's code.

    It gives each Application's cluster, namespace, revision, size and objects, by name.
    """

    def __init__(self, seed):
        self._random = rng = Random(seed)
        self._tenants = {f"c{n}": rng.sample(["red", "blue", "x9"], n % 4) for n in range(4)}
        self.expected = {}
        addons = {f"a{n}": self._addon(f"a{n}") for n in range(rng.randint(3, 6))}
        self.data = fleet(self._tenants, addons=addons)
        for each in self.data["clusters"]:
            each["info"] = {"tenants": {t: {"size": len(t)} for t in self._tenants[each["name"]]}}

    def _addon(self, name):
        rng = self._random
        kind = rng.choice(["chart", "kustomize", "directory", None])
        has_instances, special = rng.random() < 0.5, rng.choice(list(self._tenants))
        has_objects, text = kind is None or rng.random() < 0.6, rng.choice(AWKWARD_TEXTS)
        size = "${{ each.value.size }}" if has_instances else "${{ cluster.name | length }}"
        options = {
            "chart": CHART | {"version": "v1"},
            "kustomize": IN_GIT | {"commonAnnotations": {"a": text}, "forceCommonLabels": False},
            "directory": IN_GIT | {"recurse": rng.random() < 0.5},
        }
        addon = {kind: options[kind]} if kind else {}
        override = {"clusters": [special], "annotations": {"note": text or "none"}}
        override |= {"version": "v2"} if kind else {}
        if kind == "chart":
            addon |= {"values": {"size": size, "text": text}, "helm": {"skipCrds": True}}
        if has_objects:
            addon["manifests"] = [manifest("Thing", "one", "a.test/v1", spec=[size, text])]
            override["manifests"] = [manifest(name="extra")]
        if kind and rng.random() < 0.3:
            helm = {"values": rng.choice(['{"a":1}', "a: 1"])}
            addon["sources"] = [{"repoURL": "https://git.test/more", "path": "more", "helm": helm}]
        if has_instances:
            addon |= {"forEach": "${{ cluster.info.tenants }}", "namespace": "${{ each.key }}"}
        choices = {
            "destinationByName": True,
            "destinationNamespace": False,
            "syncOptions": ["ServerSideApply=true"],
            "revisionHistoryLimit": 0,
            "info": [{"name": "where", "value": "${{ cluster.name }}"}],
        }
        addon |= {key: value for key, value in choices.items() if rng.random() < 0.25}
        for where, tenants in self._tenants.items():
            for tenant in tenants if has_instances else [None]:
                number = len(tenant or where)
                objects = {"Thing.a.test/one": [number, text]} if has_objects else {}
                objects |= {"ConfigMap/extra": None} if has_objects and where == special else {}
                self.expected["-".join(filter(None, (name, tenant, where)))] = {
                    "cluster": where if "destinationByName" in addon else f"https://{where}.test",
                    "namespace": None if "destinationNamespace" in addon else tenant or name,
                    "revision": "main" if not kind else "v2" if where == special else "v1",
                    "size": number if kind == "chart" else None,
                    "objects": objects,
                }
        return addon | {"overrides": [override]}


def summary(application):
    """An Application in the terms of ``RandomFleet.expected``."""
    destination, source = application["spec"]["destination"], sources_of(application)[0]
    return {
        "cluster": destination.get("name") or destination["server"],
        "namespace": destination.get("namespace"),
        "revision": source["targetRevision"],
        "size": json.loads(source["helm"]["values"])["size"] if "chart" in source else None,
        "objects": {key: each.get("spec") for key, each in objects_of(application).items()},
    }
