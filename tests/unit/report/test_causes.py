"""One edit to a project, and the lines that the plan prints for it."""

import json

import pytest

from support.fleets import appset, selecting, state
from support.plans import changes_of

STATE = state(
    clusters={"eu": {"cache": "redis", "nodes": 2}, "us": {"cache": "redis", "nodes": 2}},
    tokens={"eu": "CANARY-eu", "us": "CANARY-us"},
    settings={"a": 1},
    zone="z1",
    team="red",
    password="CANARY-db",
    sensitive=["tokens", "password"],
)
FLEET = """\
sources:
  infra: {terraform: infra.tfstate}
clusters:
  - forEach: ${{ sources.infra.outputs.clusters }}
    name: ${{ each.key }}
    server: https://${{ each.key }}.test
    config: {bearerToken: "${{ sources.infra.outputs.tokens[each.key] }}"}
    labels: {cache: "${{ each.value.cache }}"}
    info: {nodes: "${{ each.value.nodes }}"}
addons:
  redis:
    chart: {repo: https://charts.test, name: redis, version: 1.0.0}
    select: cache=redis
    valuesFiles: [plain.yaml, more.j2]
    values:
      replicas: ${{ cluster.info.nodes }}
      host: ${{ cluster.name }}.${{ values.domain }}
      size: ${{ vars.size }}
      settings: ${{ sources.infra.outputs.settings }}
    secrets:
      db: {password: "${{ sources.infra.outputs.password }}"}
    overrides:
      - clusters: [eu]
        values: {debug: true}
projects:
  team: {sourceRepos: [one]}
repositories:
  charts: {url: https://charts.test, type: helm, password: CANARY-repo}
"""
FILES = {
    "Pulumi.yaml": "name: demo\nruntime: python\n",
    "Pulumi.dev.yaml": "config:\n  demo:vars: {size: 1, fast: false}\n",
    "infra.tfstate": json.dumps(STATE),
    "fleet.yaml": FLEET,
    "plain.yaml": "domain: example.com\nargs: [a, b, c]\nflag: 1\n",
    "more.j2": "zone: {{ sources.infra.outputs.zone }}\n{% if vars.fast %}\nfast: 1\n{% endif %}\n",
}
SET = appset("raw", selecting(cache="redis"))
SET["spec"]["template"]["metadata"]["labels"] = {"team": "${{ sources.infra.outputs.team }}"}
SET["spec"]["template"]["spec"]["source"]["helm"] = {"values": "a: 1\nb: {{ .name }}\n"}
WITH_SET = FILES | {
    "fleet.yaml": FLEET[: FLEET.index("addons:")] + "applicationSets: [set.yaml]\n",
    "set.yaml": json.dumps(SET, indent=1),
}

BOTH = "2 Applications (redis-eu, redis-us)"
VALUES = "    spec.source.helm.values"
US = '"us": {"cache": "redis", "nodes": 2}'
CHANGED = 'changed in source "infra"'

ADDON_CASES = {
    "a line of a values file, and what is computed from it": (
        ("plain.yaml", "example.com", "example.org"),
        f"~ {BOTH}: plain.yaml:1 changed",
        f'{VALUES}.domain: "example.com" -> "example.org"',
        f'{VALUES}.host: "<cluster>.example.com" -> "<cluster>.example.org"',
    ),
    "an item put into a list": (
        ("plain.yaml", "[a, b", "[z, a, b"),
        f"~ {BOTH}: plain.yaml:2 changed",
        f'{VALUES}.args[0]: (absent) -> "z"',
    ),
    "a type alone": (
        ("plain.yaml", "flag: 1", "flag: true"),
        f"~ {BOTH}: plain.yaml:3 changed",
        f"{VALUES}.flag: 1 -> true",
    ),
    "a removed line": (
        ("plain.yaml", "flag: 1\n", ""),
        f"~ {BOTH}: plain.yaml:3 was removed",
        f"{VALUES}.flag: 1 -> (absent)",
    ),
    "an added line": (
        ("fleet.yaml", "      size:", "      new: {x: null}\n      size:"),
        f"~ {BOTH}: fleet.yaml:18 was added",
        f"{VALUES}.new.x: (absent) -> null",
    ),
    "a var": (
        ("Pulumi.dev.yaml", "size: 1", "size: 2"),
        f"~ {BOTH}: vars.size changed in the stack's config",
        f"{VALUES}.size: 1 -> 2",
    ),
    "an output in a template": (
        ("infra.tfstate", "z1", "z2"),
        f"~ {BOTH}: output zone {CHANGED}",
        f'{VALUES}.zone: "z1" -> "z2"',
    ),
    "a template's condition": (
        ("Pulumi.dev.yaml", "fast: false", "fast: true"),
        f"~ {BOTH}: vars.fast changed in the stack's config",
        f"{VALUES}.fast: (absent) -> 1",
    ),
    "a new key in an output that is used whole": (
        ("infra.tfstate", '{"a": 1}', '{"a": 1, "b": 2}'),
        f"~ {BOTH}: output settings.b {CHANGED}",
        f"{VALUES}.settings.b: (absent) -> 2",
    ),
    "an output through forEach and info": (
        ("infra.tfstate", US, US.replace("2", "3")),
        f"~ Application redis-us: output clusters.us.nodes {CHANGED}",
        f"{VALUES}.replicas: 2 -> 3",
        f"~ Secret cluster-us: output clusters.us.nodes {CHANGED}",
        "    metadata.annotations.nodes: 2 -> 3",
    ),
    "the same output on every cluster": (
        ("infra.tfstate", '"nodes": 2', '"nodes": 3'),
        f"~ {BOTH}: output clusters.<cluster>.nodes {CHANGED}",
        f"{VALUES}.replicas: 2 -> 3",
        f"~ 2 Secrets (cluster-eu, cluster-us): output clusters.<cluster>.nodes {CHANGED}",
        "    metadata.annotations.nodes: 2 -> 3",
    ),
    "the chart's version": (
        ("fleet.yaml", "1.0.0", "1.1.0"),
        f"~ {BOTH}: fleet.yaml:12 changed",
        '    spec.source.targetRevision: "1.0.0" -> "1.1.0"',
    ),
    "an override's version": (
        ("fleet.yaml", "        values: {debug", "        version: 0.9.0\n        values: {debug"),
        "~ Application redis-eu: fleet.yaml:24 now applies",
        '    spec.source.targetRevision: "1.0.0" -> "0.9.0"',
    ),
    "an override that moves": (
        ("fleet.yaml", "[eu]", "[us]"),
        "~ Application redis-eu: fleet.yaml:24 no longer applies",
        f"{VALUES}.debug: true -> (absent)",
        "~ Application redis-us: fleet.yaml:24 now applies",
        f"{VALUES}.debug: (absent) -> true",
    ),
    "a label that deletes": (
        ("infra.tfstate", US, US.replace("redis", "valkey")),
        "- Application redis-us: DELETED with its workloads; us no longer matches cache=redis "
        f'(label cache is now "valkey": output clusters.us.cache {CHANGED}); NOT in allowDelete',
        "- Secret us/redis/db: DELETED; redis-us no longer asks for it; NOT in allowDelete",
        f"~ Secret cluster-us: output clusters.us.cache {CHANGED}",
        '    metadata.labels.cache: "redis" -> "valkey"',
    ),
    "an exclusion that is allowed": (
        ("fleet.yaml", "projects:", "    exclude: [u*]\nallowDelete: [redis-us]\nprojects:"),
        "- Application redis-us: DELETED with its workloads; us is now excluded by u* "
        "(fleet.yaml:25 was added); allowed by allowDelete",
        "- Secret us/redis/db: DELETED; redis-us no longer asks for it; allowed by allowDelete",
    ),
    "a cluster that leaves the state": (
        ("infra.tfstate", f", {US}", ""),
        "- Application redis-us: DELETED with its workloads, if Argo CD still reaches them; "
        f"cluster us leaves the fleet (output clusters.us {CHANGED}); NOT in allowDelete",
        f"- Secret cluster-us: DELETED; output clusters.us {CHANGED}",
        "- Secret us/redis/db: DELETED; redis-us no longer asks for it; NOT in allowDelete",
    ),
    "a new release name": (
        ("fleet.yaml", "    select:", "    releaseName: r\n    select:"),
        f"! {BOTH}: REPLACED and their old workloads are pruned or left behind; "
        'its release name changes from "redis" to "r"; NOT in allowDelete',
        '    spec.source.helm.releaseName: "redis" -> "r"  # fleet.yaml:13 was added',
    ),
    "a rotated token": (
        ("infra.tfstate", "CANARY-eu", "CANARY-new"),
        f"~ Secret cluster-eu: output tokens.eu {CHANGED}",
        "    stringData.config.bearerToken: (sensitive, changed)",
    ),
    "a rotated destination Secret": (
        ("infra.tfstate", "CANARY-db", "CANARY-new"),
        f"~ 2 Secrets (eu/redis/db, us/redis/db): output password {CHANGED}",
        "    data.password: (sensitive, changed)",
    ),
    "a project": (
        ("fleet.yaml", "[one]", "[two]"),
        "~ AppProject team: fleet.yaml:26 changed",
        '    spec.sourceRepos[0]: "one" -> "two"',
    ),
    "a repository": (
        ("fleet.yaml", "CANARY-repo", "CANARY-new"),
        "~ Secret repo-charts: fleet.yaml:28 changed",
        "    stringData.password: (sensitive, changed)",
    ),
}
SET_CASES = {
    "an output in a set": (
        ("infra.tfstate", '"red"', '"blue"'),
        f"~ 2 Applications (raw-eu, raw-us): output team {CHANGED}",
        '    metadata.labels.team: "red" -> "blue"',
        f"~ ApplicationSet raw: output team {CHANGED}",
        '    spec.template.metadata.labels.team: "red" -> "blue"',
    ),
    "values as YAML text": (
        ("set.yaml", "a: 1", "a: 2"),
        "~ 2 Applications (raw-eu, raw-us): set.yaml:34 changed",
        f"{VALUES}.a: 1 -> 2",
        "~ ApplicationSet raw: set.yaml:34 changed",
        "    spec.template.spec.source.helm.values:",
        "      - a: 1",
        "      + a: 2",
        "        b: {{ .name }}",
    ),
    "a label that deletes from a set": (
        ("infra.tfstate", US, US.replace("redis", "valkey")),
        "- Application raw-us: DELETED with its workloads; its ApplicationSet no longer gives it "
        f"(label cache of us changed: output clusters.us.cache {CHANGED}); NOT in allowDelete",
        f"~ Secret cluster-us: output clusters.us.cache {CHANGED}",
        '    metadata.labels.cache: "redis" -> "valkey"',
    ),
}


@pytest.mark.parametrize(
    ("files", "edit", "lines"),
    [
        pytest.param(files, edit, lines, id=name)
        for files, cases in ((FILES, ADDON_CASES), (WITH_SET, SET_CASES))
        for name, (edit, *lines) in cases.items()
    ],
)
def test_an_edit_is_shown_with_its_cause(workspace, files, edit, lines):
    name, old, new = edit
    assert old in files[name]
    done = workspace.plan(files, {name: files[name].replace(old, new)})
    assert done.stderr == ""
    assert changes_of(done.stdout) == lines
    assert "CANARY" not in done.stdout + workspace.run("plan", "--base=main", "-ojson").output


def test_a_cluster_that_comes_to_match(workspace):
    before = FILES | {"infra.tfstate": json.dumps(STATE).replace(US, US.replace("redis", "no"))}
    assert changes_of(workspace.plan(before, FILES).ok().stdout)[0] == (
        "+ Application redis-us: us now matches cache=redis "
        f'(label cache is now "redis": output clusters.us.cache {CHANGED})'
    )


def test_a_values_file_that_stays_in_git(workspace):
    files = FILES | {"fleet.yaml": FLEET + "valuesRepo: {url: https://git.test/r, revision: main}"}
    done = workspace.plan(files, {"plain.yaml": FILES["plain.yaml"].replace("1", "2")}).ok()
    assert done.stdout.startswith("Applications: 2 to change, 0 unchanged.\n")
    assert changes_of(done.stdout) == [
        f"~ {BOTH}: plain.yaml:3 changed, which Argo CD reads from Git at main",
        "    spec.sources[0].helm.values.flag: 1 -> 2",
    ]
