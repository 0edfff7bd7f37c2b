"""`plan --manifests` for a chart's new version, against `helmfile template` on both versions."""

import json
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from appset_bridge._core.marks import Manifest
from appset_bridge._core.yaml_write import write_yaml
from benchmarks.commands import COMMAND
from benchmarks.fleet import commit
from benchmarks.measure import Cost, Result, check_same, measure
from tools.programs import HELMFILE

BUDGET_MIB = 500
_VERSIONS = ("1.0.0", "2.0.0", "3.0.0")
_HELPERS = """\
{{- define "labels" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name }}
helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version }}
{{- end }}
"""
_SECRET = """\
apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }}}
data: {key: {{ .Values.key | default (randAlphaNum 32) | b64enc }}}
{{- if and .Values.monitored (.Capabilities.APIVersions.Has "monitoring.coreos.com/v1") }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: {{ .Release.Name }}}
{{- end }}
"""
_COMPONENT = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: PART
  labels: {{- include "labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {app: PART}}
  template:
    metadata:
      labels: {app: PART}
      annotations: {checksum: {{ toJson .Values | sha256sum | quote }}}
    spec:
      serviceAccountName: PART
      containers:
        - name: main
          image: registry.example.com/PART:{{ .Chart.Version }}
          args: ["--cluster={{ .Values.clusterName }}", --port=8080]
          ports: [{name: http, containerPort: 8080}]
          resources: {{- toYaml .Values.resources | nindent 12 }}
---
apiVersion: v1
kind: Service
metadata:
  name: PART
  labels: {{- include "labels" . | nindent 4 }}
spec: {selector: {app: PART}, ports: [{name: http, port: 80, targetPort: http}]}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: PART
  labels: {{- include "labels" . | nindent 4 }}
"""
_DEFAULTS = {"replicas": 2, "clusterName": "", "key": "", "resources": {"limits": {"cpu": 1}}}


def run(clusters: int = 100) -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        _write_charts(root / "charts")
        _Fleet(root, "warm-up", 1, "all").plan("2.0.0")  # an installed package has its bytecode
        differing = _Fleet(root, "differing", clusters, "${{ cluster.name }}")
        equal = _Fleet(root, "equal", clusters, "all")
        peer = sum(_helmfile(root, version, clusters).cpu_seconds for version in _VERSIONS[:2])
        bump = f"`plan --manifests`, a chart's bump on {clusters:,} clusters"
        for work, fleet, version, target in (
            ("whose values differ, cold", differing, "2.0.0", 1.1),
            ("and the next push, with another version", differing, "3.0.0", 0.55),
            ("and the same plan again", differing, "3.0.0", None),
            ("with the same values, cold", equal, "2.0.0", 0.07),
        ):
            title = f"{bump}, {work}: CPU; peer: `helmfile template` on both sides"
            yield Result(title, fleet.plan(version).cpu_seconds, peer, "s", target)
        large = _Fleet(root, "large", 10 * clusters, "${{ cluster.name }}").plan("2.0.0")
        work = f"The same on {10 * clusters:,} clusters that differ: peak memory; peer: the budget"
        yield Result(work, large.peak_mib, BUDGET_MIB, "MiB", 1)


def _write_charts(directory: Path) -> None:
    """Thirteen objects, one of them a Secret with a random key. It also looks for an API."""
    for version in _VERSIONS:
        files = {
            "Chart.yaml": write_yaml({"apiVersion": "v2", "name": "web", "version": version}),
            "values.yaml": write_yaml(_DEFAULTS),
            "templates/_helpers.tpl": _HELPERS,
            "templates/secret.yaml": _SECRET,
        }
        for part in ("server", "controller", "webhook", "agent"):
            files[f"templates/{part}.yaml"] = _COMPONENT.replace("PART", part)
        (directory / version / "templates").mkdir(parents=True)
        for name, text in files.items():
            (directory / version / name).write_text(text)
    commit(directory)
    for version in _VERSIONS:  # a new version is a tag, which has its chart at the same path
        git = ("git", "-c", "user.name=bench", "-c", "user.email=bench@example.com")
        tree = measure([*git, "commit-tree", "-m", version, f"HEAD:{version}"], cwd=directory)
        measure([*git, "tag", version, tree.stdout.strip()], cwd=directory)


class _Fleet:
    def __init__(self, root: Path, name: str, clusters: int, cluster_name: str) -> None:
        self._charts, self._directory = root / "charts", root / name
        self._env = os.environ | {
            "APPSET_BRIDGE_RENDER_CACHE": str(root / f"{name}-cache"),
            "PYTHONDONTWRITEBYTECODE": "",
            "PYTHONPYCACHEPREFIX": str(root / "bytecode"),
        }
        self._names = [f"c{number}" for number in range(clusters)]
        self._values = {"clusterName": cluster_name}
        self._directory.mkdir()
        self._write(_VERSIONS[0])
        commit(self._directory)

    def _write(self, version: str) -> None:
        chart = {"repo": self._charts.as_uri(), "path": ".", "version": version}
        fleet: Manifest = {
            "clusters": [
                {"name": name, "server": f"https://{name}.test", "config": {"bearerToken": "x"}}
                for name in self._names
            ],
            "addons": {"web": {"chart": chart, "values": self._values}},
        }
        (self._directory / "fleet.yaml").write_text(write_yaml(fleet))

    def plan(self, version: str) -> Cost:
        self._write(version)
        command = [COMMAND, "plan", "--base", "HEAD", "--manifests", "-o", "json"]
        cost = measure(command, cwd=self._directory, env=self._env)
        changes = json.loads(cost.stdout)["chartObjects"]
        servers = [c for c in changes if (c["kind"], c["name"]) == ("Deployment", "server")]
        upgraded = {c["cluster"] for c in servers if f"server:{version}" in json.dumps(c)}
        check_same("the clusters that get the new image", upgraded, set(self._names))
        return cost


def _helmfile(root: Path, version: str, clusters: int) -> Cost:
    """With the chart already on disk, and no dependencies to build, which is its best case."""
    names = [f"c{number}" for number in range(clusters)]
    chart = str(root / "charts" / version)
    releases = [
        {"name": "web", "namespace": name, "chart": chart, "values": [{"clusterName": name}]}
        for name in names
    ]
    (root / "helmfile.yaml").write_text(write_yaml({"releases": releases}))
    measure([sys.executable, "-m", "tools.install", HELMFILE.name])
    command = [str(HELMFILE.prefix / "bin" / "helmfile"), "template", "--skip-deps"]
    env = os.environ | {"HELMFILE_UPGRADE_NOTICE_DISABLED": "true"}
    cost = measure([*command, f"--concurrency={os.cpu_count()}"], cwd=root, env=env)
    found = re.findall(rf'server:{version}\s+args: \["--cluster=(\w+)', cost.stdout)
    check_same("the clusters that get the image", set(found), set(names))
    return cost
