"""`./dev`'s set-up: pinned versions agree, and its cache survives interruptions and races."""

import subprocess
import sys
import time
import tomllib
from concurrent.futures import ThreadPoolExecutor

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from appset_bridge._sandbox.conda import Package, building, is_built
from support.paths import ROOT
from tools import provider

PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


def lines(name):
    return [line for line in (ROOT / name).read_text().splitlines() if not line.startswith("#")]


def test_requirements_agree_with_pyproject():
    expected = ["-e .", *PYPROJECT["project"]["dependencies"]]
    assert sorted(lines("requirements.txt")) == sorted(expected)


def test_every_dependency_has_a_pin_that_fits():
    pins = dict(line.split(" ;")[0].split("==") for line in lines("tools/requirements.txt"))
    project = PYPROJECT["project"]
    groups = [*project["optional-dependencies"].values(), *PYPROJECT["dependency-groups"].values()]
    for text in (text for group in (project["dependencies"], *groups) for text in group):
        wanted = Requirement(text)
        pin = pins.get(canonicalize_name(wanted.name))
        assert pin and pin in wanted.specifier, f"run ./dev lock for {text}"


def test_an_interrupted_entry_starts_over(tmp_path):
    entry = tmp_path / "entry"
    with pytest.raises(KeyboardInterrupt), building(entry):
        (entry / "half").touch()
        raise KeyboardInterrupt
    assert not is_built(entry)
    with building(entry) as needed:
        assert needed and not (entry / "half").exists()
    assert is_built(entry)


def test_concurrent_set_ups_fill_an_entry_once(tmp_path):
    def set_up(_):
        with building(tmp_path / "entry") as needed:
            time.sleep(0.02)
            return needed

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(set_up, range(4))) == [False, False, False, True]


DOWNLOADS = """to="$PULUMI_HOME/plugins/$3-$4-v$5"; mkdir -p "$to"
echo downloaded > "$to/pulumi-$3-$4"
"""
BUILDS = 'while [ "$1" != -o ]; do shift; done; echo built > "$2"'


@pytest.mark.parametrize(("pulumi", "origin"), [(DOWNLOADS, "downloaded"), ("exit 1", "built")])
def test_the_plugins_are_built_only_if_the_download_fails(
    tmp_path, monkeypatch, capfd, pulumi, origin
):
    for name, script in {"pulumi": pulumi, "go": BUILDS}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setattr(Package, "install", lambda package: tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.setenv("APPSET_BRIDGE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PULUMI_HOME", str(tmp_path / "home"))

    provider.ensure_provider()
    for binary in (provider.provider_in(tmp_path / "home"), tmp_path / provider.YAML_HOST):
        assert binary.read_text() == f"{origin}\n"
    assert ("minutes" in capfd.readouterr().err) == (origin == "built")
    provider.ensure_provider()
    assert capfd.readouterr() == ("", "")


def test_two_sandboxes_never_get_one_port():
    """Left to chance, 600 ports each would meet 16 times."""
    script = (
        "from appset_bridge._sandbox.processes import free_port\n"
        "print(*(free_port() for _ in range(600)), flush=True)\n"
        "input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        subprocess.Popen([sys.executable, "-c", script], **pipes) as one,
        subprocess.Popen([sys.executable, "-c", script], **pipes) as other,
    ):
        ports = [port for each in (one, other) for port in each.stdout.readline().split()]
        for each in (one, other):
            each.communicate("\n", timeout=60)
    assert len(set(ports)) == 1200
