"""``plan --kube-version``: build the fleet as if some clusters ran another Kubernetes."""

from __future__ import annotations

import argparse
import re
from dataclasses import replace

from appset_bridge._cli.listing import selector_from
from appset_bridge._core.problems import BadInput, Location, Problem
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.model import FleetCluster


class Rehearsal:
    def __init__(self, version: str, selector: str | None) -> None:
        self._version = version
        self._selector = selector_from(selector)

    @classmethod
    def asked_by(cls, args: argparse.Namespace) -> Rehearsal | None:
        if args.kube_version is None:
            if args.selector is not None:
                raise _usage("-l", "this selects clusters for --kube-version", "add that option")
            return None
        if not re.fullmatch(r"v?1\.\d+(\.\d+)?([-+][\w.+-]*)?", args.kube_version):
            raise _usage("--kube-version", "this is not a Kubernetes version", "write it as 1.33")
        if args.live or args.program:
            cause = "the hub's clusters do not run that version yet"
            raise _usage("--kube-version", cause, "leave out --live, --program and --dry-run")
        return cls(args.kube_version, args.selector)

    def upgraded(self, cluster: FleetCluster) -> FleetCluster:
        if not self._selects(cluster):
            return cluster
        return replace(cluster, scope={**cluster.scope, "kubeVersion": self._version})

    def check(self, bundle: Bundle) -> None:
        """A rehearsal on no cluster would pass for a safe upgrade."""
        if not any(map(self._selects, bundle.clusters.values())):
            fix = "list the clusters and their labels with `appset-bridge clusters`"
            raise _usage("--kube-version", "no cluster is selected", fix)

    def _selects(self, cluster: FleetCluster) -> bool:
        return not self._selector or self._selector.matches(cluster.labels) is not False


def _usage(option: str, cause: str, fix: str) -> BadInput:
    return BadInput(Problem("usage", Location(option), cause, fix))
