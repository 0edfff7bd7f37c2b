"""``appset-bridge apps``: the predicted Applications, or the hub's."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator, Mapping, Sequence

from appset_bridge._applications.application import App, marked, sources_of
from appset_bridge._cli.common import checked, open_project
from appset_bridge._cli.listing import on_the_hub, selector_from, selects
from appset_bridge._cli.output import all_or_nothing, print_manifests, print_table
from appset_bridge._core.marks import Manifest, Value, masked
from appset_bridge._core.names import ARGO_API_VERSION
from appset_bridge._core.problems import counted
from appset_bridge._deploy.reader import set_of
from appset_bridge._engine.sources import main_source
from appset_bridge._fleet.entries.entry import Entry
from appset_bridge._plan.prediction import Outcome, predict
from appset_bridge._project.progress import counting
from appset_bridge._project.project import Project
from appset_bridge._project.stack_sets import registered_clusters, stack_sets
from appset_bridge._selectors.selector import Selector
from appset_bridge._status.inventory import cluster_names, cluster_of

_HEADER = ("NAME", "CLUSTER", "NAMESPACE", "CHART", "VERSION")


def run(args: argparse.Namespace) -> int:
    selector = selector_from(args.selector)
    project = open_project(args)
    if args.live:
        applications = counting(_live(project, selector, args.all), "Applications")
        if args.output == "text":
            clusters = registered_clusters(project)
            print_table(_HEADER, sorted(_row(each, clusters) for each in applications))
        else:
            with all_or_nothing():  # a listing that fails half-way must not leave half an array
                print_manifests(applications, args.output)
        return 0
    bundle = project.bundle()
    outcomes = predict(bundle, project.git)
    checked(bundle, outcomes, strict=args.strict)
    apps = _predicted(outcomes, selector)
    if args.output == "text":
        clusters = cluster_names(bundle)
        rows = (_entry_row(a.entry) if a.entry else _row(a.manifest, clusters) for a in apps)
        print_table(_HEADER, rows)
    else:
        print_manifests((app.manifest for app in apps), args.output)
    return 0


def _predicted(outcomes: Mapping[str, Outcome], selector: Selector | None) -> Iterator[App]:
    apps = {name: app for outcome in outcomes.values() for name, app in outcome.apps.items()}
    in_order = (apps[name] for name in sorted(apps))
    return (app for app in in_order if not selector or selects(selector, app.manifest))


def _live(project: Project, selector: Selector | None, of_all: bool) -> Iterator[Manifest]:
    from appset_bridge._engine.application import normalized

    sets = stack_sets(project, brief=True) if not of_all else ()
    own, others = {each["metadata"]["name"] for each in sets}, 0
    for each in on_the_hub(project, ARGO_API_VERSION, "applications", selector):
        if of_all or set_of(each) in own:
            # The status and a running operation repeat the values, sensitive ones too.
            yield marked(normalized(each))
        else:
            others += 1
    if others:
        left_out = counted(others, "Application")
        print(f"Left out: {left_out} that this stack does not own. Add --all.", file=sys.stderr)


def _row(application: Manifest, clusters: Mapping[str, str]) -> list[str]:
    namespace = (application["spec"].get("destination") or {}).get("namespace", "")
    name, cluster = application["metadata"]["name"], cluster_of(application, clusters)
    return _cells(name, cluster, namespace, sources_of(application))


def _entry_row(entry: Entry) -> list[str]:
    """The same row as from the entry's Application, which it saves building."""
    sources = (entry.source, *entry.further_sources)
    return _cells(entry.name, entry.cluster, entry.namespace, sources)


def _cells(name: str, cluster: str, namespace: Value, sources: Sequence[Manifest]) -> list[str]:
    source = main_source(sources)
    chart, version = source.get("chart", source.get("path", "")), source.get("targetRevision", "")
    cells = (name, cluster, namespace, chart, version)
    return [cell if isinstance(cell, str) else masked(cell) for cell in cells]
