"""``appset-bridge explain``: the add-ons that one cluster gets, and why not the others."""

from __future__ import annotations

import argparse
from collections.abc import Mapping, Sequence

from appset_bridge._cli.common import built, open_project
from appset_bridge._cli.names import unknown_cluster
from appset_bridge._cli.output import print_json, print_table
from appset_bridge._core.literal_secrets import concealed
from appset_bridge._core.marks import Manifest, masked
from appset_bridge._core.problems import BadInput, printable
from appset_bridge._fleet.model import FleetCluster
from appset_bridge._report.absence import Absence
from appset_bridge._report.cluster_addons import Given, addons_of
from appset_bridge._report.origins import origin_data, place_data, trail_of


def run(args: argparse.Namespace) -> int:
    bundle = built(open_project(args))
    if problems := list(unknown_cluster(args.cluster, bundle)):
        raise BadInput(*problems)
    cluster = bundle.clusters[args.cluster]
    given, absent = addons_of(bundle, cluster)
    if args.output == "json":
        print_json(_as_data(cluster, given, absent))
    else:
        _print_text(cluster, given, absent)
    return 0


def _as_data(
    cluster: FleetCluster, given: Sequence[Given], absent: Mapping[str, Absence]
) -> Manifest:
    gets = [
        {
            "addon": each.addon,
            "instance": each.release.instance.key if each.release.instance else None,
            "application": each.release.name,
            "version": each.version,
            **origin_data(each.origin),
            "wave": each.wave,
            "held": each.held,
        }
        for each in given
    ]
    others = [
        {"addon": name, "key": each.key, "why": each.why, **origin_data(each.origin)}
        for name, each in absent.items()
    ]
    head = {"cluster": cluster.name, **place_data(cluster.fragment.at)}
    return {**head, "labels": dict(cluster.labels), "addons": gets, "without": others}


def _print_text(
    cluster: FleetCluster, given: Sequence[Given], absent: Mapping[str, Absence]
) -> None:
    labels = ", ".join(f"{key}={value}" for key, value in masked(dict(cluster.labels)).items())
    print(printable(f"Cluster {cluster.name} ({cluster.fragment.at}): {labels}"), end="\n\n")
    if given:
        print_table(("ADD-ON", "APPLICATION", "VERSION", "WAVE", "FROM"), map(_row, given))
    else:
        print("It gets no add-on.")
    if held := {each.addon: each.held for each in given if each.held}:
        print()
        print_table(("HELD", "WHY"), held.items())
    if absent:
        print()
        rows = ((name, each.why, trail_of(each.origin)) for name, each in absent.items())
        print_table(("WITHOUT", "WHY", "FROM"), masked(concealed([list(row) for row in rows])))


def _row(given: Given) -> list[str]:
    release, version = given.release, masked(concealed(given.version))
    return [given.addon, release.name, version or "-", given.wave or "-", trail_of(given.origin)]
