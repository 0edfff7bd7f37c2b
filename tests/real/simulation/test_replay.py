"""The simulation's hub is honest: the same runs have the same results on the real controllers."""

import json
from contextlib import suppress
from dataclasses import replace

import pytest

from appset_bridge._kube.connection import Connection
from simulation.app_controller import is_bad
from simulation.machine import step
from simulation.stack import Stack
from simulation.team import Team
from simulation.wiring import wired, without_pulumi
from support.hub import wait_for

DNS = {"addon": "dns"}
SEQUENCES = {
    "a sick canary": [
        ("secret_keys", DNS | {"keys": ("one", "two")}),
        ("bad_version", DNS),
        ("pin", DNS | {"cluster": "a", "to": "b"}),
        ("revert", {"back": 2}),
    ],
    "sets and removals": [
        ("toggle_waves", DNS),
        ("split", DNS | {"sets": 2}),
        ("add_or_remove_cluster", {"cluster": "c"}),
        ("rename_fleet", {}),
    ],
}


class RealSite:
    def __init__(self, world):
        self._world, self.cluster, self._published = world, world.cluster, set()

    def addon(self, version, **keys):
        if version not in self._published:
            self._published.add(version)
            self._world.publish(f"{version}-sim", health="Degraded" if is_bad(version) else "")
        for each in keys.get("overrides", ()):
            each["version"] += "-sim"
        return self._world.addon(f"{version}-sim", **keys)


def picture(applications, secrets, uids):
    """What is compared. ``uids`` numbers the Applications in the order in which they appear."""
    found = {}
    for each in sorted(applications, key=lambda each: each["metadata"]["name"]):
        metadata, source, status = each["metadata"], each["spec"]["source"], each.get("status", {})
        found[metadata["name"]] = {
            "number": uids.setdefault(metadata["uid"], len(uids)),
            "owners": [owner["name"] for owner in metadata.get("ownerReferences", ())],
            "labels": metadata["labels"],
            "finalizers": metadata.get("finalizers"),
            "version": source["targetRevision"].removesuffix("-sim"),
            "values": json.loads(source["helm"]["values"]),
            "status": [status.get(part, {}).get("status") for part in ("sync", "health")],
        }
    return found, {each["metadata"]["namespace"]: each["data"] for each in secrets if each}


def simulated(sequence):
    """For each step: its runs, and the picture after it."""
    with wired():
        team, uids, steps = Team(), {}, []
        for name, arguments in sequence:
            earlier = len(team.runs)
            step(team, name, "up", **arguments)
            estate = team.estate
            secrets = [it for each in estate.clusters.values() for it in each.list("secrets")]
            seen = picture(estate.hub.list("applications"), secrets, uids)
            steps.append((team.runs[earlier:], seen))
    return steps


def replay(steps, world, stack):
    uids = {}

    def real_picture(uids):
        secrets = [world.destination.get("Secret", "dns-login", each) for each in "abc"]
        return picture(world.hub.list("Application"), secrets, uids)

    for runs, expected in steps:
        for run in runs:
            again = replace(run, outcome=None, output=[])
            with without_pulumi():
                stack.up(again)
            assert again.outcome == run.outcome, again.text
        with suppress(AssertionError):
            wait_for(lambda expected=expected: real_picture(dict(uids)) == expected)
        assert real_picture(uids) == expected


@pytest.fixture(scope="module")
def site(syncing_world):
    return RealSite(syncing_world)


@pytest.mark.parametrize("name", SEQUENCES)
def test_a_sequence_ends_as_it_does_in_the_simulation(world, site, tmp_path, name):
    hub = Connection(str(world.hub.kubeconfig))
    replay(simulated(SEQUENCES[name]), world, Stack("dev", None, hub, site, tmp_path))
