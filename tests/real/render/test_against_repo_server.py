"""What we render, held against what Argo CD's own repo server renders from the same source."""

import json
import re
import urllib.error
import urllib.request

import yaml

from support.hub import cluster_secret
from support.plans import commit
from support.project import run, write_files
from support.rendering import chart, config_map, fleet, hand_written

VALUES = """\
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}-{{ .Chart.Name }}}
data: {values: {{ toJson .Values | quote }}, namespace: {{ .Release.Namespace }} }
"""
DOLLARS = [
    *("$2a$10$abcDEF.xyz", "$$2a$$10", "a$", "$ b", "${a", "${}b", "$-$*$#$@$!$?x", "$é", "${$}"),
    *("$ARGOCD_APP_NAME.${ARGOCD_APP_NAMESPACE}", "$ARGOCD_APP_SOURCE_PATH", "$KUBE_VERSION."),
    *("$ARGOCD_APP_PROJECT_NAME", "$ARGOCD_APP_REVISIONS.", "a,b", "a\\,b", "$_x.$1x"),
]
NEEDS = [{"name": "plain", "version": "1.0.0", "repository": "file://../plain"}]


def parameters(**values):
    return [{"name": name, "value": value, "forceString": True} for name, value in values.items()]


def overruled(name, patch):
    return chart(name, VALUES, {"a": 0}) | {f"{name}/.argocd-source.yaml": patch}


FILES = {
    **chart("plain", VALUES, {"a": 0, "map": {"x": 1}}),
    "plain/other.yaml": {"a": "from a file", "b": "from a file"},
    **overruled("twice", {"helm": {"releaseName": "r", "parameters": parameters(a="1", b="1")}}),
    "twice/.argocd-source-own-file-eu.yaml": {
        "helm": {"parameters": parameters(a="$ARGOCD_APP_NAME")},
        "path": "plain",
    },
    **overruled("object", {"helm": {"valuesObject": {"a": 2, "map": {"x": None, "z": 3}}}}),
    **overruled("text", {"helm": {"values": "a: 2"}}),
    **overruled("no-helm", {"helm": None}),
    **overruled("untyped", {"helm": {"parameters": [{"name": n, "value": "1"} for n in "ab"]}}),
    **overruled("number", {"helm": {"parameters": [{"name": "a", "value": 1}]}}),
    **overruled("empty", "# nothing\n"),
    **overruled("two-tools", {"kustomize": {"namePrefix": "p-"}}),
    **chart("locked", VALUES, dependencies=NEEDS),
    **chart("stale", VALUES, dependencies=NEEDS),
    "kustomized/kustomization.yaml": {"resources": ["map.yaml"]},
    "kustomized/map.yaml": config_map("map", a="1"),
    "kustomized/.argocd-source.yaml": {"kustomize": {"commonLabels": {"a": "$ARGOCD_APP_NAME$1"}}},
    "folder/below/map.yaml": config_map("below"),
    "folder/.argocd-source.yaml": {"directory": {"recurse": True}},
}
OBJECT = {"valuesObject": {"a": 1, "b": 1, "map": {"x": 1, "y": 1}}}
SOUND = {
    "dollars": ("plain", {"parameters": parameters(**{f"p{n}": v for n, v in enumerate(DOLLARS)})}),
    "layers": ("plain", {"valueFiles": ["other.yaml"], "values": "c: 1", "valuesObject": {"b": 2}}),
    "shared-file": ("twice", {"parameters": parameters(c="3")}),
    "own-file": ("twice", OBJECT),
    "merged": ("object", OBJECT),
    "object-wins": ("object", {"values": "b: 1"}),
    "text-replaced": ("text", {"values": "b: 1"}),
    "text-loses": ("text", OBJECT),
    "no-helm": ("no-helm", OBJECT),
    "stays-a-string": ("untyped", {"parameters": parameters(c="3")}),
    "locked": ("locked", None),
    "kustomized": ("kustomized", None),
    "folder": ("folder", None),
}
FAULTY = {name: (name, OBJECT) for name in ("number", "empty", "two-tools", "stale")}


def from_repo_server(api, name):
    """The objects, or None if the repo server refuses the source."""
    try:
        with urllib.request.urlopen(f"{api}/applications/{name}/manifests", timeout=120) as reply:
            objects = list(map(json.loads, json.load(reply)["manifests"]))
    except urllib.error.HTTPError as error:
        said = error.read().decode()
        assert re.search("source parameters|multiple application sources|out of sync", said), said
        return None
    for each in objects:
        each["metadata"].pop("annotations", None)  # Argo CD's tracking ID
    return objects


def test_we_render_and_refuse_what_the_repo_server_does(hub, workspace, tmp_path):
    repository = tmp_path / "git"
    write_files(repository, FILES)
    for name in ("locked", "stale"):
        run("helm", "dependency", "update", "--skip-refresh", repository / name).ok()
        (repository / name / "charts/plain-1.0.0.tgz").unlink()
    write_files(repository, chart("stale", VALUES, dependencies=[NEEDS[0] | {"version": "1.x"}]))
    commit(repository)

    hub.sandbox.start_repo_server()
    api = hub.sandbox.start_oracle().removesuffix("/applicationsets/generate")
    login = {"bearerToken": hub.token, "tlsClientConfig": {"caData": hub.ca_data}}
    hub.apply(cluster_secret("eu", hub.server, config=json.dumps(login)))

    def by_argo_cd(cases):
        sets = [
            hand_written(name, {"repoURL": repository.as_uri(), "path": path, "helm": helm})
            for name, (path, helm) in cases.items()
        ]
        workspace.write(fleet(sets=sets, clusters={"eu": {"server": hub.server}}))
        hub.apply(*json.loads(workspace.run("apps", "-o", "json").ok().stdout))
        return {name: from_repo_server(api, f"{name}-eu") for name in cases}

    expected = by_argo_cd(SOUND)
    result = workspace.run("render", "--manifests", "out").ok()
    assert "Incomplete" not in result.stderr
    assert '"p0":"a0.xyz"' in expected["dollars"][0]["data"]["values"]
    for name, objects in expected.items():
        text = (workspace.directory / f"out/eu/{name}-eu.yaml").read_text()
        assert list(yaml.safe_load_all(text)) == objects, name

    assert by_argo_cd(FAULTY) == dict.fromkeys(FAULTY)
    refused = workspace.run("render", "--manifests", "out").stderr
    assert set(re.findall(r"(\S+)-eu would not sync", refused)) == FAULTY.keys()
