import os
import re
from unittest.mock import patch

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from evalfence.clients.models import pacing
from tests.support.github.fixture import hub  # noqa: F401
from tests.support.model_server import ModelServer
from tests.support.workspace import Workspace

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")
# Hypothesis also draws on the literals of whichever modules earlier tests have imported, and has no setting for that.
patch.object(providers, "_get_local_constants", providers.Constants).start()

_OF_THE_MACHINE = re.compile(
    r"CI|(CI|GITHUB|GH|ACTIONS|RUNNER|INPUT|GIT|OPENAI|ANTHROPIC|AZURE|EVALFENCE)_.*"
    r"|.*_(API_KEY|BASE_URL|TOKEN|PROXY|COLOR)|COLUMNS|LINES|PORT|PYTEST_ADDOPTS",
    re.IGNORECASE,
)


@pytest.fixture(autouse=True, scope="session")
def _same_environment_everywhere():
    """No test sees the CI service, the keys or the git settings of the machine that it runs on."""
    env = {name: value for name, value in os.environ.items() if not _OF_THE_MACHINE.fullmatch(name)}
    env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    # Python takes a file for unchanged if it keeps its size and is written again within a second.
    env["PYTHONDONTWRITEBYTECODE"] = "1"
    with patch.dict(os.environ, env, clear=True):
        yield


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
