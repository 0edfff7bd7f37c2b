"""Patch an Application only as it was last seen, so that a newer sync is never disturbed."""

from __future__ import annotations

from enum import Enum, auto

from appset_bridge._core.marks import Manifest
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._deploy.objects import NOTES_MANAGER, HubObjects
from appset_bridge._kube.client import KubeError

END_OF_OPERATION: Manifest = {"status": {"operationState": {"phase": "Terminating"}}}
NO_LAST_OPERATION: Manifest = {"status": {"operationState": None}}
MOST_IN_A_STEP = 100


class Patched(Enum):
    DONE = auto()
    TOO_LATE = auto()  # it has changed or gone, and the watch brings the news
    FORBIDDEN = auto()


def starting(operation: Manifest) -> Manifest:
    """The last operation must go, or Argo CD merges its source and flags into this one's state."""
    return {"operation": operation, **NO_LAST_OPERATION}


def patch_as_seen(hub: HubObjects, name: str, resource_version: str, changes: Manifest) -> Patched:
    changes = {"metadata": {"resourceVersion": resource_version}, **changes}
    try:
        hub.client.patch(
            *hub.address(ObjectKey.of("Application", name)), changes, manager=NOTES_MANAGER
        )
    except KubeError as error:
        if error.status not in (403, 404, 409):
            raise
        return Patched.FORBIDDEN if error.status == 403 else Patched.TOO_LATE
    return Patched.DONE
