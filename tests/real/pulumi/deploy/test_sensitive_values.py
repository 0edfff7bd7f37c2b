"""Sensitive values reach the places that are meant for them, and no other."""

import base64
import hashlib
import json
import random
import re
from urllib.parse import quote

import yaml

from support.deploys import reachable
from support.fleets import addon, cluster, settled, state, values_of, writes
from support.hub import decoded
from support.paths import ROOT

REVISION = "appset-bridge/secrets-revision"
STEPS = [
    "({}) ~ '-x'",
    "({})[1:]",
    "({}).upper()",
    "'<%s>' | format({})",
    "({}) | b64encode",
    "({}) | sha256",
    "({}) | reverse",
    "{{({}): 1}} | tojson",
    "[{}] | join(',')",
    "({}) | list | join('')",
]


def forms(secret):
    raw = secret.encode()
    # Base64 depends on where in the encoded text the secret starts.
    shifted = [base64.b64encode(b"x" * n + raw).decode()[4:-4] for n in range(3)]
    plain = [secret[1:], secret[1:].upper(), secret[:0:-1], quote(secret)]
    return [*plain, *shifted, raw.hex(), hashlib.sha256(raw).hexdigest()[:12]]


def leaked(secrets, *texts):
    return [form for secret in secrets for form in forms(secret) for text in texts if form in text]


def public_objects(hub):
    """Everything on the hub but the data of its Secrets."""
    kinds = ("Secret", "ConfigMap", "ApplicationSet", "Application")
    return json.dumps(
        [
            found | {"data": kind != "Secret" and found.get("data")}
            for kind in kinds
            for found in hub.list(kind)
        ]
    )


def test_secrets_reach_their_cluster_and_rotate_in_place(hub, destination, make_project):
    rng = random.Random(6)
    derived = {}
    for number in range(25):
        expression = "sources.infra.outputs.password"
        for step in rng.choices(STEPS, k=rng.randint(1, 3)):
            expression = step.format(expression)
        derived[f"key{number}"] = f"${{{{ {expression} }}}}"
    secrets = {
        "derived": derived,
        "login": {"password": "${{ sources.infra.outputs.password }}", "pin": "${{ secrets.pin }}"},
        "binary": {"type": "example.com/blob", "data": {"blob": "//4A"}},
    }
    fleet = {
        "sources": {"infra": {"terraform": "s.tfstate"}},
        "clusters": [reachable("eu", destination)],
        "addons": {"app": addon(secrets=secrets, restartOnRotation=True)},
    }
    canaries = [
        "first-Canary-7f3a9c",
        "second-Canary-51be0d",
        "stack-Canary-c04d22",
        destination.token,
    ]
    project = make_project({"fleet.yaml": fleet}, hub)
    project.write({"s.tfstate": state(password=canaries[0], sensitive=["password"])})
    stack = project.stack()
    stack.config("secrets.pin", canaries[2], secret=True)
    said = [stack.preview().output, stack.up().output]

    login = destination.get("Secret", "login", "app")
    assert decoded(login) == {"password": canaries[0], "pin": canaries[2]}
    binary = destination.get("Secret", "binary", "app")
    assert (binary["type"], binary["data"]) == ("example.com/blob", {"blob": "//4A"})
    order = [
        event["requestReceivedTimestamp"]
        for event in hub.requests()
        if event["verb"] == "patch"
        and event["objectRef"].get("name") == "cluster-eu"
        and "dryRun" not in event["requestURI"]
    ]
    assert login["metadata"]["creationTimestamp"][:19] <= min(order)[:19]
    revision = values_of(hub.applications(1)["app-eu"])["podAnnotations"][REVISION]
    said.append(stack.cli("plan", "--live", "--detailed-exitcode").ok().output)
    without = {"PULUMI_CONFIG_PASSPHRASE": "wrong"}
    said.append(stack.cli("plan", "--live", "--detailed-exitcode", env=without).ok().output)

    uids = hub.uids()
    project.write({"s.tfstate": state(2, password=canaries[1], sensitive=["password"])})
    commands = [
        ("render",),
        ("apps", "-o", "json"),
        ("plan", "--live"),
        ("values", "app", "eu", "--explain"),
        ("outputs", "infra"),
    ]
    said += [stack.cli(*command).ok().output for command in commands]
    said.append(stack.up().output)
    rotated = destination.get("Secret", "login", "app")
    assert (rotated["metadata"]["uid"], decoded(rotated)["password"]) == (
        login["metadata"]["uid"],
        canaries[1],
    )
    hub.wait_for(
        lambda: values_of(hub.applications()["app-eu"])["podAnnotations"][REVISION] != revision
    )
    assert hub.uids() == uids
    assert leaked(canaries, *said, json.dumps(stack.export()), public_objects(hub)) == []

    del secrets["login"]
    project.write({"fleet.yaml": fleet})
    assert "allowDelete: [Secret/eu/app/login]" in stack.up(check=False).output.replace('"', "")
    assert destination.get("Secret", "login", "app")
    project.write({"fleet.yaml": fleet | {"allowDelete": ["Secret/eu/app/login"]}})
    stack.up()
    assert destination.get("Secret", "login", "app") is None
    assert destination.get("Namespace", "app")


def test_an_unreachable_cluster_fails_before_its_application_exists(hub, destination, make_project):
    gone = cluster("gone") | {"server": "https://127.0.0.1:1"}
    by_access = cluster("far") | {"access": {"kubeconfig": "far.kubeconfig"}}
    fleet = {"clusters": [gone, by_access], "addons": {"app": addon(secrets={"s": {"k": "v"}})}}
    files = {"fleet.yaml": fleet, "far.kubeconfig": destination.kubeconfig.read_text()}
    project = make_project(files, hub)
    stack = project.stack()
    result = stack.up(check=False)
    assert result.code != 0
    assert "on cluster gone" in result.output
    assert "Traceback" not in result.output
    assert list(hub.applications(1)) == ["app-far"]

    project.write({"fleet.yaml": fleet | {"clusters": [by_access]}})
    stack.up()
    assert list(settled(stack, hub)) == ["app-far"]
    assert decoded(destination.get("Secret", "s", "app")) == {"k": "v"}


def test_inline_sensitive_is_switched_on_and_off_with_whole_values(hub, make_project):
    canary = "inline-Canary-93aa17"
    fleet = {
        "sources": {"infra": {"terraform": "s.tfstate"}},
        "clusters": [cluster("eu"), cluster("us")],
        "addons": {"app": addon(values={"who": "${{ cluster.name }}"})},
    }
    files = {"fleet.yaml": fleet, "s.tfstate": state(key=canary, sensitive=["key"])}
    project = make_project(files, hub)
    stack = project.stack()
    stack.up()
    settled(stack, hub)
    uids, plain = hub.uids(), fleet["addons"]["app"]

    def switched(spec):
        project.write({"fleet.yaml": fleet | {"addons": {"app": spec}}})
        said = [stack.cli("plan", "--live").ok().output]
        hub.requests()
        said += [stack.up().output, json.dumps(stack.export())]
        events = [
            e for e in hub.requests() if e["verb"] == "patch" and "dryRun" not in e["requestURI"]
        ]
        kinds = [
            e["objectRef"]["resource"]
            for e in events
            if not e["user"]["username"].startswith("system:")
        ]
        return said, [kind for kind in dict.fromkeys(kinds) if kind != "configmaps"]

    values = plain["values"] | {"auth": {"key": "${{ sources.infra.outputs.key }}"}}
    said, order = switched(addon(values=values, inlineSensitive=True))
    assert order == ["applicationsets"]
    for name in ("eu", "us"):
        wanted = {"who": name, "auth": {"key": canary}}
        hub.wait_for(
            lambda name=name, wanted=wanted: values_of(hub.applications()[f"app-{name}"]) == wanted
        )
    assert canary not in json.dumps(hub.list("Secret"))
    said += [
        stack.cli(*command).ok().output
        for command in (("apps", "--live", "-o", "json"), ("render",))
    ]
    said.append(stack.cli("plan", "--live", "--detailed-exitcode").ok().output)
    assert "drift" not in said[-1]

    more, order = switched(plain)
    assert order == ["applicationsets"]
    assert values_of(settled(stack, hub)["app-eu"]) == {"who": "eu"}
    assert hub.uids() == uids
    # The first values, the inline ones and the first again: nothing in between.
    assert hub.applications()["app-eu"]["metadata"]["generation"] == 3
    assert leaked([canary], *said, *more) == []


def test_the_documented_rights_are_enough(hub, destination, make_project, tmp_path):
    blocks = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/security.md").read_text(), re.S)
    rules = {
        role["metadata"]["name"]: role["rules"]
        for block in blocks
        for role in yaml.safe_load_all(block)
    }
    deployer = hub.account("deployer", rules["appset-bridge-deployer"], tmp_path)
    reviewer = hub.account("reviewer", rules["appset-bridge-plan"], tmp_path)
    destination.apply({"kind": "Namespace", "metadata": {"name": destination.namespace}})
    writer = destination.account("writer", rules["appset-bridge-secrets"], tmp_path)
    fleet = {
        "allowDestroy": True,
        "clusters": [cluster("eu") | {"access": {"kubeconfig": writer["KUBECONFIG"]}}],
        "projects": {"platform": {"sourceRepos": ["*"]}},
        "addons": {"app": addon(namespace=destination.namespace, secrets={"s": {"k": "v"}})},
    }
    project = make_project({"fleet.yaml": fleet}, hub, env=deployer)
    stack = project.stack()
    stack.up()
    hub.applications(1)
    fleet["addons"]["app"]["values"] = {"a": 1}
    project.write({"fleet.yaml": fleet})
    hub.requests()
    assert stack.cli("plan", "--live", "--detailed-exitcode", env=reviewer).code == 2
    assert stack.up(check=False, env=reviewer).code != 0
    assert values_of(hub.applications()["app-eu"]) == {}
    stack.up()
    assert writes(hub, "secrets", "applicationsets") == ["patch applicationsets/dev-app"]
    stack.destroy()
    hub.applications(0)
