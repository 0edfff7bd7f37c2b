"""Ask the API servers whether a run has the rights that it needs, before its first write."""

from __future__ import annotations

from collections.abc import Sequence

from appset_bridge._core.problems import listed
from appset_bridge._deploy.destinations import OutOfReach
from appset_bridge._deploy.failure import DeployFailure
from appset_bridge._deploy.objects import API_VERSIONS, plural
from appset_bridge._deploy.run import Run
from appset_bridge._deploy.secret_writes import CLUSTERS_AT_ONCE
from appset_bridge._fleet.model import DestinationSecret
from appset_bridge._kube.client import Client
from appset_bridge._plan.schedule.stages import Right


def check_rights(rights: Sequence[Right], secrets: Sequence[DestinationSecret], run: Run) -> None:
    """Raise ``DeployFailure`` with every right that is missing."""
    hub = run.hub

    def on_hub(right: Right) -> str | None:
        if hub.client.may(right.verb, API_VERSIONS[right.kind], plural(right.kind), hub.namespace):
            return None
        where = f"{plural(right.kind)} in namespace {hub.namespace} of the hub"
        return f"{right.verb} on {where}, {right.purpose}"

    def on_cluster(secret: DestinationSecret) -> str | None:
        place = ("v1", "secrets", str(secret.namespace))

        def lacking(client: Client) -> list[str]:
            if not client.may("get", *place, secret.name):
                return ["get"]
            verbs = ["patch"] if client.get(*place, secret.name) else ["create", "patch"]
            return [verb for verb in verbs if not client.may(verb, *place, secret.name)]

        try:
            verbs = run.destinations.ask(secret.cluster, lacking)
        except OutOfReach:  # which holds back only what needs the Secret
            return None
        where = f"secrets in namespace {secret.namespace} of cluster {secret.cluster}"
        return f"{listed(verbs)} on {where}, to write {secret.name}" if verbs else None

    each_once = {each.key: each for each in secrets}.values()
    found = hub.side_by_side(on_hub, rights) + hub.side_by_side(
        on_cluster, each_once, CLUSTERS_AT_ONCE
    )
    if missing := [f"         {each}" for each in found if each]:
        missing[30:] = [f"         and {len(missing) - 30:,} more"] * (len(missing) > 30)
        lines = [
            "the run stops before its first write",
            "  cause: it lacks these rights:",
            *missing,
        ]
        raise DeployFailure("\n".join([*lines, "  fix:   grant what docs/security.md lists"]))
