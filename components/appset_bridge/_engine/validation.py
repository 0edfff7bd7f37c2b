"""Why the controller or the API server would turn a generated Application down."""

from __future__ import annotations

from functools import lru_cache

from appset_bridge._core.marks import Manifest
from appset_bridge._core.names import (
    IN_CLUSTER_SERVER,
    annotation_key_fault,
    label_key_fault,
    label_value_fault,
    object_name_fault,
)
from appset_bridge._engine.run import Rejected, SetEvaluation
from appset_bridge._engine.versions import Behaviour
from appset_bridge._engine.world import World

_MAX_ANNOTATION_BYTES = 256 * 1024
_TEMPLATE = ("spec", "template")
_BLOCKS_DELETIONS = "repair the template; until then Argo CD also deletes nothing for this set"


def application_fault(application: Manifest, world: World, run: SetEvaluation) -> Rejected | None:
    """Why an Application would be rejected, or None. The cause is worded to follow its name."""
    spec = application["spec"]
    project = spec["project"]
    cause: str | None
    if not project or (world.projects is not None and project not in world.projects):
        cause = (
            f'is in the project "{project}", which does not exist' if project else "has no project"
        )
        return Rejected(cause, "name an AppProject that exists", (*_TEMPLATE, "spec", "project"))
    if cause := _destination_fault(spec["destination"], world, run):
        fix = "give either the server or the name of one cluster that has a Secret"
        return Rejected(cause, fix, (*_TEMPLATE, "spec", "destination"))
    if fault := _metadata_fault(application["metadata"]):
        return Rejected(fault[1], _BLOCKS_DELETIONS, (*_TEMPLATE, "metadata", fault[0]))
    return None


def _destination_fault(destination: Manifest, world: World, run: SetEvaluation) -> str | None:
    name, server = destination.get("name"), destination.get("server")
    if bool(name) == bool(server):
        return f"has {'both a server and' if name else 'neither a server nor'} a destination name"
    if server and server.endswith("/") and run.is_before(Behaviour.V3_3):
        return f'goes to "{server}", and before Argo CD 3.3 a server must not end in a slash'
    if not world.check_destinations:
        return None
    if name:
        count = len(world.servers_by_name.get(name, ()))
        return (
            None if count == 1 else f'goes to "{name}", and {count or "no"} clusters have that name'
        )
    if (server or "").rstrip("/") in world.servers:
        return None
    reason = "argocd-cm disables" if server == IN_CLUSTER_SERVER else "no cluster has"
    return f'goes to the server "{server}", which {reason}'


def _metadata_fault(metadata: Manifest) -> tuple[str, str] | None:
    if fault := object_name_fault(metadata.get("name", "")):
        return "name", f"has a name that {fault}"
    for label in metadata.get("labels", {}).items():
        if fault := _label_fault(label):
            return "labels", fault
    if annotations := metadata.get("annotations"):
        for key in annotations:
            if fault := _key_fault(key, "annotation"):
                return "annotations", fault
        size = len("".join([*annotations, *annotations.values()]).encode(errors="replace"))
        if size > _MAX_ANNOTATION_BYTES:
            limit = f"the limit is {_MAX_ANNOTATION_BYTES:,}"
            return "annotations", f"has {size:,} bytes of annotations, and {limit}"
    for name in metadata.get("finalizers", ()):
        if fault := _key_fault(name, "finalizer"):
            return "finalizers", fault
    return None


@lru_cache(maxsize=1 << 16)
def _label_fault(label: tuple[str, str]) -> str | None:
    key, value = label
    fault = label_value_fault(value)
    return f'has a label "{key}" whose value {fault}' if fault else _key_fault(key, "label")


@lru_cache(maxsize=1024)
def _key_fault(key: str, what: str) -> str | None:
    fault = annotation_key_fault(key) if what == "annotation" else label_key_fault(key)
    return fault and f'has the {what} "{key}", which {fault}'
