import pytest

from evalfence.github.api import Repository
from evalfence.github.retries import Retries
from tests.support.github.fixture import hub  # noqa: F401


@pytest.fixture
def waits():
    return []


@pytest.fixture
def retries(waits):
    return Retries(sleep=waits.append)


@pytest.fixture
def connect(hub, retries):  # noqa: F811
    return lambda token: Repository(hub.api_url, hub.repository, token, retries)


@pytest.fixture
def repository(hub, connect):  # noqa: F811
    return connect(hub.token())


@pytest.fixture
def pr(hub):  # noqa: F811
    hub.commit("feature", {"prompt.md": "Be brief.\n"})
    return hub.open_pr("feature")
