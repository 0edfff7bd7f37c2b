"""`plan --tf-plan` stops a plan that destroys a cluster or a resource that is still in use."""

import random
import re

import pytest

from appset_bridge._terraform.identifiers import Search
from support.fleets import addon, appset, cluster, selecting
from support.terraform_plans import change, plan_of, state_of

SERVER = "https://A1B2C3.gr7.eu-west-1.eks.test"
ARN = "arn:aws:iam::123456789012:role/zone-writer"
EKS = {"id": "eu", "name": "eu", "endpoint": SERVER}
ROLE = {"id": "zone-writer", "name": "zone-writer", "arn": ARN}
RESOURCES = {"aws_eks_cluster.this": EKS, "aws_iam_role.dns": ROLE}
STATE = state_of(RESOURCES, server=SERVER, role=ARN)
REPLACE = {"aws_eks_cluster.this": change(EKS, {"name": "eu"}, "delete", "create")}
DESTROY = {address: change(each) for address, each in RESOURCES.items()}


def fleet(values=None, **more):
    return {
        "sources": {"eks": {"terraform": "eks.tfstate"}},
        "clusters": [
            cluster("eu", all="y") | {"server": "${{ sources.eks.outputs.server }}"},
            cluster("us", all="y"),
        ],
        "addons": {"dns": addon(values=values or {"a": 1}, inlineSensitive=True)},
        **more,
    }


def planned(workspace, given, changes, state=STATE, **outputs):
    plan = plan_of(state, changes, **outputs)
    workspace.write({"fleet.yaml": given, "eks.tfstate": state, "next.json": plan})
    return workspace.run("plan", "--tf-plan", "eks=next.json")


def codes(done):
    return sorted(set(re.findall(r"(?:error|warning)\[([\w-]+)", done.output)))


@pytest.mark.parametrize("server", [..., "https://new.test"])
@pytest.mark.parametrize(
    ("allowance", "code"),
    [
        ({}, 3),
        ({"allowReplace": ["us"]}, 3),
        ({"allowDelete": ["dns-eu"]}, 3),
        ({"allowReplace": ["eu"]}, 0),
        ({"allowDelete": ["*-eu"]}, 0),
    ],
)
def test_a_replaced_cluster(workspace, server, allowance, code):
    given = fleet(applicationSets=[appset("raw", selecting(all="y"))], **allowance)
    done = planned(workspace, given, REPLACE, server=server)
    assert done.code == code, done.output
    assert ("cluster-replaced" in codes(done)) if code else codes(done) == []
    if not allowance:
        assert "2 Applications: dns-eu, raw-eu" in done.stdout
        assert "allowReplace: " in done.stdout


@pytest.mark.parametrize(
    ("server", "attributes", "code"),
    [
        ("https://34.1.2.3", {"endpoint": "34.1.2.3"}, 3),
        ("https://a.hcp.aks.test:443/", {"kube_config": [{"host": "https://A.hcp.aks.test"}]}, 3),
        ("https://rancher.test/k8s/clusters/c-abc12", {"id": "c-abc12"}, 3),
        ("https://eu-0123456789abcdef.k8s.test", {"id": "0123456789abcdef"}, 3),
        ("https://34.1.2.30", {"endpoint": "34.1.2.3"}, 0),
        ("https://127.0.0.1:6443", {"endpoint": "https://127.0.0.1:6444"}, 0),
        ("https://rancher.test/k8s/clusters/c-abc12", {"id": "c-abc1"}, 0),
        (SERVER, {"name": "eks", "id": "eu-west-1"}, 0),
        (SERVER, {"issuer": "https://oidc.eks.test/id/A1B2C3"}, 0),
    ],
)
def test_which_resource_is_the_cluster(workspace, server, attributes, code):
    state = state_of({"a.b": attributes}, server=server)
    assert planned(workspace, fleet(), {"a.b": change(attributes)}, state, server=...).code == code


@pytest.mark.parametrize(
    ("given", "changes", "outputs"),
    [
        pytest.param(
            fleet(), {"aws_eks_cluster.this": change(EKS, EKS)}, {"server": ...}, id="update"
        ),
        pytest.param(fleet(), {"null_resource.x": change({"host": SERVER})}, {}, id="server stays"),
        pytest.param(fleet(addons={}), REPLACE, {"server": ...}, id="no Applications"),
    ],
)
def test_no_cluster_is_lost(workspace, given, changes, outputs):
    assert codes(planned(workspace, given, changes, **outputs).ok()) == []


@pytest.mark.parametrize(
    ("allowance", "code"),
    [({}, 3), ({"allowReplace": ["eu"]}, 3), ({"allowDelete": ["dns-eu"]}, 0)],
)
def test_a_plan_to_destroy(workspace, allowance, code):
    done = planned(workspace, fleet(**allowance), DESTROY, server=None, role=None)
    assert done.code == code and "destroyed-source" in codes(done)
    assert ("destroys cluster eu (aws_eks_cluster.this)" in done.stdout) is bool(code)


def test_a_plan_to_destroy_is_no_state(workspace):
    plan = plan_of(STATE, DESTROY, server=None, role=None)
    workspace.write({"fleet.yaml": fleet(), "eks.tfstate": plan})
    assert codes(workspace.run("apps")) == ["state-destroyed"]


GONE = {"aws_iam_role.dns": change(ROLE)}
STOP, WARN = ["destroyed-in-use"], ["destroyed-maybe-in-use"]


@pytest.mark.parametrize(
    ("value", "changes", "expected"),
    [
        pytest.param(ARN, GONE, STOP, id="written out"),
        pytest.param([f"--role={ARN},x"], GONE, STOP, id="inside a text"),
        pytest.param("${{ sources.eks.outputs.role }}", GONE, STOP, id="an output that stays"),
        pytest.param(
            "sg-0123456789ab", {"a.b": change({"x": [{"id": "sg-0123456789ab"}]})}, STOP, id="deep"
        ),
        pytest.param(
            ARN,
            {"aws_iam_role.dns": change(ROLE, {"name": "x"}, "create", "delete")},
            STOP,
            id="renamed",
        ),
        pytest.param(
            ARN,
            GONE | {"data.a.b": change(None, ROLE, "read")},
            STOP,
            id="only a data source has it",
        ),
        pytest.param("zone-writer", GONE, WARN, id="short"),
        pytest.param(
            "a-very-long-name", {"a.b": change({"name": "a-very-long-name"})}, WARN, id="a name"
        ),
        pytest.param(
            ARN,
            {"aws_iam_role.dns": change(ROLE, {"name": "zone-writer"}, "delete", "create")},
            WARN,
            id="made anew",
        ),
        pytest.param(ARN + "-v2", GONE, [], id="another role"),
        pytest.param(
            ARN, {"a.b": change({"id": "1", "role_arn": ARN})}, [], id="a user of the role"
        ),
        pytest.param(ARN, {"a.b": change({"arn": ARN})}, [], id="a remaining resource has it"),
        pytest.param(
            ARN, GONE | {"a.b": change(None, ROLE, "create")}, [], id="a new resource has it"
        ),
        pytest.param(ARN, {"aws_iam_role.dns": change(ROLE, None, "forget")}, [], id="forgotten"),
        pytest.param(ARN, {"aws_iam_role.dns": change(ROLE, ROLE)}, [], id="updated"),
    ],
)
def test_a_destroyed_resource(workspace, value, changes, expected):
    done = planned(workspace, fleet({"role": value}), changes)
    assert (done.code, codes(done)) == (3 * (expected == STOP), expected)
    assert ("is in dns-eu, dns-us" in done.stdout) is bool(expected)


def test_a_value_that_follows_the_resource_is_no_use(workspace):
    given = fleet({"role": "${{ sources.eks.outputs.role }}"})
    assert codes(planned(workspace, given, GONE, role=...).ok()) == []


def test_another_state_may_have_the_resource(workspace):
    given = fleet({"role": ARN})
    given["sources"]["iam"] = {"terraform": "iam.tfstate"}
    workspace.write({"iam.tfstate": state_of({"aws_iam_role.dns": ROLE})})
    assert codes(planned(workspace, given, GONE).ok()) == []


def test_the_suggested_line_lets_it_pass_and_is_quiet_without_the_plan(workspace):
    entry = "Terraform/aws_iam_role.dns"
    assert f'allowDelete: ["{entry}"]' in planned(workspace, fleet({"r": ARN}), GONE).stdout
    assert planned(workspace, fleet({"r": ARN}, allowDelete=["*"]), GONE).code == 3
    given = fleet({"r": ARN}, allowDelete=[entry])
    assert codes(planned(workspace, given, GONE).ok()) == []
    assert codes(workspace.plan(given, given).ok()) == []


def test_a_sensitive_identifier_is_found_and_not_shown(workspace):
    secret = "CANARY-0123456789"
    state = state_of({"a.b": {"id": secret}}, server=SERVER, key=secret, sensitive=["key"])
    given = fleet({"key": "${{ sources.eks.outputs.key }}"})
    done = planned(workspace, given, {"a.b": change({"id": secret}, sensitive=["id"])}, state)
    assert done.code == 3 and "a.b: its id is in" in done.stdout and "CANARY" not in done.output


def moved(server="https://new.test", namespace="dns", **more):
    by_name = appset("raw", selecting(all="y"), destination={"name": "{{ .name }}"})
    return {
        "clusters": [cluster("eu", all="y") | {"server": server}, cluster("us")],
        "addons": {"dns": addon(namespace=namespace)},
        "applicationSets": [by_name],
        "externalApplicationSets": [appset("theirs", selecting(all="y"))],
        **more,
    }


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        pytest.param(moved(), ["removal"], id="not named"),
        pytest.param(moved(allowReplace=["eu"]), [], id="named"),
        pytest.param(moved(namespace="x", allowReplace=["*"]), ["removal"], id="namespace too"),
        pytest.param(moved(allowReplace=["eu"], addons={}), ["removal"], id="add-on removed"),
        pytest.param(
            moved(allowReplace=["eu"], clusters=[cluster("us", all="y")]),
            ["removal", "stranded"],
            id="cluster removed",
        ),
    ],
)
def test_allow_replace_gives_a_new_address_and_never_a_removal(workspace, after, expected):
    done = workspace.plan(moved("https://old.test"), after)
    assert (done.code, codes(done)) == (3 * bool(expected), expected)


def test_an_entry_of_allow_replace_that_has_stayed_is_reported(workspace):
    given = moved(allowReplace=["eu"])
    assert codes(workspace.plan(given, given).ok()) == ["unused-allow-replace"]


def estate(**more):
    server = "${{ each.value.outputs.server }}"
    entry = cluster("${{ each.key }}") | {"forEach": "${{ sources.eks }}", "server": server}
    files = {f"eks/{name}.tfstate": state_of({}, server=f"https://{name}.test") for name in "ab"}
    given = fleet(sources={"eks": {"terraform": "eks/*.tfstate"}}, clusters=[entry], **more)
    return files | {"eks/eu.tfstate": STATE, "fleet.yaml": given}


def test_a_plan_for_each_member(workspace):
    new = plan_of(state_of({}), {"aws_eks_cluster.this": change(None, {}, "create")}, server=...)
    plans = {"plans/eu.json": plan_of(STATE, REPLACE, server=...), "plans/new.json": new}
    workspace.write(estate() | plans)
    done = workspace.run("plan", "--tf-plan", "eks=plans/*.json")
    assert done.code == 3 and "+ Application dns-new" in done.stdout
    assert 'the plan for "eks/eu" replaces cluster eu' in done.stdout

    for wrong in (["eks=none/*.json"], ["eks=plans/*.json", "--tf-plan=eks/eu=plans/new.json"]):
        assert codes(workspace.run("plan", "--tf-plan", *wrong)) == ["plan-source"]


def test_a_member_that_is_destroyed(workspace):
    plan = {"plans/eu.json": plan_of(STATE, DESTROY, server=None, role=None)}
    workspace.write(estate(allowReplace=["eu"]) | plan)
    done = workspace.run("plan", "--tf-plan", "eks=plans/*.json")
    assert done.code == 3 and {"cluster-destroyed", "removal"} <= {*codes(done)}

    workspace.write(estate(allowDelete=["dns-eu"], allowEmpty=["sources.eks.eu"]))
    assert "- Application dns-eu" in workspace.run("plan", "--tf-plan=eks=plans/*.json").ok().stdout


def test_the_search_agrees_with_trying_each_text_in_turn():
    chance = random.Random(1)

    def text(length):
        return "".join(chance.choices("ab-/:", k=chance.randint(1, length)))

    def is_in(wanted, whole):
        start, end = (r"(?<![\w-])" * (wanted[0] in "ab-"), r"(?![\w-])" * (wanted[-1] in "ab-"))
        return wanted.strip("/:") and re.search(start + re.escape(wanted) + end, whole)

    for _ in range(300):
        wanted, whole = {text(4) for _ in range(20)}, text(30)
        assert {*Search(wanted).found_in(whole)} == {each for each in wanted if is_in(each, whole)}
