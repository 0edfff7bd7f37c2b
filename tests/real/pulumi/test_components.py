"""The components that work alone, and what a program gets for bad arguments."""

import json
import re

from support.fleets import appset, selecting, state, writes
from support.hub import cluster_secret, decoded
from support.paths import ROOT
from support.programs import Preview

SPEC = appset("web", selecting(env="prod"))["spec"]
PROGRAM = f"""
import os, pulumi
from appset_bridge import ApplicationSet, Cluster, ClusterLabels, SensitiveValues, TerraformState

def named(name):
    renamed = name in os.environ.get("RENAMED", "").split()
    aliases = [pulumi.Alias(name=name)] if renamed and "ALIASED" in os.environ else None
    return dict(resource_name=name + "2" * renamed, opts=pulumi.ResourceOptions(aliases=aliases))

infra = TerraformState("infra", "infra.tfstate")
Cluster(
    **named("cluster"), name="eu", server=infra.outputs["server"], labels={{"env": "prod"}},
    config={{"bearer_token": infra.output("token")}}, info={{"note": infra.outputs["note"]}},
)
ClusterLabels(**named("labels"), secret_name="cluster-theirs", labels={{"env": "prod"}})
ApplicationSet(**named("set"), name="web", spec={SPEC})
SensitiveValues(
    **named("secret"), name="db", namespace="shop", kubeconfig=os.environ["DESTINATION"],
    string_data={{"password": infra.outputs["password"]}}, data={{"key": "AP8="}},
)
"""


def test_each_alone_and_renamed(hub, destination, make_project):
    hub.apply(cluster_secret("theirs"))
    infra = state(
        sensitive=("token", "password", "spare"),
        server="https://eu.test",
        note="${{ not ours }}",
        unused="UNUSED-plain",
        token="CANARY-token",
        password="CANARY-password",
        spare="UNUSED-secret",
    )
    files = {"__main__.py": PROGRAM, "infra.tfstate": infra}
    stack = make_project(files, hub, env={"DESTINATION": str(destination.kubeconfig)}).stack()
    shown = stack.up().output

    assert sorted(hub.applications(2)) == ["web-eu", "web-theirs"]
    secret = hub.get("Secret", "cluster-eu")
    assert json.loads(decoded(secret)["config"]) == {"bearerToken": "CANARY-token"}
    assert secret["metadata"]["annotations"]["note"] == "${{ not ours }}"
    assert destination.get("Secret", "db", "shop")["data"] == {
        "password": "Q0FOQVJZLXBhc3N3b3Jk",
        "key": "AP8=",
    }
    assert "CANARY" not in shown + json.dumps(stack.export())
    assert "UNUSED" not in json.dumps(stack.export("--show-secrets"))

    def uids():
        return hub.uids(), destination.get("Secret", "db", "shop")["metadata"]["uid"]

    before = uids()
    hub.requests()
    for renamed, message in {
        "cluster": 'Secret/cluster-eu on the hub belongs to "cluster" in stack demo/dev',
        "set": 'ApplicationSet/web on the hub belongs to "set" in stack demo/dev',
        "secret": "Secret shop/db on cluster default exists and belongs to demo/dev/secret",
    }.items():
        stopped = stack.up(check=False, env={"RENAMED": renamed})
        assert stopped.code != 0
        assert message in stopped.output
        assert "Traceback" not in stopped.output
    assert writes(hub, "secrets", "applicationsets") == []

    aliased = {"RENAMED": "cluster labels set secret", "ALIASED": "1"}
    assert "replace" not in stack.up(env=aliased).output
    assert uids() == before
    labels = hub.get("Secret", "cluster-theirs")["metadata"]["labels"]
    assert (labels["env"], labels["argocd.argoproj.io/cluster-name"]) == ("prod", "theirs")
    owner = hub.get("ApplicationSet", "web")["metadata"]["annotations"]["appset-bridge/owner"]
    assert owner.endswith("::set2")


PARTS = """
import json, pathlib
from appset_bridge import ApplicationSet, Cluster, ClusterLabels, SensitiveValues

for kind, name, arguments in json.loads(pathlib.Path("parts.json").read_text()):
    globals()[kind](name, **arguments)
"""


def parts(stack, *declared):
    stack.project.write({"parts.json": list(declared)})
    return stack


def test_a_lone_component_is_removed_only_on_purpose(hub, destination, make_project):
    hub.apply(cluster_secret("theirs"))
    labels, reach = {"labels": {"env": "prod"}}, {"kubeconfig": str(destination.kubeconfig)}
    declared = [
        ("Cluster", "eu", {"server": "https://eu.test", **labels}),
        ("ClusterLabels", "labels", {"secret_name": "cluster-theirs", **labels}),
        ("ApplicationSet", "web", {"spec": SPEC}),
        ("SensitiveValues", "db", {"namespace": "shop", "string_data": {"a": "b"}, **reach}),
    ]
    stack = make_project({"__main__.py": PARTS}, hub).stack()
    parts(stack, *declared).up()
    hub.applications(2)
    uids = hub.uids()
    hub.requests()

    refused = [stack.destroy(check=False)]
    for dropped in declared:
        refused.append(parts(stack, *(d for d in declared if d != dropped)).up(check=False))
    assert [(run.code != 0, "protect" in run.output) for run in refused] == [(True, True)] * 5
    assert (writes(hub, "secrets", "applicationsets"), hub.uids()) == ([], uids)
    assert destination.get("Secret", "db", "shop")

    parts(stack, *((*d[:2], d[2] | {"allow_destroy": True}) for d in declared)).up()
    stack.destroy()
    hub.applications(0)
    assert destination.get("Secret", "db", "shop") is None


def test_components_are_checked_together(hub, make_project):
    def eu(**labels):
        return "Cluster", "eu", {"server": "https://eu.test", "labels": labels}

    def web(select, name="web", **more):
        spec = appset(name, {"clusters": {"selector": select}}, app="web-{{ .name }}")["spec"]
        return "ApplicationSet", name, {"spec": spec, **more}

    # A set may name a cluster that the same run registers.
    row = {"list": {"elements": [{"name": "eu", "server": "https://eu.test"}]}}
    listing = "ApplicationSet", "listing", {"spec": appset("listing", row)["spec"]}
    stack = make_project({"__main__.py": PARTS}, hub).stack()
    clash = parts(stack, eu(a="1"), web("a"), web("a", "twin")).preview(check=False)
    assert "would both make Application web-eu" in clash.output
    parts(stack, eu(a="1", b="1"), web({"anyOf": ["a", "b"]}), listing).up()
    assert sorted(hub.applications(2)) == ["listing-eu", "web-eu"]
    uids = hub.uids()

    # Either change alone keeps the Application.
    for order in (1, -1):
        stopped = parts(stack, *[eu(b="1"), web("a"), listing][::order]).preview(check=False)
        assert stopped.code != 0
        assert "allowDelete: [web-eu]" in stopped.output
    assert parts(stack, eu(b="1"), web("a"), listing).up(check=False).code != 0
    assert hub.uids() == uids

    allowed = parts(stack, eu(b="1"), web("a", allow_delete=["web-eu"]), listing).up()
    assert "matches nothing" not in allowed.output
    assert list(hub.applications(1)) == ["listing-eu"]


def test_a_later_component_can_predict_an_earlier_ones_cluster_info(hub, make_project):
    hub.apply(cluster_secret("theirs"))
    spec = appset("info", {"clusterInfo": {"configMap": "argocd/facts"}})["spec"]
    hub.apply({"kind": "ConfigMap", "metadata": {"name": "facts"}, "data": {"theirs": "a: b"}})
    stack = parts(
        make_project({"__main__.py": PARTS}, hub).stack(),
        ("ApplicationSet", "info", {"spec": spec}),
        ("ClusterLabels", "labels", {"secret_name": "cluster-theirs", "labels": {"a": "b"}}),
    )
    assert "not predicted" not in stack.preview().output


def test_two_hubs_that_are_not_known_yet_are_not_taken_for_one(make_project):
    program = (
        "import pulumi\nfrom appset_bridge import Cluster\nfor hub in 'ab':\n"
        "    new = {'kubeconfig': pulumi.Output.from_input(pulumi.output.UNKNOWN)}\n"
        "    Cluster(hub, name='in-cluster', server='https://kubernetes.default.svc', hub=new)\n"
    )
    created = Preview(make_project({"__main__.py": program}).stack()).operations["create"]
    assert created >= {"a-cluster-in-cluster", "b-cluster-in-cluster"}


BAD = {
    'Fleet("f", clusters={"a": 1})': 'Fleet "f": error[type] at clusters\n',
    'Fleet("f", clusters=[{"nmae": "a", "server": URL}])': "[unknown-key] at clusters[0].nmae",
    'Fleet("f", addons={"a": {"values": {"x": {1, 2}, "y": b""}}})': "2 errors",
    'Fleet("f", addons={"a": {"values": {1: 2}}})': "a key of this map is not text",
    'Fleet("f", addons={"a": {"values": {"x": float("nan")}}})': "[type] at addons.a.values.x",
    'Fleet("f", addons={"a": {"values": {"x": provider}}})': "a resource cannot be used here",
    'Fleet("f", addons={"a": {"values": loop}})': "[too-deep] at addons.a.values.again",
    'Fleet("f", clusters=[{"name": "a", "server": URL}], addons={"a": WITH_SECRET})': (
        "[sensitive] at addons.a.values.db.password\n"
        "  cause: this comes from the secret Output at addons.a.values.db.password"
    ),
    'Fleet("f", hub="~/.kube/config")': "[type] at hub",
    'Fleet("f", opts=Options(provider=provider))': "[provider]",
    'Fleet("f", opts=Options(parent=parent))': "[provider]",
    'Fleet("f", sources={"s": {"stack": "organization/demo/absent"}})': "at sources.s.stack",
    "Fleet.from_stack()": "fleet.yaml: error[missing-file]",
    'Cluster("c")': 'Cluster "c": error[missing-key] at server',
    'Cluster("c", server=URL, labels={"a": SECRET})': "[sensitive] at labels.a",
    'ClusterLabels("l", secret_name="a", labels={"a b": "c"})': '[name] at labels["a b"]',
    'ApplicationSet("s", spec={"generators": []})': "[missing-key] at spec.template",
    'SensitiveValues("s", namespace="Bad", string_data={"a": "b"})': "[name] at namespace",
    'SensitiveValues("s", namespace="a", data={"a": SECRET})': "[base64] at data.a",
    'SensitiveValues("s", namespace="a", opts=Options(provider=provider))': "[provider]",
    'TerraformState("t", "absent.tfstate")': 'TerraformState "t": error',
    'TerraformState("u", "infra.tfstate").output("sever")': 'did you mean "server"?',
}
TRYING = f"""
import json, pathlib, pulumi
from pulumi import ResourceOptions as Options
from appset_bridge import *

URL, SECRET = "https://a.test", pulumi.Output.secret("CANARY!")
CHART = {{"repo": URL, "name": "a", "version": "1"}}
WITH_SECRET = {{"chart": CHART, "values": {{"db": {{"password": SECRET}}}}}}
provider = pulumi.ProviderResource("kubernetes", "theirs")
parent = pulumi.ComponentResource("a:b:C", "parent", None, Options(providers=[provider]))
loop = {{}}
loop["again"] = loop

errors = {{}}
for call in {list(BAD)}:
    try:
        eval(call)
    except pulumi.RunError as error:
        errors[call] = str(error)
pathlib.Path("errors.json").write_text(json.dumps(errors))
"""


def test_bad_arguments(hub, make_project):
    files = {"__main__.py": TRYING, "infra.tfstate": state(server="https://a.test")}
    stack = make_project(files, hub).stack()
    assert Preview(stack).operations["create"] == {"theirs"}
    text = (stack.project.directory / "errors.json").read_text()
    errors = json.loads(text)
    assert {call: errors.get(call) for call in BAD if BAD[call] not in errors.get(call, "")} == {}
    assert "CANARY" not in text


def test_the_code_in_the_manual(hub, make_project):
    hub.apply(cluster_secret("old"))
    blocks = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/reference/python.md").read_text(), re.DOTALL
    )
    eks = state(
        sensitive=("tokens", "dns_token"),
        clusters={"eu": {"endpoint": "https://eu.test"}},
        tokens={"eu": "CANARY-eu"},
        dns_token="CANARY-dns",
    )
    files = {"__main__.py": "".join(blocks), "eks.tfstate": eks, "fleet.yaml": "{}"}
    preview = Preview(make_project(files, hub).stack())
    assert preview.operations["create"] >= {
        *("fleet-record", "platform-cluster-eu", "platform-rollout"),
        *("lab-cluster-lab", "old-cluster-old", "guestbook-guestbook", "dns"),
    }
    assert "CANARY" not in preview.output
