import pytest

from appset_bridge._net import retries
from support.state_servers import web_server


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.setattr(retries, "PAUSES", (0.001,) * len(retries.PAUSES))


@pytest.fixture
def web():
    with web_server() as running:
        yield running
