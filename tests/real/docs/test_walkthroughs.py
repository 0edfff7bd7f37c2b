"""The README and the tutorial, followed as written."""

import shutil

from support.pages import blocks
from support.paths import ROOT
from support.project import run


def test_the_readme_plan(tmp_path):
    shutil.copytree(ROOT / "terraform", tmp_path / "terraform")
    (tmp_path / "fleet.yaml").write_text(blocks("README.md", "yaml")[0])
    main = tmp_path / "terraform/main.tf"
    changed = main.read_text().replace('"core", nodes = 4', '"edge", nodes = 4')
    changed = changed.replace('"edge", nodes = 1', '"core", nodes = 1')
    main.write_text(changed.replace("= 6", "= 8"))
    tofu = ("tofu", "-chdir=terraform")
    run(*tofu, "plan", "-state=prod.tfstate", "-var=env=prod", "-out=plan", cwd=tmp_path).ok()
    shown = run(*tofu, "show", "-json", "plan", cwd=tmp_path).ok().stdout
    (tmp_path / "plan.json").write_text(shown[shown.index("{") :])

    command, expected = blocks("README.md", "console")[0].split("\n", 1)
    result = run(*command.split()[1:], cwd=tmp_path)
    assert result.code == 3
    assert result.stdout[: len(expected)] == expected


def test_the_tutorial(hub, tmp_path):
    who = {
        f"GIT_{role}_{part}": "a@b.test"
        for role in ("AUTHOR", "COMMITTER")
        for part in ("NAME", "EMAIL")
    }
    script = "".join(blocks("docs/tutorial.md", "sh"))
    # A reader is slower than the controller, and a script is not.
    wait = "until kubectl -n argocd get application podinfo-dev-us; do sleep 0.2; done\n"
    script = script.replace("sed -i", f"{wait}sed -i")
    output = run("bash", "-ec", script, cwd=tmp_path, env=hub.env | who).ok().output
    for line in "".join(blocks("docs/tutorial.md", "text")).splitlines():
        assert line in output
    hub.wait_for(lambda: sorted(hub.applications()) == ["external-dns-dev-eu", "podinfo-dev-eu"])
