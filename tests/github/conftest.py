import pytest

from evalfence.github.repository import Repository
from evalfence.github.retries import Retries


@pytest.fixture
def waits():
    return []


@pytest.fixture
def retries(waits):
    return Retries(sleep=waits.append)


@pytest.fixture
def connect(hub, retries):
    return lambda token: Repository(hub.api_url, hub.repository, token, retries)


@pytest.fixture
def repository(hub, connect):
    return connect(hub.token())


@pytest.fixture
def pr(hub):
    hub.commit("feature", {"prompt.md": "Be brief.\n"})
    return hub.open_pr("feature")
