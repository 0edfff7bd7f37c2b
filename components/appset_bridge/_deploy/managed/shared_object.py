"""An object that several stacks need and none owns."""

import json
import time

from appset_bridge._core.marks import Manifest
from appset_bridge._deploy.failure import DeployFailure, failing_with
from appset_bridge._deploy.managed.kind import Kind, Properties, client_for
from appset_bridge._kube.client import KubeError

_READY_SECONDS = 60


class SharedObjectKind(Kind):
    """Creates an object if it is absent, and never changes or deletes it.

    ``manifest`` is JSON text, since Pulumi would drop nulls and turn integers into floats.
    """

    fields = ()  # all that matters is whether the object exists

    def has_drifted(self, claim: str, new: Properties) -> bool:
        with failing_with(f"cannot read {_title(new)}"):
            return not _is_ready(_live(new))

    def write(self, claim: str, old: Properties | None, new: Properties) -> None:
        deadline = time.monotonic() + _READY_SECONDS
        with failing_with(f"cannot create {_title(new)}"):
            while not _is_ready(live := _live(new)):
                if time.monotonic() > deadline:
                    raise DeployFailure(
                        f"{_title(new)} was not ready after {_READY_SECONDS} s;"
                        " kubectl describe shows why"
                    )
                if live is None:
                    _create(new)
                time.sleep(0.1)

    def delete(self, claim: str, old: Properties) -> None:
        """Leave the object in place, because another stack may need it."""


def _create(new: Properties) -> None:
    try:
        client_for(new).create(json.loads(new["manifest"]), new["plural"])
    except KubeError as error:
        if error.status != 409:  # another stack was quicker
            raise


def _live(new: Properties) -> Manifest | None:
    manifest = json.loads(new["manifest"])
    namespace, name = manifest["metadata"].get("namespace"), manifest["metadata"]["name"]
    return client_for(new).get(manifest["apiVersion"], new["plural"], namespace, name)


def _is_ready(live: Manifest | None) -> bool:
    if live is None or "deletionTimestamp" in live["metadata"]:
        return False
    return live["kind"] != "CustomResourceDefinition" or any(
        (condition["type"], condition["status"]) == ("Established", "True")
        for condition in live.get("status", {}).get("conditions") or ()
    )


def _title(new: Properties) -> str:
    manifest = json.loads(new["manifest"])
    return f"{manifest['kind']} {manifest['metadata']['name']}"
