"""The copies that `import` makes of sets that something else deploys."""

from support.bridge_hub import files_of, leaks, registered, with_metadata
from support.fleets import appset, selecting
from support.project import DEFAULT_FILES

TOKEN = "CANARY-a-long-token"


def of_helm(name, values="{}"):
    manifest = appset(name, selecting(env="prod"))
    manifest["spec"]["template"]["spec"]["source"]["helm"] = {"values": values}
    return with_metadata(manifest, annotations={"meta.helm.sh/release-name": "sets"})


def test_copies_hold_no_credential_and_follow_the_hub(hub, make_project):
    eu = registered("eu", {"bearerToken": TOKEN}, {"env": "prod"})
    hub.apply(eu, of_helm("leaky", f"token: {TOKEN}"), of_helm("edited"), of_helm("gone"))
    hub.applications(3)
    project = make_project({}, hub)
    project.write(dict.fromkeys(DEFAULT_FILES))
    project.cli("import").ok()
    assert leaks(str(files_of(project.directory))) == []
    assert "aged-copy" not in project.cli("plan", "--live").ok().output

    hub.delete("ApplicationSet", "gone")
    hub.apply(of_helm("edited", "a: 1"), of_helm("new"))
    hub.wait_for(lambda: hub.get("ApplicationSet", "gone") is None)
    assert project.cli("plan", "--live").ok().output.count("warning[aged-copy]") == 3

    project.write({"external/new.yaml": "# my own notes\n"})
    refused = project.cli("import", "--refresh")
    assert (refused.code, "nothing is overwritten" in refused.stderr) == (1, True)
    project.write({"external/new.yaml": None})
    assert project.cli("import", "--refresh").ok().stdout.splitlines() == [
        "Wrote external/edited.yaml",
        "Wrote external/new.yaml",
        "Removed external/gone.yaml",
    ]
    assert "aged-copy" not in project.cli("plan", "--live").ok().output
