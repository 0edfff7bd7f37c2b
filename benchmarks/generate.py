"""``generate`` as a cold process, beside a warm argocd-server that answers for the same sets."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import urllib3

from appset_bridge._core.marks import Manifest
from appset_bridge._core.yaml_read import read_yaml
from appset_bridge._core.yaml_write import write_yaml
from appset_bridge._engine.generate import normalized
from appset_bridge._sandbox.sandbox import Sandbox
from benchmarks.measure import Result

CLUSTERS = 100
SETS = 50
ENVIRONMENTS = ("dev", "staging", "prod")
_RUNS = 5


def cluster(number: int) -> Manifest:
    name = f"cluster-{number:03}"
    labels = {
        "argocd.argoproj.io/secret-type": "cluster",
        "environment": ENVIRONMENTS[number % 3],
        **{f"enable_addon_{addon}": "true" for addon in range(SETS)},
    }
    annotations = {
        "addons_repo_url": "https://git.test/addons.git",
        "addons_repo_revision": "main",
        "aws_account_id": f"{number:012}",
        "aws_region": "eu-west-1",
        "aws_vpc_id": f"vpc-{number:08x}",
    }
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {
            "name": name,
            "namespace": "argocd",
            "labels": labels,
            "annotations": annotations,
        },
        "stringData": {"name": name, "server": f"https://{name}.test", "config": "{}"},
    }


def application_set(number: int, *, go: bool) -> Manifest:
    """An add-on as the GitOps Bridge writes one: a version for all, overridden by environment."""

    def tag(name: str) -> str:
        kind, _, key = name.removeprefix("metadata.").partition(".")
        if go and name.startswith("metadata."):
            return f'{{{{ index .metadata.{kind} "{key}" }}}}'
        return f"{{{{ .{name} }}}}" if go else f"{{{{{name}}}}}"

    addon = f"addon-{number}"
    enabled = {"key": f"enable_addon_{number}", "operator": "In", "values": ["true"]}
    values = {"chart": addon, "version": "1.0.0", "repository": "https://charts.test"}
    generators = [
        {"clusters": {"selector": {"matchExpressions": [enabled]}, "values": values}},
        *(
            {
                "clusters": {
                    "selector": {"matchLabels": {"environment": env}},
                    "values": {"version": version},
                }
            }
            for env, version in (("staging", "1.2.0"), ("prod", "1.1.0"))
        ),
    ]
    environment = tag("metadata.labels.environment")
    helm = {
        "releaseName": tag("values.chart"),
        "ignoreMissingValueFiles": True,
        "valueFiles": [
            f"$values/environments/{environment}/{tag('values.chart')}/values.yaml",
            f"$values/clusters/{tag('name')}/{tag('values.chart')}/values.yaml",
        ],
        "values": f"region: {tag('metadata.annotations.aws_region')}\n"
        f'account: "{tag("metadata.annotations.aws_account_id")}"\n',
    }
    sources = [
        {
            "repoURL": tag("metadata.annotations.addons_repo_url"),
            "targetRevision": tag("metadata.annotations.addons_repo_revision"),
            "ref": "values",
        },
        {
            "repoURL": tag("values.repository"),
            "chart": tag("values.chart"),
            "targetRevision": tag("values.version"),
            "helm": helm,
        },
    ]
    template = {
        "metadata": {"name": f"{addon}-{tag('name')}", "labels": {"environment": environment}},
        "spec": {
            "project": "default",
            "sources": sources,
            "destination": {"name": tag("name"), "namespace": addon},
            "syncPolicy": {"automated": {}, "syncOptions": ["CreateNamespace=true"]},
        },
    }
    merge = {"mergeKeys": ["server"], "generators": generators}
    return {
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "ApplicationSet",
        "metadata": {"name": addon, "namespace": "argocd"},
        "spec": {"goTemplate": go, "generators": [{"merge": merge}], "template": template},
    }


def _served(url: str, appset: Manifest) -> bytes:
    answer = urllib3.request("POST", url, json={"applicationSet": appset}, timeout=600)
    if answer.status != 200:
        raise RuntimeError(answer.data.decode())
    return answer.data


def _ours(files: Path, output: str) -> tuple[float, str]:
    """The median of several cold processes."""
    command = [str(Path(sys.executable).with_name("appset-bridge")), "generate", "-o", output]
    # An installed package has its bytecode. Here a first run writes it, and is not counted.
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(files / ".cache")}
    runs = []
    for _ in range(1 + _RUNS):
        with tempfile.TemporaryFile("w+") as stdout:
            started = time.perf_counter()
            with subprocess.Popen(
                [*command, files], stdout=stdout, stderr=subprocess.PIPE, env=env
            ) as child:
                complaints = child.communicate(timeout=600)[1]
            seconds = time.perf_counter() - started
            if child.returncode or complaints:
                raise RuntimeError(complaints.decode())
            stdout.seek(0)
            runs.append((seconds, stdout.read()))
    return sorted(runs[1:])[_RUNS // 2]


def _compared(url: str, secrets: list[Manifest], *, go: bool) -> Iterator[Result]:
    sets = [application_set(number, go=go) for number in range(SETS)]
    for appset in sets[:3]:
        _served(url, appset)
    started = time.perf_counter()
    answers = [_served(url, appset) for appset in sets]
    peer = time.perf_counter() - started
    served = (normalized(app) for answer in answers for app in json.loads(answer)["applications"])
    theirs = sorted(served, key=lambda application: application["metadata"]["name"])
    with tempfile.TemporaryDirectory() as directory:
        files = Path(directory)
        (files / "clusters.yaml").write_text(write_yaml(*secrets))
        (files / "sets.yaml").write_text(write_yaml(*sets))
        for output in ("json", "yaml"):
            seconds, text = _ours(files, output)
            ours = json.loads(text) if output == "json" else [d.data for d in read_yaml(text, "")]
            if ours != theirs or len(ours) != SETS * CLUSTERS:
                raise RuntimeError("generate and argocd-server gave different Applications")
            syntax = "Go templates" if go else "legacy tags"
            work = f"generate -o {output}, {len(ours):,} Applications, {syntax}; argocd-server"
            yield Result(work, seconds, peer, "s", target=1 / 20 if go else 1 / 2)


def run() -> Iterator[Result]:
    secrets = [cluster(number) for number in range(CLUSTERS)]
    with Sandbox() as sandbox:
        for secret in secrets:
            sandbox.client.create(secret, "secrets")
        url = sandbox.start_oracle()
        for go in (True, False):
            yield from _compared(url, secrets, go=go)
