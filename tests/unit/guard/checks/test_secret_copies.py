"""A text that is known to be secret is in no output, whichever way it is known and gets there."""

import base64
import random

import pytest

from appset_bridge._core.marks import masked, revealed, to_json
from appset_bridge._fleet.known_secrets import concealed_object
from appset_bridge._project.project import Project
from support.bridge_hub import leaks
from support.fleets import CHART, addon, appset, state
from support.plans import commit

COPY = "${{ sources.s.outputs.copy }}"
COMMANDS = [
    *(("plan", "--base", "main", "-o", form) for form in ("text", "markdown", "json")),
    *(("apps", "-o", form) for form in ("yaml", "json")),
    ("values", "x", "a"),
    ("values", "x", "a", "--explain"),
    ("values", "x", "a", "--explain", "-o", "json"),
    ("values", "x", "a", "--manifests"),
    ("render",),
    ("clusters", "-o", "json"),
    ("outputs", "s"),
]


class Files:
    """A project with two clusters, the add-on x, and a state with the unmarked output `copy`."""

    def __init__(self, copy="ordinary"):
        self.state, self.other, self.secrets = state(copy=copy), state(a=1), {}
        self.cluster = {"name": "a", "server": "https://a.test", "config": {"bearerToken": "t"}}
        self.addon = addon()
        self.fleet = {
            "sources": {"s": {"terraform": "s.tfstate"}, "o": {"terraform": "o.tfstate"}},
            "manifestsChart": {"repo": "https://git.test/c", "path": "c", "version": "main"},
            "clusters": [self.cluster, {"name": "b", "server": "https://b.test"}],
            "addons": {"x": self.addon},
        }

    def written(self):
        return {
            "fleet.yaml": self.fleet,
            "s.tfstate": self.state,
            "o.tfstate": self.other,
            "Pulumi.yaml": {"name": "demo", "runtime": "python"},
            "Pulumi.dev.yaml": {"config": {"demo:secrets": self.secrets}},
        }


def marked(value):
    return {"pw": {"value": value, "type": "dynamic", "sensitive": True}}


def attribute(kind, name, value, **others):
    paths = [[{"type": "get_attr", "value": name}]]
    instance = {"attributes": {name: value, **others}, "sensitive_attributes": paths}
    return {"mode": "managed", "type": kind, "name": "a", "instances": [instance]}


def plugin(**fields):
    version = "client.authentication.k8s.io/v1"
    return {"execProviderConfig": {"command": "argocd-k8s-auth", "apiVersion": version, **fields}}


def secret_object(**data):
    return {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "login"}, **data}


def set_with(**source):
    written = appset("raw", {"clusters": {}})
    written["spec"]["template"]["spec"]["source"] |= source
    return [written]


def b64(text):
    return base64.b64encode(text.encode()).decode()


# How the fleet comes to know that a text is secret.
KNOWN = {
    "an output of the state": lambda f, s: f.state["outputs"].update(marked(s)),
    "an attribute": lambda f, s: f.state["resources"].append(attribute("random", "result", s)),
    "another state": lambda f, s: f.other["outputs"].update(marked(s)),
    "a secret_id": lambda f, s: f.other["outputs"].update(marked({"secret_id": s})),
    "a part of a DSN": lambda f, s: f.other["outputs"].update(marked(f"pg://me:{s}@db")),
    "a stack secret": lambda f, s: f.secrets.update(pw=s),
    "a cluster's token": lambda f, s: f.cluster.update(config={"bearerToken": s}),
    "a plugin's argument": lambda f, s: f.cluster.update(config=plugin(args=["--secret", s])),
    "a plugin's variable": lambda f, s: f.cluster.update(config=plugin(env={"A_TOKEN": s})),
    "a repository's password": lambda f, s: f.fleet.update(
        repositories={"r": {"url": "https://git.test/r", "password": s}}
    ),
    "a key of secrets": lambda f, s: f.addon.update(secrets={"db": {"password": s}}),
}
# Where a text is put in clear.
PLACES = {
    "values": lambda f, t: f.addon.update(values={"a": {"b": [t]}}),
    "a parameter": lambda f, t: f.addon.update(helm={"parameters": [{"name": "a", "value": t}]}),
    "an annotation": lambda f, t: f.addon.update(annotations={"a": t}),
    "a manifest": lambda f, t: f.addon.update(
        manifests=[secret_object(data={"a": t}) | {"kind": "ConfigMap"}]
    ),
    "a cluster's info": lambda f, t: f.cluster.update(info={"a": {"b": t}}),
    "a project": lambda f, t: f.fleet.update(projects={"p": {"description": t}}),
    "a hand-written set": lambda f, t: f.fleet.update(
        applicationSets=set_with(helm={"values": f"a: {t}\n"})
    ),
}
SPELLINGS = [str, "user=me password={} ssl=on".format, b64]
# Secrets that show by their form. They are deployed, and masked.
LITERAL = {
    "a Secret's stringData": lambda f, s: f.addon.update(
        manifests=[secret_object(stringData={"a": s})]
    ),
    "a Secret's data, and a copy": lambda f, s: f.addon.update(
        manifests=[secret_object(data={"password": b64(s)})], values={"a": s}
    ),
    "a Secret alone": lambda f, s: f.fleet.update(
        addons={"x": {"manifests": [secret_object(stringData={"a": s})]}}
    ),
    "a Secret in values": lambda f, s: f.addon.update(
        values={"extraObjects": [secret_object(stringData={"a": s})]}
    ),
    "a Secret in a set's values": lambda f, s: f.fleet.update(
        applicationSets=set_with(helm={"values": f"o:\n- kind: Secret\n  data: {{a: {s}}}\n"})
    ),
    "a token as the user": lambda f, s: f.addon.update(
        chart=CHART | {"repo": f"https://{s}@charts.test"}
    ),
    "a token in a set": lambda f, s: f.fleet.update(
        applicationSets=set_with(repoURL=f"https://{s}@charts.test"),
        projects={"default": {"sourceRepos": ["https://other.test"]}},
    ),
    "a values file's password": lambda f, s: f.addon.update(
        helm={"valueFiles": [f"https://me:{s}@files.test/v.yaml"]}
    ),
    "a values file's query": lambda f, s: f.addon.update(
        helm={"valueFiles": [f"https://files.test/v.yaml?private_token={s}"]}
    ),
    "a DSN for each cluster": lambda f, s: f.addon.update(
        values={"dsn": f"pg://me:{s}${{{{ cluster.name }}}}@db.internal.test/x"}
    ),
}


def outputs(workspace, before, after, commands=COMMANDS):
    workspace.write(before.written())
    commit(workspace.directory)
    workspace.write(after.written())
    return {command: workspace.run(*command) for command in commands}


def leaked(runs):
    return {command: found for command, run in runs.items() if (found := leaks(run.output))}


@pytest.mark.parametrize("known", KNOWN)
def test_a_copy_stops_the_fleet_and_is_in_no_output(workspace, known):
    rng = random.Random(known)
    for place in PLACES:
        secret = f"CANARY-{rng.getrandbits(32):x}"
        text = rng.choice(SPELLINGS)(secret)
        files = Files(copy=text)
        KNOWN[known](files, secret)
        PLACES[place](files, rng.choice([COPY, text]))
        workspace.write(files.written())
        runs = {each: workspace.run(*each) for each in [("apps",), rng.choice(COMMANDS[3:])]}
        runs["outputs"] = workspace.run("outputs", "s").ok()
        assert "error[sensitive]" in runs["apps",].stderr, place
        assert leaked(runs) == {}, place


@pytest.mark.parametrize("known", KNOWN)
@pytest.mark.parametrize("written", [COPY, "CANARY-old"], ids=["read", "written out"])
def test_the_repair_is_planned_without_the_old_secret(workspace, known, written):
    before, after = Files(copy="CANARY-old"), Files(copy="CANARY-new")
    KNOWN[known](before, "CANARY-old")
    KNOWN[known](after, "CANARY-new")
    before.addon["values"], after.addon["values"] = {"a": written}, {"a": "from-a-secret"}
    runs = outputs(workspace, before, after, COMMANDS[:3])
    assert leaked(runs) == {} and "values.a: (sensitive, changed)" in runs[COMMANDS[0]].ok().stdout


@pytest.mark.parametrize("kind", LITERAL)
def test_a_literal_secret_is_deployed_and_masked(workspace, kind):
    before, after, without = Files(), Files(), Files()
    LITERAL[kind](before, "CANARY-old")
    LITERAL[kind](after, "CANARY-new")
    runs = outputs(workspace, before, after)
    assert leaked(runs) == {} and "(sensitive, changed)" in runs[COMMANDS[0]].stdout
    bundle = Project.open(workspace.directory, None).bundle()
    written = [item.manifest for item in bundle.objects.values()]
    stored = [concealed_object(each, bundle) for each in written]
    assert revealed(stored) == revealed(written) and leaks(to_json(masked(stored))) == []
    assert leaked(outputs(workspace, after, without, COMMANDS[:1])) == {}
    assert leaked(outputs(workspace, without, after, COMMANDS[:1])) == {}


def test_a_login_in_a_secrets_annotation_stops_the_fleet_but_not_its_repair(workspace):
    before, after = Files(), Files()
    before.cluster["info"] = {"db": "pg://me:CANARY-old@db"}
    runs = outputs(workspace, before, after, COMMANDS[:1])
    assert leaked(runs) == {} and "db: (sensitive, removed)" in runs[COMMANDS[0]].ok().stdout
    workspace.write(before.written())
    stopped = workspace.run("render")
    assert 'annotation "db" holds a login' in stopped.stderr and leaks(stopped.output) == []
    before.cluster["annotateInfo"] = False
    workspace.write(before.written())
    workspace.run("render").ok()


def test_an_output_that_is_a_token_keeps_its_mark_through_a_filter(workspace):
    files = Files(copy="CANARY-token")
    files.cluster["config"] = {"bearerToken": COPY}
    files.addon |= {"values": {"a": "${{ sources.s.outputs.copy | lower }}"}}
    workspace.write(files.written())
    assert "comes from a credential of cluster a" in workspace.run("apps").stderr
    files.addon["inlineSensitive"] = True
    workspace.write(files.written())
    assert workspace.run("values", "x", "a").ok().stdout == "a: (sensitive)\n"


SOUND = {
    "a short secret": ("admin", KNOWN["an output of the state"]),
    "a word inside another": ("postgresql", lambda f, s: f.secrets.update(password="postgres")),
    "a user beside a password": (
        "billing-app",
        lambda f, s: f.addon.update(secrets={"db": {"username": s, "password": "CANARY-pw"}}),
    ),
    "a setting in a Secret": ("acme-logs", lambda f, s: f.addon.update(secrets={"c": {"to": s}})),
    "a secret's name": (
        "db-credentials",
        lambda f, s: f.state["outputs"].update(marked({"secret_name": s, "key": "CANARY-key"})),
    ),
    "a plugin's settings": (
        "prod-eu-main",
        lambda f, s: f.cluster.update(config=plugin(args=["--x", s], env={"AWS_PROFILE": s})),
    ),
    "a plain parameter": (
        "prod-eu-main",
        lambda f, s: f.state["resources"].append(
            attribute("aws_ssm_parameter", "value", s, type="String")
        ),
    ),
    "a user of SSH": ("ssh://git@git.test/a", lambda f, s: None),
    "a placeholder": ("pg://me:$(PASSWORD)@db", lambda f, s: None),
}


@pytest.mark.parametrize("kind", SOUND)
def test_an_ordinary_value_is_shown(workspace, kind):
    text, prepare = SOUND[kind]
    before, after = Files(), Files(copy=text)
    prepare(after, text)
    reference = {"kind": "Secret", "name": "tls"}
    after.addon["values"] = {"read": COPY, "written": text, "ref": reference}
    runs = outputs(workspace, before, after, [COMMANDS[0], ("apps", "-o", "json")])
    for run in runs.values():
        assert run.ok().stdout.count(text) >= 2 and "unmarked-secret" not in run.output


@pytest.mark.parametrize("how", ["filter", "list"])
def test_what_is_declared_public_is_shown_also_in_a_release_that_is_reused(workspace, how):
    before, after = Files(copy="host=db key=open-text"), Files(copy="host=db key=open-text")
    for files in (before, after):
        files.state["outputs"] |= marked("open-text")
        files.fleet["sources"]["s"]["nonsensitive"] = ["copy"] if how == "list" else []
        unmarked = COPY if how == "list" else "${{ sources.s.outputs.copy | nonsensitive }}"
        files.addon["values"] = {"a": f"[{unmarked}]"}
    after.fleet["addons"]["y"] = addon()
    runs = outputs(workspace, before, after, [COMMANDS[0], ("values", "x", "a")])
    assert "key=open-text" in [run.ok() for run in runs.values()][1].stdout
