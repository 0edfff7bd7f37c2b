"""A bad version stopped at the canary, with Argo CD really syncing.

The three clusters are ports that lead to one API server, which has no nodes. So the workload is a
ConfigMap, and Argo CD gets a health check that reads it.
"""

import os
import subprocess
from pathlib import Path

from appset_bridge._core.yaml_write import write_yaml
from appset_bridge._sandbox.conda import SetupError
from appset_bridge._sandbox.sandbox import Sandbox
from appset_bridge._sources.git import git_environment
from tools.demo_metrics import shop_metrics
from tools.demo_shell import Shell, step
from tools.forwarder import Forwarder
from tools.provider import ensure_provider

_RINGS = {"canary": "canary", "prod-eu": "prod", "prod-us": "prod"}
_FAULTS = {
    "1.0.0": "",
    "2.0.0": "CrashLoopBackOff: cannot open /etc/shop.conf",
    "2.0.1": "",
    "2.0.2": "",
}
_NOT_READY = 4
_HEALTH_CHECK = """
if obj.data.fault == "" then return {status = "Healthy"} end
return {status = "Degraded", message = obj.data.fault}
"""
_WORKLOAD = """\
apiVersion: v1
kind: ConfigMap
metadata: {name: shop}
data:
  version: {{ quote .Chart.Version }}
  fault: {{ quote .Values.fault }}
"""
_FLEET = """\
include: [clusters.yaml]
addons:
  shop:
    chart: {repo: "${{ vars.charts }}", path: ., version: VERSION}
    namespace: ${{ cluster.name }}
    rollout:
      waves:
        - name: canary
          select: ring=canary
          soak: 8s
          verify:
            - name: errors
              prometheus:
                url: ${{ vars.prometheus }}
                query: shop_error_ratio{cluster="${{ cluster.name }}"}
              max: 0.01
              failureLimit: 4
        - {name: prod, batch: 1}
"""


class RolloutDemo(Shell):
    def play(self) -> None:
        ensure_provider()
        step(1, "Start a hub with Argo CD's application controller, and three clusters")
        with Sandbox(sync=True) as hub, shop_metrics(hub, _RINGS, "2.0.1") as prometheus:
            self._prepare(hub, prometheus)

            step(2, "Deploy shop 1.0.0 with this fleet file")
            print(self._choose("1.0.0"))
            self._up()
            self.run("appset-bridge", "status", "--wait")

            step(3, "Change the version to 2.0.0, which syncs and then crashes")
            self._choose("2.0.0")
            self.run("appset-bridge", "plan", "--live")
            self._up(code=None)
            self.run("appset-bridge", "status", code=_NOT_READY)
            self._check(hub, "2.0.0", "1.0.0", "1.0.0")
            print("\nThe rollout stopped at the canary. Production still runs 1.0.0.")

            step(4, "Change it to 2.0.1, which is healthy and loses orders")
            self._choose("2.0.1")
            self._up(code=None)
            self._check(hub, "2.0.1", "1.0.0", "1.0.0")
            print("\nThe metric stopped the rollout at the canary.")

            step(5, "Roll the canary back, which needs no commit and no Pulumi")
            self.run("appset-bridge", "rollback", "shop", "--reason", "loses orders")
            self.run("appset-bridge", "history")
            self._check(hub, "1.0.0", "1.0.0", "1.0.0")

            step(6, "Change the version to 2.0.2, the fix, which lifts the rollback's hold")
            self._choose("2.0.2")
            self._up()
            self.run("appset-bridge", "status")
            self._check(hub, "2.0.2", "2.0.2", "2.0.2")

    def _prepare(self, hub: Sandbox, prometheus: str) -> None:
        self.env["KUBECONFIG"] = str(hub.kubeconfig)
        settings = {"data": {"resource.customizations.health.ConfigMap": _HEALTH_CHECK}}
        hub.client.patch("v1", "configmaps", hub.namespace, "argocd-cm", settings)
        api = hub.destination
        login = {"bearerToken": api.token, "tlsClientConfig": {"caData": api.ca_data}}
        clusters = [
            {"name": name, "server": Forwarder(api.server).server, "labels": {"ring": ring}}
            | {"config": login}
            for name, ring in _RINGS.items()
        ]
        given = {"charts": self._publish_charts().as_uri(), "prometheus": prometheus}
        config = {"config": {"demo:vars": given}}
        for name, text in {
            "Pulumi.yaml": "name: demo\nruntime: python\n",
            "Pulumi.demo.yaml": write_yaml(config),
            "__main__.py": "from appset_bridge import Fleet\n\nFleet.from_stack()\n",
            "clusters.yaml": write_yaml({"clusters": clusters}),
        }.items():
            (self.project / name).write_text(text)
        self.run("pulumi", "stack", "init", "demo", "--non-interactive", quiet=True)

    def _publish_charts(self) -> Path:
        """A Git repository with a tag for each version."""
        charts = self.project.with_name("charts")
        (charts / "templates").mkdir(parents=True)
        (charts / "templates/shop.yaml").write_text(_WORKLOAD)
        own = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_SYSTEM": os.devnull}

        def git(*arguments: str) -> None:
            command = ["git", "-c", "user.name=demo", "-c", "user.email=demo@example.com"]
            env = git_environment() | own
            subprocess.run([*command, *arguments], cwd=charts, env=env, check=True, timeout=60)

        git("init", "--quiet", "--initial-branch=main")
        for version, fault in _FAULTS.items():
            chart = {"apiVersion": "v2", "name": "shop", "version": version}
            (charts / "Chart.yaml").write_text(write_yaml(chart))
            (charts / "values.yaml").write_text(write_yaml({"fault": fault}))
            git("add", "--all")
            git("commit", "--quiet", "--message", version)
            git("tag", version)
        return charts

    def _choose(self, version: str) -> str:
        (self.project / "fleet.yaml").write_text(text := _FLEET.replace("VERSION", version))
        return text

    def _up(self, code: int | None = 0) -> None:
        flags = ("--stack", "demo", "--yes", "--skip-preview", "--non-interactive")
        self.run("pulumi", "up", *flags, code=code)

    def _check(self, hub: Sandbox, *expected: str) -> None:
        """Check the version that each cluster really runs."""
        for cluster, version in zip(_RINGS, expected, strict=True):
            workload = hub.destination.client.get("v1", "configmaps", cluster, "shop")
            if workload is None or workload["data"]["version"] != version:
                raise SetupError(f"{cluster} does not run {version}")
