"""``./dev run`` runs a command in the project's environment, and the wheel is complete."""

import json
import shutil
import zipfile

from support.paths import ROOT
from support.project import run


def test_a_command_keeps_its_directory_environment_output_and_exit_code(tmp_path):
    script = 'pwd -P; echo "$MINE"; exit 5'
    done = run(ROOT / "dev", "run", "sh", "-c", script, cwd=tmp_path, env={"MINE": "a b"})
    assert (done.code, done.stdout, done.stderr) == (5, f"{tmp_path.resolve()}\na b\n", "")


def test_a_command_that_does_not_exist():
    done = run(ROOT / "dev", "run", "no-such-command")
    assert (done.code, done.stdout) == (127, "")
    assert done.stderr.startswith("./dev: cannot run no-such-command")


def test_another_clone_shares_the_cache_and_imports_its_own_package(tmp_path):
    clone = tmp_path.resolve() / "a clone"
    for folder in ("tools", "components"):
        shutil.copytree(ROOT / folder, clone / folder)
    shutil.copy(ROOT / "dev", clone)
    script = "import appset_bridge; print(appset_bridge.__file__)"
    done = run(clone / "dev", "run", "python", "-c", script, cwd=tmp_path)
    assert (done.stdout, done.stderr) == (f"{clone}/components/appset_bridge/__init__.py\n", "")


def test_the_provider_is_found_in_the_callers_pulumi_home(make_project, hub, tmp_path):
    program = "import pulumi_kubernetes as k8s\nk8s.core.v1.ConfigMap('a', metadata={'name': 'a'})"
    project = make_project({"__main__.py": program}, hub, env={"PULUMI_HOME": str(tmp_path)})
    assert "warning" not in project.stack().up().output
    assert hub.get("ConfigMap", "a", "default")


def test_the_wheel_holds_the_package_and_asks_for_no_plugin(make_project, tmp_path):
    run("hatchling", "build", "--target", "wheel", "--directory", tmp_path, cwd=ROOT).ok()
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert "appset_bridge/py.typed" in wheel.namelist()
        wheel.extractall(tmp_path / "site")
    project = make_project({}, env={"PYTHONPATH": str(tmp_path / "site")})
    project.stack()

    def plugins():
        about = project.run("pulumi", "about", "--json").ok()
        return {plugin["name"] for plugin in json.loads(about.stdout)["plugins"]}

    assert "appset-bridge" not in plugins()
    shutil.rmtree(tmp_path / "site" / "pulumi_appset_bridge")
    assert "appset-bridge" in plugins()
