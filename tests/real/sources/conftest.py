import pytest

from appset_bridge._net import retries


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.setattr(retries, "PAUSES", (0.01,) * len(retries.PAUSES))
