import pytest

from evalfence.models import pacing
from tests.support.model_server import ModelServer


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(pacing, "BACKOFF", (0.001,) * len(pacing.BACKOFF))
    with ModelServer() as server:
        yield server
