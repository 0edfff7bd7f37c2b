"""Whatever stands in place of one value of a fleet, there is no traceback and no leak."""

import copy
import json
import random

import pytest

from appset_bridge._core.yaml_read import read_yaml
from support.plans import commit

SECRET = "canary-7f3a9c"
TOKEN = "${{ sources.infra.outputs.token }}"
FLEET = read_yaml(
    """
name: prod
namespace: argocd
wait: 5m
strict: false
ignoreWarnings: [login-plugin]
allowDelete: [old-*]
allowEmpty: [sources.infra.outputs.none]
adopt: [Secret/cluster-a]
handOver: [gone]
argocd: {version: 3.4.3}
manifestsChart: {repo: "https://git.test/infra", path: charts/manifests, version: main}
sources:
  infra: {terraform: infra.tfstate}
clusters:
  - name: a
    server: https://a.test
    config: {bearerToken: "${{ sources.infra.outputs.token }}"}
    labels: {ring: canary}
    info: {tenants: [red, blue]}
    namespaces: [web, shop, crds, policies]
    clusterResources: true
    kubeVersion: "1.33"
    apiVersions: [monitoring.coreos.com/v1]
  - {name: b, server: "https://b.test", info: {tenants: [red]}}
projects:
  platform:
    sourceRepos: ["*"]
    destinations: [{server: "*", namespace: "*"}]
    clusterResourceWhitelist: [{group: "*", kind: "*"}]
    syncWindows: [{kind: allow, schedule: "0 1 * * *", duration: 1h, applications: ["*"]}]
    roles: [{name: ci, policies: ["p, proj:platform:ci, applications, get, platform/*, allow"]}]
    orphanedResources: {warn: true}
applicationSets:
  - apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata: {name: own, annotations: {note: text}}
    spec:
      generators: [{list: {elements: [{name: own}]}}]
      template:
        metadata: {name: "{{name}}"}
        spec:
          project: platform
          destination: {name: b, namespace: own}
          source: {repoURL: "https://git.test/own", path: ., helm: {valuesObject: {key: 1}}}
repositories:
  charts: {url: "https://charts.test", username: ci, password: "${{ sources.infra.outputs.token }}"}
freeze:
  - {clusters: [b], addons: [policies], reason: INC-1}
  - {select: ring=none}
rules:
  - name: pinned
    select: ring=canary
    require: ${{ application.spec.source.targetRevision != 'HEAD' }}
    message: pin a version
    severity: warning
defaults:
  project: platform
  syncOptions: [ServerSideApply=true]
  rollout:
    waves:
      - {name: canary, select: ring=canary, soak: 1m}
      - {name: rest, clusters: ["*"], batch: 50%, maxFailures: 1}
    timeout: 10m
    onFailure: rollback
    until: rest
addons:
  crds:
    directory: {repo: "https://git.test/crds", path: ".", version: v1, recurse: true}
    destinationByName: true
    revisionHistoryLimit: 3
    info: [{name: team, value: platform}]
  policies:
    kustomize:
      repo: https://git.test/policies
      path: base
      version: v3
      images: [app=app:1]
      replicas: [{name: app, count: 2}]
      patches: [{patch: "[]", target: {kind: Deployment}}]
    syncPolicy: {automated: {prune: true}, retry: {limit: 2, backoff: {duration: 5s}}}
    ignoreDifferences: [{kind: Deployment, jsonPointers: [/spec/replicas]}]
    ignoreApplicationDifferences: [{jsonPointers: [/spec/syncPolicy]}]
    preservedFields: {annotations: [example.com/incident]}
  web:
    chart: {repo: "https://charts.test", name: web, version: 1.0.0}
    helm: {skipCrds: true, parameters: [{name: level, value: debug}]}
    dependsOn: [crds]
    values: {replicas: 2}
    secrets: {db: {password: "${{ sources.infra.outputs.token }}"}}
    sources: [{repoURL: "https://git.test/more", path: more, helm: {valuesObject: {key: 1}}}]
    manifests:
      - apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings, namespace: web, annotations: {note: text}}
        data: {cluster: "${{ cluster.name }}"}
    externalSecrets:
      app:
        store: ClusterSecretStore/aws
        data: {dsn: {key: prod/db, property: dsn}}
        dataFrom: [prod/app]
        refreshInterval: 1h
    overrides: [{clusters: [b], version: 1.1.0, syncOptions: [Replace=true]}]
  shop:
    forEach: ${{ cluster.info.tenants }}
    chart: {repo: "https://charts.test", name: shop, version: 4.0.0}
    applicationName: ${{ each.key }}-${{ cluster.name }}
    releaseName: ${{ each.key }}
    labels: {tenant: "${{ each.key }}"}
    spec: {newerField: true}
""",
    "fleet.yaml",
)[0].data
OUTPUTS = {
    "token": {"value": SECRET, "type": "string", "sensitive": True},
    "hidden": {"value": {"name": SECRET, "list": [SECRET]}, "type": "dynamic", "sensitive": True},
}
STATE = {"version": 4, "serial": 1, "lineage": "l", "outputs": OUTPUTS, "resources": []}
WRONG = [
    *(None, "", [], {}, 0, -1, 1.5, True, 10**30, "a b\n{{ c }}`", "*", [None], [[]], {"x": None}),
    *("${{ nothing }}", "${{ none }}", "${{ [1] }}", "${{ {'x': 1} }}", "${{ 1.5 }}", "${{ '' }}"),
    TOKEN,
    "${{ sources.infra.outputs.hidden }}",
    "${{ sources.infra.outputs.hidden.list }}",
    "${{ {sources.infra.outputs.token: 1} }}",
    "${{ secrets.locked }}",  # unknown, since there is no passphrase
]
COMMANDS = [("plan", "--base", "main", "-o", "markdown"), ("render",), ("apps", "-o", "json")]


def paths_in(value, path=()):
    items = value.items() if isinstance(value, dict) else ()
    for step, item in enumerate(value) if isinstance(value, list) else items:
        yield (*path, step)
        yield from paths_in(item, (*path, step))


def with_value(path, value):
    fleet = holder = copy.deepcopy(FLEET)
    for step in path[:-1]:
        holder = holder[step]
    holder[path[-1]] = value
    return json.dumps(fleet)


@pytest.fixture
def committed(workspace, monkeypatch):
    monkeypatch.delenv("PULUMI_CONFIG_PASSPHRASE", raising=False)
    stack = {"config": {"demo:secrets": {"locked": {"secure": "v1:AAAA:BBBB"}}}}
    project = {"Pulumi.yaml": {"name": "demo", "runtime": "python"}, "Pulumi.prod.yaml": stack}
    workspace.write(project | {"fleet.yaml": json.dumps(FLEET), "infra.tfstate": STATE})
    commit(workspace.directory)
    return workspace


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_the_fleet_itself_is_sound(committed, command):
    assert committed.run(*command).code == 0


@pytest.mark.parametrize("seed", range(3))
def test_a_wrong_value_is_refused_or_taken(committed, seed):
    rng, paths = random.Random(seed), list(paths_in(FLEET))
    for path in rng.sample(paths, 60):
        value = rng.choice(WRONG)
        committed.write(with_value(path, value))
        done = committed.run(*rng.choice(COMMANDS))
        assert SECRET not in done.output, (path, value)
        assert done.code == 0 or "error[" in done.output, (path, value, done.output)


@pytest.mark.parametrize(
    "part", [key for key, value in FLEET.items() if isinstance(value, dict | list)]
)
def test_a_sensitive_value_reaches_only_the_data_of_a_secret(committed, part):
    for path in paths_in(FLEET[part], (part,)):
        committed.write(with_value(path, TOKEN))
        done = committed.run("render", "-o", "json")
        for each in done.json() if done.code == 0 else ():
            data = ("data", "stringData") if each["kind"] == "Secret" else ()
            assert "(sensitive)" not in str([each[key] for key in each if key not in data]), path
