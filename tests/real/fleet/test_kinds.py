"""Every kind of add-on, synced by Argo CD's application controller to a second API server."""

import json
import warnings

import pytest
import yaml

from appset_bridge._cli.main import main
from appset_bridge._core.marks import revealed
from appset_bridge._engine.application import normalized
from appset_bridge._project.project import Project
from support.fleets import settled
from support.hub import wait_for
from support.kinds import AWKWARD_TEXTS, RandomFleet, by_name, manifest
from support.outside_data import EXTERNAL_SECRET_CRD
from support.plans import commit
from support.project import write_files

ANYTHING = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
TYPED = {"texts": AWKWARD_TEXTS, "count": 1_000_000, "ratio": 1.5, "on": True, "empty": [{}, []]}


def definition(group, kind, schema=ANYTHING):
    plural = f"{kind.lower()}s"
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    version["subresources"] = {"status": {}}
    names = {"kind": kind, "plural": plural}
    spec = {"group": group, "scope": "Namespaced", "names": names, "versions": [version]}
    return manifest(
        "CustomResourceDefinition", f"{plural}.{group}", "apiextensions.k8s.io/v1", spec=spec
    )


def external_secret_definition():
    """The operator's own CRD if we have it, or else a stand-in with older releases' defaults."""
    if EXTERNAL_SECRET_CRD.exists():
        return yaml.safe_load(EXTERNAL_SECRET_CRD.read_text())
    warnings.warn("../shared lacks the ExternalSecret CRD, so a stand-in is used", stacklevel=1)

    def having(**fields):
        return ANYTHING | {"properties": fields}

    defaults = {
        "conversionStrategy": "Default",
        "decodingStrategy": "None",
        "metadataPolicy": "None",
    }
    reference = having(**{key: {"type": "string", "default": d} for key, d in defaults.items()})
    data = {"type": "array", "items": having(remoteRef=reference)}
    return definition("external-secrets.io", "ExternalSecret", having(spec=having(data=data)))


@pytest.fixture(scope="module")
def in_git(tmp_path_factory):
    """``in_git(path)`` is a directory in a repository that also holds the manifests chart."""
    directory = tmp_path_factory.mktemp("repository")
    assert main(["chart", str(directory / "manifests")]) == 0
    files = {
        "base/kustomization.yaml": {"resources": ["map.yaml"]},
        "base/map.yaml": manifest(name="policy", data={"mode": "audit"}),
        "plain/deep/map.yaml": manifest(name="deep"),
        "more/map.yaml": manifest(name="more"),
    }
    write_files(directory, files)
    commit(directory)
    return lambda path: {"repo": directory.as_uri(), "path": path, "version": "main"}


def wait_for_status(hub, name, is_wanted):
    """A failure says what Argo CD reports, and comes at once if it cannot render the sources."""

    def status():
        return hub.get("Application", name).get("status", {})

    def check():
        found = status()
        assert not [each for each in found.get("conditions", ()) if "rpc error" in each["message"]]
        return is_wanted(found.get("operationState", {}), found.get("sync", {}).get("status"))

    wait_for(
        check,
        60,
        lambda: (
            json.dumps({k: status().get(k) for k in ("conditions", "resources")})
            + str(status().get("operationState", {}).get("message"))
        ),
    )


def synced(hub, name):
    wait_for_status(hub, name, lambda op, sync: (op.get("phase"), sync) == ("Succeeded", "Synced"))


def test_every_kind_syncs(world, in_git, make_project):
    hub, destination = world.hub, world.destination
    destination.apply(external_secret_definition())
    patch = "- {op: replace, path: /data/mode, value: 'enforce-${{ cluster.name }}'}"
    quota = manifest(name="quota", data={"cpu": "${{ each.value }}"})
    addons = {
        "policies": {
            "kustomize": in_git("base")
            | {"patches": [{"patch": patch, "target": {"name": "policy"}}]},
            "destinationByName": True,
        },
        "plain": {
            "directory": in_git("plain") | {"recurse": True},
            "sources": [{"repoURL": in_git("")["repo"], "path": "more", "targetRevision": "main"}],
            "info": [{"name": "owner", "value": "{{ platform }}"}],
        },
        "operator": world.addon(
            values={"health": "Progressing", "objects": [definition("kinds.test", "Widget")]},
            helm={"parameters": [{"name": "message", "value": "from a parameter"}]},
            manifests=[manifest("Widget", "one", "kinds.test/v1", spec=TYPED)],
            externalSecrets={
                "db": {
                    "store": "ClusterSecretStore/aws",
                    "data": {"dsn": {"key": "${{ cluster.name }}/db", "property": "dsn"}},
                    "dataFrom": ["app", {"find": {"path": "a"}, "rewrite": [{"merge": {}}]}],
                }
            },
        ),
        "tenant": {
            "forEach": {"red": "1", "blue": "2"},
            "namespace": "tenant-${{ each.key }}",
            "manifests": [quota, manifest(name="spare")],
        },
    }
    fleet = {
        "manifestsChart": in_git("manifests"),
        "clusters": [world.cluster("kinds")],
        "defaults": {
            "namespace": "kinds",
            "syncPolicy": {"automated": {"prune": True, "selfHeal": True}},
            "syncOptions": ["CreateNamespace=true"],
        },
        "addons": addons,
    }
    project = make_project({"fleet.yaml": fleet}, hub)
    stack = project.stack()
    stack.up()
    assert len(settled(stack, hub)) == 5
    for name in ("policies", "plain", "tenant-red", "tenant-blue"):
        synced(hub, f"{name}-kinds")
    assert destination.get("ConfigMap", "policy", "kinds")["data"] == {"mode": "enforce-kinds"}
    assert all(destination.get("ConfigMap", name, "kinds") for name in ("deep", "more"))
    assert destination.get("ConfigMap", "quota", "tenant-blue")["data"] == {"cpu": "2"}

    # The Widget waits until the chart is healthy. The ExternalSecret, which pods need, does not.
    def custom(version, plural, name):
        return destination.client.get(version, plural, "kinds", name)

    wait_for_status(hub, "operator-kinds", lambda op, _: "for healthy" in op.get("message", ""))
    assert world.workload("operator", "kinds")["message"] == "from a parameter"
    assert custom("external-secrets.io/v1", "externalsecrets", "db")
    assert custom("kinds.test/v1", "widgets", "one") is None
    ready = {"status": {"conditions": [{"type": "Ready", "status": "True", "message": "filled"}]}}
    address = ("external-secrets.io/v1", "externalsecrets", "kinds", "db")
    destination.client.patch(*address, ready, subresource="status")  # as its operator would
    world.set_health("operator", "kinds", "Healthy")
    synced(hub, "operator-kinds")
    assert custom("kinds.test/v1", "widgets", "one")["spec"] == TYPED

    addons["tenant"] |= {"forEach": {"red": "1"}, "manifests": [quota]}
    project.write({"fleet.yaml": fleet})
    refused = stack.up(check=False)
    assert refused.code != 0
    assert 'allowDelete: [tenant-blue-kinds, "ConfigMap/spare"]' in refused.output
    project.write({"fleet.yaml": fleet | {"allowDelete": ["tenant-blue-kinds", "ConfigMap/spare"]}})
    stack.up()
    for name, namespace in (("spare", "tenant-red"), ("quota", "tenant-blue")):
        hub.wait_for(lambda: not destination.get("ConfigMap", name, namespace), 240)  # noqa: B023
    assert destination.get("ConfigMap", "quota", "tenant-red")
    assert stack.cli("plan", "--live").ok().stdout.startswith("No changes")


def test_twelve_large_changes_in_a_row(world, in_git, tmp_path):
    """The values grow to the most that is accepted, alone and as the first of two sources."""
    hub = world.hub
    sizes = {"alone": [143] * 10 + [179, 280], "beside": [143] * 10 + [179, 200]}
    for number in range(12):
        addons = {
            name: world.addon(
                values={"data": {"number": number}, "bulk": "x" * (kib[number] << 10)}
            )
            for name, kib in sizes.items()
        }
        addons["beside"]["manifests"] = [manifest()]
        fleet = {"manifestsChart": in_git("manifests"), "clusters": [world.cluster("large")]}
        write_files(tmp_path, {"fleet.yaml": fleet | {"addons": addons}})
        objects = Project.open(tmp_path, None).bundle().objects
        hub.apply(*(revealed(each.manifest) for each in objects.values()))

        def have_finished(number=number):
            for name in sizes:
                status = (hub.get("Application", f"{name}-large") or {}).get("status", {})
                state = status.get("operationState", {})
                result = state.get("syncResult", {})
                source = (result.get("sources") or [result.get("source", {})])[0]
                values = json.loads(source.get("helm", {}).get("values", "{}"))
                if (state.get("phase"), values.get("data")) != ("Succeeded", {"number": number}):
                    return False
            return True

        hub.wait_for(have_finished, 120)
    assert [world.workload(name, "large")["number"] for name in sizes] == ["11", "11"]


def test_argo_cd_generates_the_predicted_applications_for_random_fleets(hub, tmp_path):
    for seed in range(8):
        write_files(tmp_path, {"fleet.yaml": RandomFleet(seed).data})
        for addon_set in Project.open(tmp_path, None).bundle().addon_sets.values():
            generated = map(normalized, hub.generate(revealed(addon_set.manifest)))
            predicted = (
                revealed(each.application("argocd")) for each in addon_set.entries.values()
            )
            assert by_name(generated) == by_name(predicted), seed
