"""Small charts and fleets for `plan --manifests`, in the project's own repository."""

from support.fleets import appset, cluster, selecting

URL = "https://git.test/infra.git"


def chart(name, template, values=None, **metadata):
    return {
        f"{name}/Chart.yaml": {"apiVersion": "v2", "name": name, "version": "1.0.0", **metadata},
        f"{name}/values.yaml": values or {},
        f"{name}/templates/all.yaml": template,
    }


def addon(path, **fields):
    return {"chart": {"repo": URL, "path": path, "version": "main"}, **fields}


def hand_written(name, source, **spec):
    """A set that gives Application NAME-CLUSTER on every cluster of the fleet."""
    made = appset(name, selecting())
    made["spec"]["generators"] = [{"clusters": {"selector": {"matchLabels": {"all": "yes"}}}}]
    source = {"repoURL": URL, "targetRevision": "main", **source}
    made["spec"]["template"]["spec"] |= {"source": source, **spec}
    return made


def fleet(addons=None, sets=(), clusters=None, **fields):
    """``clusters`` maps each name to the cluster's further keys."""
    entries = (clusters or {"eu": {}}).items()
    made = [cluster(name) | {"labels": {"all": "yes"}} | keys for name, keys in entries]
    data = {"clusters": made, "addons": addons or {}, "applicationSets": list(sets), **fields}
    return {"fleet.yaml": data}


def config_map(name, **data):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data}


def crd(group, kind):
    plural = f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object"}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        },
    }
