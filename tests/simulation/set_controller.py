"""A stand-in for the ApplicationSet controller and the garbage collector, for add-ons' sets."""

import json
from functools import lru_cache

from simulation.api_server import merged

REFRESH = "argocd.argoproj.io/application-set-refresh"
FINALIZER = "resources-finalizer.argocd.argoproj.io"


def entries_in(application_set):
    """By the name of each Application: its entry, as the set's Go template reads it."""
    if application_set is None or "deletionTimestamp" in application_set["metadata"]:
        return {}
    spec = application_set["spec"]
    return _entries(spec["generators"][0]["list"]["elementsYaml"], spec["templatePatch"])


@lru_cache(4096)
def _entries(rows, template):
    table = template.partition("\n")[0].removeprefix('{{- $shared := splitList "\\n" ')
    shared = json.loads(table.removesuffix(" }}")).split("\n")
    found = {}
    for row in json.loads(rows):
        text = "".join(part if isinstance(part, str) else shared[part] for part in row["entry"])
        found[row["name"]] = json.loads(text) | {"text": text.partition(',"values":')[2][:-1]}
    return found


def owner_uid(application):
    return next((each["uid"] for each in application["metadata"].get("ownerReferences", ())), None)


def reconcile_sets(hub):
    for each in hub.list("applicationsets"):
        _reconcile(hub, each)
    sets = {each["metadata"]["uid"]: each for each in hub.list("applicationsets")}
    for each in hub.list("applications"):
        if owner_uid(each) not in (None, *sets):
            hub.delete(key_of(each))


def key_of(manifest):
    metadata = manifest["metadata"]
    return f"{manifest['kind'].lower()}s", metadata["namespace"], metadata["name"]


def _reconcile(hub, own):
    uid, entries = own["metadata"]["uid"], entries_in(own)
    has_error = False
    for name, entry in entries.items():
        key = ("applications", "argocd", name)
        live = hub.objects.get(key, {"metadata": {}})
        if owner_uid(live) not in (None, uid):
            has_error = True  # "already owned by another controller"
        elif "deletionTimestamp" not in live["metadata"]:
            wanted = _application(own, name, entry)
            hub.replace(key, live | wanted | {"metadata": live["metadata"] | wanted["metadata"]})
    if has_error:
        return
    for each in hub.list("applications"):
        if owner_uid(each) == uid and each["metadata"]["name"] not in entries:
            hub.delete(key_of(each))
    if "deletionTimestamp" in own["metadata"]:
        if not any(owner_uid(each) == uid for each in hub.list("applications")):
            hub.replace(key_of(own), merged(own, {"metadata": {"finalizers": None}}))
    elif REFRESH in own["metadata"].get("annotations", ()):
        hub.replace(key_of(own), merged(own, {"metadata": {"annotations": {REFRESH: None}}}))


def _application(own, name, entry):
    template = own["spec"]["template"]
    release = entry.get("release", template["spec"]["destination"]["namespace"])
    source = {
        "repoURL": entry["chart"]["repo"],
        "chart": entry["chart"]["name"],
        "targetRevision": entry["version"],
        "helm": {"releaseName": release, "values": entry["text"]},
    }
    owner = {"apiVersion": own["apiVersion"], "kind": "ApplicationSet", "controller": True}
    metadata = {
        "name": name,
        "namespace": "argocd",
        "labels": template["metadata"]["labels"] | entry["labels"],
        "finalizers": [FINALIZER],
        "ownerReferences": [owner | {key: own["metadata"][key] for key in ("name", "uid")}],
    }
    if "annotations" in entry:
        metadata["annotations"] = entry["annotations"]
    spec = {
        "project": template["spec"]["project"],
        "source": source,
        "destination": {"server": entry["server"], "namespace": entry["namespace"]},
        "syncPolicy": entry["syncPolicy"],
    }
    head = {"apiVersion": own["apiVersion"], "kind": "Application"}
    return head | {"metadata": metadata, "spec": spec | entry.get("spec", {})}
