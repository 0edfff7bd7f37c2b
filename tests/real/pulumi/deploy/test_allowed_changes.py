"""Changes that the guard allows are deployed without recreating any Application."""

import json

from support.deploys import kill_up_after, reachable
from support.fleets import addon, appset, cluster, selecting, settled, state, values_of, writes
from support.hub import cluster_secret, decoded

ODD_VALUES = {
    "template": "{{ $labels.instance }} }} {{{",
    "version": "1.10",
    "flag": True,
    "nothing": None,
    "big": 2**63,
    "breaks": "a\x85b\u2028c\x7f\td\n",
    "decoy": ',"values":',
    "nested": {"values": [1.5, {}]},
}
ARN = "arn:aws:eks:eu-west-1:012345678901:cluster/a-rather-long-name-for-production"


def test_every_setting_reaches_the_application_as_predicted(each_hub, make_project):
    hub = each_hub
    fleet = {
        "shards": 2,
        "clusters": [
            cluster("eu", env="prod", empty=""),
            {
                "name": ARN,
                "server": "https://arn.test",
                "config": {"awsAuthConfig": {"clusterName": "a"}},
            },
            {"name": "in-cluster", "server": "https://kubernetes.default.svc"},
        ],
        "projects": {
            "platform": {"sourceRepos": ["*"], "destinations": [{"server": "*", "namespace": "*"}]}
        },
        "defaults": {"labels": {"env": "ours"}, "annotations": {"note": "{{ .app.name }} {{{"}},
        "addons": {
            "odd": addon(values=ODD_VALUES, releaseName="release", project="platform"),
            "varied": addon(
                applicationName="${{ cluster.nameNormalized }}-v",
                labels={"server": "${{ cluster.server | length }}"},
                annotations={"for": "${{ cluster.name }}"},
                ignoreDifferences=[{"kind": "Deployment", "jsonPointers": ["/spec/replicas"]}],
                preserveResourcesOnDeletion=True,
                overrides=[
                    {
                        "clusters": "eu",
                        "syncPolicy": {"automated": {"prune": False}},
                        "version": "2",
                    }
                ],
            ),
            "manual": {
                "chart": {"repo": "https://git.test/x", "path": "x", "version": "main"},
                "syncPolicy": {},
            },
            "in-git": addon(
                valuesRepo={"url": "https://git.test/infra", "revision": "main", "path": "infra"},
                valuesFiles=["big.yaml"],
                values={"b": "${{ values.a }}"},
            ),
        },
    }
    stack = make_project(
        {"fleet.yaml": fleet, "big.yaml": {"a": 1, "pad": "x" * 300_000}}, hub
    ).stack()
    stack.up()
    apps = settled(stack, hub)
    assert len(apps) == 12
    assert values_of(apps["odd-eu"]) == ODD_VALUES
    assert apps["odd-eu"]["metadata"]["annotations"] == {"note": "{{ .app.name }} {{{"}
    assert apps["odd-eu"]["metadata"]["labels"]["env"] == "ours"
    assert "finalizers" not in apps["eu-v"]["metadata"]
    assert "syncPolicy" not in apps["manual-eu"]["spec"]
    assert apps["in-git-eu"]["spec"]["sources"][0]["helm"]["valueFiles"] == [
        "$values/infra/big.yaml"
    ]
    assert values_of(apps["in-git-eu"]) == {"b": 1}


def test_relabelling_moving_and_allowed_removals(hub, make_project):
    fleet = {
        "clusters": [cluster("eu", env="prod"), cluster("us")],
        "addons": {"dns": addon(select="env=prod"), "old": addon()},
    }
    project = make_project({"fleet.yaml": fleet}, hub)
    stack = project.stack()
    kubeconfig = hub.kubeconfig.read_text()
    stack.config("kubernetes:kubeconfig", kubeconfig, secret=True)
    stack.up()
    settled(stack, hub)
    uids = hub.uids()

    # A new address for the hub, a component renamed with an alias, a label with its selector,
    # and a name for the fleet that gives the same names to its sets.
    fleet["name"] = "Dev"
    stack.config("kubernetes:kubeconfig", kubeconfig.replace("127.0.0.1", "localhost"), secret=True)
    fleet["clusters"][0]["labels"]["env"] = "production"
    fleet["addons"]["dns"]["select"] = "env=production"
    program = (
        "import pulumi\nfrom appset_bridge import Fleet\n"
        "opts = pulumi.ResourceOptions(aliases=[pulumi.Alias(name='fleet')])\n"
        "Fleet.from_stack('new', opts=opts)\n"
    )
    project.write({"fleet.yaml": fleet, "__main__.py": program})
    stack.up()
    assert settled(stack, hub)["dns-eu"]["metadata"]["labels"]["env"] == "production"
    assert hub.uids() == uids

    del fleet["addons"]["old"], fleet["clusters"][1]
    project.write({"fleet.yaml": fleet | {"allowDelete": ["old-*", "typo"], "allowDestroy": True}})
    assert 'allowDelete entry "typo" matches nothing' in stack.up().output
    assert list(settled(stack, hub)) == ["dns-eu"]
    assert hub.uids().items() <= uids.items()
    stack.destroy()
    hub.applications(0)
    assert hub.list("ConfigMap", selector="appset-bridge/record") == []


def test_two_stacks_share_a_hub(hub, make_project):
    fleet = {
        "allowDestroy": True,
        "clusters": [
            cluster("x")
            | {"name": "${{ stack }}", "server": "https://${{ stack }}.test", "info": {"a": "b"}}
        ],
        "addons": {"dns": addon()},
        "applicationSets": [
            appset(
                "${{ stack }}-info", {"clusterInfo": {"select": "appset-bridge/fleet=${{ stack }}"}}
            )
        ],
    }
    project = make_project({"fleet.yaml": fleet}, hub)
    dev, prod = project.stack("dev"), project.stack("prod")
    dev.up()
    hub.applications(2)
    uids = hub.uids()
    hub.requests()
    prod.up()
    hub.applications(4)
    prod.destroy()
    hub.applications(2)
    written = writes(hub, "secrets", "applicationsets", "clusterinfos", "configmaps")
    assert written
    assert [each for each in written if "prod" not in each] == []
    assert hub.uids() == uids
    assert hub.get("ConfigMap", "appset-bridge-cluster-info")
    hub.wait_for_no_errors()


def test_drift_is_reported_and_a_plain_up_repairs_it(hub, destination, make_project):
    by_hand = {"ignoreApplicationDifferences": [{"jsonPointers": ["/spec/source/chart"]}]}
    shop = addon(select="shop", secrets={"edited": {"k": "v"}, "deleted": {"k": "v"}})
    fleet = {
        "clusters": [
            *(cluster(name, env="prod") for name in ("a", "b", "c", "e")),
            reachable("d", destination, labels={"shop": "yes"}),
        ],
        "addons": {"dns": addon(), "shop": shop},
        "applicationSets": [appset("raw", selecting(env="prod"), **by_hand)],
    }
    stack = make_project({"fleet.yaml": fleet}, hub).stack()
    stack.up()
    settled(stack, hub)
    hub.patch("Application", "raw-a", {"spec": {"source": {"chart": "edited"}}})
    assert "drift" not in stack.cli("plan", "--live", "--detailed-exitcode").ok().output

    for name in ("cluster-a", "cluster-e"):
        hub.delete("Secret", name)
    hub.delete("ApplicationSet", "dev-shop")
    hub.patch("Secret", "cluster-b", {"metadata": {"labels": {"env": None}}})
    hub.patch("Secret", "cluster-c", {"stringData": {"config": "{}", "added": "by hand"}})
    preserving = {"syncPolicy": {"preserveResourcesOnDeletion": True}}
    hub.patch("ApplicationSet", "dev-dns", {"spec": preserving})
    destination.patch("Secret", "edited", {"stringData": {"k": "other"}}, "shop")
    destination.delete("Secret", "deleted", "shop")
    hub.wait_for(lambda: not {"raw-a", "raw-b", "raw-e", "shop-d"} & hub.applications().keys())
    fleet["clusters"][3]["annotations"] = {"new": "yes"}  # Pulumi cannot update what is gone
    stack.project.write({"fleet.yaml": fleet})
    for output in (stack.cli("plan", "--live").ok().output, stack.up().output):
        for key in ("Secret/cluster-a", "ApplicationSet/dev-shop"):
            assert f"{key} has drifted: it was deleted" in output
        for key in ("Secret/cluster-b", "Secret/cluster-c", "ApplicationSet/dev-dns"):
            assert f"{key} has drifted: it was edited" in output
        assert "cluster-d has drifted" not in output
        assert "--refresh" not in output
    assert len(settled(stack, hub)) == 10
    repaired = decoded(hub.get("Secret", "cluster-c"))
    assert ("CANARY-c" in repaired["config"], "added" in repaired) == (True, False)
    assert [decoded(each) for each in destination.list("Secret", "shop")] == [{"k": "v"}] * 2
    assert "drift" not in stack.cli("plan", "--live", "--detailed-exitcode").ok().output

    [record] = hub.list("ConfigMap", selector="appset-bridge/record")
    hub.delete("ConfigMap", record["metadata"]["name"])
    assert "drift" not in stack.up().output
    assert hub.get("ConfigMap", record["metadata"]["name"])["data"] == record["data"]


def test_our_next_write_drops_a_label_from_kubectl_but_not_a_pause(hub, make_project):
    fleet = {"clusters": [cluster("eu")], "addons": {"dns": addon()}}
    project = make_project({"fleet.yaml": fleet}, hub)
    stack = project.stack()
    stack.up()
    hub.apply(appset("theirs", selecting(byhand="yes")))
    project.run("kubectl", "-n", "argocd", "label", "secret", "cluster-eu", "byhand=yes").ok()
    hub.applications(2)
    hub.wait_for(lambda: stack.cli("plan", "--live", "--detailed-exitcode").code == 0)

    paused = "argocd.argoproj.io/skip-reconcile"
    project.run("kubectl", "-n", "argocd", "annotate", "secret/cluster-eu", f"{paused}=true").ok()
    fleet["clusters"][0]["config"] = {"bearerToken": "rotated"}
    project.write({"fleet.yaml": fleet})
    assert "allowDelete: [theirs-eu]" in stack.up(check=False).output
    project.write({"fleet.yaml": fleet | {"allowDelete": ["theirs-eu"]}})
    stack.up()
    assert list(settled(stack, hub)) == ["dns-eu"]
    secret = hub.get("Secret", "cluster-eu")
    assert "rotated" in decoded(secret)["config"]
    assert secret["metadata"]["annotations"][paused] == "true"


def test_a_recreated_state_is_accepted_by_its_stamp(hub, make_project):
    fleet = {"sources": {"infra": {"terraform": "s.tfstate"}}, "clusters": [cluster("eu")]}
    project = make_project({"fleet.yaml": fleet, "s.tfstate": state(serial=9, a=1)}, hub)
    stack = project.stack()
    stack.up()
    fleet["sources"]["infra"]["accept"] = ["new@1"]
    project.write({"fleet.yaml": fleet, "s.tfstate": state(lineage="new", a=1)})
    stack.up()
    [record] = hub.list("ConfigMap", selector="appset-bridge/record")
    assert json.loads(record["data"]["states"]) == {"infra": {"lineage": "new", "serial": 1}}


def test_a_rebuilt_hub_is_filled_again_only_after_a_refresh(hub, make_project):
    fleet = {"clusters": [cluster("eu")], "addons": {"dns": addon()}}
    stack = make_project({"fleet.yaml": fleet}, hub).stack()
    stack.up()
    hub.wiped()
    assert "may be another cluster" in stack.up(check=False).output
    stack.pulumi("refresh", "--yes", "--skip-preview")
    assert "error[lost-ledger]" in stack.up(check=False).output
    stack.project.write({"fleet.yaml": fleet | {"allowLostLedger": True}})
    stack.up()
    assert list(settled(stack, hub)) == ["dns-eu"]


def test_two_components_cannot_register_one_server(hub, make_project):
    program = (
        "from appset_bridge import Cluster\nfor n in 'ab': Cluster(n, server='https://a.test')"
    )
    result = make_project({"__main__.py": program}, hub).stack().preview(check=False)
    assert result.code != 0
    assert 'server https://a.test is declared here and at Cluster "a"' in result.output


def test_discovered_clusters_are_labelled_and_never_owned(hub, make_project):
    theirs = [
        cluster_secret(
            "a",
            labels={"env": "prod"},
            annotations={"zone": "z1"},
            config='{"bearerToken":"CANARY"}',
        ),
        cluster_secret("b", labels={"env": "prod"}, annotations={"zone": "z2"}),
        cluster_secret("c", labels={"env": "prod", "legacy": "yes"}),
    ]
    hub.apply(*theirs, manager="terraform")
    entry = {"discover": "env=prod,!legacy", "labels": {"ring": "1"}, "info": {"sizes": [1]}}
    values = {"zone": "${{ cluster.annotations.zone }}"}
    fleet = {
        "allowDestroy": True,
        "clusters": [entry],
        "addons": {"dns": addon(select="ring=1", values=values)},
    }
    project = make_project({"fleet.yaml": fleet}, hub)
    stack = project.stack()
    before = hub.get("Secret", "cluster-a")
    stack.up()
    apps = settled(stack, hub)
    assert {name: values_of(app) for name, app in apps.items()} == {
        "dns-a": {"zone": "z1"},
        "dns-b": {"zone": "z2"},
    }
    assert "finalizers" not in apps["dns-a"]["metadata"]
    assert hub.get("Secret", "cluster-a")["metadata"]["annotations"]["sizes"] == "[1]"
    assert "CANARY" not in json.dumps(stack.export("--show-secrets"))
    stack.cli("plan", "--live", "--detailed-exitcode").ok()

    # One owner strips our labels, and the other deletes its Secret.
    stripped = {"ring": None}
    hub.patch("Secret", "cluster-a", {"metadata": {"labels": stripped}})
    hub.delete("Secret", "cluster-b")
    stack.project.write({"fleet.yaml": fleet | {"allowDelete": ["dns-b"]}})
    stack.up()
    assert list(settled(stack, hub)) == ["dns-a"]
    assert hub.get("Secret", "cluster-a")["metadata"]["labels"]["ring"] == "1"
    stack.destroy()
    after = hub.get("Secret", "cluster-a")
    for part in ("uid", "labels", "annotations"):
        assert after["metadata"][part] == before["metadata"][part]
    assert after["data"] == before["data"]
    assert hub.get("Secret", "cluster-b") is None
    assert hub.cascaded == []


def test_a_killed_up_converges(hub, make_project):
    fleet = {"clusters": [cluster(f"c{n}") for n in range(16)], "addons": {"dns": addon()}}
    project = make_project({"fleet.yaml": fleet}, hub)
    stack = project.stack()
    kill_up_after(stack, hub, 1)
    assert len(hub.list("Secret", selector="appset-bridge/fleet")) < 16
    uids = hub.uids()
    kill_up_after(stack, hub, 5)
    stack.up()
    assert len(settled(stack, hub)) == 16
    assert uids.items() <= hub.uids().items()

    uids = hub.uids()
    fleet["addons"]["dns"]["values"] = {"new": True}
    fleet["clusters"] = [each | {"labels": {"new": "yes"}} for each in fleet["clusters"]]
    project.write({"fleet.yaml": fleet})
    kill_up_after(stack, hub, 3)
    stack.up()
    assert all(values_of(app) == {"new": True} for app in settled(stack, hub).values())
    assert hub.uids() == uids
    assert hub.cascaded == []
