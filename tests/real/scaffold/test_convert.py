"""Sets that an app-of-apps deploys are imported, guarded, and converted to add-ons."""

import json

from appset_bridge._sandbox.sandbox import Sandbox
from support.bridge_hub import from_the_guide, registered, with_metadata
from support.hand_written import VALUES_FILES, bridge_set, parsed
from support.hub import Cluster, Hub
from support.plans import commit
from support.project import DEFAULT_FILES, write_files

APP = "addon-eu-dns"
CHART = {
    "chart/Chart.yaml": "apiVersion: v2\nname: dns\nversion: 1.0.0\n",
    "chart/templates/settings.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: dns}\n"
    "data: {values: {{ toJson .Values | quote }} }\n",
    "appsets/other.yaml": {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "other"}},
}
VALUES = {
    "replicas": 3,
    "log": {"level": "warn", "format": "json"},
    "region": "eu-1",
    "zones": ["a.test"],
    "size": "012",
}


def secret_for(name, cluster, labels=None, annotations=None):
    config = {"bearerToken": cluster.token, "tlsClientConfig": {"caData": cluster.ca_data}}
    secret = registered(name, config, labels, annotations)
    secret["stringData"]["server"] = cluster.server
    return secret


def app_of_apps(url):
    """It prunes and does not heal, so a set that is deleted by hand returns at the next commit."""
    spec = {
        "project": "default",
        "source": {"repoURL": url, "targetRevision": "main", "path": "appsets"},
        "destination": {"name": "hub", "namespace": "argocd"},
        "syncPolicy": {"automated": {"prune": True}},
    }
    head = {"apiVersion": "argoproj.io/v1alpha1", "kind": "Application"}
    return head | {"metadata": {"name": "bootstrap"}, "spec": spec}


def test_a_set_of_an_app_of_apps_is_swapped_with_no_uid_changed(make_project, tmp_path):
    url = tmp_path.as_uri()
    old_set = bridge_set(chart={"repoURL": url, "path": "chart"})
    old_set["spec"]["template"]["spec"]["sources"][1]["targetRevision"] = "main"
    write_files(tmp_path, CHART | VALUES_FILES | {"appsets/dns.yaml": old_set})
    commit(tmp_path)
    with Sandbox(sync=True) as sandbox:
        hub, destination = Hub(sandbox), Cluster(sandbox.destination)
        facts = {"repo": url, "region": "eu-1", "zones": "[a.test]", "size": "012"}
        eu = secret_for("eu", destination, {"dns": "true", "env": "prod"}, facts)
        hub.apply(secret_for("hub", hub), eu, app_of_apps(url))

        def workload():
            found = destination.get("ConfigMap", "dns", "dns")
            return found and (found["metadata"]["uid"], json.loads(found["data"]["values"]))

        def application():
            metadata = hub.get("Application", APP)["metadata"]
            owners = [each["name"] for each in metadata.get("ownerReferences", ())]
            return metadata["uid"], metadata.get("finalizers"), owners

        def is_synced_from_one_source():
            sync = hub.get("Application", APP)["status"]["sync"]
            return sync["status"] == "Synced" and not sync["comparedTo"].get("sources")

        def set_in_bootstrap():
            resources = hub.get("Application", "bootstrap")["status"].get("resources", ())
            return next((each for each in resources if each["kind"] == "ApplicationSet"), {})

        def push(manifest):
            write_files(tmp_path, {"appsets/dns.yaml": manifest})
            commit(tmp_path)
            refresh = {"metadata": {"annotations": {"argocd.argoproj.io/refresh": "hard"}}}
            hub.patch("Application", "bootstrap", refresh)

        def delete_the_set():
            command = from_the_guide("A set that an Application deploys", "sh")
            project.run("sh", "-ec", command.replace("NAME", "addons-dns")).ok()

        def stops(code):
            done = project.cli("plan", "--live")
            assert (done.code, f"error[{code}]" in done.output) == (3, True), done.output
            return done.output

        workload_uid, values = hub.wait_for(workload, 240)
        uid = application()[0]
        assert values == VALUES

        project = make_project({}, hub)
        project.write(dict.fromkeys(DEFAULT_FILES))
        assert "Copied 1 ApplicationSet" in project.cli("import", "-s", "prod").ok().stdout
        fleet = (project.directory / "fleet.yaml").read_text()
        commit(project.directory)
        project.write({"fleet.yaml": fleet.replace('dns: "true"', 'dns: "false"')})
        refused = project.cli("plan", "--base", "main")
        assert (refused.code, f"allowDelete: [{APP}]" in refused.output) == (3, True)

        project.write({"fleet.yaml": fleet})
        project.cli(
            "convert", "--live", "addons-*", f"--repo={url}={tmp_path}", "--write=addons.yaml"
        ).ok()
        addons = (project.directory / "addons.yaml").read_text()
        project.write({"fleet.yaml": fleet + "include: [addons.yaml]\n"})

        # Deleting the set on the hub is not enough, since Git still has it.
        delete_the_set()
        hub.wait_for(lambda: set_in_bootstrap().get("status") == "OutOfSync")
        output = stops("old-set-returns")
        assert "Application bootstrap still deploys ApplicationSet addons-dns" in output
        assert "the hub no longer has ApplicationSet/addons-dns" in output

        kept = parsed(from_the_guide("A set that an Application deploys", "yaml"))["metadata"]
        push(with_metadata(old_set, **kept))
        hub.wait_for(lambda: application()[2] == ["addons-dns"], 240)
        assert "aged-copy" not in stops("shared-name")
        hub.synced("bootstrap")
        push(None)
        hub.wait_for(lambda: set_in_bootstrap().get("requiresPruning"), 240)
        delete_the_set()
        assert "Removed external/addons-dns.yaml" in project.cli("import", "--refresh").ok().stdout
        fleet = fleet.replace("\n- external/*.yaml", " []") + "include: [addons.yaml]\n"

        cascading = addons.replace("preserveResourcesOnDeletion: true", "")
        project.write({"fleet.yaml": fleet, "addons.yaml": cascading})
        stops("gained-finalizer")
        project.write({"addons.yaml": addons})
        project.run("pulumi", "up", "--yes", "--skip-preview", "--non-interactive").ok()
        hub.wait_for(lambda: application() == (uid, None, ["prod-dns"]))
        hub.wait_for(is_synced_from_one_source, 240)
        assert workload() == (workload_uid, VALUES)

        # A set that comes back later loses, and the plan says that it is there.
        hub.apply(old_set)
        hub.wait_for(lambda: "addons-dns" in hub.errors())
        output = project.cli("plan", "--live").ok().output
        assert "warning[old-set-returns]" in output
        assert "externalApplicationSets lacks addons-dns" in output
        assert application() == (uid, None, ["prod-dns"])
