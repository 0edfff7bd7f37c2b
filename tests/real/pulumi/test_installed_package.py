"""The package works when installed in an empty environment, without the checkout."""

import os
import shutil
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from appset_bridge import __version__
from appset_bridge._sandbox.conda import Package
from support.fleets import addon, cluster
from support.hub import decoded
from support.paths import ROOT
from support.project import run
from tools import programs
from tools.python import CLONE_VARIABLE, PINS

NAME = "pulumi-appset-bridge"


def uv(*arguments):
    index = os.environ.get("PIP_INDEX_URL")
    return run("uv", *arguments, env={"UV_DEFAULT_INDEX": index} if index else None).ok()


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a Git repository, so that what Git ignores is missing here too."""
    copy = tmp_path_factory.mktemp("repository")
    ignore = shutil.ignore_patterns("__pycache__")
    for folder in ("components", "plugin"):
        shutil.copytree(ROOT / folder, copy / folder, ignore=ignore)
    for file in ("pyproject.toml", "LICENSE", ".gitignore", *ROOT.glob("README.md")):
        shutil.copy(ROOT / file, copy)
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    for command in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "Copy"]):
        run("git", *command, cwd=copy).ok()
    return copy


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    """Built from the source distribution, as a registry's would be."""
    folder = tmp_path_factory.mktemp("dist")
    uv("build", "--no-build-isolation", "--python", sys.executable, "-o", folder, repository)
    [built] = folder.glob("*.whl")
    return built


def oldest_python():
    """The lowest versions of our dependencies have no wheels for later Pythons."""
    if sys.version_info[:2] == (3, 11):
        return sys.executable
    return Package("python", "3.11.17", ("python",)).install() / "python"


def install(folder, *requirements, base=sys.executable):
    """The variables that activate a new environment, and the versions in it."""
    python = folder / "venv/bin/python"
    uv("venv", "--python", base, folder / "venv")
    uv("pip", "install", "--python", python, *requirements)
    uv("pip", "install", "--python", python, "--constraint", PINS, "pip")
    listing = uv("pip", "list", "--python", python, "--format", "json").json()
    versions = {canonicalize_name(each["name"]): each["version"] for each in listing}

    # The one provider binary at hand also stands in for the version that this SDK asks for.
    run("python", "-P", "-m", "tools.install", "plugins").ok()
    binary = programs.provider_in(Path(os.environ["PULUMI_HOME"]))
    for version in {programs.provider_version(), versions["pulumi-kubernetes"]}:
        place = folder / f"home/plugins/resource-kubernetes-v{version}"
        place.mkdir(parents=True)
        (place / binary.name).symlink_to(binary)
    others = [entry for entry in os.get_exec_path() if entry != str(Path(sys.executable).parent)]
    path = os.pathsep.join([str(python.parent), *others])
    env = {"PATH": path, "PULUMI_HOME": str(folder / "home"), CLONE_VARIABLE: "", "PYTHONPATH": ""}
    return env, versions


def start_a_project(make_project, hub, env):
    project = make_project({}, hub, env=env)
    project.write({"Pulumi.yaml": None, "__main__.py": None})
    assert project.cli("--version").ok().stdout == f"appset-bridge {__version__}\n"
    assert "warning" not in project.cli("init").ok().output
    predicted = project.cli("apps", "-s", "dev", "-o", "json").ok().json()
    assert predicted
    project.stack("dev").up()
    assert set(hub.applications(len(predicted))) == {app["metadata"]["name"] for app in predicted}
    return project


def test_the_wheel_holds_all_that_is_needed(wheel):
    assert wheel.name == f"pulumi_appset_bridge-{__version__}-py3-none-any.whl"
    sources = (ROOT / "components/appset_bridge").rglob("*")
    data = {p for p in sources if p.is_file() and p.suffix not in (".py", ".pyc")}
    assert set(zipfile.ZipFile(wheel).namelist()) >= {
        "appset_bridge/py.typed",
        "appset_bridge/_scaffold/files/fleet.yaml",
        f"pulumi_appset_bridge-{__version__}.dist-info/licenses/LICENSE",
        *(path.relative_to(ROOT / "components").as_posix() for path in data),
    }


def test_from_a_git_url(repository, hub, make_project, tmp_path):
    url = f"git+{repository.as_uri()}"
    env, _ = install(tmp_path, "--constraint", PINS, f"{NAME} @ {url}")
    project = start_a_project(make_project, hub, env)
    assert f"{NAME} @ {url}@" in (project.directory / "requirements.txt").read_text()


def test_from_a_wheel_with_the_lowest_versions(wheel, hub, destination, make_project, tmp_path):
    pyproject = ROOT / "pyproject.toml"
    lowest = ("--resolution", "lowest-direct", "-r", pyproject)
    env, versions = install(tmp_path, *lowest, wheel, base=oldest_python())
    for wanted in map(Requirement, tomllib.loads(pyproject.read_text())["project"]["dependencies"]):
        [floor] = [each.version for each in wanted.specifier if each.operator in (">=", "==")]
        assert Version(versions[canonicalize_name(wanted.name)]) == Version(floor), wanted
    start_a_project(make_project, hub, env)

    # The plugin that the wheel puts on PATH, with the manual's program.
    page = (ROOT / "docs/reference/other-languages.md").read_text()
    fleet = {
        "name": "yaml",
        "allowDestroy": True,  # an older pydantic does not know the keys in camelCase
        "clusters": [cluster("edge") | {"access": {"kubeconfig": str(destination.kubeconfig)}}],
        "addons": {"shop": addon(secrets={"db": {"password": "CANARY"}})},
    }
    files = {"Pulumi.yaml": page.split("```yaml\n")[1].split("```")[0], "fleet.yaml": fleet}
    make_project(files, hub, env=env).stack().up()
    assert decoded(destination.get("Secret", "db", "shop")) == {"password": "CANARY"}
    assert hub.get("Secret", "cluster-edge") and hub.get("ApplicationSet", "yaml-shop")
