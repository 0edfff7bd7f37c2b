"""How often Helm runs, and that saving a run changes no result."""

import base64

import pytest

from appset_bridge._render import programs
from support.rendering import addon, chart, fleet

TEMPLATE = """\
apiVersion: v1
kind: ConfigMap
metadata: {name: web}
data:
  cluster: {{ .Values.cluster }}
  size: {{ .Values.size | quote }}
  id: {{ if eq .Values.mode "fixed" }}v{{ .Values.size }}{{ else }}{{ uuidv4 }}{{ end }}
---
apiVersion: v1
kind: Secret
metadata: {name: web}
data: {token: {{ b64enc .Values.token }} }
{{- if and .Values.monitor (.Capabilities.APIVersions.Has "monitoring.coreos.com/v1") }}
type: monitored-{{ .Values.size }}
{{- end }}
"""
CHART = chart(
    "web", TEMPLATE, {"cluster": "", "size": 0, "mode": "", "token": "", "monitor": False}
)


@pytest.fixture
def renderings(monkeypatch):
    """Call it for the number of times that Helm has rendered since the last call."""
    calls, real = [], programs.run
    monkeypatch.setattr(programs, "run", lambda *a, **k: calls.append(a[1]) or real(*a, **k))

    def count():
        found = calls.count("template")
        calls.clear()
        return found

    return count


def sized(size):
    mode = "${{ 'fixed' if cluster.name == 'd' else 'auto' }}"
    values = {"cluster": "${{ cluster.name }}", "size": size, "mode": mode, "token": "CANARY-text"}
    return fleet({"web": addon("web", values=values)}, clusters={name: {} for name in "abcd"})


def test_each_input_is_rendered_about_once_and_then_never(infra, renderings, render_cache):
    def again():
        return infra.run("plan", "--base", "main", "--manifests").ok().stdout

    cold = infra.plan(CHART | sized(5), sized(6), "--manifests").ok().stdout
    assert cold.count("data.id") == 1  # on the one cluster where it is not random
    assert 'data.id: "v5" -> "v6"' in cold
    assert renderings() == 8 + 2 * 4  # for each side and mode: again, and with the API
    assert (again(), renderings()) == (cold, 0)

    infra.write(sized(7))
    assert ('data.size: "5" -> "7"' in again(), renderings()) == (True, 4 + 2 * 2)
    infra.write({"web/templates/all.yaml": TEMPLATE.replace("size:", "count:")})
    assert "data.count" in again()

    infra.write(CHART | {"web/values.yaml": {"monitor": True}})
    assert "Incomplete: web-a, web-b, web-c, web-d would change in other ways" in again()

    entries = list(render_cache.iterdir())
    assert entries
    for entry in entries:
        for text in (b"CANARY", base64.b64encode(b"CANARY"), b"ConfigMap"):
            assert text not in entry.read_bytes()
        entry.write_bytes(entry.read_bytes()[:-1])
    infra.write(CHART | sized(6))
    assert again() == cold
