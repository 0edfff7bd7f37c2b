"""`plan --kube-version`, and the warning for a Helm that is not the hub's."""

from support.project import run
from support.rendering import addon, chart, fleet

TEMPLATE = """\
apiVersion: v1
kind: ConfigMap
metadata: {name: web}
data: {minor: {{ .Capabilities.KubeVersion.Minor | quote }}, given: {{ .Values.given | quote }} }
"""
CHART = chart("web", TEMPLATE, {"given": ""}, kubeVersion="<1.34.0")


def files(**keys):
    clusters = {name: {"kubeVersion": "1.31", "labels": {"region": name}} for name in ("eu", "us")}
    web = addon("web", values={"given": "${{ cluster.kubeVersion }}"})
    return CHART | fleet({"web": web}, clusters=clusters, **keys)


def test_an_upgrade_is_rehearsed_on_the_selected_clusters(infra):
    infra.write(files())
    text = infra.run("plan", "--kube-version", "1.33", "-l", "region=us").ok().stdout
    assert text.endswith(
        "~ ConfigMap web in Application web-us\n"
        '    data.given: "1.31" -> "1.33"\n'
        '    data.minor: "31" -> "33"\n'
    )
    assert "web-eu" not in text
    assert "No changes" in infra.run("plan", "--kube-version", "1.31").ok().stdout
    broken = infra.run("plan", "--kube-version", "1.34")
    assert (broken.code, "web-eu, web-us would not sync" in broken.stderr) == (1, True)
    for arguments, cause in (
        (("--kube-version", "1.33", "-l", "region=ap"), "no cluster is selected"),
        (("--kube-version", "next"), "not a Kubernetes version"),
        (("--base", "main", "-l", "region=us"), "selects clusters for --kube-version"),
    ):
        refused = infra.run("plan", *arguments)
        assert (refused.code, cause in refused.stderr) == (1, True)


def test_another_major_version_of_helm_is_named(infra):
    is_helm_4 = run("helm", "version", "--short").ok().stdout.startswith("v4")
    for argocd, is_other in (("3.4.3", is_helm_4), ("3.5", not is_helm_4)):
        infra.write(files(argocd={"version": argocd}))
        text = infra.run("plan", "--kube-version", "1.33").ok().stdout
        assert ("warning[helm-version]" in text) is is_other
