"""``appset-bridge generate``: the Applications of the sets in some files, with no project."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from appset_bridge._cli.generate_inputs import Inputs
from appset_bridge._cli.main import BAD_INPUT
from appset_bridge._cli.manifest_files import read_manifests
from appset_bridge._cli.options import named_paths
from appset_bridge._cli.output import print_problems, print_table
from appset_bridge._core.marks import Manifest, to_json
from appset_bridge._core.problems import (
    BadInput,
    Location,
    Problem,
    Problems,
    arranged,
    counted,
    listed,
)
from appset_bridge._core.yaml_read import Document
from appset_bridge._core.yaml_write import write_yaml
from appset_bridge._engine.generate import generate
from appset_bridge._engine.missing_parameters import gap_warnings
from appset_bridge._engine.sources import main_source
from appset_bridge._engine.versions import parse_version
from appset_bridge._engine.world import Checkout, Git, name_of

_HEADER = ("NAME", "SET", "PROJECT", "DESTINATION", "NAMESPACE", "SOURCE", "REVISION")


def run(args: argparse.Namespace) -> int:
    version = parse_version(args.argocd_version or "")
    if args.argocd_version is not None and not version:
        at = Location("--argocd-version")
        raise BadInput(Problem("version", at, "this is not a version", "write one such as 3.4.3"))
    inputs = Inputs(read_manifests(args.files), _checkouts(args.repo), version)
    if not inputs.sets:
        cause = "the files hold no ApplicationSet"
        fix = "name files with kind: ApplicationSet, beside those with the cluster Secrets"
        raise BadInput(Problem("no-sets", Location(args.files[0]), cause, fix))
    problems = inputs.problems
    made = _applications(inputs, problems)
    _print([made[key] for key in sorted(made)], inputs, args.output)
    print_problems(arranged([*problems.errors, *problems.warnings]))
    if not problems.errors:
        return BAD_INPUT if args.strict and problems.warnings else 0
    errors = counted(len(arranged(problems.errors)), "error")
    print(
        f"{errors}. Argo CD would still make {counted(len(made), 'Application')}.", file=sys.stderr
    )
    return BAD_INPUT


def _checkouts(pairs: list[str]) -> Git:
    @cache
    def finder() -> Git:
        from appset_bridge._sources.git_checkout import local_checkouts

        return local_checkouts(named_paths(pairs, "--repo", "URL=DIR"), Path.cwd())

    def checkout(url: str, revision: str) -> Checkout | None:
        return finder()(url, revision)

    return finder() if pairs else checkout  # a wrong --repo is reported at once


def _applications(
    inputs: Inputs, problems: Problems
) -> dict[tuple[str, str], tuple[Document, Manifest]]:
    """Each Application and its set, by name and namespace."""
    made: dict[tuple[str, str], tuple[Document, Manifest]] = {}
    for appset in inputs.sets:
        with problems.caught():
            result = generate(*inputs.prepared(appset), appset.at)
            problems.add(*result.problems, *gap_warnings(result.gaps, appset.at))
            taken: dict[str, list[str]] = {}
            for application in result.applications:
                metadata = application["metadata"]
                key = metadata["name"], metadata.get("namespace") or inputs.home(appset)
                owner = made.setdefault(key, (appset, application))[0]
                if owner is not appset:
                    taken.setdefault(f"{name_of(owner.data)} ({owner.at})", []).append(key[0])
            problems.extend(_shared_names(appset, taken))
    return made


def _shared_names(appset: Document, taken: dict[str, list[str]]) -> Iterator[Problem]:
    for owner, names in taken.items():
        cause = (
            f"duplicate name: the set {owner} also yields {listed(names)}. "
            "Whichever Argo CD sees first keeps the Application, and the other set fails"
        )
        at = appset.at.child("spec", "template", "metadata", "name")
        yield Problem("shared-name", at, cause, "put the set's own name into the name")


def _print(made: list[tuple[Document, Manifest]], inputs: Inputs, output: str) -> None:
    if output == "text":
        clusters = inputs.cluster_names()
        print_table(_HEADER, (_row(appset, application, clusters) for appset, application in made))
    elif output == "json":
        lines = ",\n".join([to_json(application) for _, application in made])
        print(f"[\n{lines}\n]" if made else "[]")
    else:
        sys.stdout.writelines(write_yaml(application, separator=True) for _, application in made)


def _row(appset: Document, application: Manifest, clusters: dict[str, str]) -> list[str]:
    spec = application["spec"]
    destination = spec["destination"]
    server = destination.get("server", "")
    source = main_source(spec.get("sources") or [spec.get("source", {})])
    return [
        name_of(application),
        name_of(appset.data),
        spec["project"],
        destination.get("name") or clusters.get(server.rstrip("/")) or server,
        destination.get("namespace", ""),
        source.get("chart") or source.get("path") or source.get("repoURL", ""),
        source.get("targetRevision", ""),
    ]
