import pytest

from tests.support.github.hub import Hub


@pytest.fixture
def hub(tmp_path_factory):
    """A repository whose `main` has one commit, with a README."""
    with Hub(tmp_path_factory.mktemp("hub")) as started:
        yield started
    assert not started.crashes, "The stand-in itself failed:\n" + "\n".join(started.crashes)
