"""Deletion, destroy, consent and upgrade on a current Pulumi CLI, with the flags that it adds."""

import os
import subprocess
import sys

import pytest

from support.deploys import urns
from support.fleets import addon, cluster, settled, values_of, writes
from support.paths import ROOT
from support.project import run
from tools.provider import CURRENT_CLI

SECONDS = 3600
SUITES = (
    "tests/real/compatibility",
    "tests/real/guard/test_guard.py",
    "tests/real/pulumi/deploy/test_consent.py",
    "tests/real/pulumi/deploy/test_pulumi_flags.py",
    "tests/real/pulumi/deploy/test_removals.py",
)
KINDS = ("Secret", "ConfigMap", "ApplicationSet", "Application")

pytestmark = pytest.mark.timeout(2 * SECONDS)


@pytest.fixture(autouse=True)
def _current_cli(monkeypatch):
    install = [sys.executable, "-m", "tools.install", "plugins", "current-pulumi"]
    folder = subprocess.check_output(install, cwd=ROOT, text=True, timeout=SECONDS).strip()
    monkeypatch.setenv("PATH", folder, prepend=os.pathsep)
    assert CURRENT_CLI in run("pulumi", "version").ok().stdout


def files(value, clusters=("eu", "us"), **keys):
    addons = {"dns": addon(values={"v": value})}
    return {"fleet.yaml": {"clusters": [*map(cluster, clusters)], "addons": addons, **keys}}


def test_an_excluded_rollout_and_a_refresh_that_runs_the_program_write_nothing(hub, make_project):
    stack = make_project(files(1), hub).stack()
    stack.up()
    hub.applications(2)
    stack.project.write(files(2, ["eu"], allowDelete=["dns-us"]))
    hub.requests()
    stack.up("--exclude", urns(stack)["fleet-rollout"], check=False)
    stack.pulumi("refresh", "--yes", "--skip-preview", "--run-program", check=False)
    assert writes(hub, "secrets", "applicationsets", ledger=True) == []
    stack.up()
    assert [values_of(each) for each in settled(stack, hub).values()] == [{"v": 2}]


@pytest.mark.parametrize("flag", ["--run-program", "--exclude-protected"])
def test_these_flags_destroy_no_fleet_that_does_not_allow_it(hub, make_project, flag):
    stack = make_project(files(1), hub).stack()
    stack.up()
    hub.applications(2)
    uids = hub.uids(*KINDS)
    stack.project.write(files(2))
    done = stack.pulumi("destroy", "--yes", "--skip-preview", flag, check=False)
    assert "unknown flag" not in done.output
    assert (hub.uids(*KINDS), hub.cascaded) == (uids, [])
    assert values_of(hub.applications()["dns-eu"]) == {"v": 1}


@pytest.mark.parametrize(("flag", "allows"), [("--run-program", True), ("--ignore-protect", False)])
def test_a_destroy_that_is_allowed_or_forced_leaves_nothing(hub, make_project, flag, allows):
    untouched = hub.uids(*KINDS)
    stack = make_project(files(1, allowDestroy=allows), hub).stack()
    stack.up()
    hub.applications(2)
    stack.pulumi("destroy", "--yes", "--skip-preview", flag)
    assert hub.uids(*KINDS) == untouched


@pytest.mark.parametrize("suite", SUITES)
def test_the_usual_tests_pass(suite):
    command = [sys.executable, "-m", "pytest", "-q", "--tb=short", suite]
    assert subprocess.run(command, cwd=ROOT, timeout=SECONDS).returncode == 0
