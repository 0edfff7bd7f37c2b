"""A freeze whose selector matches nothing is warned of, unless it keeps a relabelled cluster."""

import pytest

from support.fleets import addon, cluster


@pytest.mark.parametrize(("tier", "codes"), [("gold", []), ("silver", ["matches-nothing"])])
def test_a_freeze_that_keeps_a_cluster_is_not_called_idle(workspace, tier, codes):
    fleet = {"addons": {"dns": addon()}, "freeze": [{"select": "tier=gold"}]}
    before = fleet | {"clusters": [cluster("eu", tier=tier)]}
    after = fleet | {"clusters": [cluster("eu", tier="bronze")]}
    plan = workspace.plan(before, after, "-o", "json").ok().json()
    assert [each["code"] for each in plan["warnings"]] == codes
    assert bool(plan["held"]) == (tier == "gold")
