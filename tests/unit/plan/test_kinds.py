"""The plan and the guard for each kind of add-on: one edit, and what is printed for it."""

import pytest

from support.fleets import state
from support.plans import changes_of

FLEET = """\
manifestsChart: {repo: https://git.test/infra, path: charts/manifests, version: main}
sources: {infra: {terraform: infra.tfstate}}
clusters: [{name: eu, server: "https://eu.test", config: {bearerToken: t}}]
addons:
  policies:
    kustomize:
      repo: https://git.test/apps
      path: policies/base
      version: v1
      images: ["app:${{ sources.infra.outputs.tag }}"]
    sources: [{repoURL: "https://git.test/more", path: more}]
  nodes:
    chart: {repo: "https://charts.test", name: nodes, version: 1.0.0}
    syncPolicy: {automated: {prune: true}}
    manifests: [m/*.yaml]
    externalSecrets: {db: {store: SecretStore/s, dataFrom: prod/db}}
  shop:
    forEach: ${{ sources.infra.outputs.tenants }}
    namespace: ${{ each.key }}
    manifests:
      - {apiVersion: v1, kind: Quota, metadata: {name: q}, cpu: "${{ each.value }}"}
      - {apiVersion: v1, kind: Limit, metadata: {name: l}}
"""
POOL = """\
apiVersion: a.test/v1
kind: Pool
metadata: {name: pool}
role: ${{ sources.infra.outputs.role }}
size: 1
"""
KEPT = """\
apiVersion: v1
kind: Kept
metadata: {name: k, annotations: {argocd.argoproj.io/sync-options: Prune=false}}
"""
OUTPUTS = {"tag": "1", "role": "r1", "tenants": {"red": 1, "blue": 2}}
FILES = {
    "fleet.yaml": FLEET,
    "infra.tfstate": state(**OUTPUTS),
    "m/pool.yaml": POOL,
    "m/kept.yaml": KEPT,
}


def edited(old, new):
    assert old in FLEET
    return {"fleet.yaml": FLEET.replace(old, new)}


def added(key, addon):
    return edited(f"  {addon}:\n", f"  {addon}:\n    {key}\n")


def outputs(**changed):
    return {"infra.tfstate": state(serial=2, **OUTPUTS | changed)}


CHANGES = {
    "a Kustomize option from the state": (
        outputs(tag="2"),
        [
            '~ Application policies-eu: output tag changed in source "infra"',
            '    spec.sources[0].kustomize.images[0]: "app:1" -> "app:2"',
        ],
    ),
    "a Kustomize version": (
        edited("version: v1", "version: v2"),
        [
            "~ Application policies-eu: fleet.yaml:9 changed",
            '    spec.sources[0].targetRevision: "v1" -> "v2"',
        ],
    ),
    "a directory that moves": (
        edited("policies/base", "v2/base"),
        [
            "~ Application policies-eu: fleet.yaml:8 changed",
            '    spec.sources[0].path: "policies/base" -> "v2/base"',
        ],
    ),
    "a manifest's field from the state": (
        outputs(role="r2"),
        [
            '~ Application nodes-eu: output role changed in source "infra"',
            '    manifests["Pool.a.test/pool"].role: "r1" -> "r2"',
        ],
    ),
    "a manifest's line": (
        {"m/pool.yaml": POOL.replace("size: 1", "size: 2")},
        [
            "~ Application nodes-eu: m/pool.yaml:5 changed",
            '    manifests["Pool.a.test/pool"].size: 1 -> 2',
        ],
    ),
    "a manifest's API version": (
        {"m/pool.yaml": POOL.replace("/v1", "/v2")},
        [
            "~ Application nodes-eu: m/pool.yaml:1 changed",
            '    manifests["Pool.a.test/pool"].apiVersion: "a.test/v1" -> "a.test/v2"',
        ],
    ),
    "a new file under the glob": (
        {"m/new.yaml": "{apiVersion: v1, kind: A, metadata: {name: a}}"},
        [
            "~ Application nodes-eu: m/new.yaml:1 now gives it",
            '    manifests["A/a"].apiVersion: (absent) -> "v1"',
            '    manifests["A/a"].kind: (absent) -> "A"',
            '    manifests["A/a"].metadata.name: (absent) -> "a"',
        ],
    ),
    "an object that must not be pruned": (
        {"m/kept.yaml": None},
        [
            "~ Application nodes-eu: m/kept.yaml:1 no longer gives it",
            '    manifests["Kept/k"]: "deployed" -> "left on the cluster, not pruned"',
        ],
    ),
    "an object where nothing prunes": (
        edited("      - {apiVersion: v1, kind: Limit", "#"),
        [
            "~ 2 Applications (shop-blue-eu, shop-red-eu): fleet.yaml:22 no longer gives it",
            '    manifests["Limit/l"]: "deployed" -> "left on the cluster, not pruned"',
        ],
    ),
    "an ExternalSecret's key": (
        edited("prod/db", "prod/db2"),
        [
            "~ Application nodes-eu: fleet.yaml:16 changed",
            '    manifests["ExternalSecret.external-secrets.io/db"].spec.dataFrom[0].extract.'
            'key: "prod/db" -> "prod/db2"',
        ],
    ),
    "the manifests chart": (
        edited("version: main", "version: v2"),
        [
            "~ 3 Applications (nodes-eu, shop-blue-eu, shop-red-eu): set at fleet.yaml:1",
            '    manifestsChart.targetRevision: "main" -> "v2"',
        ],
    ),
    "an instance's value": (
        outputs(tenants={"red": 5, "blue": 2}),
        [
            '~ Application shop-red-eu: output tenants.red changed in source "infra"',
            '    manifests["Quota/q"].cpu: 1 -> 5',
        ],
    ),
    "a new instance": (
        outputs(tenants={"red": 1, "blue": 2, "green": 3}),
        [
            '+ Application shop-green-eu: instance "green" is new (output tenants.green '
            'changed in source "infra")',
        ],
    ),
    "sync options": (
        added("syncOptions: [A=b]", "policies"),
        [
            "~ Application policies-eu: fleet.yaml:6 was added",
            '    spec.syncPolicy.syncOptions[1]: (absent) -> "A=b"',
        ],
    ),
    "a destination by name": (
        added("destinationByName: true", "policies"),
        [
            "~ Application policies-eu: fleet.yaml:6 was added",
            '    spec.destination.name: (absent) -> "eu"',
            '    spec.destination.server: "https://eu.test" -> (absent)',
        ],
    ),
    "a Helm option": (
        added("helm: {skipCrds: true}", "nodes"),
        [
            "~ Application nodes-eu: fleet.yaml:13 was added",
            "    spec.source.helm.skipCrds: (absent) -> true",
        ],
    ),
}
REMOVALS = {
    "a pruned object": (
        {"m/pool.yaml": None},
        '"Pool/pool"',
        [
            "! Application nodes-eu: PRUNES some of its objects; its manifests lose "
            "Pool/pool; NOT in allowDelete",
            '    manifests["Pool.a.test/pool"]: "deployed" -> "pruned"  # m/pool.yaml:1 no '
            "longer gives it",
        ],
    ),
    "a pruned ExternalSecret": (
        edited("    externalSecrets:", "#"),
        '"ExternalSecret/db"',
        [
            "! Application nodes-eu: PRUNES some of its objects; its manifests lose "
            "ExternalSecret/db; NOT in allowDelete",
            '    manifests["ExternalSecret.external-secrets.io/db"]: "deployed" -> "pruned"  # '
            "fleet.yaml:16 no longer gives it",
        ],
    ),
    "an instance": (
        outputs(tenants={"red": 1}),
        "shop-blue-eu",
        [
            '- Application shop-blue-eu: DELETED with its workloads; instance "blue" is gone '
            '(output tenants.blue changed in source "infra"); NOT in allowDelete',
        ],
    ),
    "a further source": (
        edited("    sources: [", "#"),
        "policies-eu",
        [
            "! Application policies-eu: REPLACED and its old workloads are pruned or left "
            'behind; it no longer deploys the directory "more"; NOT in allowDelete',
            '    spec.sources[1].path: "more" -> (absent)  # fleet.yaml:11 was removed',
            '    spec.sources[1].repoURL: "https://git.test/more" -> (absent)  # fleet.yaml:11 '
            "was removed",
        ],
    ),
    "another directory": (
        edited("policies/base", "policies/other"),
        "policies-eu",
        [
            "! Application policies-eu: REPLACED and its old workloads are pruned or left "
            'behind; it no longer deploys the directory "base", but the directory "other"; NOT '
            "in allowDelete",
            '    spec.sources[0].path: "policies/base" -> "policies/other"  # fleet.yaml:8 changed',
        ],
    ),
    "renamed objects": (
        edited("      images:", "      namePrefix: x-\n      images:"),
        "policies-eu",
        [
            "! Application policies-eu: REPLACED and its old workloads are pruned or left "
            'behind; it no longer deploys the directory "base", but the directory "base" with '
            'namePrefix "x-"; NOT in allowDelete',
            '    spec.sources[0].kustomize.namePrefix: (absent) -> "x-"  # fleet.yaml:10 was added',
        ],
    ),
    "the chart beside manifests": (
        edited("    chart: {", "#"),
        "nodes-eu",
        [
            "! Application nodes-eu: REPLACED and its old workloads are pruned or left behind; "
            'it no longer deploys the chart "nodes"; NOT in allowDelete',
        ],
    ),
}


@pytest.mark.parametrize(("after", "lines"), CHANGES.values(), ids=CHANGES)
def test_a_change(workspace, after, lines):
    assert changes_of(workspace.plan(FILES, after).ok().stdout) == lines


@pytest.mark.parametrize(("after", "name", "lines"), REMOVALS.values(), ids=REMOVALS)
def test_a_removal_needs_allow_delete(workspace, after, name, lines):
    refused = workspace.plan(FILES, after)
    assert (refused.code, changes_of(refused.stdout)[: len(lines)]) == (3, lines)
    assert f"allowDelete: [{name}]" in refused.stdout
    workspace.write(f"{after.get('fleet.yaml', FLEET)}allowDelete: [{name}]\n")
    workspace.run("plan", "--base", "main").ok()


def test_moving_an_object_to_another_file_changes_nothing(workspace):
    after = {"m/pool.yaml": None, "m/a.yaml": POOL}
    assert workspace.plan(FILES, after).ok().stdout.startswith("No changes")


def test_an_object_in_allow_delete_does_not_let_its_application_go(workspace):
    allowed = FLEET + 'allowDelete: ["Pool/pool", "Namespace/in-a-chart"]\n'
    after = {"fleet.yaml": allowed.replace("  nodes:\n", "  nodes:\n    exclude: eu\n")}
    refused = workspace.plan(FILES, after)
    assert (refused.code, "allowDelete: [nodes-eu]" in refused.stdout) == (3, True)
    assert refused.stdout.count("unused-allow-delete") == 1
