"""Small Kubernetes objects for the tests of the rules on objects."""

from copy import deepcopy

from support.rendering import crd

OPTIONS = "argocd.argoproj.io/sync-options"
APIS = {
    "apps/v1": "DaemonSet Deployment ReplicaSet StatefulSet",
    "batch/v1": "Job",
    "cert-manager.io/v1": "Certificate",
    "discovery.k8s.io/v1": "EndpointSlice",
    "external-secrets.io/v1": "ExternalSecret",
    "networking.k8s.io/v1": "IngressClass",
    "node.k8s.io/v1": "RuntimeClass",
    "rbac.authorization.k8s.io/v1": "ClusterRole ClusterRoleBinding RoleBinding",
    "resource.k8s.io/v1": "ResourceClaim ResourceClaimTemplate",
    "scheduling.k8s.io/v1": "PriorityClass",
    "storage.k8s.io/v1": "CSIDriver StorageClass VolumeAttributesClass",
    "shop.example/v1": "Widget",
}
CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}


def made(kind, name="x", annotations=None, **fields):
    api = next((api for api, kinds in APIS.items() if kind in kinds.split()), "v1")
    metadata = {"name": name} | ({"annotations": annotations} if annotations else {})
    return {"apiVersion": api, "kind": kind, "metadata": metadata, **fields}


def pod(**container):
    return {"containers": [{"name": "main", "image": "registry.example/app:1", **container}]}


def workload(kind, name="x", annotations=None, **spec):
    template = {"metadata": {"labels": {"app": "a", "tier": "b"}}, "spec": pod()}
    selector = {"matchLabels": {"app": "a"}}
    return made(kind, name, annotations, spec={"selector": selector, "template": template} | spec)


def job(name="x", annotations=None, **container):
    template = {"spec": pod(**container) | {"restartPolicy": "Never"}}
    return made("Job", name, annotations, spec={"template": template})


def stateful(name="x", annotations=None, **spec):
    claims = [{"metadata": {"name": "data"}, "spec": CLAIM}]
    return workload("StatefulSet", name, annotations, volumeClaimTemplates=claims, **spec)


def widgets(spec_schema, version="v1"):
    """The CRD of the kind Widget."""
    schema = {"type": "object", "properties": {"spec": {"type": "object"} | spec_schema}}
    changes = {"spec.versions.0.schema.openAPIV3Schema": schema, "spec.versions.0.name": version}
    return edited(crd("shop.example", "Widget"), changes)


def edited(manifest, changes):
    """A copy with a value at each dotted path. None removes the field."""
    copy = deepcopy(manifest)
    for path, value in changes.items():
        *steps, last = (int(step) if step.isdigit() else step for step in path.split("."))
        holder = copy
        for step in steps:
            holder = holder[step] if isinstance(holder, list) else holder.setdefault(step, {})
        if value is None:
            del holder[last]
        else:
            holder[last] = deepcopy(value)
    return copy
