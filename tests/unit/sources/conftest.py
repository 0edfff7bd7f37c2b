import pytest

from appset_bridge._sources import remote
from support.state_servers import web_server


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.setattr(remote, "PAUSES", (0.001,) * len(remote.PAUSES))


@pytest.fixture
def web():
    with web_server() as running:
        yield running
