"""``appset-bridge apps``: the predicted Applications, or the hub's."""

from __future__ import annotations

import argparse
from collections.abc import Iterable

from appset_bridge._cli.common import built, open_project, print_unpredicted
from appset_bridge._cli.listing import on_the_hub, selector_from, selects
from appset_bridge._cli.output import all_or_nothing, print_manifests, print_problems, print_table
from appset_bridge._core.marks import Manifest, Value, masked
from appset_bridge._core.names import CLUSTER_NAME_LABEL
from appset_bridge._core.problems import BadInput
from appset_bridge._fleet.addon_set import API_VERSION
from appset_bridge._plan import prediction
from appset_bridge._plan.applications import marked, sources_of
from appset_bridge._project.progress import counting
from appset_bridge._project.project import Project
from appset_bridge._selectors.selector import Selector

_HEADER = ("NAME", "CLUSTER", "NAMESPACE", "CHART", "VERSION")


def run(args: argparse.Namespace) -> int:
    selector = selector_from(args.selector)
    project = open_project(args)
    applications = _live(project, selector) if args.live else _predicted(project, selector)
    if args.output == "text":
        print_table(_HEADER, sorted(map(_row, counting(applications, "Applications"))))
    elif args.live:
        with all_or_nothing():  # a listing that fails half-way must not leave half an array
            print_manifests(counting(applications, "Applications"), args.output)
    else:
        print_manifests(applications, args.output)
    return 0


def _predicted(project: Project, selector: Selector | None) -> Iterable[Manifest]:
    bundle = built(project)
    outcomes = prediction.predict(bundle, project.git)
    errors = [*prediction.shared_names(bundle, outcomes)]
    errors += [error for outcome in outcomes.values() for error in outcome.errors]
    if errors:
        raise BadInput(*errors)
    print_problems(problem for outcome in outcomes.values() for problem in outcome.warnings)
    print_unpredicted(prediction.unpredicted(bundle, outcomes))
    apps = {name: app for outcome in outcomes.values() for name, app in outcome.apps.items()}
    manifests = (apps[name].manifest for name in sorted(apps))
    return (manifest for manifest in manifests if selects(selector, manifest))


def _live(project: Project, selector: Selector | None) -> Iterable[Manifest]:
    # The status and a running operation repeat the values, sensitive ones too.
    from appset_bridge._engine.application import normalized

    return (
        marked(normalized(each))
        for each in on_the_hub(project, API_VERSION, "applications", selector)
    )


def _row(application: Manifest) -> list[str]:
    metadata = application["metadata"]
    destination = application["spec"].get("destination") or {}
    source = next(iter(sources_of(application)), {})
    cells: list[Value] = [
        metadata["name"],
        (metadata.get("labels") or {}).get(CLUSTER_NAME_LABEL)
        or destination.get("name", destination.get("server", "")),
        destination.get("namespace", ""),
        source.get("chart", source.get("path", "")),
        source.get("targetRevision", ""),
    ]
    return [cell if isinstance(cell, str) else masked(cell) for cell in cells]
