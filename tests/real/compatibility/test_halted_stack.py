"""Today's code takes over what each release since 0.2 left of syncing_project, in mid-rollout.

`tools/stored_stack.py` stores a release.
"""

import hashlib
import json
import lzma
import re

import pytest

from support.hub import decoded
from support.rollouts import versions
from support.stored_stacks import (
    imported,
    local_values,
    project_files,
    restore,
    substituted,
    wait_until_synced,
)
from support.upgrades import assert_destroyed, assert_untouched, killed_runs, settle, snapshot
from tools.stored_stack import FOLDER

REPAIRED = r"(spec of |configmaps \w+/)(dns|mesh|cache)\b"
each_release = pytest.mark.parametrize(
    "file", sorted(FOLDER.glob("stack-*.json.xz")), ids=lambda file: file.name[6:-8]
)


def restored(file, world, make_project, *, stale_digests=False):
    """The stack, the hub and the clusters as they were stored, once Argo CD has synced."""
    text = substituted(lzma.decompress(file.read_bytes()).decode(), local_values(world))
    if not stale_digests:
        for digest, hashed in json.loads(text)["hashed"].items():
            text = text.replace(digest, hashlib.sha256(hashed.encode()).hexdigest()[: len(digest)])
    stored = json.loads(text)
    restore(world.destination, stored["destination"])
    restore(world.hub, stored["hub"])
    stack = imported(make_project(project_files(world), world.hub), stored["export"])
    wait_until_synced(world.hub)
    return stack


def assert_held(world):
    """``until`` holds web on b and c, and a freeze holds shop and its Secret on c."""
    assert (versions(world, "web", "abc"), versions(world, "shop", "bc")) == ("211", "21")
    passwords = [decoded(world.destination.get("Secret", "database", name)) for name in "bc"]
    assert passwords == [{"password": "made-up-rotated"}, {"password": "made-up-password"}]


def assert_still_halted(stack, world, before):
    run = stack.up(check=False)
    assert run.code != 0, run.output
    for application in ("dns-a", "cache-a"):
        assert re.search(rf"{application} (failed|not ready)", run.output), run.output
    assert_untouched(before, world.hub, world.destination)
    assert (versions(world, "dns", "abc"), versions(world, "mesh", "a")) == ("211", "1")
    assert_held(world)


def repair(stack, world):
    """The fix goes through the waves, and the run after it changes nothing."""
    files = project_files(world)
    fleet = files["fleet.yaml"].replace("Degraded", "Healthy").replace("20s", "5m")
    program = files["__main__.py"].replace("= False", "= True")
    stack.project.write({"fleet.yaml": fleet + "allowDestroy: true\n", "__main__.py": program})
    settle(stack, world.hub, runs=1)
    assert (versions(world, "dns", "abc"), versions(world, "mesh", "a")) == ("222", "2")
    assert_held(world)
    assert "addons.appset-bridge/" not in json.dumps(world.hub.list("Secret"))
    assert world.hub.get("ApplicationSet", "dev-big.set2")


@each_release
def test_plain_runs_move_it_over_and_it_can_be_destroyed(file, world, make_project):
    stack = restored(file, world, make_project)
    before = snapshot(world.hub, world.destination)
    for _ in range(2):  # the second run reads what the first one wrote
        assert_still_halted(stack, world, before)
    repair(stack, world)
    assert_untouched(before, world.hub, world.destination, except_for=REPAIRED)
    stack.destroy()
    assert_destroyed(world.hub, world.destination, may_stay=["secrets c/database"])  # frozen


@each_release
def test_killed_runs_move_it_over(file, world, make_project):
    """With stale digests every set and cluster is rewritten, even if its format is the same."""
    stack = restored(file, world, make_project, stale_digests=True)
    before = snapshot(world.hub, world.destination)
    points = []
    for point in killed_runs(stack, world.hub):
        points.append(point)
        assert_untouched(before, world.hub, world.destination)
    assert points, "no run was killed"
    assert_still_halted(stack, world, before)
    repair(stack, world)
    assert_untouched(before, world.hub, world.destination, except_for=REPAIRED)
