"""Kustomize and directory sources, with the real Kustomize and against the real Argo CD."""

import json
import re

import pytest
import yaml

from appset_bridge._applications.application import App
from appset_bridge._render.failures import WillNotSync
from appset_bridge._render.jobs import jobs
from appset_bridge._render.sources import Sources
from appset_bridge._sources.git_checkout import local_checkouts
from support.hub import cluster_secret
from support.plans import changes_of, commit
from support.project import write_files
from support.rendering import URL, config_map, fleet, hand_written

POD = {
    "metadata": {"labels": {"app": "web"}},
    "spec": {"containers": [{"name": "c", "image": "web"}]},
}
DEPLOYMENT = {
    "apiVersion": "apps/v1",
    "kind": "Deployment",
    "metadata": {"name": "web"},
    "spec": {"replicas": 1, "selector": {"matchLabels": {"app": "web"}}, "template": POD},
}
PATCH = {"target": {"kind": "ConfigMap"}, "patch": "- {op: add, path: /data/patched, value: a}"}
FILES = {
    "base/kustomization.yaml": {"resources": ["web.yaml"]},
    "base/web.yaml": DEPLOYMENT,
    "extra/kustomization.yaml": {"kind": "Component", "resources": ["map.yaml"]},
    "extra/map.yaml": config_map("extra", a="b"),
    "prod/kustomization.yaml": {"resources": ["../base"]},
    "plain/a.yaml": config_map("a", a="1"),
    "plain/values.yaml": {"not": "a manifest"},
    "plain/notes.txt": "kind: Nothing",
    "plain/skipped.yaml": "# +argocd:skip-file-rendering\n" + yaml.dump(config_map("skipped")),
    "plain/deep/b.yml": config_map("b", a="1"),
    "plain/deep/test-c.yaml": config_map("c", a="1"),
    "broken/kustomization.yaml": {"resources": ["absent.yaml"]},
    "torn/a.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: [\n",
}
KUSTOMIZE = {
    "namePrefix": "p-",
    "nameSuffix": "-s",
    "images": ["web=registry.test/web:2"],
    "replicas": [{"name": "web", "count": 3}],
    "commonLabels": {"owner": "$ARGOCD_APP_NAME"},
    "labelWithoutSelector": True,
    "commonAnnotations": {"note": "${ARGOCD_APP_NAMESPACE}"},
    "commonAnnotationsEnvsubst": True,
    "patches": [PATCH],
    "components": ["../extra", "../absent"],
    "ignoreMissingComponents": True,
}
SOURCES = {
    "edited": {"path": "prod", "kustomize": KUSTOMIZE},
    "detected": {"path": "prod"},
    "flat": {"path": "plain"},
    "deep": {"path": "plain", "directory": {"recurse": True, "exclude": "{*/test-*,none}"}},
    "chosen": {"path": "plain", "directory": {"recurse": True, "include": "deep/*"}},
}
FAULTY = {
    "broken": {"path": "broken"},
    "torn": {"path": "torn"},
    "no-chart": {"path": "prod", "helm": {"releaseName": "web"}},
    "no-kustomization": {"path": "plain", "kustomize": {"namePrefix": "p-"}},
    "no-path": {"path": "absent"},
}


def holds(live, rendered):
    """Whether the live object has every rendered field. The API server adds others."""
    if isinstance(rendered, dict):
        return all(holds(live.get(key), item) for key, item in rendered.items())
    if isinstance(rendered, list):
        return len(live) == len(rendered) and all(map(holds, live, rendered))
    return live == rendered


def test_argo_cd_deploys_what_is_rendered_and_fails_where_it_is_refused(world, tmp_path):
    hub, destination = world.hub, world.destination
    write_files(tmp_path / "git", FILES)
    commit(tmp_path / "git")
    tls = {"caData": destination.ca_data}
    login = json.dumps({"bearerToken": destination.token, "tlsClientConfig": tls})
    hub.apply(cluster_secret("spoke", destination.server, config=login))
    git = local_checkouts({}, None)
    sources = Sources(tmp_path, git, git)

    def application(name, source):
        spec = {
            "project": "default",
            "source": {"repoURL": (tmp_path / "git").as_uri(), "targetRevision": "main", **source},
            "destination": {"server": destination.server, "namespace": f"rendered-{name}"},
            "syncPolicy": {"automated": {}, "syncOptions": ["CreateNamespace=true"]},
        }
        return {"kind": "Application", "metadata": {"name": name}, "spec": spec}

    def rendered(name):
        [job] = jobs(None, App.of(applications[name], None), set())[1]
        return sources.of(job).render(job)

    applications = {name: application(name, each) for name, each in (SOURCES | FAULTY).items()}
    hub.apply(*applications.values())
    for name in SOURCES:
        objects = rendered(name)
        hub.synced(name)
        deployed = hub.get("Application", name)["status"]["resources"]
        assert {(each["kind"], each["name"]) for each in deployed} == {key[1:] for key in objects}
        for (_, kind, own_name), manifest in objects.items():
            assert holds(destination.get(kind, own_name, f"rendered-{name}"), manifest)
    for name in FAULTY:
        with pytest.raises(WillNotSync):
            rendered(name)
        status = hub.wait_for(
            lambda n=name: hub.get("Application", n).get("status", {}).get("conditions")
        )
        assert [condition["type"] for condition in status] == ["ComparisonError"]


def in_git(path, **fields):
    return {"repo": URL, "path": path, "version": "main", **fields}


def test_a_plan_shows_edits_to_a_base_to_a_directory_and_to_settings(infra):
    def fleet_with(*images):
        addons = {
            "web": {"kustomize": in_git("prod", images=list(images))},
            "crds": {"directory": in_git("plain", recurse=True, exclude="*/test-*")},
        }
        return fleet(addons, [hand_written("other", {"path": "prod"})])

    edits = {
        "base/web.yaml": DEPLOYMENT | {"spec": DEPLOYMENT["spec"] | {"replicas": 2}},
        "plain/deep/b.yml": config_map("b", a="2"),
        "plain/deep/test-c.yaml": config_map("c", a="2"),
    }
    result = infra.plan(FILES | fleet_with("web:1"), edits | fleet_with("web:2"), "--manifests")
    assert "Incomplete" not in result.ok().stdout
    assert changes_of(result.stdout)[2:] == [
        "~ ConfigMap b in Application crds-eu",
        '    data.a: "1" -> "2"',
        "~ Deployment web in 2 Applications (other-eu, web-eu)",
        "    spec.replicas: 1 -> 2",
        "~ Deployment web in Application web-eu",
        '    spec.template.spec.containers[0].image: "web:1" -> "web:2"',
    ]


def test_helm_settings_on_a_kustomization_are_an_error(infra):
    sets = [hand_written("web", FAULTY["no-chart"])]
    result = infra.plan(FILES | fleet(), fleet(sets=sets), "--manifests")
    assert result.code == 1
    assert re.search("prod holds no Chart.yaml at main\n.*deploy it as `kustomize`", result.stderr)


def test_what_depends_on_the_hubs_set_up_is_only_incomplete(infra):
    files = FILES | {
        "outside/kustomization.yaml": {"resources": ["../base/web.yaml"]},
        "jsonnet/a.jsonnet": "[]",
    }
    sources = {
        "outside": ({"path": "outside"}, "the hub may allow a file outside"),
        "jsonnet": ({"path": "jsonnet"}, "a.jsonnet is Jsonnet"),
        "plugin": ({"path": "broken", "plugin": {"name": "x"}}, "a plugin renders it"),
    }
    sets = [hand_written(name, source) for name, (source, _) in sources.items()]
    text = infra.plan(files | fleet(), fleet(sets=sets), "--manifests").ok().stdout
    for name, (_, words) in sources.items():
        assert re.search(f"Incomplete: {name}-eu not rendered: .*{words}", text)
