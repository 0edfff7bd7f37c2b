"""What an operator does after a failure neither opens the gate nor delays the repair."""

import socket
from urllib.parse import urlsplit

from support.hub import decoded
from support.rollouts import versions

WAVES = [{"name": "canary", "clusters": ["a"]}, {"name": "prod"}]
BY_LABEL = {"waves": [{"name": "canary", "select": "ring=canary"}, {"name": "prod"}]}
SICK = {"health": "Degraded"}
GOLD = {"select": "tier=gold", "addons": ["gold"]}


def test_holds_outlast_edits_and_repair_does_not_queue(world, make_project):
    def fleet(**keys):
        defaults = {"rollout": {"waves": WAVES, "timeout": "60s"}}
        listed = [world.cluster(name, **own) for name, own in labels.items()]
        return {"fleet.yaml": {"clusters": listed, "defaults": defaults, "addons": addons, **keys}}

    def with_keys(version, **keys):
        return world.addon(version, secrets={"login": keys}, rollout={"until": "canary"})

    def login(cluster):
        return decoded(world.destination.get("Secret", "login", cluster))

    labels = {"a": {"ring": "canary"}, "b": {"tier": "gold"}}
    addons = dict.fromkeys(("frozen", "pinned", "gold", "reverted"), world.addon())
    addons |= {"relabelled": world.addon(rollout=BY_LABEL), "keys": with_keys("1.0.0", old="1")}
    stack = make_project(fleet(), world.hub).stack()
    stack.up()

    sick_on_b = [{"clusters": ["b"], "values": SICK}]
    addons = {
        "frozen": world.addon("2.0.0", values=SICK),
        "pinned": world.addon("2.0.0", values=SICK),
        "relabelled": world.addon("2.0.0", values=SICK, rollout=BY_LABEL),
        "gold": world.addon("2.0.0"),
        "reverted": world.addon("2.0.0", overrides=sick_on_b),
        "keys": with_keys("2.0.0", new="2"),
    }
    stack.project.write(fleet(freeze=[GOLD]))
    said = stack.up(check=False).output
    for name in ("frozen-a", "pinned-a", "relabelled-a", "reverted-b"):
        assert f"{name} failed" in said, said

    # The sick canary is frozen, pinned back and relabelled. So is the frozen b, and c joins.
    labels = {"a": {}, "b": {}, "c": {}}
    back = {"clusters": ["a"], "version": "1.0.0", "values": {"health": "Healthy"}}
    addons["pinned"] |= {"overrides": [back]}
    soaking = {"waves": [WAVES[0] | {"soak": "1h"}, WAVES[1]], "maxWait": "1s"}
    addons["reverted"] = world.addon(rollout=soaking)
    freeze = [GOLD, {"clusters": ["a"], "addons": ["frozen"]}]
    stack.project.write(fleet(freeze=freeze))
    said = stack.up(check=False).output
    assert {name: versions(world, name, "abc") for name in addons} == {
        "frozen": "21-",
        "pinned": "11-",
        "relabelled": "21-",
        "gold": "212",
        "reverted": "111",
        "keys": "212",
    }, said

    # The cluster b takes connections and never answers.
    addons |= {"keys": with_keys("2.0.0", new="3"), "gold": world.addon("3.0.0")}
    stack.project.write(fleet(freeze=freeze))
    world.port("b").stop()
    with socket.create_server(("127.0.0.1", urlsplit(world.port("b").server).port)):
        hung = stack.up(check=False)
    assert "relabelled-a failed" in hung.output, hung.output
    assert "No answer from b" in hung.output, hung.output
    assert [login(name)["new"] for name in "abc"] == ["3", "2", "3"]
    assert versions(world, "gold", "abc") == "313", hung.output

    # A key leaves only where the entry that reads it has gone.
    world.port("b").start()
    addons["relabelled"] = world.addon(rollout=BY_LABEL)
    stack.project.write(fleet(freeze=freeze))
    stack.up()
    assert (login("a"), login("b")) == ({"new": "3"}, {"old": "1", "new": "3"})
