"""Remove the finalizers of deleted Applications, in place of the application controller."""

import threading

from appset_bridge._core.marks import Manifest
from appset_bridge._kube.client import Client, KubeError
from appset_bridge._sandbox.manifests import ARGO

_SUFFIX = "-finalizer.argocd.argoproj.io"  # resources, pre-delete and post-delete


class Finalizers(threading.Thread):
    """Leaves finalizers as Argo CD wrote them until their Application is being deleted."""

    def __init__(self, client: Client) -> None:
        super().__init__(daemon=True)
        self._client = client
        self._counted: set[str] = set()  # by uid, since one deletion is reported several times
        self.stopping = threading.Event()
        self.cascaded: list[str] = []  # Applications whose workloads Argo CD would have deleted

    def run(self) -> None:
        while not self.stopping.wait(0.1):
            try:
                for metadata in self._client.watch(ARGO, "applications", None):
                    if "deletionTimestamp" in metadata:
                        self._release(metadata)
            except KubeError:
                continue  # the next watch begins with every Application again

    def _release(self, metadata: Manifest) -> None:
        held = metadata.get("finalizers", [])
        kept = [name for name in held if _SUFFIX not in name]
        if kept == held:
            return
        name, uid = metadata["name"], metadata["uid"]
        if any(it.startswith(f"resources{_SUFFIX}") for it in held) and uid not in self._counted:
            self._counted.add(uid)
            self.cascaded.append(name)
        changes = {"metadata": {"finalizers": kept, "resourceVersion": metadata["resourceVersion"]}}
        try:
            self._client.patch(ARGO, "applications", metadata["namespace"], name, changes)
        except KubeError as error:
            if error.status not in (404, 409):  # gone, or changed and so reported again
                raise
