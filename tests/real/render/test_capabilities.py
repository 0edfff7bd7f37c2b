"""What a chart sees of its cluster, with real Helm."""

from appset_bridge._render.capabilities import built_in_apis
from appset_bridge._sandbox.conda import KUBERNETES
from support.project import run
from support.rendering import addon, chart, crd, fleet, hand_written

MONITORED = """\
{{- if .Capabilities.APIVersions.Has "monitoring.coreos.com/v1/ServiceMonitor" }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: app}
spec: {interval: {{ .Values.interval }} }
{{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: app}
data:
  note: {{ .Values.note }}
  version: {{ .Capabilities.KubeVersion.Version }}
  budget: {{ .Capabilities.APIVersions.Has "policy/v1/PodDisruptionBudget" | quote }}
"""
APP = chart("app", MONITORED, {"interval": "30s", "note": "a"})
OPERATOR = chart("operator", crd("monitoring.coreos.com", "ServiceMonitor"))


def test_an_api_comes_from_the_cluster_or_from_an_add_on_and_is_otherwise_in_doubt(infra):
    clusters = {
        "listed": {"apiVersions": ["monitoring.coreos.com/v1"]},
        "operated": {},
        "without": {"apiVersions": []},
        "silent": {},
    }

    def files(**values):
        operator = addon("operator", exclude=["listed", "without", "silent"])
        return fleet({"app": addon("app", values=values), "operator": operator}, (), clusters)

    text = infra.plan(APP | OPERATOR | files(), files(interval="5s"), "--manifests").ok().stdout
    assert "~ ServiceMonitor app in 2 Applications (app-listed, app-operated)\n" in text
    assert [line for line in text.split("\n") if line.startswith("Incomplete")] == [
        "Incomplete: app-silent would change in other ways on a cluster that has "
        "monitoring.coreos.com/v1/ServiceMonitor; list what the cluster has in its apiVersions."
    ]
    infra.write(files(note="b"))
    assert "Incomplete" not in infra.run("plan", "--base", "main", "--manifests").ok().stdout


def test_a_new_operator_and_a_new_version_reach_applications_that_do_not_change(infra):
    sets = [hand_written("app", {"path": "app"})]
    before = fleet({}, sets, {"eu": {}, "us": {"kubeVersion": "1.20", "apiVersions": []}})
    upgraded = {"eu": {}, "us": {"kubeVersion": "v1.33.4-eks-1", "apiVersions": []}}
    after = fleet({"operator": addon("operator", exclude="us")}, sets, upgraded)
    text = infra.plan(APP | OPERATOR | before, after, "--manifests").ok().stdout
    assert "+ ServiceMonitor app in Application app-eu\n" in text
    assert '    data.budget: "false" -> "true"\n    data.version: "v1.20.0" -> "v1.33.4"\n' in text


def test_a_failure_is_certain_only_if_it_does_not_rest_on_a_guess_about_the_cluster(infra):
    needs_api = '{{ if not (.Capabilities.APIVersions.Has "a.io/v1") }}{{ fail "no CRD" }}{{ end }}'
    schema = {"type": "object", "properties": {"port": {"type": "integer"}}}
    charts = (
        chart("old", "", kubeVersion="<1.30.0-0")
        | chart("api", needs_api)
        | chart("host", '# {{ required "set a host" .Values.host }}', kubeVersion=">=1.25.0-0")
        | chart("port", "", {"port": "http"})
        | {"port/values.schema.json": schema}
    )
    clusters = {"known": {"kubeVersion": "1.33", "apiVersions": []}, "silent": {}}
    after = fleet({n: addon(n) for n in ("old", "api", "host", "port")}, (), clusters)
    result = infra.plan(charts | fleet(clusters=clusters), after, "--manifests")
    causes = [line for line in result.stderr.split("\n") if line.startswith("  cause: ")]
    assert result.code == 1
    assert {line.split(" would not sync")[0].removeprefix("  cause: ") for line in causes} == {
        "old-known",
        "api-known",
        "host-known, host-silent",
        "port-known, port-silent",
    }
    infra.write(fleet({n: addon(n, exclude="known") for n in ("old", "api")}, (), clusters))
    text = infra.run("plan", "--base", "main", "--manifests").ok().stdout
    assert "old-silent not rendered: Helm failed for its default Kubernetes version" in text
    assert "api-silent not rendered: Helm failed without a.io/v1" in text


def test_the_built_in_kinds_are_ones_that_the_api_server_has(sandbox):
    listing = run("kubectl", "api-resources", "--kubeconfig", sandbox.kubeconfig).ok().stdout
    served = {f"{row[-3]}/{row[-1]}" for row in map(str.split, listing.splitlines())}
    ours = built_in_apis(int(KUBERNETES.version.split(".")[1]))
    # kubectl lists only a group's preferred version.
    kinds = {name for name in ours if name.split("/")[-1][0].isupper()}
    assert kinds - served == {"autoscaling/v1/HorizontalPodAutoscaler"}
