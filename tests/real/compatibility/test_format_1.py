"""Today's code takes over the stack of version 0.1, whose entries are on the cluster Secrets."""

import json

import pytest

from support.stored_stacks import imported, local_values, restore, substituted
from support.upgrades import assert_destroyed, assert_untouched, killed_runs, settle, snapshot
from tools.stored_stack import FOLDER


@pytest.fixture
def stack(hub, make_project):
    """The stack and the hub as they were stored, once the Applications are there."""
    stored = json.loads(substituted((FOLDER / "stack-0.1.0.json").read_text(), local_values()))
    restore(hub, stored["hub"])
    hub.applications(11)
    return imported(make_project(FOLDER / "project", hub), stored["export"])


def has_entries_on_secrets(hub):
    return "addons.appset-bridge/" in json.dumps(hub.list("Secret"))


def generations(hub):
    """No controller writes a status on this hub, so these count every change to a spec."""
    return {name: app["metadata"]["generation"] for name, app in hub.applications().items()}


def test_plain_runs_move_it_over_and_it_can_be_destroyed(hub, stack):
    before, specs = snapshot(hub), generations(hub)
    settle(stack, hub, runs=2)
    assert_untouched(before, hub)
    assert generations(hub) == specs
    assert not has_entries_on_secrets(hub)
    assert stack.cli("plan", "--live", "--detailed-exitcode").code == 0
    resources = stack.export()["deployment"]["resources"]
    assert all(it.get("retainOnDelete") for it in resources if it["type"].startswith("kubernetes:"))

    fleet = (FOLDER / "project/fleet.yaml").read_text() + "allowDestroy: true\n"
    program = (FOLDER / "project/__main__.py").read_text().replace("= False", "= True")
    stack.project.write({"fleet.yaml": fleet, "__main__.py": program})
    stack.up()
    stack.destroy()
    assert_destroyed(hub)


def test_killed_runs_move_it_over(hub, stack):
    before, specs = snapshot(hub), generations(hub)
    points = []
    for point in killed_runs(stack, hub):
        points.append(point)
        assert_untouched(before, hub)
        assert hub.errors() == {}
    assert len(points) >= 2, points
    settle(stack, hub, runs=2)
    assert_untouched(before, hub)
    assert generations(hub) == specs
    assert not has_entries_on_secrets(hub)


def test_an_upgrade_whose_rollout_stops_loses_no_application(hub, stack):
    """This hub syncs nothing, so the first wave never gets ready."""
    before, specs = snapshot(hub), generations(hub)
    waves = "[{name: first, select: env=test}, {name: rest}]"
    rollout = f"  web:\n    rollout: {{timeout: 1s, waves: {waves}}}\n"
    fleet = (FOLDER / "project/fleet.yaml").read_text().replace("  web:\n", rollout)
    stack.project.write({"fleet.yaml": fleet})
    assert "web: stopped at wave first" in stack.up(check=False).output
    assert_untouched(before, hub)
    assert hub.errors() == {}
    assert generations(hub) == specs
