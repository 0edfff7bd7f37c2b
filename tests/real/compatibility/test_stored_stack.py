"""Today's code takes over what each release deployed. `tools/stored_stack.py` stores a release."""

import json

import pytest

from appset_bridge._hub.client import KubeError
from support.programs import Preview
from tools import programs
from tools.stored_stack import FOLDER, PROVIDER_VERSION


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


@pytest.mark.parametrize("file", sorted(FOLDER.glob("stack-*.json")), ids=lambda file: file.stem)
def test_an_upgrade_replaces_and_deletes_nothing(hub, make_project, file):
    stored = json.loads(file.read_text().replace(PROVIDER_VERSION, programs.provider_version()))
    for plural, manifest in stored["hub"]:
        restore(hub, plural, manifest)
    applications = hub.applications(8)
    stack = make_project(FOLDER / "project", hub).stack()
    stack.project.write({"export.json": stored["export"]})
    stack.pulumi("stack", "import", "--file", "export.json")

    preview = Preview(stack)
    assert preview.destructive == {}
    assert len(preview.operations["same"] | preview.operations["update"]) >= 24

    def uids():
        kinds = ("Secret", "ConfigMap", "ApplicationSet", "Application", "AppProject")
        return hub.uids(*kinds), hub.get("Secret", "database", "shop")["metadata"]["uid"]

    before = uids()
    stack.up()
    hub.wait_for(lambda: stack.cli("plan", "--live", "--detailed-exitcode").code == 0)
    now = hub.applications()
    assert uids() == before
    for name, old in applications.items():
        assert now[name]["spec"]["source"] == old["spec"]["source"]
