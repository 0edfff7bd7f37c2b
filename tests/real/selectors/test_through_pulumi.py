"""Nulls and empty collections, which are easily lost on the way to the hub."""

from appset_bridge._appsets.info_objects import INFO_API_VERSION, INFO_PLURAL
from support.selectors import application_set, rows


def test_nulls_and_empty_collections_keep_their_meaning(hub, make_project):
    row = {"server": "https://a.test", "gone": None, "items": [None]}
    nulls = application_set(rows(row), name="nulls", app='{{ hasKey . "gone" }}{{ len .items }}')
    spec = nulls["spec"]["template"]["spec"]
    values = {"items": [1, None], "map": {}, "list": [], "large": 123456789012}
    spec["source"]["helm"] = {"valuesObject": values}
    spec["syncPolicy"] = {"automated": {}}
    sets = [
        nulls,
        application_set({"clusters": {}}, name="every"),
        application_set({"clusterInfo": {"select": "env=none"}}, name="empty"),
    ]
    fleet = {"clusters": [{"name": "a", "server": "https://a.test"}], "applicationSets": sets}
    stack = make_project({"fleet.yaml": fleet}, hub).stack()
    stack.up()

    found = hub.applications(3)
    assert found.keys() == {"nulls.true1", "every.a", "every.in-cluster"}
    assert found["nulls.true1"]["spec"]["source"]["helm"]["valuesObject"] == values
    assert found["nulls.true1"]["spec"]["syncPolicy"] == {"automated": {}}
    (resource,) = hub.client.list(INFO_API_VERSION, INFO_PLURAL, "argocd")
    assert resource["status"] == {"clusters": []}
    hub.wait_for(lambda: hub.get("ApplicationSet", "empty").get("status") and not hub.errors())
    stack.preview("--expect-no-changes")
