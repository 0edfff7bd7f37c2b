"""A build that keeps an earlier one's releases gives what a fresh build gives."""

import json
import random
from dataclasses import dataclass

import pytest

from appset_bridge._core.marks import marks_in, revealed
from appset_bridge._project.project import Project

# Each <name> is filled from CHOICES. Many pairs are equal to Python, though not to Helm.
FILES = {
    "Pulumi.yaml": "name: demo\nruntime: python\n",
    "Pulumi.dev.yaml": "config: {demo:vars: {team: <team>, size: <size>}}\n",
    "fleet.yaml": """
name: <fleet>
valuesRepo: <valuesRepo>
sources: {tf: {terraform: main.tfstate}}
defaults: {project: <project>}
clusters:
  - forEach: ${{ sources.tf.outputs.clusters }}
    name: ${{ each.key }}
    server: https://${{ each.key }}.test
    labels: {env: "${{ each.value.env }}"}
    info: {nodes: "${{ each.value.nodes }}"}
    preserveResourcesOnDeletion: <preserve>
addons:
  constant:
    chart: {repo: https://charts.test, name: c, version: <version>}
    valuesFiles: [plain.yaml, {path: "${{ cluster.name }}.yaml", optional: true}]
    values: {size: "${{ vars.size }}", large: <large>}
  own:
    chart: &chart {repo: https://charts.test, name: c, version: 1.0.0}
    select: <select>
    values: {nodes: "${{ cluster.info.nodes }}"}
    overrides:
      - {select: env=dev, values: {debug: true}, version: <canary>}
      - {clusters: <named>, values: {named: true}}
  role:
    chart: *chart
    values: {role: "${{ sources.tf.outputs.roles[cluster.name] }}"}
  team:
    chart: *chart
    values: {role: "${{ sources.tf.outputs.roles[vars.team] }}"}
  sparse:
    chart: *chart
    values: {extra: "${{ sources.tf.outputs.extras[cluster.name] | default({'none': 1}) }}"}
  method:
    chart: *chart
    values: {roles: "${{ sources.tf.outputs.roles.items() | list }}"}
  by-values:
    chart: *chart
    valuesFiles: [plain.yaml]
    values: {role: "${{ sources.tf.outputs.roles[values.peer | default('a')] }}"}
  resource:
    chart: *chart
    values: {flag: "${{ sources.tf.resources['null_resource.one'].flag }}"}
  inline:
    chart: *chart
    inlineSensitive: true
    values: {token: "${{ sources.tf.outputs.tokens[cluster.name] }}"}
  secret:
    chart: *chart
    secrets: {login: {token: "${{ sources.tf.outputs.tokens[cluster.name] | tojson }}"}}
  template: {chart: *chart, valuesFiles: [own.yaml.j2]}
  shadow: {chart: *chart, valuesFiles: [shadow.yaml.j2]}
""",
    "plain.yaml": "peer: <peer>\nreplicas: <replicas>\n",
    "b.yaml": "<own file>",
    "own.yaml.j2": "<key>: {{ sources.tf.outputs.roles[cluster.name] }}\n",
    "shadow.yaml.j2": """
{% for cluster in [{"name": "c"}] %}
role: {{ sources.tf.outputs.roles[cluster.name] }}
{% endfor %}
""",
    "main.tfstate": """{
"version": 4, "serial": 1, "lineage": "one",
"outputs": {
  "clusters": {"type": "dynamic", "value": {
    "a": {"env": "prod", "nodes": <nodes>}, "b": {"env": "<env>", "nodes": 2}<more>}},
  "roles": {"type": "dynamic", "value": {"a": <role a>, "b": <role b>, "c": <role c>}},
  "extras": {"type": "dynamic", "value": <extras>},
  "tokens": {"type": "dynamic", "sensitive": true, "value": {"a": <token>, "b": "b", "c": "c"}}},
"resources": [{"mode": "managed", "type": "null_resource", "name": "one",
  "instances": [{"attributes": {"flag": <flag>}}]}]}
""",
}
ALIKE = ["1", "true", "1.0", '"1"', '{"x": 1, "y": 2}', '{"y": 2, "x": 1}']
CHOICES = {
    **dict.fromkeys(["nodes", "role a", "role b", "role c", "token", "flag", "replicas"], ALIKE),
    "size": ["1", "true", "2"],
    "large": ["1", str(2**60), str(2**60)],
    "team": ["a", "b"],
    "fleet": ["one", "two"],
    "valuesRepo": ["null", *(f"{{url: https://git.test/r, revision: {r}}}" for r in "xy")],
    "project": ["default", "1.1", "1.10"],
    "preserve": ["false", "true"],
    "version": ["1.1", "1.10"],
    "canary": ["2.1", "2.10"],
    "select": ["env", "env=prod"],
    "named": ["[a]", "[b]"],
    "peer": ["b", "c"],
    "own file": ["absent", "", "mine: 1", "mine: true"],
    "key": ["role", "arn"],
    "env": ["prod", "dev"],
    "more": ["", ', "c": {"env": "dev", "nodes": 3}'],
    "extras": ["{}", '{"a": {}}', '{"b": 1}'],
}
FIRST = {name: options[0] for name, options in CHOICES.items()}


@dataclass
class Builder:
    folders: pytest.TempPathFactory

    def project(self, choices):
        directory = self.folders.mktemp("project")
        for name, text in FILES.items():
            for key, choice in choices.items():
                text = text.replace(f"<{key}>", choice)
            if text != "absent":
                (directory / name).write_text(text)
        return Project.open(directory, "dev")

    def rebuilt(self, before, after):
        """The releases that were kept, once the result has proved the same as a fresh one."""
        earlier = self.project(before).bundle()
        project = self.project(after)
        bundle = project.bundle(earlier=earlier)
        assert described(bundle) == described(project.bundle()), (before, after)
        old = {id(release) for release in earlier.releases()}
        return {release.name: id(release) in old for release in bundle.releases()}


def described(bundle):
    releases = [
        [each.name, each.values, each.entry.application("argocd"), [s.data for s in each.secrets]]
        for each in bundle.releases()
    ]
    data = [releases, [item.manifest for item in bundle.objects.values()]]
    return json.dumps(revealed(data)), [path for path, _ in marks_in(data)], bundle.warnings


@pytest.fixture
def builder(tmp_path_factory):
    return Builder(tmp_path_factory)


@pytest.mark.parametrize("name", CHOICES)
def test_one_change(builder, name):
    for before, after in zip(CHOICES[name], CHOICES[name][1:], strict=False):
        builder.rebuilt(FIRST | {name: before}, FIRST | {name: after})


@pytest.mark.parametrize("seed", range(30))
def test_random_changes(builder, seed):
    chance = random.Random(seed)
    before = {name: chance.choice(options) for name, options in CHOICES.items()}
    changed = {name: chance.choice(CHOICES[name]) for name in chance.sample(list(CHOICES), 4)}
    builder.rebuilt(before, before | changed)


@pytest.mark.parametrize(
    ("change", "evaluated"),
    [
        pytest.param({}, "", id="nothing"),
        pytest.param({"version": "1.10"}, "constant-a constant-b", id="one add-on"),
        pytest.param({"own file": "mine: 1"}, "constant-b", id="one cluster's file"),
        pytest.param({"token": "2"}, "inline-a secret-a", id="one cluster's sensitive output"),
        pytest.param(
            {"role b": "2"},
            "role-b template-b method-a method-b by-values-a by-values-b shadow-a shadow-b",
            id="one cluster's output, and those who may read any",
        ),
    ],
)
def test_only_what_a_change_reaches_is_evaluated(builder, change, evaluated):
    kept = builder.rebuilt(FIRST, FIRST | change)
    assert {name for name in kept if not kept[name]} == set(evaluated.split())
