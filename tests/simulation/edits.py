"""Moves that edit the fleet, its labels or its Terraform state."""

from copy import deepcopy
from dataclasses import replace

from hypothesis import strategies as st

from simulation.fleet import SECRET, Addon, Freeze
from simulation.judge import entries_on
from simulation.moves import addons, clusters, move

rings, tiers = st.sampled_from(["canary", "prod"]), st.sampled_from("xy")


@move(addon=addons)
def good_version(team, addon):
    team.addon(addon).version = f"1.{team.fresh()}.0"


@move(addon=addons)
def bad_version(team, addon):
    team.addon(addon).version = f"1.{team.fresh()}.0-bad"


@move(addon=addons)
def new_value(team, addon):
    team.addon(addon).colour = f"colour-{team.fresh()}"


@move(addon=addons, is_bad=st.booleans())
def add_addon(team, addon, is_bad=False):
    version = f"1.{team.fresh()}.0{'-bad' * is_bad}"
    team.fleet.addons.setdefault(addon, Addon(version))


@move(addon=addons)
def remove_addon(team, addon):
    team.fleet.addons.pop(addon, None)
    for each in team.fleet.addons.values():
        each.needs = None


@move(cluster=clusters, ring=rings)
def add_or_remove_cluster(team, cluster, ring="prod"):
    if not team.fleet.clusters.pop(cluster, None):
        team.fleet.clusters[cluster] = {"ring": ring, "tier": "x"}


@move(cluster=clusters, label=st.sampled_from(["ring", "tier"]))
def relabel(team, cluster, label):
    other = {"canary": "prod", "prod": "canary", "x": "y", "y": "x"}
    if labels := team.fleet.clusters.get(cluster):
        labels[label] = other[labels[label]]


@move(addon=addons, tier=st.none() | tiers)
def select(team, addon, tier):
    team.addon(addon).tier = tier


@move(addon=addons)
def toggle_waves(team, addon):
    team.addon(addon).has_waves ^= True


@move(addon=addons)
def toggle_until(team, addon):
    team.addon(addon).until = None if team.addon(addon).until else "canary"


@move(addon=addons)
def toggle_rollback(team, addon):
    own = team.addon(addon)
    own.on_failure = "halt" if own.on_failure == "rollback" else "rollback"


@move()
def toggle_wait(team):
    team.fleet.waits ^= True


@move()
def toggle_dependency(team):
    team.fleet.addons.setdefault("dns", Addon())
    mesh = team.fleet.addons.setdefault("mesh", Addon())
    mesh.needs = None if mesh.needs else "dns"


@move(addon=addons)
def toggle_inline_secret(team, addon):
    team.addon(addon).inlines_secret ^= True


@move(cluster=clusters, addon=st.none() | addons)
def freeze_cluster(team, cluster, addon=None):
    team.fleet.freezes += (Freeze(cluster=cluster, addon=addon),)


@move(ring=rings)
def freeze_ring(team, ring):
    team.fleet.freezes += (Freeze(ring=ring),)


@move()
def unfreeze(team):
    team.fleet.freezes = team.fleet.freezes[1:]


@move(addon=addons, cluster=clusters, to=clusters)
def pin(team, addon, cluster, to):
    """Override a cluster's version with that of another cluster, or take the override away."""
    entry = entries_on(team.estate.hub, "dev").get((addon, to))
    if not team.addon(addon).pins.pop(cluster, None) and entry:
        team.addon(addon).pins[cluster] = entry["version"]


@move(addon=addons, keys=st.sampled_from([("one",), ("one", "two"), ("two",), ()]))
def secret_keys(team, addon, keys):
    team.addon(addon).keys = keys


@move(addon=addons)
def toggle_secrets_in_waves(team, addon):
    team.addon(addon).secrets_in_waves ^= True


@move(addon=addons, sets=st.sampled_from([2, 4, 1, None]))
def split(team, addon, sets):
    team.addon(addon).sets = sets


@move()
def rename_fleet(team):
    team.fleet.name = None if team.fleet.name else "renamed"


@move(back=st.integers(1, 3))
def revert(team, back=1):
    team.fleet = replace(deepcopy(team.commits[-min(back + 1, len(team.commits))]), allowed={})


@move(output=st.sampled_from(["endpoint", "password"]))
def terraform_apply(team, output):
    number = team.fresh()
    value = f"db-{number}" if output == "endpoint" else f"{SECRET}-{number}"
    team.state = replace(team.state, serial=number, **{output: value})


@move(addon=addons)
def toggle_long_soak(team, addon):
    team.addon(addon).soaks_a_day ^= True


@move(addon=addons)
def toggle_window(team, addon):
    team.addon(addon).has_window ^= True
