import pytest

from tests.faults.suite import GOOD, answer, write_suite


@pytest.fixture
def suite(workspace, model, quick_retries):
    """A model target and a judge on one server, with a baseline and an empty cache."""
    model.reply = answer
    write_suite(workspace, model, "Before")
    workspace.record("--no-cache")
    write_suite(workspace, model, GOOD)
    model.requests.clear()
    return workspace
