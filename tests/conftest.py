"""Fixtures that every test may use. Servers start only for the tests that ask for them."""

import pytest

from support import isolation
from support.outside_data import ARGOCD_CRDS, needs_argocd_crds


def pytest_configure(config):
    # For the whole process, so that fixtures of any scope and their subprocesses are covered.
    config.add_cleanup(isolation.isolate())


@pytest.fixture(autouse=True)
def _isolated():
    """Fail a test that starts with a way to a real cluster, left behind by an earlier one."""
    isolation.check()


@pytest.fixture(scope="session")
def sandbox():
    """One hub for the whole run, with an audit log. Most tests want ``hub``."""
    from appset_bridge._sandbox.sandbox import Sandbox

    with Sandbox(audit=True) as running:
        yield running


@pytest.fixture
def hub(sandbox):
    """The hub as if Argo CD had just been installed."""
    from support.hub import Hub

    return Hub(sandbox).wiped()


@pytest.fixture
def destination(sandbox):
    """A second, empty cluster."""
    from support.hub import Cluster

    return Cluster(sandbox.destination).wiped()


@pytest.fixture(scope="session")
def syncing_world(tmp_path_factory):
    """One hub with an application controller for the whole run. Most tests want ``world``."""
    from appset_bridge._sandbox.sandbox import Sandbox
    from support.syncing import World

    with Sandbox(sync=True, audit=True) as running:
        world = World(running, tmp_path_factory.mktemp("charts"))
        yield world
        world.close()


@pytest.fixture
def world(syncing_world):
    """An empty hub that syncs to any number of clusters: see support/syncing.py."""
    return syncing_world.wiped()


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(None, id="minimal CRDs"),
        pytest.param(ARGOCD_CRDS, id="full CRDs", marks=needs_argocd_crds),
    ],
)
def _sandbox_of_each_crd_set(request):
    from appset_bridge._sandbox.sandbox import Sandbox

    if request.param is None:
        yield request.getfixturevalue("sandbox")
    else:
        with Sandbox(crds=request.param, audit=True) as running:
            yield running


@pytest.fixture
def each_hub(_sandbox_of_each_crd_set):
    """``hub`` with the minimal CRDs, then with Argo CD's full ones, which are outside data."""
    from support.hub import Hub

    return Hub(_sandbox_of_each_crd_set).wiped()


@pytest.fixture
def make_project(tmp_path_factory):
    """``make_project(files or folder, hub)`` gives a Pulumi project in a temporary folder."""
    from support.project import Project

    return lambda *arguments, **options: Project(
        tmp_path_factory.mktemp("project"), *arguments, **options
    )
