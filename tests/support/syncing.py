"""A hub whose application controller really syncs, to several clusters, from a Git repository.

Every cluster is a port that forwards to one API server, so give each its own namespace:
``World.addon`` does. There is no kubelet, so a workload is a ConfigMap, and its health is what
its data says. The chart's values are:

    health, message   what Argo CD reports for the workload. By default, Healthy
    fail              rendering fails with this text
    empty             there is no workload
    invalid           the API server refuses an object, and quotes this text
    hook              a PostSync hook: "fails", or "hangs" for ever
    extra             one more ConfigMap, which is left to prune when this is taken away
    objects           any further objects
    data              more data in the workload. Every other value alters no manifest

Each version is a Git tag. ``World.publish`` makes one, with default values of its own.
"""

import json
from contextlib import suppress

from appset_bridge._kube.client import KubeError
from appset_bridge._sandbox import manifests
from support.hub import Cluster, Hub, cluster_secret, wait_for
from support.project import run, write_files
from tools.forwarder import Forwarder

HEALTH_CHECK = """
local data = obj.data or {}
if obj.metadata.annotations and obj.metadata.annotations.health then
  data = obj.metadata.annotations
end
return {status = data.health or "Healthy", message = data.message or ""}
"""
TEMPLATE = """\
{{- with .Values.fail }}{{ fail . }}{{ end }}
{{- if not .Values.empty }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  version: {{ .Chart.Version | quote }}
  health: {{ .Values.health | default "Healthy" | quote }}
  message: {{ .Values.message | default "" | quote }}
  {{- range $key, $value := .Values.data }}
  {{ $key }}: {{ $value | quote }}
  {{- end }}
{{- end }}
{{- with .Values.invalid }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $.Release.Name }}-invalid
  labels: {refused: {{ print "not valid: " . | quote }}}
{{- end }}
{{- with .Values.hook }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $.Release.Name }}-hook
  annotations: {argocd.argoproj.io/hook: PostSync}
data:
  health: {{ eq . "fails" | ternary "Degraded" "Progressing" }}
  message: the hook {{ . }}
{{- end }}
{{- if .Values.extra }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-extra
{{- end }}
{{- range .Values.objects }}
---
{{ toJson . }}
{{- end }}
"""


class World:
    """``hub`` is the hub, and ``destination`` the API server behind every cluster."""

    def __init__(self, sandbox, directory):
        for manifest in sandbox.installation:  # from which a wipe restores it
            if manifest["metadata"]["name"] == "argocd-cm":
                manifest["data"]["resource.customizations.health.ConfigMap"] = HEALTH_CHECK
        self.sandbox, self.hub = sandbox, Hub(sandbox)
        self.destination = Cluster(sandbox.destination)
        self.repo = directory.as_uri()
        self._directory, self._ports = directory, {}
        self._git("init", "-b", "main")
        for version in ("1.0.0", "2.0.0", "3.0.0"):
            self.publish(version)

    def publish(self, version, **values):
        """Tag a version of the chart. Argo CD caches a tag, so use each version only once."""
        files = {
            "chart/Chart.yaml": {"apiVersion": "v2", "name": "workload", "version": version},
            "chart/values.yaml": values,
            "chart/templates/all.yaml": TEMPLATE,
        }
        write_files(self._directory, files)
        self._git("add", "--all")
        self._git("commit", "--message", version)
        self._git("tag", version)

    def port(self, cluster):
        """The way to a cluster. Stop it before the first deploy for an unreachable one."""
        if cluster not in self._ports:
            self._ports[cluster] = Forwarder(self.destination.server)
        return self._ports[cluster]

    def cluster(self, name, **labels):
        """An item of a fleet file's ``clusters``."""
        login = {"caData": self.destination.ca_data}
        config = {"bearerToken": self.destination.token, "tlsClientConfig": login}
        return {"name": name, "server": self.port(name).server, "labels": labels, "config": config}

    def register(self, name, **labels):
        """Put a cluster on the hub without a fleet."""
        config = json.dumps(self.cluster(name)["config"])
        self.hub.apply(cluster_secret(name, self.port(name).server, labels, config=config))

    def addon(self, version="1.0.0", **keys):
        """A value of a fleet file's ``addons``, in a namespace that has the cluster's name."""
        chart = {"repo": self.repo, "path": "chart", "version": version}
        return {"chart": chart, "namespace": "${{ cluster.name }}"} | keys

    def workload(self, addon, cluster):
        """The data of the add-on's ConfigMap: version, health and message. It may be empty."""
        return (self.destination.get("ConfigMap", addon, cluster) or {}).get("data", {})

    def set_health(self, addon, cluster, health, message=""):
        """Change a running workload's health, in fields that self-heal does not put back."""
        annotations = {"health": health, "message": message}
        self.destination.patch(
            "ConfigMap", addon, {"metadata": {"annotations": annotations}}, cluster
        )

    def wiped(self):
        """Nothing is deployed, and every cluster has a new address that Argo CD has not seen."""
        client, kind = self.sandbox.hub.housekeeper, (manifests.ARGO, "applications", "argocd")
        for each in self.hub.list("ApplicationSet"):
            self.hub.delete("ApplicationSet", each["metadata"]["name"])

        def are_gone():  # without a cascade, which a stuck sync or a cut port would hold up
            found = [each["metadata"]["name"] for each in client.list(*kind, metadata_only=True)]
            for name in found:
                with suppress(KubeError):
                    client.patch(*kind, name, {"metadata": {"finalizers": None}})
                    client.delete(*kind, name)
            return not found

        wait_for(are_gone)
        self.hub.wiped()
        self.close()
        self.destination.wiped()
        return self

    def close(self):
        while self._ports:
            self._ports.popitem()[1].stop()

    def _git(self, *arguments):
        author = ("-c", "user.name=test", "-c", "user.email=test@example.com")
        run("git", *author, *arguments, cwd=self._directory).ok()
