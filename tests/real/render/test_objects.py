"""The rules on objects, with charts that the real Helm and Kustomize render."""

import pytest

from appset_bridge._render.helm import HelmSource
from support.objects import CLAIM, edited, job, made, widgets, workload
from support.plans import commit
from support.rendering import URL, addon, chart, config_map, fleet

PRINTS = "{{- range .Values.objects }}\n---\n{{ toJson . }}\n{{- end }}\n"
RANDOM = (
    "apiVersion: v1\nkind: Secret\nmetadata: {name: key}\ndata: {k: {{ randAlpha 8 | b64enc }} }\n"
)
TAGGED = (
    "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: t}\ndata: {t: '{{ .Values.image.tag }}'}\n"
)
PRUNE = {"automated": {"prune": True}}
CARRIER = {"repo": URL, "path": "any", "version": "main"}


def printing(*objects, **fields):
    return addon("any", values={"objects": list(objects)}, **fields)


def causes(result):
    return [line[9:] for line in result.stdout.split("\n") if line.startswith("  cause: ")]


@pytest.fixture
def rendered(monkeypatch):
    """The releases for which Helm is asked."""
    releases, render = set(), HelmSource.render

    def noting(source, job, **options):
        releases.add(job.release)
        return render(source, job, **options)

    monkeypatch.setattr(HelmSource, "render", noting)
    return releases


def test_other_addons_are_rendered_only_where_a_rule_needs_them(infra, rendered):
    files = chart("any", PRINTS)
    files |= chart("shop", "apiVersion: shop.example/v1\nkind: Widget\nmetadata: {name: w}\n")
    files |= chart(
        "audit",
        "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: reader}\n",
    )
    others = {"shop": addon("shop"), "audit": addon("audit"), "idle": printing(config_map("idle"))}

    def plan(*objects):
        rendered.clear()
        infra.write(fleet(others | {"operator": printing(config_map("own"), *objects)}))
        return infra.run("plan", "--base", "main", "--manifests")

    infra.write(files | fleet(others | {"operator": printing(config_map("own"), widgets({}))}))
    commit(infra.directory)
    labelled = edited(widgets({}), {"metadata.labels.version": "2"})
    assert (causes(plan(labelled).ok()), rendered) == ([], {"operator"})

    versions = [*widgets({}, "v2")["spec"]["versions"], {"name": "v1", "served": False}]
    result = plan(edited(widgets({}), {"spec.versions": versions}), made("ClusterRole", "reader"))
    assert (result.code, rendered) == (3, {"operator", "shop", "audit"})
    assert sorted(causes(result), reverse=True) == [
        "shop-eu would not sync: Widget w is a v1, which the CRD of add-on operator does not serve",
        "operator-eu would fight over ClusterRole reader with add-on audit, which deploys it too",
    ]


def test_what_only_a_rendering_shows(infra):
    claim = made("PersistentVolumeClaim", "data", spec=CLAIM)
    hook = job("migrate", {"helm.sh/hook": "pre-upgrade"}, envFrom=[{"secretRef": {"name": "db"}}])
    external = {"db": {"store": "ClusterSecretStore/vault", "dataFrom": ["a/b"]}}
    overlay = {"repo": URL, "path": "overlay", "version": "main"}
    files = (
        chart("any", PRINTS) | chart("key", RANDOM) | chart("tag", TAGGED, {"image": {"tag": "1"}})
    )
    files |= {"overlay/kustomization.yaml": {"resources": ["web.yaml"]}}
    files |= {"overlay/web.yaml": workload("Deployment", "web")}
    before = {
        "dotted": addon("tag"),
        "empty": printing(config_map("a")),
        "hook": printing(hook),
        "images": {"kustomize": overlay},
        "moved": printing(claim, config_map("a"), syncPolicy=PRUNE),
        "space": printing(made("Namespace", "dotted"), config_map("a"), syncPolicy=PRUNE),
    }
    after = {
        "dotted": addon("tag", values={"image.tag": "2"}),
        "empty": printing(),
        "hook": printing(hook, externalSecrets=external),
        "images": {"kustomize": overlay | {"images": ["registry.example/app:2", "app:2"]}},
        "moved": printing(config_map("a"), syncPolicy=PRUNE, manifests=[claim]),
        "space": printing(config_map("a"), syncPolicy=PRUNE),
        "random": addon("key"),
    }
    settings = {"manifestsChart": CARRIER, "allowDelete": ["Namespace/dotted"]}
    result = infra.plan(files | fleet(before, **settings), fleet(after, **settings), "--manifests")
    expected = [
        "chart tag has no value",
        "dotted-eu would be deleted with Namespace dotted",
        "empty-eu would render no object",
        "hook-eu would never finish a sync: Job migrate",
        'images-eu would ignore the Kustomize image "app"',
        "random-eu would get a new random k in Secret key",
    ]
    found = sorted(causes(result))
    assert result.code == 3
    assert len(found) == len(expected) and all(map(str.startswith, found, expected)), found
    assert "write image: {tag: …}" in result.stdout
