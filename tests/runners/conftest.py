import pytest

from tests.runners.suites import SUITES


@pytest.fixture
def make_suite(tmp_path, monkeypatch):
    log = tmp_path / "calls.log"
    monkeypatch.setenv("CALL_LOG", str(log))
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")  # ours would slow each start
    monkeypatch.setenv("npm_config_update_notifier", "false")
    return lambda runner: SUITES[runner](tmp_path / "project", log)


@pytest.fixture(params=SUITES)
def suite(request, make_suite):
    return make_suite(request.param)
