"""An object that holds data, and that a change would prune, needs allowDelete."""

from support.plans import commit
from support.rendering import addon, chart, config_map, crd, fleet, hand_written

PRUNE = {"automated": {"prune": True}}
CLAIMS = """\
{{- range .Values.claims }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: {{ .name }}, annotations: {{ toJson .annotations }} }
{{- end }}
"""


def test_a_pruned_claim_or_namespace_stops_until_it_is_allowed(infra):
    claims = [
        {"name": "data"},
        {"name": "kept", "annotations": {"argocd.argoproj.io/sync-options": "Prune=false"}},
        {"name": "hook", "annotations": {"helm.sh/hook": "pre-install"}},
    ]
    files = chart("db", CLAIMS, {"claims": claims}) | {
        "base/kept.yaml": config_map("kept"),
        "base/map.yaml": config_map("dropped"),
        "base/team.yaml": {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "team"}},
        "base/crd.yaml": crd("a.io", "Widget"),
    }

    def fleet_with(values, **fields):
        addons = {
            "db": addon("db", values=values, syncPolicy=PRUNE),
            "lenient": addon("db", values=values),
        }
        return fleet(addons, [hand_written("base", {"path": "base"}, syncPolicy=PRUNE)], **fields)

    infra.write(files | fleet_with({}))
    commit(infra.directory)
    for name in ("map", "team", "crd"):
        (infra.directory / f"base/{name}.yaml").unlink()
    infra.write(fleet_with({"claims": []}))
    result = infra.run("plan", "--base", "main", "--manifests")
    assert result.code == 3
    assert sorted(line for line in result.stdout.split("\n") if "would prune" in line) == [
        "  cause: base-eu would prune Namespace team, with everything in it",
        "  cause: db-eu would prune PersistentVolumeClaim data, with its volume's data",
    ]
    assert "data in Application db-eu: it would be pruned; NOT in allowDelete\n" in result.stdout
    entries = '"PersistentVolumeClaim/data", "Namespace/team"'
    assert f"allowDelete: [{entries}]\n" in result.stdout

    infra.write(fleet_with({"claims": []}, allowDelete=["base-eu", "PersistentVolumeClaim/data"]))
    text = infra.run("plan", "--base", "main", "--manifests").ok().stdout
    assert text.count("it would be pruned; allowed by allowDelete") == 2
    assert "unused-allow-delete" not in text
