"""The configuration that `init` writes, read by the real Renovate."""

import json
import os
import sys

import pytest

from appset_bridge._cli.main import main
from appset_bridge._sandbox import conda
from support.plans import commit
from support.project import run, write_files

NODE = conda.Package("nodejs", "24.16.0", ("node", "npm"))
RENOVATE = "44.121.2"
SECONDS = 1800


@pytest.fixture(scope="module")
def renovate():
    """The environment in which `renovate` runs."""
    # In a process of its own, because py-rattler's threads can crash an interpreter at its exit.
    program = f"from appset_bridge._sandbox.conda import *; {NODE!r}.install(); os._exit(0)"
    run(sys.executable, "-c", f"import os; {program}", timeout=SECONDS).ok()
    folder = conda.cache_directory() / "programs" / f"renovate-{RENOVATE}"
    path = [NODE.prefix / "bin", folder / "node_modules/.bin", *os.get_exec_path()]
    env = {"PATH": os.pathsep.join(map(str, path))}
    with conda.building(folder) as needed:
        if needed:
            flags = ("--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund")
            run("npm", "install", *flags, f"renovate@{RENOVATE}", env=env, timeout=SECONDS).ok()
    return env


FILES = {
    "addons/network.yaml": """
defaults:
  chart: {repo: https://istio.example/charts, version: 1.24.0}
addons:
  istio-base: {chart: {name: base}}
  istiod:
    chart: {name: istiod, version: "1.10"}
    values: {chart: {repo: https://not.example, name: a-value, version: 9.9.9}}
    overrides:
      - {select: ring=canary, version: 1.25.0}
      - {clusters: [a], chart: {repo: "oci://mirror.example/istio/", version: 1.23.0}}
      - {clusters: [b], values: {version: 9.9.9}}
""",
    "addons/deep/more.yml": """
manifestsChart: {repo: https://git.example/infra, path: charts/manifests, version: v0.3.0}
addons:
  policies: {kustomize: {repo: "git@git.example:policies.git", path: base, version: v3.1.0}}
  crds: {directory: {repo: https://git.example/crds, path: ., version: 1.2.0}}
  branch: {chart: {repo: https://git.example/app, path: chart, version: main}}
  issuers: {manifests: [issuer.yaml]}
  bare: {chart: {repo: https://bare.example, name: bare, version: 1.10}}
  computed: {chart: {repo: https://vars.example, name: computed, version: "${{ vars.version }}"}}
  registry: {chart: {repo: registry.example/charts, name: plain, version: 2.0.0}}
""",
    "addons/one.yaml": """
addons: {one: {chart: {repo: https://one.example, name: one, version: ^1.2.0}}}
""",
    "stacks/Pulumi.test.yaml": """
config:
  demo:vars:
    # renovate: datasource=helm depName=computed registryUrl=https://vars.example
    version: 4.10
""",
    "values/other.yaml": "addons: [a, b]\nchart: x\n---\n- a\n---\naddons: {a: 1, b: null}\n",
}
FOUND = [
    ("docker", "ghcr.io/stefanprodan/charts/podinfo", "6.9.2"),
    ("docker", "mirror.example/istio/istiod", "1.23.0"),
    ("docker", "registry.example/charts/plain", "2.0.0"),
    ("git-tags", "git@git.example:policies.git", "v3.1.0"),
    ("git-tags", "https://git.example/crds", "1.2.0"),
    ("git-tags", "https://git.example/infra", "v0.3.0"),
    ("helm", "https://bare.example/ bare", "quote-this-number"),
    ("helm", "https://istio.example/charts base", "1.24.0"),
    ("helm", "https://istio.example/charts istiod", "1.10"),
    ("helm", "https://istio.example/charts istiod", "1.25.0"),
    ("helm", "https://one.example/ one", "^1.2.0"),
    ("helm", "https://vars.example/ computed", "4.10"),
]


@pytest.mark.timeout(2 * SECONDS)
def test_renovate_finds_every_version(renovate, tmp_path):
    directory = tmp_path / "repository"
    assert main(["init", str(directory)]) == 0
    write_files(directory, FILES)
    commit(directory)
    env = renovate | {"LOG_FORMAT": "json", "RENOVATE_BASE_DIR": str(tmp_path / "cache")}
    env |= {"RENOVATE_X_IGNORE_RE2": "true"}  # whose binary only an install script fetches

    # Renovate itself exits with 0 on a configuration that is not valid.
    run("renovate-config-validator", "--strict", cwd=directory, env=env).ok()
    flags = (
        "--platform=local",
        "--dry-run=extract",
        "--enabled-managers=custom.jsonata,custom.regex",
    )
    done = run("renovate", *flags, cwd=directory, env=env).ok()
    log = [json.loads(line) for line in done.stdout.splitlines()]
    assert [line for line in log if line["level"] >= 40] == []
    [managers] = [line["packageFiles"] for line in log if "packageFiles" in line]
    found = [
        (
            each["datasource"],
            " ".join([*each.get("registryUrls", ()), each["depName"]]),
            each["currentValue"],
        )
        for files in managers.values()
        for file in files
        for each in file["deps"]
    ]
    assert sorted(found) == FOUND
