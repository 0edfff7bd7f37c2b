"""``appset-bridge outdated``: each chart's version by cluster, beside the newest."""

from __future__ import annotations

import argparse
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from appset_bridge._cli.common import built, open_project, predicted
from appset_bridge._cli.main import BAD_INPUT, CHANGES
from appset_bridge._cli.output import print_json, print_problems, print_table
from appset_bridge._core.marks import Manifest
from appset_bridge._core.problems import Location, Problem, arranged, listed, suggestion, warning
from appset_bridge._core.repository_urls import registry_path
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.kinds.sources import KINDS
from appset_bridge._plan.prediction import place_of
from appset_bridge._project.chart_usage import (
    Origin,
    Store,
    Usage,
    is_comparable,
    newest,
    usages,
    versions_for,
)
from appset_bridge._project.repository_logins import login_for, without_login
from appset_bridge._sources.chart_versions import git_tags, helm_index, oci_tags
from appset_bridge._status.inventory import inventory
from appset_bridge._terraform.faults import Unreadable

_HEADER = ("ADDON", "CHART", "VERSION", "NEWEST", "STATE", "CLUSTERS")
_THREADS = 8
_CLUSTERS_NAMED = 4

Listing = Mapping[str, Sequence[str]]  # versions, by the name of the chart


def run(args: argparse.Namespace) -> int:
    project = open_project(args)
    bundle = built(project)
    used = usages(inventory(bundle, predicted(project, bundle)))
    asked = list({_listed_at(each.origin) for each in used if is_comparable(each.version)})
    with ThreadPoolExecutor(_THREADS) as pool:
        answers = pool.map(partial(_listing, bundle, project.directory), asked)
        listings = dict(zip(asked, answers, strict=True))

    rows, errors = [], list[Problem]()
    for usage, clusters in used.items():
        latest, state = None, "unversioned"
        if is_comparable(usage.version):
            try:
                available = _versions(listings[_listed_at(usage.origin)], usage.origin.name)
                latest, is_behind = newest(usage.version, versions_for(usage, available))
                state = "outdated" if is_behind else "current" if latest else "unversioned"
            except Unreadable as fault:
                state = "unknown"
                errors.append(_problem(fault, usage, bundle))
        rows.append(_row(usage, latest, state, clusters))

    if args.output == "json":
        print_json(rows)
    else:
        print_table(_HEADER, map(_cells, rows))
    print_problems(arranged([*errors, *_bare_numbers(bundle)]))
    if errors:
        return BAD_INPUT
    is_outdated = any(row["state"] == "outdated" for row in rows)
    return CHANGES if args.detailed_exitcode and is_outdated else 0


def _listed_at(origin: Origin) -> Origin:
    """Where to list a chart's versions. All charts of a Helm repository share one index."""
    return origin._replace(name="") if origin.store is Store.HELM else origin


def _listing(bundle: Bundle, directory: Path, origin: Origin) -> Listing | Unreadable:
    try:
        if origin.store is Store.GIT:
            return {"": git_tags(origin.repo, directory)}
        login = login_for(origin.repo, bundle, is_registry=origin.store is Store.OCI)
        repo = without_login(origin.repo)
        if origin.store is Store.HELM:
            return helm_index(repo, login)
        return {origin.name: oci_tags(registry_path(repo, origin.name), login)}
    except Unreadable as fault:
        return fault


def _versions(listing: Listing | Unreadable, chart: str) -> Sequence[str]:
    if isinstance(listing, Unreadable):
        raise listing
    if chart not in listing:
        fix = suggestion(chart, listing, "Its charts")
        raise Unreadable("repository", f'has no chart "{chart}"', fix)
    return listing[chart]


def _problem(fault: Unreadable, usage: Usage, bundle: Bundle) -> Problem:
    addon = bundle.addons.get(usage.addon)
    at = addon.fragment.at if addon else place_of(bundle, usage.addon)
    # These faults are worded for a Terraform backend.
    is_wrong_address = fault.code in ("state-missing", "state-refused")
    fix = "check the repository's address and the chart's name" if is_wrong_address else fault.fix
    return Problem("repository", at, f"{without_login(usage.origin.repo)} {fault.cause}", fix)


def _row(usage: Usage, latest: str | None, state: str, clusters: list[str]) -> Manifest:
    return {
        "addon": usage.addon,
        "chart": usage.chart,
        "repo": without_login(usage.origin.repo),
        "version": usage.version,
        "newest": latest,
        "state": state,
        "clusters": clusters,
    }


def _cells(row: Manifest) -> list[str]:
    cells = (row[key] or "-" for key in ("addon", "chart", "version", "newest", "state"))
    return [*cells, listed(row["clusters"], _CLUSTERS_NAMED)]


def _bare_numbers(bundle: Bundle) -> Iterator[Problem]:
    """Warn of unquoted versions such as `version: 1.10`, which Renovate reads as 1.1."""
    for addon in bundle.addons.values():
        for at in _version_fields(addon.fragment.at):
            if at.layout and (typed := at.layout.typed):
                cause = "Renovate reads this version as a number, and cannot update it"
                yield warning("bare-version", at, cause, f'put it in quotes: "{typed}"')


def _version_fields(addon: Location) -> Iterator[Location]:
    overrides = addon.child("overrides").layout
    numbers = (overrides.children or ()) if overrides else ()
    for place in (addon, *(addon.child("overrides", number) for number in numbers)):
        yield place.child("version")
        yield from (place.child(kind, "version") for kind in KINDS)
