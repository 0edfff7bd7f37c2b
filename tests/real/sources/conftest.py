import pytest

from appset_bridge._sources import remote


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.setattr(remote, "PAUSES", (0.01,) * len(remote.PAUSES))
