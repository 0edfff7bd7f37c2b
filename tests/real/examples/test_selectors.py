"""The selector examples, deployed with Pulumi and read back from the real controller."""

import json
from collections import Counter
from urllib.parse import parse_qs, urlsplit

import pytest
import yaml

from appset_bridge._kube.client import PAGE_SIZE
from support.hub import cluster_secret
from support.paths import ROOT

EXAMPLES = ROOT / "examples"
SHARD = "appset-bridge/shard"
NO_CHECKPOINTS = {"PULUMI_EXPERIMENTAL": "true", "PULUMI_SKIP_CHECKPOINTS": "true"}


def edit(project, file, old, new):
    text = (project.directory / file).read_text()
    assert old in text
    project.write({file: text.replace(old, new)})


def helm(application):
    spec = application["spec"]
    return (spec.get("source") or spec["sources"][0])["helm"]


def names(run):
    return {each.get("name") or each["metadata"]["name"] for each in run.ok().json()}


def test_all_but_two(hub, make_project):
    hub.apply(cluster_secret("theirs"))
    stack = make_project(EXAMPLES / "all-but-two", hub).stack()
    stack.up(env=NO_CHECKPOINTS)

    found = hub.applications(98 + 100 + 99)
    most = [f"c{number}" for number in range(3, 101)]
    filters = {
        name: yaml.safe_load(helm(application)["values"])["domainFilters"]
        for name, application in found.items()
        if not name.startswith("dns-probe")
    }
    assert filters == {
        **{f"external-dns-{name}": [f"{name}.k.home.net"] for name in most},
        **{f"internal-dns-{name}": [f"{name}.k.home.net"] for name in most},
        **{f"internal-dns-{name}": ["k.home.net"] for name in ("c1", "c2")},
    }
    assert found.keys() - filters.keys() == {f"dns-probe-{name}" for name in [*most, "theirs"]}
    hub.wait_for_no_errors()


def test_values_string(hub, make_project):
    project = make_project(EXAMPLES / "values-string", hub)
    stack = project.stack()
    stack.up()

    expected = {"alerts-eu", "alerts-stage", "canary-lab", "web-eu", "web-stage", "data-lab"}
    assert hub.applications(len(expected)).keys() == expected
    hub.wait_for_no_errors()
    assert names(stack.cli("apps", "-o", "json")) == expected

    edit(project, "appsets.yaml", 'valuesString: "us, lab"', 'valuesString: "us", values: [lab]')
    refused = stack.cli("apps")
    assert refused.code == 1
    assert "appsets.yaml:15" in refused.stderr
    assert "both values and valuesString" in refused.stderr


def pem(text):
    return f"-----BEGIN CERTIFICATE-----\n{text}\n-----END CERTIFICATE-----\n"


def test_cluster_info(hub, make_project):
    project = make_project(EXAMPLES / "cluster-info", hub)
    hub.apply(*yaml.safe_load_all((project.directory / "facts.yaml").read_text()))
    stack = project.stack()
    output = stack.up().output

    def certificates(applications):
        return {
            each["metadata"]["name"]: helm(each)["valuesObject"]["pem"] for each in applications
        }

    expected = {
        **{f"root-{name}": pem(f"the root of {name}") for name in ("eu", "us")},
        **{f"trust-{name}": pem(f"a partner of {name}") for name in ("eu", "us")},
        "issuer-eu": pem("the issuer of eu"),
    }
    assert certificates(hub.applications(5).values()) == expected

    large = expected["trust-eu"] = pem("\n".join(f"{line:064}" for line in range(6400)))
    assert len(large) > 400_000
    hub.patch(
        "ConfigMap", "trust-bundles", {"data": {"eu": json.dumps({"bundle": large})}}, "default"
    )
    output += stack.up().output
    hub.wait_for(lambda: certificates(hub.applications().values()) == expected)
    assert certificates(stack.cli("apps", "-o", "json").ok().json()) == expected
    assert "never-leaves" not in output + json.dumps(stack.export("--show-secrets"))


def shards_of(objects):
    labels = [each["metadata"]["labels"] for each in objects]
    return {each["argocd.argoproj.io/cluster-name"]: each[SHARD] for each in labels}


def test_a_fifth_shard_only_takes(hub, make_project):
    project = make_project(EXAMPLES / "shards", hub)
    stack = project.stack()
    stack.up()
    before = shards_of(hub.list("Secret", selector=SHARD))
    assert shards_of(hub.applications(40).values()) == before
    sizes = Counter(before.values())
    assert sizes.keys() == set("0123")
    assert all(5 <= size <= 15 for size in sizes.values())
    identities = hub.uids()

    edit(project, "fleet.yaml", "shards: 4", "shards: 5")
    stack.up()
    after = shards_of(hub.list("Secret", selector=SHARD))
    hub.wait_for(lambda: shards_of(hub.applications().values()) == after)
    moved = {name for name in before if after[name] != before[name]}
    assert {after[name] for name in moved} == {"4"}
    assert 4 <= len(moved) <= 12
    assert hub.uids() == identities
    fifth = stack.cli("apps", "--live", "-l", f"{SHARD}=4", "-o", "json")
    assert names(fifth) == {f"podinfo-{name}" for name in moved}


def application(name, labels):
    source = {"repoURL": "https://git.test/apps", "path": "app"}
    spec = {"project": "default", "source": source, "destination": {"name": name}}
    return {"kind": "Application", "metadata": {"name": name, "labels": labels}, "spec": spec}


@pytest.mark.parametrize(
    ("command", "resource", "make"),
    [
        pytest.param(["apps", "--all"], "applications", application, id="apps"),
        pytest.param(["clusters"], "secrets", cluster_secret, id="clusters"),
    ],
)
def test_live_listings_are_filtered_and_paged_by_the_server(
    hub, make_project, command, resource, make
):
    shards = {f"n{number}": "1" if number % 20 else "0" for number in range(PAGE_SIZE + 30)}
    hub.apply(*(make(name, labels={SHARD: shard}) for name, shard in shards.items()))
    project = make_project(EXAMPLES / "shards", hub)
    hub.requests()

    listing = project.cli(*command, "--live", "-l", f"{SHARD}=1", "-o", "json")

    assert names(listing) == {name for name in shards if shards[name] == "1"}
    queries = [
        parse_qs(urlsplit(event["requestURI"]).query)
        for event in hub.requests()
        if event.get("userAgent") == "appset-bridge"
        and event["verb"] == "list"
        and event["objectRef"]["resource"] == resource
    ]
    assert ["continue" in query for query in queries] == [False, True]
    for query in queries:
        assert f"{SHARD}=1" in query["labelSelector"][0].split(",")
        assert query["limit"] == [str(PAGE_SIZE)]
