import pytest

from tests.support.workspace import numbered, wrong_on


@pytest.fixture
def suite(workspace):
    """A suite of an app that imports a module, with its baseline."""
    workspace.cases(numbered(10))
    workspace.configure()
    workspace.write("shop/__init__.py", "")
    workspace.write("shop/settings.json", '{\n  "suite": "deluxe",\n  "floors": 2\n}\n')
    workspace.write("app.py", "import shop\n" + wrong_on([]))
    workspace.record()
    return workspace
