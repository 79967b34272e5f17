import pytest


@pytest.fixture
def server(model, quick_retries):
    return model
