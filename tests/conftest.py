import pytest
from hypothesis import settings

from evalfence.clients.models import pacing
from tests.support.github.fixture import hub  # noqa: F401
from tests.support.model_server import ModelServer
from tests.support.workspace import Workspace

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path)


@pytest.fixture
def model():
    """It echoes the last message until `model.reply` is set."""
    with ModelServer() as server:
        yield server


@pytest.fixture
def quick_retries(monkeypatch):
    """For commands that run in this process."""
    monkeypatch.setattr(pacing, "BACKOFF", (0.001,) * len(pacing.BACKOFF))
