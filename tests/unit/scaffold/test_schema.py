"""The schema accepts what the product accepts, and catches what an editor can."""

import json

import pytest
from jsonschema import Draft7Validator

from appset_bridge._cli.main import main
from appset_bridge._core.yaml_read import read_yaml
from appset_bridge._scaffold.repository import sample_files
from appset_bridge._scaffold.schema import SET_DEFINITION, fleet_schema
from support.paths import ROOT

SCHEMA = fleet_schema()
FLEET = Draft7Validator(SCHEMA)
SET = Draft7Validator(
    {"$ref": f"#/definitions/{SET_DEFINITION}", "definitions": SCHEMA["definitions"]}
)
FILES = sorted(
    {
        ROOT / "fleet.yaml",
        *ROOT.glob("addons/*.yaml"),
        *ROOT.glob("examples/**/fleet*.yaml"),
        *ROOT.glob("examples/**/addons/*.yaml"),
    }
)
SET_FILES = sorted(
    path for path in ROOT.glob("examples/**/*.yaml") if "\nkind: ApplicationSet" in path.read_text()
)
A_SET = """
applicationSets:
  - apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata: {name: web, labels: null}
    spec:
      generators: [%s]
      template:
        metadata: {name: '{{name}}'}
        spec: {project: default, destination: {server: '{{server}}'}}
"""


def faults(text, validator=FLEET):
    documents = [each.data for each in read_yaml(text, "fleet.yaml", ours=True) if each.data]
    assert documents
    return [error.message for data in documents for error in validator.iter_errors(data)]


def named(path):
    return str(path.relative_to(ROOT))


def test_the_command_prints_a_valid_schema(capsys):
    assert main(["schema"]) == 0
    printed = json.loads(capsys.readouterr().out)
    Draft7Validator.check_schema(printed)
    assert printed == SCHEMA


def test_every_key_of_ours_is_described():
    models = {name: each for name, each in SCHEMA["definitions"].items() if "." not in name}
    del models["List"]
    bare = [
        f"{name}.{key}"
        for name, model in (models | {"root": SCHEMA}).items()
        for key, field in model.get("properties", {}).items()
        if not field.get("description")
    ]
    assert bare == []


@pytest.mark.parametrize("path", FILES, ids=named)
def test_every_fleet_file_here_is_valid(path):
    assert faults(path.read_text()) == []


@pytest.mark.parametrize("path", SET_FILES, ids=named)
def test_every_example_set_is_valid(path):
    assert faults(path.read_text(), SET) == []


def test_the_fleet_file_of_init_is_valid():
    assert faults(sample_files("demo")["fleet.yaml"]) == []


GOOD = {
    "expression for a number": "shards: ${{ vars.shards }}",
    "expression for a boolean": "annotateInfo: ${{ vars.annotate }}",
    "expression for a choice": "repositories: {a: {url: u, type: '${{ vars.type }}'}}",
    "expression for a pattern": "argocd: {version: '${{ vars.argocd }}'}",
    "expression for a model": "clusters: [{name: a, server: s, config: '${{ vars.config }}'}]",
    "expression for a map": "addons: {a: {labels: '${{ vars.l }}', values: '${{ vars.v }}'}}",
    "expression for a list": "addons: {a: {valuesFiles: '${{ vars.files }}'}}",
    "expression for an item": "addons: {a: {ignoreDifferences: ['${{ vars.one }}']}}",
    "expression for a key": "addons: {a: {chart: {'${{ vars.key }}': x}}}",
    "expression for a set": "applicationSets: ['${{ vars.set }}', appsets/*.yaml]",
    "bare number as text": "addons: {a: {chart: {version: 1.10}}}",
    "bare boolean as text": "clusters: [{name: 1, server: s, labels: {gpu: true, tier: 2}}]",
    "one pattern": "{include: more.yaml, allowDelete: redis-*, addons: {a: {exclude: lab}}}",
    "empty sections": "{include: , clusters: , addons: , allowDelete: , adopt: , sources: }",
    "short values file": "addons: {a: {valuesFiles: [a.yaml, {path: b.yaml, optional: true}]}}",
    "short secret": "addons: {a: {secrets: {s: {token: x, port: 1}, gone: null}}}",
    "long secret": "addons: {a: {secrets: {s: {type: Opaque, stringData: {k: v}}}}}",
    "short restart": "addons: {a: {restartOnRotation: true}, b: {restartOnRotation: x.y}}",
    "selector string": "addons: {a: {select: 'env in (a,b),!legacy'}}",
    "selector logic": "addons: {a: {select: {anyOf: [a=b, {not: {matchLabels: {k: '!v'}}}]}}}",
    "newer fields": "{repositories: {a: {url: u, newer: x}}, projects: {p: {newer: {a: 1}}}}",
    "manifests": "addons: {a: {manifests: [a.yaml, {kind: A}], forEach: [a, b]}}",
    "short ExternalSecret": "addons: {a: {externalSecrets: {s: {data: {k: v}, dataFrom: x}}}}",
    "discover": "clusters: [{discover: env=prod, labels: {a: b}}]",
    "set": A_SET % "{clusters: {}}",
    "set with our selector": A_SET % "{clusters: {selector: {notMatchLabels: {a: b}}}}",
    "set with clusterInfo": A_SET % "{clusterInfo: {select: a=b, configMap: a/b}}",
    "set with expressions": A_SET % "{list: {elements: '${{ vars.rows }}'}}, '${{ vars.more }}'",
}
BAD = {
    "misspelt section": "adons: {}",
    "misspelt add-on key": "addons: {a: {valueFiles: [a.yaml]}}",
    "misspelt chart key": "addons: {a: {chart: {verison: 1}}}",
    "misspelt override key": "addons: {a: {overrides: [{cluster: a}]}}",
    "misspelt config key": "clusters: [{name: a, config: {bearertoken: x}}]",
    "misspelt source key": "sources: {a: {terrafrom: x}}",
    "misspelt selector key": "addons: {a: {select: {matchLabel: {a: b}}}}",
    "misspelt manifestsChart key": "manifestsChart: {rpo: u}",
    "text for a Kustomize flag": "addons: {a: {kustomize: {forceCommonLabels: sure}}}",
    "misspelt clusterInfo key": A_SET % "{clusterInfo: {configmap: a/b}}",
    "misspelt selector in a set": A_SET % "{clusters: {selector: {matchLabel: {a: b}}}}",
    "set without generators": A_SET.replace("generators", "generator") % "",
    "text for a number": "shards: many",
    "number out of range": "shards: 0",
    "text for a map": "addons: {a: {values: text}}",
    "map for text": "addons: {a: {namespace: {a: b}}}",
    "no such choice": "repositories: {a: {url: u, type: svn}}",
    "cluster without a name": "clusters: [{server: s}]",
    "expression for a section": "addons: ${{ vars.addons }}",
    "expression for a cluster": "clusters: ['${{ vars.cluster }}']",
    "expression for overrides": "addons: {a: {overrides: '${{ vars.overrides }}'}}",
}


@pytest.mark.parametrize("text", GOOD.values(), ids=GOOD)
def test_accepted(text):
    assert faults(text) == []


@pytest.mark.parametrize("text", BAD.values(), ids=BAD)
def test_refused(text):
    assert faults(text)
