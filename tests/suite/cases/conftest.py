import json

import pytest

from evalfence.files.project import Project
from evalfence.files.tables.source import TableSource
from evalfence.suite.cases.load import load_cases


@pytest.fixture(scope="session")
def load(tmp_path_factory):
    """Saves a file and loads its cases. A list is saved as JSONL."""
    folder = tmp_path_factory.mktemp("cases")

    def loaded(content, name="a.jsonl", **settings):
        if isinstance(content, list):
            content = "\n".join(map(json.dumps, content))
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return load_cases([TableSource(path=name, **settings)], Project(folder, folder))

    return loaded
