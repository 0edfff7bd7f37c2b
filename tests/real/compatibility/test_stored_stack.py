"""Today's code takes over what each release deployed. `tools/stored_stack.py` stores a release."""

import json

import pytest

from appset_bridge._core.marks import revealed
from appset_bridge._core.problems import Location
from appset_bridge._deploy.reader import Claim, Namespace, View
from appset_bridge._engine.application import normalized
from appset_bridge._kube.client import KubeError
from support.deploys import kill_up_after
from support.programs import Preview
from tools import programs
from tools.stored_stack import FOLDER, PROVIDER_VERSION

OWNER = "urn:pulumi:dev::stored::appset-bridge:index:Fleet::fleet"


def restore(hub, plural, manifest):
    """With its field managers, so that the hub is as that release left it."""

    def created():
        try:
            return hub.client.create(manifest, plural)
        except KubeError as error:
            if error.status not in (404, 409):
                raise
            return error.status == 409  # CRDs and namespaces outlive a test; a new CRD is slow

    hub.wait_for(created)
    metadata = manifest["metadata"]
    address = manifest["apiVersion"], plural, metadata.get("namespace"), metadata["name"]
    if managers := metadata.get("managedFields"):  # a create gives every field to its own manager
        hub.client.patch(*address, {"metadata": {"managedFields": managers}})


def restored(hub, make_project, file):
    """The stack and the hub as they were stored, once the Applications are there."""
    stored = json.loads(file.read_text().replace(PROVIDER_VERSION, programs.provider_version()))
    for plural, manifest in stored["hub"]:
        restore(hub, plural, manifest)
    hub.applications(11)
    stack = make_project(FOLDER / "project", hub).stack()
    stack.project.write({"export.json": stored["export"]})
    stack.pulumi("stack", "import", "--file", "export.json")
    return stack


def untouched(hub):
    """An equal result later shows that nothing was recreated, and that no spec ever changed."""
    uids = hub.uids("Secret", "ConfigMap", "ApplicationSet", "Application", "AppProject")
    secrets = {each["metadata"]["uid"]: each["data"] for each in hub.list("Secret", "shop")}
    specs = {
        name: (app["metadata"]["generation"], app["spec"], app["metadata"].get("finalizers"))
        for name, app in hub.applications().items()
    }
    return uids, secrets, specs, list(hub.cascaded)


def assert_upgraded(stack, hub, before):
    assert "addons.appset-bridge/" not in json.dumps(hub.list("Secret"))
    hub.wait_for(lambda: stack.cli("plan", "--live", "--detailed-exitcode").code == 0)
    assert untouched(hub) == before


def decoded_applications(hub):
    """What we take the add-ons' sets on the hub to make."""
    namespace = Namespace(hub.client, "argocd", lambda items, _: items)
    deployed = View(namespace, Claim(OWNER), Location("test")).deployed()
    sets = filter(None, (deployed.addon_set(it["metadata"]["name"]) for it in namespace.sets))
    entries = {name: entry for each in sets for name, entry in each.entries.items()}
    return {name: revealed(entry.application("argocd")) for name, entry in entries.items()}


@pytest.mark.parametrize("file", sorted(FOLDER.glob("stack-*.json")), ids=lambda file: file.stem)
def test_an_upgrade_replaces_and_deletes_nothing(hub, make_project, file):
    stack = restored(hub, make_project, file)
    live = {name: normalized(app) for name, app in hub.applications().items()}
    of_addons = {name: app for name, app in live.items() if not name.startswith(("lone", "zones"))}
    assert decoded_applications(hub) == of_addons

    preview = Preview(stack)
    assert preview.destructive == {}
    assert len(preview.operations["same"] | preview.operations["update"]) >= 25

    before = untouched(hub)
    stack.up()
    assert_upgraded(stack, hub, before)
    assert set(Preview(stack).operations) == {"same"}
    resources = stack.export()["deployment"]["resources"]
    assert all(it.get("retainOnDelete") for it in resources if it["type"].startswith("kubernetes:"))


def test_an_upgrade_that_is_killed_goes_on_in_the_next_run(hub, make_project):
    stack = restored(hub, make_project, FOLDER / "stack-0.1.0.json")
    before = untouched(hub)
    for count, plural in ((2, "applicationsets"), (2, "secrets")):
        kill_up_after(stack, hub, count, plural)
        assert "addons.appset-bridge/" in json.dumps(hub.list("Secret"))
        hub.wait_for(hub.is_idle)
        assert (untouched(hub), hub.errors()) == (before, {})
    stack.up()
    assert_upgraded(stack, hub, before)


def test_an_upgrade_whose_rollout_stops_loses_no_application(hub, make_project):
    """This hub syncs nothing, so the first wave never gets ready."""
    stack = restored(hub, make_project, FOLDER / "stack-0.1.0.json")
    before = untouched(hub)
    waves = "[{name: first, select: env=test}, {name: rest}]"
    rollout = f"  web:\n    rollout: {{timeout: 1s, waves: {waves}}}\n"
    fleet = (FOLDER / "project/fleet.yaml").read_text().replace("  web:\n", rollout)
    stack.project.write({"fleet.yaml": fleet})
    assert "web: stopped at wave first" in stack.up(check=False).output
    assert "addons.appset-bridge/" not in json.dumps(hub.list("Secret"))
    hub.wait_for(hub.is_idle)
    assert (untouched(hub), hub.errors()) == (before, {})
