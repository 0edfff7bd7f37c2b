"""``appset-bridge render``: print the hub's manifests, or write the clusters', all masked."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from appset_bridge._cli.common import checked, open_project
from appset_bridge._cli.output import print_manifests, print_problems
from appset_bridge._core.literal_secrets import concealed
from appset_bridge._core.marks import Manifest, masked
from appset_bridge._core.problems import BadInput, Location, counted
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.checks import strict_failure, without_ignored
from appset_bridge._fleet.known_secrets import concealed_object
from appset_bridge._plan.prediction import predict
from appset_bridge._project.project import Project

_SECRETS_FILE = "_secrets"  # no Application can have this name


def run(args: argparse.Namespace) -> int:
    project = open_project(args)
    if args.manifests is not None:
        _write_objects(project, Path(args.manifests), strict=args.strict)
        return 0
    bundle = project.bundle()
    checked(bundle, {}, strict=args.strict)
    print_manifests(_manifests(bundle), args.output)
    return 0


def _write_objects(project: Project, directory: Path, *, strict: bool) -> None:
    from appset_bridge._cli.object_files import check_directory, write_objects
    from appset_bridge._render.fleet_objects import render_fleet

    check_directory(directory)
    bundle = project.bundle()
    checked(bundle, predict(bundle, project.git), strict=strict)
    rendered, incomplete, warnings = render_fleet(project, bundle)
    print_problems(warnings := without_ignored(warnings, bundle.settings))
    for sentence in incomplete:
        print(f"Incomplete: {sentence}.", file=sys.stderr)
    failures = strict_failure(len(warnings), len(incomplete), Location("--strict"))
    if failures and (strict or bundle.settings.strict):
        raise BadInput(*failures)
    files: dict[tuple[str, str], Callable[[], list[Manifest]]]
    files = {(each.cluster, each.app.name): each.masked for each in rendered}
    secrets: dict[str, list[Manifest]] = {}
    for cluster, manifest in _destination_secrets(bundle):
        secrets.setdefault(cluster, []).append(manifest)
    for cluster, manifests in secrets.items():
        files[cluster, _SECRETS_FILE] = partial(masked, concealed(manifests))
    write_objects(directory, files)
    print(f"Wrote {counted(len(files), 'file')} to {directory}.")


def _manifests(bundle: Bundle) -> Iterator[Manifest]:
    yield from (manifest for _, manifest in bundle.shared)
    yield from (
        concealed_object(item.owned_by(bundle.owner), bundle) for item in bundle.objects.values()
    )
    for cluster in bundle.clusters.values():
        if cluster.discovered:  # only our part of it
            metadata: Manifest = {"name": cluster.secret_name, "namespace": bundle.namespace}
            yield {
                "apiVersion": "v1",
                "kind": "Secret",
                "metadata": metadata | bundle.metadata_of(cluster),
            }
    yield from (manifest for _, manifest in _destination_secrets(bundle))


def _destination_secrets(bundle: Bundle) -> Iterator[tuple[str, Manifest]]:
    for secret, _ in bundle.destination_secrets.values():
        annotations = {**secret.annotations, "appset-bridge/destination": secret.cluster}
        metadata = {"name": secret.name, "namespace": secret.namespace}
        yield (
            secret.cluster,
            {
                "apiVersion": "v1",
                "kind": "Secret",
                "metadata": metadata | {"labels": dict(secret.labels), "annotations": annotations},
                "type": secret.type,
                "data": secret.data,
            },
        )
