"""Changes that make an Application delete objects while it stays, each with its sound twins."""

import pytest

from support.fleets import CHART, addon, appset, cluster, selecting

PRUNE = {"automated": {"prune": True}}
REPO = "https://git.test/apps"
CLAIM = {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data"}}
CRD = {
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "metadata": {"name": "widgets.a.test"},
}
JOB = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "migrate"}}
HOOK = {"argocd.argoproj.io/hook": "PreSync"}


def fleet(app, **fields):
    return {
        "clusters": [cluster("eu", env="prod")],
        "manifestsChart": {"repo": REPO, "path": "manifests", "version": "main"},
        "addons": {"a": {"syncPolicy": PRUNE} | app},
        **fields,
    }


def of_kind(kind, path="db/overlays/prod", **options):
    return {kind: {"repo": REPO, "path": path, "version": "v1"} | options}


def directory(**options):
    return of_kind("directory", **options)


def kustomize(**options):
    return of_kind("kustomize", **options)


def holding(*manifests):
    return addon(
        manifests=[{"apiVersion": "v1", "kind": "A", "metadata": {"name": "a"}}, *manifests]
    )


def annotated(manifest, annotations):
    return manifest | {"metadata": manifest["metadata"] | {"annotations": annotations}}


def external_secret(**target):
    secret = {"store": "SecretStore/s", "dataFrom": "prod/db"}
    return addon(externalSecrets={"db": secret | ({"target": target} if target else {})})


def keeping(app):
    return app | {"syncPolicy": {"automated": {}}}


STOPPED = {
    "helm.namespace": (addon(), addon(helm={"namespace": "b"}), 'namespace "a" to "b"', "a-eu"),
    "helm.namespace dropped, with no pruning": (
        keeping(addon(helm={"namespace": "b"})),
        keeping(addon()),
        'namespace "b" to "a"',
        "a-eu",
    ),
    "another parent": (kustomize(), kustomize(path="cache/overlays/prod"), "path changes", "a-eu"),
    "another parent as pruning starts": (
        keeping(kustomize()),
        kustomize(path="cache/overlays/prod"),
        "path changes",
        "a-eu",
    ),
    "a chart's parent": (
        of_kind("chart", "db/chart"),
        of_kind("chart", "cache/chart"),
        "path changes",
        "a-eu",
    ),
    "no recursion": (directory(recurse=True), directory(), "subdirectories", "a-eu"),
    "an include": (directory(), directory(include="a.yaml"), "includes only", "a-eu"),
    "a shorter include": (
        directory(include="{a,b}.yaml"),
        directory(include="a.yaml"),
        "includes only",
        "a-eu",
    ),
    "a wider exclude": (directory(exclude="x/a.yaml"), directory(exclude="x/*"), "x/*", "a-eu"),
    "a component": (
        kustomize(components=["../db", "../web"]),
        kustomize(components=["../web"]),
        'component "../db"',
        "a-eu",
    ),
    "a version in a prefix": (
        kustomize(namePrefix="v1.1-"),
        kustomize(namePrefix="v1.2-"),
        "namePrefix",
        "a-eu",
    ),
    "a target": (external_secret(), external_secret(name="new"), "no longer makes", '"Secret/db"'),
    "a claim that becomes a hook": (
        holding(CLAIM),
        holding(annotated(CLAIM, HOOK)),
        "becomes a hook",
        '"PersistentVolumeClaim/data"',
    ),
    "a claim that becomes Helm's hook, with no pruning": (
        keeping(holding(CLAIM)),
        keeping(holding(annotated(CLAIM, {"helm.sh/hook": "pre-install"}))),
        "becomes a hook",
        '"PersistentVolumeClaim/data"',
    ),
}
QUIET = {
    "a chart's version": (addon(), {"chart": CHART | {"version": "2.0.0"}}),
    "a directory's version": (directory(recurse=True), directory(recurse=True, version="v2")),
    "a version in the path": (kustomize(path="db/v1.2/base"), kustomize(path="db/v1.3/base")),
    "a version as the path": (directory(path="db/1.2.0"), directory(path="db/1.3.0")),
    "a version in an include": (directory(include="db-1.2.yaml"), directory(include="db-1.3.yaml")),
    "a moved repository": (kustomize(), kustomize(repo="https://new.test/team/platform")),
    "a move into a parent": (kustomize(), kustomize(path="./apps/db/overlays/prod/")),
    "helm.namespace spelt out": (addon(), addon(helm={"namespace": "a"})),
    "recursion": (directory(), directory(recurse=True)),
    "a wider include": (directory(include="{a,b}.yaml"), directory(include="*.yaml")),
    "a longer include": (directory(include="a.yaml"), directory(include="{b.yaml,a.yaml}")),
    "a shorter exclude": (directory(exclude="{a,b}/*"), directory(exclude="a/*")),
    "no recursion and no pruning": (keeping(directory(recurse=True)), keeping(directory())),
    "one more component": (kustomize(components=["../a"]), kustomize(components=["../b", "../a"])),
    "a target spelt out": (external_secret(), external_secret(name="db")),
    "a target that is not owned": (
        external_secret(creationPolicy="Orphan"),
        external_secret(creationPolicy="Orphan", name="new"),
    ),
    "a Job that becomes a hook": (holding(JOB), holding(annotated(JOB, HOOK))),
    "a hook that leaves": (holding(annotated(CLAIM, HOOK)), holding()),
    "a CRD that leaves": (holding(CRD), holding()),
}


@pytest.mark.parametrize(("before", "after", "cause", "entry"), STOPPED.values(), ids=STOPPED)
def test_stopped_until_it_is_allowed(workspace, before, after, cause, entry):
    done = workspace.plan(fleet(before), fleet(after))
    assert done.code == 3, done
    assert cause in done.stdout
    assert f"allowDelete: [{entry}]" in done.stdout
    workspace.write(fleet(after, allowDelete=[entry.strip('"')]))
    assert "warning" not in workspace.run("plan", "--base", "main").ok().output


@pytest.mark.parametrize(("before", "after"), QUIET.values(), ids=QUIET)
def test_quiet(workspace, before, after):
    assert "warning" not in workspace.plan(fleet(before), fleet(after)).ok().output


@pytest.mark.parametrize(
    ("path", "policy", "code"),
    [("cache/prod", PRUNE, 3), ("db/test", PRUNE, 3), ("apps/db/prod", PRUNE, 0), ("x", {}, 0)],
)
def test_the_path_of_a_hand_written_set(workspace, path, policy, code):
    def deploying(path):
        manifest = appset("s", selecting(env="prod"))
        source = {"repoURL": REPO, "path": path, "targetRevision": "main"}
        manifest["spec"]["template"]["spec"] |= {"source": source, "syncPolicy": policy}
        return fleet(addon(), applicationSets=[manifest])

    assert workspace.plan(deploying("db/prod"), deploying(path)).code == code


@pytest.mark.parametrize(
    ("entry", "code"),
    [("*-lab-1", 3), ("*-eu", 0), ("PersistentVolumeClaim/*-lab-1", 0), ("*/backup-of-lab-1", 0)],
)
def test_a_bare_glob_matches_only_the_names_of_applications(workspace, entry, code):
    claim = CLAIM | {"metadata": {"name": "backup-of-lab-1"}}
    done = workspace.plan(fleet(holding(claim)), fleet(holding(), allowDelete=[entry]))
    assert (done.code, "NOT in allowDelete" in done.stdout) == (code, bool(code))


def test_a_bare_glob_does_not_match_the_name_of_a_secret(workspace):
    before = fleet(addon(secrets={"login-of-lab-1": {"k": "v"}}))
    assert workspace.plan(before, fleet(addon(), allowDelete=["*-lab-1"])).code == 3
