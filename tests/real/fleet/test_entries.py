"""The real controller makes of an add-on's set exactly the Applications of its entries."""

import random
from dataclasses import replace

from appset_bridge._core.marks import revealed
from appset_bridge._deploy.normalize import bare
from appset_bridge._engine.application import normalized
from appset_bridge._fleet.entries.addon_set import read_addon_set
from support.bridge_hub import app_project
from support.entries import random_set, secrets_for


def test_any_entries(each_hub):
    hub = each_hub
    in_rows = [
        replace(random_set(random.Random(seed), f"f-a{seed}"), addon=f"a{seed}")
        for seed in range(12)
    ]
    expected = {
        name: revealed(entry.application("argocd"))
        for each in in_rows
        for name, entry in each.entries.items()
    }
    hub.apply(app_project("team"), *secrets_for(*in_rows))

    def deploy(addon_sets, round_):
        """A label on the template shows which version of a set an Application is from."""
        for each in addon_sets:
            manifest = revealed(each.manifest)
            manifest["spec"]["template"]["metadata"]["labels"]["round"] = round_
            hub.apply(manifest)
        hub.wait_for(
            lambda: len(hub.list("Application", selector=f"round={round_}")) == len(expected)
        )
        live = {name: normalized(app) for name, app in hub.applications().items()}
        for app in live.values():
            del app["metadata"]["labels"]["round"]
        assert live == expected
        secrets = [
            bare(each) for each in hub.list("Secret", selector="argocd.argoproj.io/secret-type")
        ]
        for each in addon_sets:
            read = read_addon_set(bare(hub.get("ApplicationSet", each.name)), secrets)
            assert read.entries.keys() == each.entries.keys()
        return hub.uids("Application")

    assert deploy(in_rows, "1") == deploy(in_rows, "2")
    assert len(expected) > 20
