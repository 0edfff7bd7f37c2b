"""Applications with the status that Argo CD gives them, for tests that run no controller."""

from copy import deepcopy

NOON = "2026-01-01T12:00:00Z"


def application(name, version, **source):
    chart = {"repoURL": "https://charts.test", "chart": "dns", "targetRevision": version}
    spec = {
        "project": "default",
        "source": chart | source,
        "destination": {"server": "https://eu.test", "namespace": "dns"},
        "syncPolicy": {"automated": {"selfHeal": True}},
    }
    return {"kind": "Application", "metadata": {"name": name}, "spec": spec}


def deployed(manifest, **changes):
    """As after one good sync. ``changes`` are merged into its status."""
    spec = manifest["spec"]
    sources = {key: spec[key] for key in ("source", "sources") if key in spec}
    revision = {"revision": spec.get("source", {}).get("targetRevision", "")}
    compared = sources | {"destination": spec["destination"]}
    result = sources | revision
    status = {
        "sync": {"status": "Synced", "comparedTo": compared, **revision},
        "health": {"status": "Healthy"},
        "operationState": {"phase": "Succeeded", "finishedAt": NOON, "syncResult": result},
        "history": [result],
        "reconciledAt": NOON,
    }
    return deepcopy(manifest | {"status": _merged(status, changes)})


def _merged(old, new):
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return old | {key: _merged(old.get(key), value) for key, value in new.items()}
