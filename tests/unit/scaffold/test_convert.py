"""`convert`: what it prints, that this gives the same Applications, and what it refuses."""

import itertools
import random

import pytest

from appset_bridge._scaffold.converting import converter
from support.fleets import cluster, selecting
from support.hand_written import (
    CLUSTERS,
    VALUES_FILES,
    VALUES_REPO,
    bridge_set,
    bridged,
    chart_set,
    essence,
    listing,
    matrix,
    merge,
    parsed,
    with_values,
)
from support.plans import commit, workspace
from support.project import write_files

__all__ = ["workspace"]

LATER = [bridged("stage", "staging", policy="x"), cluster("plain", env="prod")]
GIT = {"repoURL": "https://git.test/apps", "targetRevision": "main"}
DNS = selecting(dns="true")


def convert(workspace, manifest, *arguments, clusters=CLUSTERS, **fleet):
    workspace.write({"fleet.yaml": {"clusters": clusters, **fleet}, "set.yaml": manifest})
    return workspace.run("convert", "set.yaml", *arguments)


def applications(workspace, clusters, files=None, **fleet):
    workspace.write({"clusters": clusters, **fleet})
    found = workspace.run("apps", "-o", "json").ok().json()
    return {each["metadata"]["name"]: essence(each, files) for each in found}


def assert_same(workspace, manifest, clusters, files=None, **fleet):
    old = applications(workspace, clusters, files, applicationSets=[manifest])
    assert old
    assert applications(workspace, clusters, **fleet) == old


@pytest.fixture
def checkout(workspace):
    directory = workspace.directory.parent / "platform"
    write_files(directory, VALUES_FILES)
    commit(directory)
    return f"--repo={VALUES_REPO}.git={directory}"


@pytest.mark.parametrize("go", [False, True], ids=["legacy tags", "Go templates"])
def test_a_set_in_the_bridge_pattern_becomes_a_plain_addon(workspace, checkout, go):
    done = convert(workspace, bridge_set(go=go), checkout, "--write", "addons.yaml").ok()
    assert done.stdout == "Wrote addons.yaml and 3 values files.\n"
    text = (workspace.directory / "addons.yaml").read_text()
    assert "From ApplicationSet addons-dns. Compared: 3 Applications, and 3 on sample" in text
    assert parsed(text) == {
        "addons": {
            "dns": {
                "select": "dns=true",
                "applicationName": "addon-${{ cluster.name }}-dns",
                "chart": {"repo": "https://charts.test", "name": "dns", "version": "1.10"},
                "destinationByName": True,
                "valuesFiles": [
                    "values/default/dns.yaml",
                    {"path": "values/envs/${{ cluster.labels.env }}/dns.yaml", "optional": True},
                ],
                "values": {
                    "region": "${{ cluster.annotations.region }}",
                    "zones": "${{ cluster.annotations.zones | fromyaml }}",
                    "size": "${{ cluster.annotations.size }}",
                },
                "syncPolicy": {"automated": {}, "syncOptions": ["CreateNamespace=true"]},
                "preserveResourcesOnDeletion": True,
                "overrides": [
                    {"select": "env=staging", "version": "1.10"},
                    {"select": "env=prod", "version": "1.9"},
                ],
            }
        },
        "adopt": [f"Application/addon-{name}-dns" for name in ("dev", "eu", "us")],
    }
    assert_same(workspace, bridge_set(go=go), CLUSTERS + LATER, VALUES_FILES, include="addons.yaml")
    again = workspace.run("convert", "set.yaml", checkout, "--write", "addons.yaml")
    assert (again.code, "nothing is overwritten" in again.stderr) == (1, True)


def test_without_a_checkout_the_values_files_stay_in_git(workspace):
    addons = parsed(convert(workspace, bridge_set()).ok().stdout)["addons"]
    reference = {"repoURL": "${{ cluster.annotations.repo }}", "targetRevision": "main"}
    assert addons["dns"]["sources"] == [reference | {"ref": "values"}]
    assert_same(workspace, bridge_set(), CLUSTERS + LATER, addons=addons)


def test_printed_addons_read_the_checkout_where_it_is(workspace, checkout):
    done = convert(workspace, bridge_set(), checkout).ok()
    assert "warning[values-outside]" in done.stderr
    addons = parsed(done.stdout)["addons"]
    assert addons["dns"]["valuesFiles"][0] == "../platform/default/dns.yaml"
    assert_same(workspace, bridge_set(), CLUSTERS, VALUES_FILES, addons=addons)


def test_an_optional_path_that_names_no_file_is_left_out(workspace, checkout):
    manifest = bridge_set()
    files = manifest["spec"]["template"]["spec"]["sources"][1]["helm"]["valueFiles"]
    files.insert(1, "$values/clusters/{{ name }}.yaml")
    done = convert(workspace, manifest, checkout).ok()
    assert "warning[values-left-out]" in done.stderr
    assert len(parsed(done.stdout)["addons"]["dns"]["valuesFiles"]) == 2


def test_files_behind_a_link_are_not_taken_for_missing(workspace, checkout):
    directory = workspace.directory.parent / "platform"
    (directory / "envs").rename(directory / "elsewhere")
    (directory / "envs").symlink_to("elsewhere")
    commit(directory)
    done = convert(workspace, bridge_set(), checkout).ok()
    assert "warning[values-stay-in-git]" in done.stderr


def test_a_checkout_that_differs_from_the_sets_revision_is_not_used(workspace, checkout):
    write_files(workspace.directory.parent, {"platform/envs/prod/dns.yaml": "replicas: 9\n"})
    done = convert(workspace, bridge_set(), checkout).ok()
    assert "addon-eu-dns would differ in sources[0].helm.values.replicas" in done.stderr
    assert "valuesFiles" not in parsed(done.stdout)["addons"]["dns"]


def on(name, **parameters):
    return {"cluster": name, "url": f"https://{name}.test", **parameters}


def listed_set(*generators, **more):
    where = {"server": "{{ .url }}", "namespace": "web"}
    return chart_set(*generators, app="web-{{ .cluster }}", destination=where, **more)


def from_git(**source):
    return {"spec": {"source": GIT | source}}


PATCH = """
{{- if eq .metadata.labels.env "prod" }}
spec: {syncPolicy: {automated: {prune: true}}}
{{- else }}
metadata: {annotations: {tier: "{{ .metadata.labels.env }}"}}
{{- end }}
"""
FUNCTIONS = """
a: {{ default "upsert" .metadata.annotations.policy | upper | quote }}
b: "{{ index .metadata.annotations "policy" }}"
c: {{ printf "%s.%s" .name (.metadata.annotations.region | replace "-" "_") }}
d: {{ if .metadata.annotations.policy }}set{{ else }}unset{{ end }}
e: {{ .metadata.annotations.size }}
f: {{ trimSuffix "-1" .metadata.annotations.region | trunc 2 | b64enc | quote }}
g: {{ ternary "x" "z" (hasPrefix "e" .name) }}
{{- range $n, $port := list 80 443 }}
port{{ $n }}: {{ add $port 8000 }}
{{- end }}
"""
CONVERTED = {
    "every cluster": (chart_set(selecting(**{"argocd.argoproj.io/secret-type": "cluster"})), 1),
    "functions": (chart_set(values=FUNCTIONS), 1),
    "blocks that depend on a label": (
        chart_set(
            values='{{ if eq .metadata.labels.env "prod" }}\nha: {n: 3}\n'
            "{{ else }}\nspot: true\n{{ end }}"
        ),
        1,
    ),
    "templatePatch": (chart_set(templatePatch=PATCH), 1),
    "valuesObject and parameters": (
        chart_set(
            source={
                "helm": {
                    "valuesObject": {"size": "{{ .metadata.annotations.size }}", "on": True},
                    "parameters": [{"name": "id", "value": "{{ .name }}"}],
                    "valueFiles": ["values-{{ .metadata.labels.env }}.yaml"],
                    "skipCrds": True,
                }
            }
        ),
        1,
    ),
    "a tag that Helm fills in": (chart_set(values="t: '{{ $labels.x }}'", go=False), 1),
    "a generator for each environment": (
        chart_set(
            with_values(selecting(env="dev"), v="2.0"),
            with_values(selecting(env="prod", dns="true"), v="1.0"),
            source={"targetRevision": "{{ .values.v }}"},
        ),
        1,
    ),
    "a post-selector": (
        chart_set(
            DNS
            | {
                "selector": {
                    "matchExpressions": [{"key": "name", "operator": "NotIn", "values": ["us"]}]
                }
            }
        ),
        1,
    ),
    "a list of clusters": (
        listed_set(
            listing(on("dev", n="1"), on("eu", n="3")), values="replicas: {{ .n }}", go=False
        ),
        1,
    ),
    "a list merged in by name": (
        chart_set(
            merge(
                with_values(DNS, n="1"),
                listing({"nameNormalized": "eu", "values.n": "5"}),
                keys=["nameNormalized"],
            ),
            values="replicas: {{ .values.n }}",
            go=False,
        ),
        1,
    ),
    "a list merged in by label": (
        chart_set(
            merge(
                with_values(DNS, n="1"),
                listing({"metadata.labels.env": "dev", "name": "dev", "values.n": "5"}),
                keys=["metadata.labels.env", "name"],
            ),
            values="replicas: {{ .values.n }}",
            go=False,
        ),
        1,
    ),
    "charts by clusters": (
        chart_set(
            matrix(
                listing({"app": "loki", "env": "prod"}, {"app": "tempo", "env": "dev"}),
                selecting(env="{{ .env }}", dns="true"),
            ),
            app="{{ .app }}-{{ .name }}",
            source={"chart": "{{ .app }}"},
        ),
        2,
    ),
    "clusters by tenants": (
        chart_set(
            matrix(
                DNS,
                listing({"team": "red", "host": "{{ .name }}.a"}, {"team": "blue", "host": "b"}),
            ),
            app="{{ .team }}-{{ .name }}",
            values="host: {{ .host }}",
        ),
        2,
    ),
    "kustomize overlays": (
        chart_set(
            **from_git(path="overlays/{{ .metadata.labels.env }}", kustomize={"namePrefix": "a-"})
        ),
        1,
    ),
    "a directory": (chart_set(**from_git(path="crds", directory={"recurse": True})), 1),
    "a path of any kind": (chart_set(**from_git(path="apps/{{ .name }}")), 1),
    "a plugin": (chart_set(**from_git(path=".", plugin={"name": "cue"})), 1),
    "a chart and plain manifests": (
        chart_set(
            spec={
                "sources": [
                    {**GIT, "path": "chart", "helm": {"releaseName": "r"}},
                    {**GIT, "path": "more"},
                ]
            }
        ),
        1,
    ),
    "no namespace": (chart_set(destination={"server": "{{ .server }}"}), 1),
}


@pytest.mark.parametrize("case", CONVERTED)
def test_the_addons_give_the_same_applications_also_on_later_clusters(workspace, case):
    manifest, count = CONVERTED[case]
    addons = parsed(convert(workspace, manifest).ok().stdout)["addons"]
    assert len(addons) == count
    assert_same(workspace, manifest, CLUSTERS + LATER, addons=addons)


def test_text_that_looks_like_an_expression_stays_text(workspace):
    manifest = chart_set(values='a: "${{ .name }} {{ "${{ b }}" }}"')
    addons = parsed(convert(workspace, manifest).ok().stdout)["addons"]
    assert applications(workspace, CLUSTERS, addons=addons)["dns-eu"]["values"] == {
        "a": "$eu ${{ b }}"
    }


def test_an_annotation_from_info_is_read_there(workspace):
    clusters = [cluster("a", dns="true") | {"info": {"zones": ["x"], "region": "r"}}]
    values = "z: {{ .metadata.annotations.zones }}\nr: {{ .metadata.annotations.region }}"
    addon = parsed(convert(workspace, chart_set(values=values), clusters=clusters).ok().stdout)
    assert addon["addons"]["dns"]["values"] == {
        "z": "${{ cluster.info.zones }}",
        "r": "${{ cluster.info.region }}",
    }


def test_a_set_that_selects_no_cluster_is_proved_on_samples(workspace):
    manifest = chart_set(selecting(gpu="true"), values="z: {{ .metadata.annotations.zones }}")
    done = convert(workspace, manifest).ok()
    assert "Compared: 0 Applications, and 1 on sample clusters" in done.stdout
    later = [bridged("gpu", "dev") | {"labels": {"gpu": "true"}}]
    assert_same(workspace, manifest, later, addons=parsed(done.stdout)["addons"])


def test_a_parameter_that_only_some_clusters_have_is_named(workspace):
    generator = merge(DNS, *(with_values(selecting(env=e), tag=e) for e in ("dev", "prod")))
    done = convert(workspace, chart_set(generator, values="tag: {{ .values.tag }}", go=False)).ok()
    assert "only some clusters get values.tag" in done.stderr
    assert "values" not in parsed(done.stdout)["addons"]["dns"]


def test_defaults_are_overruled_where_they_can_be(workspace):
    defaults = {"project": "other", "select": "env=prod", "preserveResourcesOnDeletion": True}
    manifest = chart_set(selecting(**{"argocd.argoproj.io/secret-type": "cluster"}))
    addons = parsed(convert(workspace, manifest, defaults=defaults).ok().stdout)["addons"]
    assert_same(workspace, manifest, CLUSTERS, addons=addons, defaults=defaults)
    refused = convert(workspace, manifest, defaults={"annotations": {"extra": "1"}})
    assert "would differ in annotations.extra" in refused.stderr


def test_the_fields_that_a_set_leaves_to_others_stay_theirs(workspace):
    left = {
        "preservedFields": {"labels": ["a"]},
        "ignoreApplicationDifferences": [{"jsonPointers": ["/spec/syncPolicy"]}],
    }
    addons = parsed(convert(workspace, chart_set(**left)).ok().stdout)["addons"]
    workspace.write({"clusters": CLUSTERS, "addons": addons})
    written = workspace.run("render", "-o", "json").ok().json()
    [spec] = [each["spec"] for each in written if each["kind"] == "ApplicationSet"]
    assert {key: spec[key] for key in left} == left


def with_finalizer(name):
    manifest = chart_set()
    manifest["spec"]["template"]["metadata"]["finalizers"] = [name]
    return manifest


REFUSED = {
    "its git generator finds": chart_set(
        {"git": {**GIT, "revision": "main", "directories": [{"path": "*"}]}}
    ),
    "its pullRequest generator finds": chart_set({"pullRequest": {"github": {}}}),
    "flatList": chart_set(
        {"clusters": DNS["clusters"] | {"flatList": True}}, app="all", destination={"name": "eu"}
    ),
    "do not go to the cluster": chart_set(destination={"server": "https://eu.test"}),
    "which is no cluster of the fleet": chart_set({"clusters": {}}),
    "has a duplicate name": chart_set(app="same"),
    "no RollingSync": chart_set(strategy={"type": "RollingSync"}),
    "no applicationsSync": chart_set(syncPolicy={"applicationsSync": "create-only"}),
    "cannot have the finalizer example.com/x": with_finalizer("example.com/x"),
    "applies regexFind": chart_set(values='a: {{ regexFind "." .name }}'),
    "loops over facts": chart_set(
        values="{{ range $k, $v := .metadata.labels }}{{ $k }}: 1\n{{ end }}"
    ),
    "whole lines depend": chart_set(
        values="{{ if .metadata.annotations.policy }}\na: 1\n{{ end }}"
    ),
    "would fail on cluster dev": chart_set(values="a: {{ .metadata.annotations.policy }}"),
    "does not work as it is": chart_set(values="a: {{ .metadata.annotations.policy }}", go=False),
    "selects by labels and names": chart_set(
        DNS | {"selector": {"matchLabels": {"metadata.annotations.size": "3"}}}
    ),
    "uses random numbers": chart_set(values="a: {{ randAlpha 3 }}"),
}


@pytest.mark.parametrize("reason", REFUSED)
def test_a_set_that_does_not_convert_says_why(workspace, reason):
    done = convert(workspace, REFUSED[reason])
    assert (done.code, done.stdout) == (1, "")
    assert "set.yaml:" in done.stderr
    assert reason in done.stderr


@pytest.mark.parametrize(
    ("change", "found"),
    [
        ({"version": "2"}, "sources[0].targetRevision"),
        ({"namespace": "other"}, "namespace"),
        ({"releaseName": "other"}, "sources[0].helm.releaseName"),
        ({"values": {"size": 3}}, "sources[0].helm.values.size"),
        ({"syncPolicy": {"automated": {"prune": True}}}, "syncPolicy.automated.prune"),
        ({"preserveResourcesOnDeletion": False}, "finalizers"),
    ],
)
@pytest.mark.parametrize("env", ["dev", "staging"], ids=["a real cluster", "a sample"])
def test_the_proof_finds_a_wrong_translation(workspace, monkeypatch, change, found, env):
    right = converter.with_select

    def wrong(translated, **options):
        addon = right(translated, **options)
        return addon | {"overrides": [*addon["overrides"], {"select": f"env={env}"} | change]}

    monkeypatch.setattr(converter, "with_select", wrong)
    done = convert(workspace, bridge_set())
    assert done.code == 1
    assert f"would differ in {found}" in done.stderr or f", {found}" in done.stderr
    assert ("on a sample cluster" in done.stderr) == (env == "staging")


def test_sets_are_chosen_by_name_and_the_others_still_convert(workspace):
    own = chart_set(name="web", source={"targetRevision": "${{ stack }}"})
    workspace.write({"a.yaml": bridge_set(), "b.yaml": chart_set(name="addons-bad", app="same")})
    fleet = {"applicationSets": [own], "externalApplicationSets": ["a.yaml", "b.yaml"]}
    workspace.write({"clusters": CLUSTERS, **fleet})
    done = workspace.run("convert", "addons-*", "web")
    result = parsed(done.stdout)
    assert (done.code, list(result["addons"]), len(result["adopt"])) == (1, ["dns", "web"], 3)
    assert "Converted 2 of 3 ApplicationSets." in done.stderr
    assert done.stderr.count("warning[converted-expression]") == 1
    assert 'did you mean "web"?' in workspace.run("convert", "wbe").stderr


@pytest.mark.parametrize("seed", range(8))
def test_any_mix_of_merges_and_conditions_holds_for_every_cluster(workspace, seed):
    """The fleet that it is converted on has one cluster, and that which it is held to has all."""
    chance, keys = random.Random(seed), ("env", "ring", "cloud")

    def rule():
        return chance.choice(keys), chance.choice("ab")

    def line():
        (key, value), name = rule(), chance.choice("pqr")
        test = f'{chance.choice(["eq", "ne"])} (index .metadata.labels "{key}") "{value}"'
        other = chance.choice(["", f"{{{{ else }}}}\n{name}{{{{ .values.y }}}}: 2\n"])
        body = f"{name}: {{k{value}: v{{{{ .values.x }}}} }}\n"
        return f"{{{{ if {test} }}}}\n{body}{other}{{{{ end }}}}\n"

    later = [
        with_values(
            selecting(**dict([rule(), rule()])), **{chance.choice("xy"): chance.choice("012")}
        )
        for _ in range(3)
    ]
    manifest = chart_set(
        merge(with_values(DNS, x="0", y="0"), *later),
        values="base: 1\n" + line() + line(),
        source={"targetRevision": "1.{{ .values.x }}.{{ .values.y }}"},
    )
    done = convert(workspace, manifest, clusters=[cluster("only", dns="true")]).ok()
    every = [
        cluster(f"c{n}", dns="true", **{k: v for k, v in zip(keys, values, strict=True) if v})
        for n, values in enumerate(itertools.product(["a", "b", None], repeat=3))
    ]
    assert_same(workspace, manifest, every, addons=parsed(done.stdout)["addons"])
